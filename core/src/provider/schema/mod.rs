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
#[cfg(feature = "schema-checks")]
mod validator;

pub(super) use check::Checker;
pub(crate) use check::{check_against, is_quick_to_check};
pub(super) use names::Renames;

use crate::Json;
use crate::model::ordered::{Map, Value};
use crate::words::{self, Phrase};

type Schema = Map<String, Value>;

const LARGEST_SCHEMA: usize = 1024 * 1024;
/// How many bytes expanded references may add: to one schema, and to all those of one server.
const LARGEST_GROWTH: usize = 64 * 1024;
const LARGEST_TOTAL_GROWTH: usize = 8 * 1024 * 1024;
/// How many schemas and references may lie within one another.
const DEEPEST: usize = 32;

/// The portable form of a tool's schema. `Err` is a phrase that says why there is none. `sharing` is how many of
/// its server's tools have references.
pub(super) fn repair(schema: &Json, sharing: usize) -> Result<(Json, Renames), Phrase> {
    let size = schema.as_str().len();
    let growth = LARGEST_GROWTH.min(LARGEST_TOTAL_GROWTH / sharing.max(1));
    if size > LARGEST_SCHEMA {
        return Err(words::provider::schema_too_large(size, LARGEST_SCHEMA));
    }
    let original = read(schema).map_err(words::provider::schema_unreadable)?;
    // If expanding every reference takes too much room, expand only those nearer to the top.
    let rewritten =
        [DEEPEST, 4, 2, 1, 0].into_iter().find_map(|reach| portable::rewrite(&original, reach, size + growth));
    let (portable, renames) = rewritten.ok_or_else(|| words::provider::references_too_large(growth))?;
    let root = root::as_object(portable).ok_or_else(words::provider::schema_not_an_object)?;
    Ok((Json::of(&root), renames))
}

/// The server's schema, with every spelling of "or null" as JSON Schema's own.
fn read(schema: &Json) -> crate::Result<Value> {
    let mut decoded = schema.to_value()?;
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
