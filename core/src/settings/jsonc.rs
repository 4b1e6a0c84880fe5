//! Parses JSON as people type it, with comments and trailing commas, and rewrites it without losing them.
//! `document` and `import` call it.

use std::collections::HashMap;

use jsonc_parser::common::Ranged;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::{CollectOptions, ParseOptions, ast};

use crate::model::ordered::{Map, Value};
use crate::policy::visible_name;
use crate::{Json, Result, words};

/// A missing comma is refused rather than guessed at: `["-y" "x"]` could as well be a stray quote.
const AS_TYPED: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: true,
    allow_single_quoted_strings: true,
    allow_missing_commas: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Where and why a text cannot be parsed.
pub(crate) struct SyntaxError {
    pub(crate) line: u64,
    pub(crate) column: u64,
    pub(crate) reason: String,
}

/// Text without a value gives `null`.
pub(crate) fn parse_text(text: &str) -> Result<Value, SyntaxError> {
    jsonc_parser::parse_to_serde_value(text, &AS_TYPED).map_err(|error| SyntaxError {
        line: error.line_display() as u64,
        column: error.column_display() as u64,
        reason: error.kind().to_string(),
    })
}

/// [`parse_text`] for the file at `path`.
pub(crate) fn parse(text: &str, path: &str) -> Result<Value> {
    parse_text(text).map_err(|error| words::settings::syntax(path, error.line, error.column, error.reason))
}

/// Refuses a key that stands twice with different values, since a rewrite would have to drop one of them.
pub(super) fn parse_unambiguous(text: &str, path: &str) -> Result<Value> {
    let value = parse(text, path)?;
    let tree = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &AS_TYPED).ok().and_then(|tree| tree.value);
    let Some((first, second)) = tree.as_ref().and_then(|tree| repeated_key(tree, text)) else { return Ok(value) };
    let line = |property: &ast::ObjectProp| text[..property.start()].split('\n').count();
    Err(words::settings::repeated_key(path, line(second), visible_name(first.name.as_str()), line(first)))
}

fn repeated_key<'a>(value: &'a ast::Value, text: &str) -> Option<(&'a ast::ObjectProp<'a>, &'a ast::ObjectProp<'a>)> {
    match value {
        ast::Value::Array(array) => array.elements.iter().find_map(|element| repeated_key(element, text)),
        ast::Value::Object(object) => {
            let spelling = |property: &ast::ObjectProp| &text[property.value.start()..property.value.end()];
            let mut seen = HashMap::new();
            object.properties.iter().find_map(|property| match seen.insert(property.name.as_str(), property) {
                Some(first) if spelling(first) != spelling(property) => Some((first, property)),
                _ => repeated_key(&property.value, text),
            })
        }
        _ => None,
    }
}

pub(super) fn pretty(root: &Map<String, Value>) -> String {
    serde_json::to_string_pretty(root).unwrap_or_default() + "\n"
}

/// `text`, which says `old`, changed to say `new`. What did not change keeps its spelling and its comments.
pub(crate) fn rewrite(text: &str, old: &Map<String, Value>, new: &Map<String, Value>) -> String {
    let Ok(root) = CstRootNode::parse(text, &AS_TYPED) else { return pretty(new) };
    let Some(object) = root.object_value() else { return pretty(new) };
    patch_object(&object, old, new);
    root.to_string()
}

/// Whether `node` could be changed in place.
fn patch(node: &CstNode, old: &Value, new: &Value) -> bool {
    match (old, new, node.as_object(), node.as_array()) {
        _ if old == new => {}
        (Value::Object(old), Value::Object(new), Some(object), _) => patch_object(&object, old, new),
        (Value::Array(old), Value::Array(new), _, Some(array)) => patch_array(&array, old, new),
        _ => return false,
    }
    true
}

fn patch_object(object: &CstObject, old: &Map<String, Value>, new: &Map<String, Value>) {
    let mut seen = std::collections::HashSet::new();
    // Backwards, because the last of a repeated key is the one that was read.
    for property in object.properties().into_iter().rev() {
        let key = property.decoded_name().unwrap_or_default();
        match (old.get(&key), new.get(&key), property.value()) {
            (Some(old), Some(new), Some(node)) if seen.insert(key) => {
                if !patch(&node, old, new) {
                    property.set_value(input(new));
                }
            }
            _ => property.remove(),
        }
    }
    for (key, value) in new.iter().filter(|(key, _)| !seen.contains(*key)) {
        object.append(key, input(value));
    }
}

fn patch_array(array: &CstArray, old: &[Value], new: &[Value]) {
    let mut surplus = old.len().saturating_sub(new.len());
    let mut next = 0;
    for (node, old) in array.elements().into_iter().zip(old) {
        match new.get(next) {
            Some(new) if surplus == 0 || is_same_entry(old, new) => {
                if !patch(&node, old, new) {
                    array.insert(next, input(new));
                    node.remove();
                }
                next += 1;
            }
            _ => {
                node.remove();
                surplus = surplus.saturating_sub(1);
            }
        }
    }
    for value in &new[next..] {
        array.append(input(value));
    }
}

/// Tells a row that changed from one that was removed, so that comments stay with their rows.
fn is_same_entry(old: &Value, new: &Value) -> bool {
    let label = ["name", "title", "id"].into_iter().find(|key| old.get(key).is_some());
    label.map_or(old == new, |key| old.get(key) == new.get(key))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(value) => CstInputValue::Number(Json::of(value).to_string()),
        Value::String(value) => CstInputValue::String(value.clone()),
        Value::Array(values) => CstInputValue::Array(values.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
