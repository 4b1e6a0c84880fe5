//! An assistant: a stored mode and choice of servers, which chats name. One may be mistyped, so reading never fails.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::check::as_hint;
use crate::config::{InOrder, PublicMap, take, to_ordered, to_public};
use crate::model::ordered::{Map, Value, json};
use crate::{Mode, Problem, Result, words};

const FIELDS: [(&str, &str); 4] = [
    ("id", "a string"),
    ("title", "a string"),
    ("mode", "`disabled`, `manual` or `auto`"),
    ("servers", "a list of strings"),
];

/// A mode and a set of linked servers, for chats to name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "InOrder<Map<String, Value>>", into = "InOrder<Map<String, Value>>")]
#[schemars(!from, !into, extend("x-kind" = "edited"))]
pub struct Assistant {
    /// Any text. Leave it out to have one made.
    pub id: Option<String>,
    /// What people see.
    pub title: Option<String>,
    /// Stays unset until someone sets it.
    pub mode: Option<Mode>,
    /// The ids of the linked servers. Saving also takes their names.
    pub servers: Vec<String>,
    /// The app's own keys, and fields of the wrong type. Both are kept.
    #[schemars(skip)]
    pub other: serde_json::Map<String, serde_json::Value>,
    /// Why no chat can use it. Saving ignores this.
    #[schemars(extend("readOnly" = true))]
    pub problems: Vec<Problem>,
}

impl Assistant {
    /// As the file has it, with its problems.
    pub(super) fn read(entry: &Value) -> Self {
        let mut assistant = Self::from_fields(entry.as_object().cloned().unwrap_or_default());
        if assistant.id.is_none() && !assistant.other.contains_key("id") {
            assistant.problems.push(Problem::new("id", "missing", "An assistant must be an object with an `id`."));
        }
        assistant
    }

    /// What goes into the file or a backup.
    pub(super) fn stored(&self) -> Map<String, Value> {
        Self { problems: Vec::new(), ..self.clone() }.into_fields()
    }

    /// The same assistant, with the problems that it has now.
    pub(crate) fn checked(&self) -> Self {
        Self::from_fields(self.stored())
    }

    pub(crate) fn check_problems(&self) -> Result<()> {
        if self.problems.is_empty() {
            return Ok(());
        }
        let error = match self.title.as_ref().or(self.id.as_ref()) {
            Some(name) => words::settings::unusable_assistant(name),
            None => words::settings::unusable_unnamed_assistant(),
        };
        Err(error.advise(as_hint(&self.problems)))
    }

    fn from_fields(mut rest: Map<String, Value>) -> Self {
        let fields = &mut rest;
        // An app may save what it read, `problems` included. Its own key of that name has another shape, and stays.
        if fields.get("problems").and_then(Value::as_array).is_some_and(|listed| !listed.is_empty()) {
            take::<Vec<Problem>>(fields, "problems");
        }
        Self {
            id: take(fields, "id"),
            title: take(fields, "title"),
            mode: take(fields, "mode"),
            servers: take(fields, "servers").unwrap_or_default(),
            problems: FIELDS
                .iter()
                .filter(|(field, _)| rest.contains_key(*field))
                .map(|(field, wanted)| Problem::new(field, "type", format!("`{field}` must be {wanted}.")))
                .collect(),
            other: to_public(rest),
        }
    }

    fn into_fields(self) -> Map<String, Value> {
        let Self { id, title, mode, servers, other, problems } = self;
        let known = [("id", json!(id)), ("title", json!(title)), ("mode", json!(mode)), ("servers", json!(servers))];
        let mut fields: Map<_, _> = known.into_iter().map(|(key, value)| (key.into(), value)).collect();
        for (key, value) in to_ordered(&other) {
            // A field that has been set replaces its mistyped value.
            if fields.get(&key).is_none_or(|set| set.is_null() || *set == json!([])) {
                fields.insert(key, value);
            }
        }
        if !problems.is_empty() {
            fields.insert("problems".into(), json!(problems));
        }
        fields
    }
}

impl From<InOrder<Map<String, Value>>> for Assistant {
    fn from(fields: InOrder<Map<String, Value>>) -> Self {
        Self::from_fields(fields.0)
    }
}

impl From<Assistant> for InOrder<Map<String, Value>> {
    fn from(assistant: Assistant) -> Self {
        Self(assistant.into_fields())
    }
}

impl From<PublicMap> for Assistant {
    fn from(fields: PublicMap) -> Self {
        Self::from_fields(to_ordered(&fields))
    }
}

impl From<Assistant> for PublicMap {
    fn from(assistant: Assistant) -> Self {
        to_public(assistant.into_fields())
    }
}
