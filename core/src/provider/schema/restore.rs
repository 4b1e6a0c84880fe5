//! Turns the model's arguments into the server's. Whatever needs no change keeps its bytes.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde_json::Value;

use super::references::{References, element_schemas, member_schemas};
use super::{DEEPEST, Renames, elements, members};
use crate::Json;
use crate::provider::splice::object;

/// Gives properties their own names again, but only where the schema has them: a map's keys are data.
pub(in crate::provider) fn names(schema: &Value, renames: &Renames, arguments: Json) -> Json {
    if renames.is_empty() {
        return arguments;
    }
    let mut walk = Walk { references: References::new(schema), renames, drops_nulls: false, nullable: HashMap::new() };
    walk.value(&arguments, vec![schema]).unwrap_or(arguments)
}

/// Drops each `null` that stands for an optional property which cannot be null.
pub(in crate::provider) fn without_stray_nulls(schema: &Value, arguments: Json) -> Json {
    if !arguments.as_str().contains("null") {
        return arguments;
    }
    let renames = &Renames::new();
    let mut walk = Walk { references: References::new(schema), renames, drops_nulls: true, nullable: HashMap::new() };
    walk.value(&arguments, vec![schema]).unwrap_or(arguments)
}

/// Goes through a value together with the schemas that may describe it. Its methods give `None` for no change.
struct Walk<'a> {
    references: References<'a>,
    renames: &'a Renames,
    drops_nulls: bool,
    nullable: HashMap<*const Value, bool>,
}

impl<'a> Walk<'a> {
    fn value(&mut self, value: &Json, schemas: Vec<&'a Value>) -> Option<Json> {
        if schemas.is_empty() || !(value.is_object() || value.is_array()) {
            return None;
        }
        let schemas = self.with_their_parts(schemas);
        if value.is_object() { self.object(value, &schemas) } else { self.array(value, &schemas) }
    }

    fn object(&mut self, value: &Json, schemas: &[&'a Value]) -> Option<Json> {
        let sent = value.object()?;
        let mut restored = IndexMap::new();
        let mut is_changed = false;
        for (mut name, mut member) in sent.members() {
            if let Some(original) = self.renames.get(&*name).filter(|name| schemas.iter().any(|s| mentions(s, name))) {
                name = Cow::from(original);
                is_changed = true;
            }
            if self.drops_nulls && member.is_null() && self.is_stray_null(&name, schemas) {
                is_changed = true;
                continue;
            }
            let below = schemas.iter().flat_map(|schema| member_schemas(schema, &name)).collect();
            if let Some(changed) = self.value(&member, below) {
                member = changed;
                is_changed = true;
            }
            restored.insert(name, member);
        }
        is_changed.then(|| object(restored.iter().map(|(name, member)| (&**name, member))))
    }

    fn array(&mut self, value: &Json, schemas: &[&'a Value]) -> Option<Json> {
        let mut restored = value.elements();
        let mut is_changed = false;
        for (place, element) in restored.iter_mut().enumerate() {
            let below = schemas.iter().flat_map(|schema| element_schemas(schema, place)).collect();
            if let Some(changed) = self.value(element, below) {
                *element = changed;
                is_changed = true;
            }
        }
        is_changed.then(|| Json::array(&restored))
    }

    /// Adds every schema that applies to the same value, each once.
    fn with_their_parts(&self, mut pending: Vec<&'a Value>) -> Vec<&'a Value> {
        let mut seen = HashSet::new();
        let mut all = Vec::new();
        while let Some(schema) = pending.pop() {
            if schema.is_object() && seen.insert(std::ptr::from_ref(schema)) {
                all.push(schema);
                pending.extend(self.references.parts(schema));
            }
        }
        all
    }

    fn is_stray_null(&mut self, name: &str, schemas: &[&'a Value]) -> bool {
        let is_optional = |schema: &Value| !elements(schema.get("required")).iter().any(|required| required == name);
        schemas.iter().any(|schema| schema["properties"].get(name).is_some() && is_optional(schema))
            && !schemas.iter().filter_map(|schema| schema["properties"].get(name)).any(|each| self.takes_null(each, 0))
    }

    /// In doubt it does, so that the `null` stays.
    fn takes_null(&mut self, schema: &'a Value, depth: usize) -> bool {
        if depth > DEEPEST || !schema.is_object() {
            return *schema != false;
        }
        if let Some(known) = self.nullable.get(&std::ptr::from_ref(schema)) {
            return *known;
        }
        self.nullable.insert(schema, true);
        let target = self.references.target(schema);
        let mut takes = |part: &'a Value| self.takes_null(part, depth + 1);
        let answer = schema
            .get("type")
            .is_none_or(|kind| kind == "null" || elements(Some(kind)).contains(&"null".into()))
            && schema.get("const").is_none_or(Value::is_null)
            && schema["enum"].as_array().is_none_or(|values| values.contains(&Value::Null))
            && elements(schema.get("allOf")).iter().chain(target).all(&mut takes)
            && ["anyOf", "oneOf"].iter().all(|key| schema[key].as_array().is_none_or(|any| any.iter().any(&mut takes)));
        self.nullable.insert(schema, answer);
        answer
    }
}

fn mentions(schema: &Value, name: &str) -> bool {
    let lists = |names: Option<&Value>| elements(names).iter().any(|each| each == name);
    let dependencies = ["dependencies", "dependentRequired", "dependentSchemas"].map(|key| schema.get(key));
    schema["properties"].get(name).is_some()
        || lists(schema.get("required"))
        || dependencies.into_iter().flat_map(members).any(|(key, needs)| key == name || lists(Some(needs)))
}
