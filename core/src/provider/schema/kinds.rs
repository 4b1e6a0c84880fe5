//! Which kinds of JSON value a schema can take at all. `restore` asks before it changes a value's type.

use std::collections::HashMap;

use super::references::References;
use super::{DEEPEST, elements};
use crate::Json;
use crate::model::ordered::Value;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Null,
    Boolean,
    Integer,
    Fraction,
    String,
    Array,
    Object,
}

impl Kind {
    /// Of a valid JSON text.
    pub(super) fn of(json: &str) -> Self {
        match json.as_bytes()[0] {
            b'n' => Self::Null,
            b't' | b'f' => Self::Boolean,
            b'"' => Self::String,
            b'[' => Self::Array,
            b'{' => Self::Object,
            _ if json.parse::<f64>().is_ok_and(|number| number.fract() == 0.0) => Self::Integer,
            _ => Self::Fraction,
        }
    }

    fn is_named(self, name: &Value) -> bool {
        match name.as_str().unwrap_or_default() {
            "null" => self == Self::Null,
            "boolean" => self == Self::Boolean,
            "integer" => self == Self::Integer,
            "number" => matches!(self, Self::Integer | Self::Fraction),
            "string" => self == Self::String,
            "array" => self == Self::Array,
            "object" => self == Self::Object,
            // A type that nobody knows says nothing.
            _ => true,
        }
    }
}

/// Remembers its answers, since references let a small schema be reached in very many ways.
#[derive(Default)]
pub(super) struct Kinds(HashMap<(*const Value, Kind), bool>);

impl Kinds {
    /// Whether `schema` takes any value of this kind. In doubt it does, so that the value stays as it is.
    pub(super) fn takes<'a>(
        &mut self,
        references: &References<'a>,
        schema: &'a Value,
        kind: Kind,
        depth: usize,
    ) -> bool {
        if depth > DEEPEST || !schema.is_object() {
            return *schema != false;
        }
        let key = (std::ptr::from_ref(schema), kind);
        if let Some(known) = self.0.get(&key) {
            return *known;
        }
        // The answer for a reference that leads back here.
        self.0.insert(key, true);
        let is_of_kind = |value: &Value| Kind::of(Json::of(value).as_str()) == kind;
        let mut takes = |part: &'a Value| self.takes(references, part, kind, depth + 1);
        let has_type = match schema.get("type") {
            None => true,
            Some(Value::Array(names)) => names.iter().any(|name| kind.is_named(name)),
            Some(name) => kind.is_named(name),
        };
        let answer = has_type
            && schema.get("const").is_none_or(is_of_kind)
            && schema["enum"].as_array().is_none_or(|values| values.iter().any(is_of_kind))
            && elements(schema.get("allOf")).iter().chain(references.target(schema)).all(&mut takes)
            && ["anyOf", "oneOf"].iter().all(|key| schema[key].as_array().is_none_or(|any| any.iter().any(&mut takes)));
        self.0.insert(key, answer);
        answer
    }
}
