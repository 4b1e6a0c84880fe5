//! Helpers for reading the loosely typed JSON of rows and assistants, and for writing it back in a person's key order.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Json;
use crate::model::ordered::{Map, Value, json};

/// The type of the public `other` fields. Its keys are sorted, unless the app turns on serde_json's `preserve_order`.
pub(crate) type PublicMap = serde_json::Map<String, serde_json::Value>;

/// What serde's `from` and `into` go through. It is private, so that the ordered types stay out of the public API.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct InOrder<T>(pub(crate) T);

pub(crate) fn to_public(fields: Map<String, Value>) -> PublicMap {
    fields.into_iter().map(|(key, value)| (key, serde_json::json!(value))).collect()
}

pub(crate) fn to_ordered(fields: &PublicMap) -> Map<String, Value> {
    fields.iter().map(|(key, value)| (key.clone(), json!(value))).collect()
}

/// Puts the keys of `new`, at every depth, in the order that `old` has them. Keys that `old` lacks come last.
pub(crate) fn order_like(new: &mut Map<String, Value>, old: &Map<String, Value>) {
    let mut rest = std::mem::take(new);
    for (key, old_value) in old {
        if let Some(value) = rest.get_mut(key) {
            order_value_like(value, old_value);
            new.insert(key.clone(), value.take());
        }
    }
    rest.retain(|key, _| !old.contains_key(key));
    new.append(&mut rest);
}

fn order_value_like(new: &mut Value, old: &Value) {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => order_like(new, old),
        (Value::Array(new), Value::Array(old)) => {
            for (new, old) in new.iter_mut().zip(old) {
                order_value_like(new, old);
            }
        }
        _ => {}
    }
}

/// Removes and returns a field if it has the right type, and otherwise leaves it to be reported.
pub(crate) fn take<T: DeserializeOwned>(fields: &mut Map<String, Value>, key: &str) -> Option<T> {
    let value = Option::<T>::deserialize(fields.get(key)?).ok()?;
    fields.shift_remove(key);
    value
}

/// A string, number or boolean as text. People leave the quotes off ports and flags.
pub(crate) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        // Not `to_string`, which spells exponents differently from serde_json. Digests depend on the spelling.
        Value::Number(_) | Value::Bool(_) => Some(Json::of(value).to_string()),
        _ => None,
    }
}
