//! Finds the way through an original schema. A `$ref` is looked up in its own document and never fetched.

use std::cell::OnceCell;
use std::collections::HashMap;

use percent_encoding::percent_decode_str;

use super::{elements, members};
use crate::model::ordered::Value;

pub(super) struct References<'a> {
    root: &'a Value,
    /// Schemas by their `$id`, or by `#` and their `$anchor`.
    named: OnceCell<HashMap<String, &'a Value>>,
}

impl<'a> References<'a> {
    pub fn new(root: &'a Value) -> Self {
        Self { root, named: OnceCell::new() }
    }

    /// The target of the `$ref` in `schema`, if it has one that leads anywhere.
    pub fn target(&self, schema: &Value) -> Option<&'a Value> {
        let reference = schema.get("$ref")?.as_str()?;
        let (document, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let document = if document.is_empty() { self.root } else { self.by_name(document)? };
        match percent_decode_str(fragment).decode_utf8_lossy() {
            pointer if pointer.is_empty() || pointer.starts_with('/') => document.pointer(&pointer),
            anchor => self.by_name(&format!("#{anchor}")),
        }
    }

    /// The schemas directly within `schema` that apply to the same value as it does.
    pub fn parts(&self, schema: &'a Value) -> impl Iterator<Item = &'a Value> {
        let single = ["not", "if", "then", "else"].into_iter().filter_map(|keyword| schema.get(keyword));
        let dependent = ["dependencies", "dependentSchemas"].into_iter().flat_map(|key| members(schema.get(key)));
        single.chain(dependent.map(|(_, part)| part)).chain(self.combined(schema))
    }

    /// Those of the [`parts`](Self::parts) that describe the value without a condition.
    pub fn combined(&self, schema: &'a Value) -> impl Iterator<Item = &'a Value> {
        let listed = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|keyword| elements(schema.get(keyword)));
        listed.chain(self.target(schema))
    }

    fn by_name(&self, name: &str) -> Option<&'a Value> {
        let index = || {
            let mut named = HashMap::new();
            let mut pending = vec![self.root];
            while let Some(value) = pending.pop() {
                let text = |key| value.get(key).and_then(Value::as_str);
                named.extend(text("$id").map(|id| (id.trim_end_matches('#').to_owned(), value)));
                named.extend(text("$anchor").map(|anchor| (format!("#{anchor}"), value)));
                pending.extend(value.as_object().into_iter().flat_map(|members| members.values()));
                pending.extend(value.as_array().into_iter().flatten());
            }
            named
        };
        self.named.get_or_init(index).get(name).copied()
    }
}

/// The schemas directly within `schema` that may apply to the member `name`. Patterns are taken to match.
pub(super) fn member_schemas<'a>(schema: &'a Value, name: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    let own = schema["properties"].get(name).or(schema.get("additionalProperties"));
    let patterns = members(schema.get("patternProperties")).map(|(_, property)| property);
    own.or(schema.get("unevaluatedProperties")).into_iter().chain(patterns)
}

/// The schemas directly within `schema` that may apply to the element at `place`.
pub(super) fn element_schemas(schema: &Value, place: usize) -> impl Iterator<Item = &Value> {
    let own = match &schema["items"] {
        Value::Array(tuple) => tuple.get(place).or(schema.get("additionalItems")),
        _ => schema["prefixItems"].get(place).or(schema.get("items")),
    };
    own.or(schema.get("unevaluatedItems")).into_iter().chain(schema.get("contains"))
}
