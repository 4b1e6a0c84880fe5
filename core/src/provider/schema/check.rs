//! Checks a model's arguments, and a tool's structured result, against the server's own schema.

use super::LARGEST_SCHEMA;
#[cfg(feature = "schema-checks")]
use super::validator::Validator;
use crate::model::ordered::Value;
use crate::{Json, words};

/// Whether the check surely takes well under a millisecond. An escape could hide a keyword.
pub(crate) fn is_quick_to_check(schema: &str, value: &str) -> bool {
    const COSTLY: [&str; 6] = ["\"pattern", "$ref", "Ref\"", "unevaluated", "uniqueItems", "\\u00"];
    const LARGEST: usize = 16 * 1024;
    schema.len().max(value.len()) <= LARGEST
        && schema.len() * value.len() <= 4 << 20
        && !COSTLY.iter().any(|keyword| schema.contains(keyword))
}

/// `Err` lists the faults. A schema that does not compile passes everything, but a build without checks passes nothing.
pub(crate) fn check_against(schema: &Json, value: &Json) -> Result<(), String> {
    if cfg!(not(feature = "schema-checks")) {
        return Err(words::common::feature_off("schema-checks").explanation());
    }
    Checker::new(schema).check(value).unwrap_or(Ok(()))
}

/// A server's schema, decoded and compiled once.
#[derive(Debug)]
pub(in crate::provider) struct Checker {
    /// `null` if it is too large or cannot be read.
    schema: Value,
    validator: Option<Validator>,
}

impl Checker {
    pub fn new(schema: &Json) -> Self {
        let is_too_large = schema.as_str().len() > LARGEST_SCHEMA;
        let schema = if is_too_large { Value::Null } else { super::read(schema).unwrap_or_default() };
        Self { validator: Validator::compile(&schema), schema }
    }

    pub fn schema(&self) -> &Value {
        &self.schema
    }

    /// `None` if there is no telling.
    pub fn check(&self, value: &Json) -> Option<Result<(), String>> {
        self.validator.as_ref()?.check(&self.schema, value)
    }
}

/// Without the feature no schema compiles, so arguments are mended and then left to the server.
#[cfg(not(feature = "schema-checks"))]
#[derive(Debug)]
enum Validator {}

#[cfg(not(feature = "schema-checks"))]
impl Validator {
    fn compile(_: &Value) -> Option<Self> {
        None
    }

    fn check(&self, _: &Value, _: &Json) -> Option<Result<(), String>> {
        match *self {}
    }
}
