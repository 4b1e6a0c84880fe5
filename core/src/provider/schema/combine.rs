//! Merges and splits portable schemas without changing what they allow, for `portable` and `root`.

use super::Schema;
use crate::model::ordered::{Value, json};

/// Keywords that describe and do not constrain.
pub(super) const ANNOTATIONS: [&str; 8] =
    ["title", "description", "default", "examples", "format", "deprecated", "readOnly", "writeOnly"];

const OBJECT_KEYWORDS: &[&str] = &["properties", "patternProperties", "additionalProperties"];
const ARRAY_KEYWORDS: &[&str] = &["prefixItems", "items"];
/// The keywords of a family read one another, so those of two schemas cannot be mixed.
const FAMILIES: [&[&str]; 4] =
    [OBJECT_KEYWORDS, ARRAY_KEYWORDS, &["if", "then", "else"], &["contains", "minContains", "maxContains"]];

pub(super) fn schema_of(keyword: &str, value: Value) -> Schema {
    Schema::from_iter([(keyword.to_owned(), value)])
}

/// Makes `schema` demand `other` too: side by side where that means the same, else under `allOf`.
pub(super) fn conjoin(schema: &mut Schema, other: Schema) {
    let differs = |(keyword, value): (&String, &Value)| {
        !ANNOTATIONS.contains(&keyword.as_str()) && schema.get(keyword).is_some_and(|ours| ours != value)
    };
    let has = |schema: &Schema, family: &[&str]| family.iter().any(|keyword| schema.contains_key(*keyword));
    if other.iter().any(differs) || FAMILIES.iter().any(|family| has(schema, family) && has(&other, family)) {
        if let Value::Array(all) = schema.entry("allOf").or_insert_with(|| json!([])) {
            all.push(other.into());
        }
        return;
    }
    for (keyword, value) in other {
        schema.entry(keyword).or_insert(value);
    }
}

/// Says with `anyOf` that `schema` has one of several types. Each branch takes the keywords of its type.
pub(super) fn split_types(schema: &mut Schema, types: &[&str]) {
    let mut branch = |kind: &&str| {
        let keywords = match *kind {
            "object" => &[OBJECT_KEYWORDS, &["required"]].concat(),
            "array" => ARRAY_KEYWORDS,
            _ => &[],
        };
        let mut branch = schema_of("type", json!(kind));
        branch.extend(keywords.iter().filter_map(|keyword| schema.shift_remove_entry(*keyword)));
        give_items(&mut branch);
        Value::Object(branch)
    };
    let branches = types.iter().map(&mut branch).collect();
    conjoin(schema, schema_of("anyOf", branches));
}

/// OpenAI refuses an array without `items`.
pub(super) fn give_items(schema: &mut Schema) {
    if schema.get("type").is_some_and(|kind| kind == "array") && !schema.contains_key("items") {
        schema.insert("items".into(), json!({}));
    }
}
