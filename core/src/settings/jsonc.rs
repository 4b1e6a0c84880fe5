//! JSON as people type it: with comments and trailing commas, which a rewrite keeps.

use std::collections::HashMap;

use jsonc_parser::common::Ranged;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::{Map, Value};

use crate::policy::visible_name;
use crate::{Error, ErrorKind, Result};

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

/// Text without a value gives `null`. `origin` names the text in an error.
pub(crate) fn parse(text: &str, origin: &str) -> Result<Value> {
    jsonc_parser::parse_to_serde_value(text, &AS_TYPED).map_err(|error| {
        let (line, column) = (error.line_display(), error.column_display());
        Error::new(ErrorKind::Settings, format!("{origin}, line {line}, column {column}: {}", error.kind()))
            .with_hint("Correct the text there. toolberth does not overwrite a file that it cannot read.")
    })
}

/// Refuses a key that stands twice with different values, since a rewrite would have to drop one of them.
pub(super) fn parse_unambiguous(text: &str, origin: &str) -> Result<Value> {
    let value = parse(text, origin)?;
    let tree = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &AS_TYPED).ok().and_then(|tree| tree.value);
    let Some((first, second)) = tree.as_ref().and_then(|tree| repeated_key(tree, text)) else { return Ok(value) };
    let line = |property: &ast::ObjectProp| text[..property.start()].split('\n').count();
    let (key, first, second) = (visible_name(first.name.as_str()), line(first), line(second));
    Err(Error::new(ErrorKind::Settings, format!("{origin}, line {second}: `{key}` is already set in line {first}"))
        .with_hint("Keep one of the two. toolberth does not overwrite a file that it cannot read."))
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
    let typed = CstRootNode::parse(text, &AS_TYPED).ok();
    let patched = typed.filter(|root| root.object_value().inspect(|object| patch_object(object, old, new)).is_some());
    patched.map_or_else(|| pretty(new), |root| root.to_string())
}

/// Whether `node` could be changed in place.
fn patch(node: &CstNode, old: &Value, new: &Value) -> bool {
    match (old, new) {
        _ if old == new => true,
        (Value::Object(old), Value::Object(new)) => {
            node.as_object().inspect(|node| patch_object(node, old, new)).is_some()
        }
        (Value::Array(old), Value::Array(new)) => node.as_array().inspect(|node| patch_array(node, old, new)).is_some(),
        _ => false,
    }
}

fn patch_object(object: &CstObject, old: &Map<String, Value>, new: &Map<String, Value>) {
    let mut seen = std::collections::HashSet::new();
    // From the end, because of repeated keys the last is the one that was read.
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
        Value::Number(value) => CstInputValue::Number(value.to_string()),
        Value::String(value) => CstInputValue::String(value.clone()),
        Value::Array(values) => CstInputValue::Array(values.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
