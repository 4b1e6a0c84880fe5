//! Checks values against a server's own schema.

use jsonschema::error::ValidationErrorKind as Fault;
use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::Value;

use super::LARGEST_SCHEMA;
use crate::Json;
use crate::provider::text::clipped;

const MOST_FAULTS: usize = 5;
const LONGEST_FAULT: usize = 400;
const MOST_BACKTRACKING: usize = 100_000;

/// `Err` lists the faults. A schema that does not compile passes everything.
pub(crate) fn check_against(schema: &Json, value: &Json) -> Result<(), String> {
    Checker::new(schema).check(value).unwrap_or(Ok(()))
}

#[derive(Debug)]
pub(in crate::provider) struct Checker {
    schema: Value,
    validator: Option<Validator>,
}

impl Checker {
    pub fn new(schema: &Json) -> Self {
        let decoded = (schema.as_str().len() <= LARGEST_SCHEMA).then(|| schema.decode().ok());
        let schema: Value = decoded.flatten().unwrap_or_default();
        // Servers disagree on what a `format` allows, so that is left to them.
        let options = jsonschema::options()
            .offline()
            .should_validate_formats(false)
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MOST_BACKTRACKING));
        Self { validator: options.build(&schema).ok(), schema }
    }

    pub fn schema(&self) -> &Value {
        &self.schema
    }

    /// `None` if there is no telling.
    pub fn check(&self, value: &Json) -> Option<Result<(), String>> {
        let validator = self.validator.as_ref()?;
        let value: Value = value.decode().ok()?;
        if validator.is_valid(&value) {
            return Some(Ok(()));
        }
        let errors = validator.iter_errors(&value);
        let certain = errors.filter(|error| !matches!(error.kind(), Fault::BacktrackLimitExceeded { .. }));
        let faults: Vec<_> = certain.take(MOST_FAULTS).map(|error| describe(&error)).collect();
        (!faults.is_empty()).then(|| Err(faults.join("; ")))
    }
}

/// The value itself is left out: it may be huge, or a person's secret.
fn describe(error: &ValidationError) -> String {
    let plainly = |error: &ValidationError| match error.instance_path().as_str() {
        "" => error.masked_with("the value").to_string(),
        path => format!("at {}: {}", clipped(path, LONGEST_FAULT / 2), error.masked_with("the value")),
    };
    let text = match error.kind() {
        Fault::AnyOf { context } | Fault::OneOfNotValid { context } => {
            let reasons = context.iter().filter_map(|branch| branch.first()).take(MOST_FAULTS).map(plainly);
            format!("no alternative fits ({})", reasons.collect::<Vec<_>>().join(", or "))
        }
        _ => plainly(error),
    };
    clipped(&text, LONGEST_FAULT).into_owned()
}
