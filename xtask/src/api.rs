//! The core's description, with its JSON Schemas reduced to the few forms that the bindings need.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::comments::neutral;

pub struct Api {
    pub methods: Vec<Method>,
    pub definitions: BTreeMap<String, Definition>,
}

pub struct Method {
    /// `host`, `chat` or `reply`.
    pub object: &'static str,
    pub name: &'static str,
    pub comment: String,
    /// Whether it gives an operation.
    pub waits: bool,
    pub is_property: bool,
    pub parameters: Vec<Field>,
    pub result: Type,
}

/// A field of an object, or a parameter of a method.
#[derive(Clone)]
pub struct Field {
    /// As in JSON.
    pub name: String,
    pub comment: String,
    pub kind: Type,
    /// Whether the key may be left out, whatever its type.
    pub has_default: bool,
    pub is_read_only: bool,
    pub is_write_only: bool,
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Nothing,
    Bool,
    Integer,
    Number,
    Seconds,
    UnixTime,
    Text,
    Path,
    Address,
    Base64,
    Json,
    JsonObject,
    /// Two strings.
    Pair,
    List(Box<Type>),
    Map(Box<Type>),
    Optional(Box<Type>),
    Named(String),
}

pub struct Definition {
    pub name: String,
    pub comment: String,
    pub form: Form,
    pub fields: Vec<Field>,
    pub cases: Vec<Case>,
    pub is_input: bool,
    pub is_output: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// An object of the core's. If it has cases, its `kind` says which further fields it has.
    Object,
    /// An object of MCP's, passed on as a server sent it. Any field may be missing.
    Sent,
    /// An object from a file that people edit. Unknown keys and values of the wrong type must survive.
    Edited,
    /// One of its cases' names.
    Word,
    /// A case's name, or an object with that name as the key of the case's value.
    Choice,
    /// Only its comment describes it. Each binding writes it by hand.
    Opaque,
}

pub struct Case {
    pub name: String,
    pub comment: String,
    pub fields: Vec<Field>,
}

impl Api {
    pub fn read(comments: &BTreeMap<String, String>) -> Result<Self> {
        let description = toolberth::bridge::describe();
        let methods: Vec<_> =
            description.methods.iter().map(|row| Method::read(row, comments)).collect::<Result<_>>()?;
        for name in comments.keys() {
            let has_row = methods.iter().any(|method| method.path() == *name);
            ensure!(has_row, "the public method `{name}` has no row in core/src/bridge/methods.rs");
        }
        let (inputs, outputs) = (description.inputs.definitions(), description.outputs.definitions());
        let mut definitions = BTreeMap::new();
        // A type that goes both ways is read as an input, which says what may be left out.
        for (name, schema) in outputs.iter().chain(inputs) {
            let definition = Definition::read(name, schema, inputs.contains_key(name), outputs.contains_key(name));
            definitions.insert(name.clone(), definition.with_context(|| format!("in the type `{name}`"))?);
        }
        Ok(Self { methods, definitions })
    }

    pub fn methods_of(&self, object: &str) -> impl Iterator<Item = &Method> {
        self.methods.iter().filter(move |method| method.object == object)
    }

    /// The definition of a named type, be it optional or not.
    pub fn definition(&self, kind: &Type) -> Option<&Definition> {
        if let Type::Named(name) = kind.required() { self.definitions.get(name) } else { None }
    }
}

impl Method {
    fn read(row: &toolberth::bridge::Method, comments: &BTreeMap<String, String>) -> Result<Self> {
        let path = format!("{}.{}", row.object, row.name);
        let of_rust = comments.get(&path).with_context(|| format!("the core has no public method `{path}`"))?;
        let parameters = row.parameters.iter().map(|(name, schema)| Field::read(name, schema.as_value(), false));
        Ok(Self {
            object: row.object,
            name: row.name,
            comment: neutral(if row.comment.is_empty() { of_rust } else { row.comment }),
            waits: row.timing == "later",
            is_property: row.timing == "property",
            parameters: parameters.collect::<Result<_>>()?,
            result: Type::read(row.result.as_value())?,
        })
    }

    /// Such as `host.list_tools`.
    pub fn path(&self) -> String {
        format!("{}.{}", self.object, self.name)
    }

    /// A `ServerRef` is a name or a row, so a typed language has the method twice. The second has the suffix `_row`.
    pub fn overloads(&self) -> Vec<(&'static str, Vec<Field>)> {
        let Some(place) = self.parameters.iter().position(|parameter| parameter.kind.is("ServerRef")) else {
            return vec![("", self.parameters.clone())];
        };
        let taking = |kind| {
            let mut parameters = self.parameters.clone();
            parameters[place].kind = kind;
            parameters
        };
        vec![("", taking(Type::Text)), ("_row", taking(Type::Named("ServerRow".into())))]
    }
}

impl Definition {
    fn read(name: &str, schema: &Value, is_input: bool, is_output: bool) -> Result<Self> {
        let alternatives = schema["oneOf"].as_array().into_iter().flatten();
        let cases: Vec<_> = alternatives.clone().map(Case::read).collect::<Result<_>>()?;
        let words = alternatives.filter(|alternative| alternative["const"].is_string()).count();
        let fields = Field::all_in(schema)?;
        let form = match schema["x-kind"].as_str() {
            Some("sent") => Form::Sent,
            Some("edited") => Form::Edited,
            _ if fields.is_empty() && cases.is_empty() => Form::Opaque,
            _ if words == 0 => Form::Object,
            _ if words == cases.len() => Form::Word,
            _ => Form::Choice,
        };
        Ok(Self { name: name.into(), comment: comment_of(schema), form, fields, cases, is_input, is_output })
    }
}

impl Case {
    fn read(schema: &Value) -> Result<Self> {
        let mut fields = Field::all_in(schema)?;
        let name = schema["const"].as_str().or(schema["properties"]["kind"]["const"].as_str());
        let name = name.or(schema["required"][0].as_str()).context("a case needs a comment and a name")?;
        fields.retain(|field| field.name != "kind");
        Ok(Self { name: name.into(), comment: comment_of(schema), fields })
    }
}

impl Field {
    fn all_in(object: &Value) -> Result<Vec<Self>> {
        let is_required = |name: &str| object["required"].as_array().is_some_and(|names| names.contains(&name.into()));
        let properties = object["properties"].as_object().into_iter().flatten();
        properties.map(|(name, schema)| Self::read(name, schema, !is_required(name))).collect()
    }

    fn read(name: &str, schema: &Value, has_default: bool) -> Result<Self> {
        Ok(Self {
            name: name.into(),
            comment: comment_of(schema),
            kind: Type::read(schema).with_context(|| format!("in `{name}`"))?,
            has_default,
            is_read_only: schema["readOnly"] == true,
            is_write_only: schema["writeOnly"] == true,
        })
    }

    /// Its type, made optional if the key may be missing.
    pub fn kind_or_missing(&self) -> Type {
        if self.has_default { Type::Optional(self.kind.required().clone().into()) } else { self.kind.clone() }
    }
}

impl Type {
    fn read(schema: &Value) -> Result<Self> {
        if let Some(reference) = schema["$ref"].as_str() {
            return Ok(Self::Named(reference.trim_start_matches("#/$defs/").into()));
        }
        if schema["anyOf"][1]["type"] == "null" {
            return Ok(Self::Optional(Self::read(&schema["anyOf"][0])?.into()));
        }
        let name = schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or_default();
        let kind = match (name, schema["format"].as_str()) {
            (_, Some("json")) => Self::Json,
            (_, Some("json-object")) => Self::JsonObject,
            (_, Some("path")) => Self::Path,
            (_, Some("uri")) => Self::Address,
            (_, Some("base64")) => Self::Base64,
            (_, Some("seconds")) => Self::Seconds,
            (_, Some("unix-time")) => Self::UnixTime,
            ("null", _) => Self::Nothing,
            ("boolean", _) => Self::Bool,
            ("integer", _) => Self::Integer,
            ("number", _) => Self::Number,
            ("string", _) => Self::Text,
            ("array", _) if schema["prefixItems"].is_array() => Self::Pair,
            ("array", _) => Self::List(Self::read(&schema["items"])?.into()),
            ("object", _) => Self::Map(Self::read(&schema["additionalProperties"])?.into()),
            _ => bail!("no binding has a type for {schema}"),
        };
        let is_optional = schema["type"].as_array().is_some_and(|names| names.contains(&"null".into()));
        Ok(if is_optional { Self::Optional(kind.into()) } else { kind })
    }

    /// The same type, but not optional.
    pub fn required(&self) -> &Self {
        if let Self::Optional(inner) = self { inner } else { self }
    }

    pub fn is_optional(&self) -> bool {
        matches!(self, Self::Optional(_))
    }

    /// Whether this is the named type, be it optional or not.
    pub fn is(&self, name: &str) -> bool {
        matches!(self.required(), Self::Named(own) if own == name)
    }

    /// The name at the heart of a list or an optional.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(name),
            Self::List(inner) | Self::Map(inner) | Self::Optional(inner) => inner.name(),
            _ => None,
        }
    }
}

fn comment_of(schema: &Value) -> String {
    neutral(schema["description"].as_str().unwrap_or_default())
}
