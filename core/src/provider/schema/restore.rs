//! Turns the model's arguments into the server's. Whatever needs no change keeps its bytes.

use std::borrow::Cow;
use std::collections::HashSet;

use super::kinds::{Kind, Kinds};
use super::references::{References, element_schemas, member_schemas};
use super::{Renames, elements, members};
use crate::Json;
use crate::model::ordered::Value;

/// Gives properties their own names again, but only where the schema has them: a map's keys are data.
pub(in crate::provider) fn names(schema: &Value, renames: &Renames, arguments: Json) -> Json {
    if renames.is_empty() { arguments } else { Walk::through(schema, renames, Mending::Nothing, arguments) }
}

/// Gives a value the type that the schema asks for, where it takes the value's own type nowhere: a string that holds
/// the JSON of a number, a boolean, a list or an object becomes that, and a number becomes its source text.
pub(in crate::provider) fn types(schema: &Value, renames: &Renames, arguments: Json) -> Json {
    Walk::through(schema, renames, Mending::Types, arguments)
}

/// Drops each `null` that stands for an optional property which cannot be null.
pub(in crate::provider) fn without_stray_nulls(schema: &Value, arguments: Json) -> Json {
    if !arguments.as_str().contains("null") {
        return arguments;
    }
    Walk::through(schema, &Renames::new(), Mending::Nulls, arguments)
}

#[derive(Clone, Copy, PartialEq)]
enum Mending {
    Nothing,
    Types,
    Nulls,
}

/// Goes through a value together with the schemas that may describe it. Its methods give `None` for no change.
struct Walk<'a> {
    references: References<'a>,
    renames: &'a Renames,
    mending: Mending,
    kinds: Kinds,
}

impl<'a> Walk<'a> {
    fn through(schema: &'a Value, renames: &'a Renames, mending: Mending, arguments: Json) -> Json {
        let mut walk = Self { references: References::new(schema), renames, mending, kinds: Kinds::default() };
        walk.value(&arguments, vec![schema]).unwrap_or(arguments)
    }

    fn value(&mut self, value: &Json, schemas: Vec<&'a Value>) -> Option<Json> {
        if schemas.is_empty() {
            return None;
        }
        let retyped = if self.mending == Mending::Types { self.retyped(value, &schemas) } else { None };
        let value = retyped.as_ref().unwrap_or(value);
        let within = if value.is_object() {
            self.object(value, &self.with_their_parts(schemas))
        } else if value.is_array() {
            self.array(value, &self.with_their_parts(schemas))
        } else {
            None
        };
        within.or(retyped)
    }

    fn retyped(&mut self, value: &Json, schemas: &[&'a Value]) -> Option<Json> {
        let kind = Kind::of(value.as_str());
        if self.any_takes(schemas.iter().copied(), kind) {
            return None;
        }
        let reading = match kind {
            Kind::String => {
                Json::parse(value.string()?).ok().filter(|inner| !inner.is_null() && inner.flaw().is_none())?
            }
            Kind::Integer | Kind::Fraction => Json::of(value.as_str()),
            _ => return None,
        };
        self.any_takes(schemas.iter().copied(), Kind::of(reading.as_str())).then_some(reading)
    }

    fn object(&mut self, value: &Json, schemas: &[&'a Value]) -> Option<Json> {
        let sent = value.object()?;
        let mut restored = Vec::new();
        let mut is_changed = false;
        for (mut name, mut member) in sent.members() {
            if let Some(original) = self.renames.get(&*name).filter(|name| schemas.iter().any(|s| mentions(s, name))) {
                name = Cow::from(original);
                is_changed = true;
            }
            if self.mending == Mending::Nulls && member.is_null() && self.is_stray_null(&name, schemas) {
                is_changed = true;
                continue;
            }
            // Patterns are only taken to match, which is no ground for changing a value.
            let is_guess = |schema: &&'a Value| {
                schema.get("patternProperties").is_some() && schema["properties"].get(&*name).is_none()
            };
            let below = match self.mending {
                Mending::Types if schemas.iter().any(is_guess) => Vec::new(),
                _ => schemas.iter().flat_map(|schema| member_schemas(schema, &name)).collect(),
            };
            if let Some(changed) = self.value(&member, below) {
                member = changed;
                is_changed = true;
            }
            restored.push((name, member));
        }
        is_changed.then(|| Json::object_of(restored.iter().map(|(name, member)| (&**name, member))))
    }

    fn array(&mut self, value: &Json, schemas: &[&'a Value]) -> Option<Json> {
        // `contains` describes some element, and not each.
        if self.mending == Mending::Types && schemas.iter().any(|schema| schema.get("contains").is_some()) {
            return None;
        }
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
                match self.mending {
                    Mending::Types => pending.extend(self.references.combined(schema)),
                    Mending::Nothing | Mending::Nulls => pending.extend(self.references.parts(schema)),
                }
            }
        }
        all
    }

    fn is_stray_null(&mut self, name: &str, schemas: &[&'a Value]) -> bool {
        let is_optional = |schema: &Value| !elements(schema.get("required")).iter().any(|required| required == name);
        schemas.iter().any(|schema| schema["properties"].get(name).is_some() && is_optional(schema))
            && !self.any_takes(schemas.iter().filter_map(|schema| schema["properties"].get(name)), Kind::Null)
    }

    fn any_takes(&mut self, mut schemas: impl Iterator<Item = &'a Value>, kind: Kind) -> bool {
        schemas.any(|schema| self.kinds.takes(&self.references, schema, kind, 0))
    }
}

fn mentions(schema: &Value, name: &str) -> bool {
    let lists = |names: Option<&Value>| elements(names).iter().any(|each| each == name);
    let dependencies = ["dependencies", "dependentRequired", "dependentSchemas"].map(|key| schema.get(key));
    schema["properties"].get(name).is_some()
        || lists(schema.get("required"))
        || dependencies.into_iter().flat_map(members).any(|(key, needs)| key == name || lists(Some(needs)))
}
