//! JSON Schema: the portable form that the model sees, and the original that arguments must meet.
//!
//! A repair may allow more than the original but never less, since the original is enforced on each call.

mod check;
mod combine;
mod kinds;
mod names;
mod nullable;
mod portable;
mod references;
pub(super) mod restore;
mod root;

use serde_json::Value;

pub(super) use check::Checker;
pub(crate) use check::{check_against, is_quick_to_check};
pub(super) use names::Renames;

use crate::Json;

type Schema = serde_json::Map<String, Value>;

const LARGEST_SCHEMA: usize = 1024 * 1024;
/// How many bytes expanded references may add: to one schema, and to all those of one server.
const LARGEST_GROWTH: usize = 64 * 1024;
const LARGEST_TOTAL_GROWTH: usize = 8 * 1024 * 1024;
/// How many schemas and references may lie within one another.
const DEEPEST: usize = 32;

/// The portable form of a tool's schema. `Err` is a phrase that says why there is none. `sharing` is how many of
/// its server's tools have references.
pub(super) fn repair(schema: &Json, sharing: usize) -> Result<(Json, Renames), String> {
    let (size, growth) = (schema.as_str().len(), LARGEST_GROWTH.min(LARGEST_TOTAL_GROWTH / sharing.max(1)));
    if size > LARGEST_SCHEMA {
        return Err(format!("its schema has {size} bytes, and the limit is {LARGEST_SCHEMA}"));
    }
    let original = read(schema).map_err(|error| format!("its schema cannot be read ({error})"))?;
    // If expanding every reference takes too much room, expand only those nearer to the top.
    let rewritten =
        [DEEPEST, 4, 2, 1, 0].into_iter().find_map(|reach| portable::rewrite(&original, reach, size + growth));
    let (portable, renames) =
        rewritten.ok_or_else(|| format!("the references in its schema add more than the limit of {growth} bytes"))?;
    let root = root::as_object(portable).ok_or("its schema does not describe an object, as arguments must be")?;
    Ok((Json::of(&root), renames))
}

/// The server's schema, with every spelling of "or null" as JSON Schema's own.
fn read(schema: &Json) -> crate::Result<Value> {
    let mut decoded = schema.decode()?;
    if schema.as_str().contains("nullable") {
        nullable::spell_out_nullable(&mut decoded);
    }
    Ok(decoded)
}

fn elements(value: Option<&Value>) -> &[Value] {
    value.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn members(value: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    value.and_then(Value::as_object).into_iter().flatten()
}
