//! A tool, as its server defines it.

use serde::{Serialize, Serializer};

use super::{Json, Object};

/// A tool's definition. Fields are decoded when they are read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tool {
    name: String,
    definition: Object,
}

impl Tool {
    /// `None` if the definition has no name.
    pub(crate) fn read(definition: Object) -> Option<Self> {
        let name = definition.string("name").filter(|name| !name.is_empty())?;
        Some(Self { name, definition })
    }

    /// The server's own name for the tool.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A name for people.
    pub fn title(&self) -> Option<String> {
        self.definition.string("title").or_else(|| Some(self.annotations()?.get("title")?.string()?.into_owned()))
    }

    /// What the tool does.
    pub fn description(&self) -> Option<String> {
        self.definition.string("description")
    }

    /// The schema of the arguments. A tool that has none takes an empty object.
    pub fn input_schema(&self) -> Json {
        let declared = self.definition.get("inputSchema").filter(Json::is_object);
        declared.unwrap_or_else(|| Json::assembled(r#"{"type":"object","properties":{}}"#.into()))
    }

    /// The schema of the structured result.
    pub fn output_schema(&self) -> Option<Json> {
        self.definition.get("outputSchema").filter(Json::is_object)
    }

    /// The server's hints, such as `readOnlyHint`. They grant nothing.
    pub fn annotations(&self) -> Option<Json> {
        self.definition.get("annotations").filter(Json::is_object)
    }

    /// The whole definition, as sent.
    pub fn json(&self) -> &Json {
        self.definition.json()
    }

    /// The definition as sent, with `inputSchema` filled in where it is missing.
    pub(crate) fn json_with_schema(&self) -> Json {
        if self.definition.raw("inputSchema").is_some_and(|schema| schema.starts_with('{')) {
            return self.json().clone();
        }
        let members = self.definition.members().chain([("inputSchema".into(), self.input_schema())]);
        Json::of(&members.collect::<indexmap::IndexMap<_, _>>())
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.annotations().and_then(|hints| hints.get("readOnlyHint")).is_some_and(|hint| hint.as_str() == "true")
    }

    /// A server can keep a tool for its own views.
    pub(crate) fn is_for_models(&self) -> bool {
        let audience = self.definition.get("_meta").and_then(|meta| meta.get("ui")?.get("visibility"));
        let is_model = |one: &Json| one.string().is_some_and(|name| name == "model");
        audience.is_none_or(|audience| is_model(&audience) || audience.elements().iter().any(is_model))
    }

    pub(crate) fn description_for_model(&self) -> String {
        // Not `title()`: remembered answers are bound to this text, so it must stay what it was when they were given.
        self.description().or_else(|| self.definition.string("title")).unwrap_or_default()
    }

    pub(crate) fn definition(&self) -> &Object {
        &self.definition
    }
}

impl Serialize for Tool {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json_with_schema().serialize(serializer)
    }
}
