//! Checks values against a server's own schema.

use jsonschema::error::ValidationErrorKind as Fault;
use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::Value;

use super::references::{References, element_schemas, member_schemas};
use super::{LARGEST_SCHEMA, Schema, elements, members};
use crate::Json;
use crate::provider::text::clipped;

const MOST_FAULTS: usize = 5;
const LONGEST_FAULT: usize = 400;
const MOST_BACKTRACKING: usize = 100_000;
/// The validator recurses along references as it compiles them.
const MOST_REFERENCES: usize = 1000;
const DEEPEST_CHECK: usize = 200;
/// How many schemas one check may visit: so many, and a few more for each byte of the value.
const FREE_STEPS: usize = 50_000;
const STEPS_PER_BYTE: usize = 4;
/// Each is compiled to a program of up to some megabytes.
const MOST_PATTERNS: usize = 500;
/// A pattern that looks around or back takes time by the square of a text's length. This is for the sum of the squares.
const MOST_BACKTRACKING_WORK: usize = 2000 * 2000;
/// Each such keyword has all that it encloses compiled and checked once more.
const UNEVALUATED: [&str; 2] = ["unevaluatedProperties", "unevaluatedItems"];
const DEEPEST_UNEVALUATED: usize = 4;

/// Whether the check surely takes well under a millisecond. An escape could hide a keyword.
pub(crate) fn is_quick_to_check(schema: &str, value: &str) -> bool {
    const COSTLY: [&str; 6] = ["\"pattern", "$ref", "Ref\"", "unevaluated", "uniqueItems", "\\u00"];
    const LARGEST: usize = 16 * 1024;
    schema.len().max(value.len()) <= LARGEST
        && schema.len() * value.len() <= 4 << 20
        && !COSTLY.iter().any(|keyword| schema.contains(keyword))
}

/// `Err` lists the faults. A schema that does not compile passes everything.
pub(crate) fn check_against(schema: &Json, value: &Json) -> Result<(), String> {
    Checker::new(schema).check(value).unwrap_or(Ok(()))
}

#[derive(Debug)]
pub(in crate::provider) struct Checker {
    schema: Value,
    validator: Option<Validator>,
    traits: Traits,
}

impl Checker {
    pub fn new(schema: &Json) -> Self {
        let decoded = (schema.as_str().len() <= LARGEST_SCHEMA).then(|| super::read(schema).ok());
        let schema: Value = decoded.flatten().unwrap_or_default();
        let traits = Traits::of(&schema);
        // Servers disagree on what a `format` allows, so that is left to them.
        let options = jsonschema::options()
            .offline()
            .should_validate_formats(false)
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MOST_BACKTRACKING));
        let validator = traits.is_within_limits().then(|| options.build(&schema).ok()).flatten();
        Self { schema, validator, traits }
    }

    pub fn schema(&self) -> &Value {
        &self.schema
    }

    /// `None` if there is no telling.
    pub fn check(&self, value: &Json) -> Option<Result<(), String>> {
        let validator = self.validator.as_ref()?;
        let mut steps = FREE_STEPS + STEPS_PER_BYTE * value.as_str().len();
        let value: Value = value.decode().ok()?;
        if self.traits.backtracks && squared_lengths(&value) > MOST_BACKTRACKING_WORK {
            return None;
        }
        if self.traits.references > 0 {
            rehearse(&References::new(&self.schema), &self.schema, &value, 0, &mut steps)?;
        }
        if validator.is_valid(&value) {
            return Some(Ok(()));
        }
        let errors = validator.iter_errors(&value);
        let certain = errors.filter(|error| !matches!(error.kind(), Fault::BacktrackLimitExceeded { .. }));
        let faults: Vec<_> = certain.take(MOST_FAULTS).map(|error| describe(&error)).collect();
        (!faults.is_empty()).then(|| Err(faults.join("; ")))
    }
}

/// What in a schema can make a check costly.
#[derive(Debug, Default)]
struct Traits {
    references: usize,
    patterns: usize,
    backtracks: bool,
    unevaluated: usize,
    /// How many of those lie within one another.
    unevaluated_depth: usize,
}

impl Traits {
    fn of(schema: &Value) -> Self {
        let mut traits = Self::default();
        traits.add(schema, 0);
        traits
    }

    fn add(&mut self, value: &Value, mut depth: usize) {
        if UNEVALUATED.iter().any(|keyword| value.get(keyword).is_some()) {
            depth += 1;
            (self.unevaluated, self.unevaluated_depth) = (self.unevaluated + 1, self.unevaluated_depth.max(depth));
        }
        let keys = members(value.get("patternProperties")).map(|(pattern, _)| pattern.as_str());
        for pattern in keys.chain(value.get("pattern").and_then(Value::as_str)) {
            self.patterns += 1;
            self.backtracks |=
                ["(?=", "(?!", "(?<", "(?>", "\\1", "\\2", "\\k", "\\b"].iter().any(|sign| pattern.contains(sign));
        }
        for (key, member) in members(Some(value)) {
            self.references += usize::from(matches!(key.as_str(), "$ref" | "$dynamicRef" | "$recursiveRef"));
            self.add(member, depth);
        }
        elements(Some(value)).iter().for_each(|element| self.add(element, depth));
    }

    fn is_within_limits(&self) -> bool {
        // Through references, any of them may lie within any other.
        let depth = if self.references > 0 { self.unevaluated } else { self.unevaluated_depth };
        self.references <= MOST_REFERENCES && self.patterns <= MOST_PATTERNS && depth <= DEEPEST_UNEVALUATED
    }
}

fn squared_lengths(value: &Value) -> usize {
    let squared = |text: &str| text.len().saturating_pow(2);
    let in_members = members(Some(value)).flat_map(|(key, member)| [squared(key), squared_lengths(member)]);
    let parts = in_members.chain(elements(Some(value)).iter().map(squared_lengths));
    parts.fold(value.as_str().map_or(0, squared), usize::saturating_add)
}

/// Visits all that the validator might. References let a small schema ask for exponential work, which would never
/// end. `None` if the work passes a limit or cannot be foreseen.
fn rehearse<'a>(
    references: &References<'a>,
    schema: &'a Value,
    value: &Value,
    depth: usize,
    steps: &mut usize,
) -> Option<()> {
    *steps = steps.checked_sub(1 + value.as_array().map_or(0, Vec::len) + value.as_object().map_or(0, Schema::len))?;
    let is_foreseen = schema.get("$dynamicRef").or(schema.get("$recursiveRef")).is_none()
        && (schema.get("$ref").is_none() || references.target(schema).is_some());
    if depth > DEEPEST_CHECK || !is_foreseen {
        return None;
    }
    let mut visit = |schema: &'a Value, value: &Value| rehearse(references, schema, value, depth + 1, steps);
    let passes = if UNEVALUATED.iter().any(|keyword| schema.get(keyword).is_some()) { 2 } else { 1 };
    (0..passes).flat_map(|_| references.parts(schema)).try_for_each(|part| visit(part, value))?;
    for (name, member) in members(Some(value)) {
        member_schemas(schema, name).try_for_each(|below| visit(below, member))?;
        schema.get("propertyNames").into_iter().try_for_each(|below| visit(below, &Value::Null))?;
    }
    for (place, element) in elements(Some(value)).iter().enumerate() {
        element_schemas(schema, place).try_for_each(|below| visit(below, element))?;
    }
    Some(())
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
