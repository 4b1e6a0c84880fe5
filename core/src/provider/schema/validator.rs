//! Runs the `jsonschema` crate for `Checker`, unless the check could take too long.
//! It is all that the `schema-checks` feature adds.

use jsonschema::error::ValidationErrorKind as Fault;
use jsonschema::{PatternOptions, ValidationError};
// The value that is checked, in the form that `jsonschema` takes.
use serde_json::Value as Instance;

use super::references::{References, element_schemas, member_schemas};
use super::{elements, members};
use crate::Json;
use crate::model::ordered::Value;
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

#[derive(Debug)]
pub(super) struct Validator {
    compiled: jsonschema::Validator,
    costs: SchemaCosts,
}

impl Validator {
    /// `None` if the schema is malformed or too costly.
    pub fn compile(schema: &Value) -> Option<Self> {
        let costs = SchemaCosts::of(schema);
        if !costs.is_within_limits() {
            tracing::debug!(?costs, "a schema is too costly to compile, so nothing is checked against it");
            return None;
        }
        // Servers disagree on what a `format` allows, so that is left to them.
        let options = jsonschema::options()
            .offline()
            .should_validate_formats(false)
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MOST_BACKTRACKING));
        // The error is not logged, because it quotes the server's schema.
        let Ok(compiled) = options.build(&serde_json::to_value(schema).ok()?) else {
            tracing::debug!("a schema does not compile, so nothing is checked against it");
            return None;
        };
        Some(Self { compiled, costs })
    }

    /// `schema` is the one that was compiled. `None` if there is no telling.
    pub fn check(&self, schema: &Value, value: &Json) -> Option<Result<(), String>> {
        let bytes = value.as_str().len();
        let value: Instance = value.decode().ok()?;
        if !self.is_affordable(schema, &value, bytes) {
            tracing::debug!(bytes, "a value is not checked, because that could take too long");
            return None;
        }
        if self.compiled.is_valid(&value) {
            return Some(Ok(()));
        }
        let errors = self.compiled.iter_errors(&value);
        let certain = errors.filter(|error| !matches!(error.kind(), Fault::BacktrackLimitExceeded { .. }));
        let faults: Vec<_> = certain.take(MOST_FAULTS).map(|error| describe(&error)).collect();
        if faults.is_empty() { None } else { Some(Err(faults.join("; "))) }
    }

    fn is_affordable(&self, schema: &Value, value: &Instance, bytes: usize) -> bool {
        if self.costs.backtracks && squared_lengths(value) > MOST_BACKTRACKING_WORK {
            return false;
        }
        let mut steps = FREE_STEPS + STEPS_PER_BYTE * bytes;
        self.costs.references == 0 || rehearse(&References::new(schema), schema, value, 0, &mut steps).is_some()
    }
}

/// What in a schema can make a check costly.
#[derive(Debug, Default)]
struct SchemaCosts {
    references: usize,
    patterns: usize,
    backtracks: bool,
    unevaluated: usize,
    /// How many of those lie within one another.
    unevaluated_depth: usize,
}

impl SchemaCosts {
    fn of(schema: &Value) -> Self {
        let mut costs = Self::default();
        costs.add(schema, 0);
        costs
    }

    fn add(&mut self, value: &Value, mut depth: usize) {
        if UNEVALUATED.iter().any(|keyword| value.get(keyword).is_some()) {
            depth += 1;
            self.unevaluated += 1;
            self.unevaluated_depth = self.unevaluated_depth.max(depth);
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
        for element in elements(Some(value)) {
            self.add(element, depth);
        }
    }

    fn is_within_limits(&self) -> bool {
        // Through references, any of them may lie within any other.
        let depth = if self.references > 0 { self.unevaluated } else { self.unevaluated_depth };
        self.references <= MOST_REFERENCES && self.patterns <= MOST_PATTERNS && depth <= DEEPEST_UNEVALUATED
    }
}

/// The sum of the squared lengths of all strings and keys.
fn squared_lengths(value: &Instance) -> usize {
    let squared = |text: &str| text.len().saturating_pow(2);
    match value {
        Instance::String(text) => squared(text),
        Instance::Array(elements) => elements.iter().map(squared_lengths).fold(0, usize::saturating_add),
        Instance::Object(members) => {
            let parts = members.iter().flat_map(|(key, member)| [squared(key), squared_lengths(member)]);
            parts.fold(0, usize::saturating_add)
        }
        _ => 0,
    }
}

/// Visits all that the validator might. References let a small schema ask for exponential work, which would never
/// end. `None` if the work passes a limit or cannot be foreseen.
fn rehearse<'a>(
    references: &References<'a>,
    schema: &'a Value,
    value: &Instance,
    depth: usize,
    steps: &mut usize,
) -> Option<()> {
    *steps = steps
        .checked_sub(1 + value.as_array().map_or(0, Vec::len) + value.as_object().map_or(0, serde_json::Map::len))?;
    let is_foreseen = schema.get("$dynamicRef").or(schema.get("$recursiveRef")).is_none()
        && (schema.get("$ref").is_none() || references.target(schema).is_some());
    if depth > DEEPEST_CHECK || !is_foreseen {
        return None;
    }
    let mut visit = |schema: &'a Value, value: &Instance| rehearse(references, schema, value, depth + 1, steps);
    let passes = if UNEVALUATED.iter().any(|keyword| schema.get(keyword).is_some()) { 2 } else { 1 };
    for _ in 0..passes {
        references.parts(schema).try_for_each(|part| visit(part, value))?;
    }
    for (name, member) in value.as_object().into_iter().flatten() {
        member_schemas(schema, name).try_for_each(|below| visit(below, member))?;
        if let Some(below) = schema.get("propertyNames") {
            visit(below, &Instance::Null)?;
        }
    }
    for (place, element) in value.as_array().into_iter().flatten().enumerate() {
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
