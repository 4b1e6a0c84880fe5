//! Rewrites OpenAPI's `"nullable": true`, which some servers pass on, as JSON Schema says it.

use super::Schema;
use crate::model::ordered::{Value, json};

/// Keywords whose values are data, and not schemas.
const DATA: [&str; 5] = ["const", "enum", "default", "examples", "example"];
/// Keywords whose values are maps from names to schemas.
const MAPS: [&str; 5] = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];

/// The root stays as it is, since arguments are always an object.
pub(super) fn spell_out_nullable(root: &mut Value) {
    let Value::Object(keywords) = root else { return };
    for (keyword, value) in keywords.iter_mut().filter(|(keyword, _)| !DATA.contains(&keyword.as_str())) {
        let below: Vec<_> = match value {
            Value::Object(named) if MAPS.contains(&keyword.as_str()) => named.values_mut().collect(),
            Value::Array(listed) => listed.iter_mut().collect(),
            single => vec![single],
        };
        for schema in below {
            spell_out_nullable(schema);
            if let Value::Object(schema) = schema {
                allow_null(schema);
            }
        }
    }
}

fn allow_null(schema: &mut Schema) {
    if !["nullable", "x-nullable"].iter().any(|key| schema.get(*key) == Some(&Value::Bool(true))) {
        return;
    }
    if let Some(kind) = schema.get_mut("type").filter(|kind| kind.is_string()) {
        *kind = json!([kind]);
    }
    let only_null = json!({"type": "null"});
    for (keyword, alternative) in
        [("type", &json!("null")), ("enum", &Value::Null), ("anyOf", &only_null), ("oneOf", &only_null)]
    {
        if let Some(Value::Array(alternatives)) = schema.get_mut(keyword)
            && !alternatives.contains(alternative)
        {
            alternatives.push(alternative.clone());
        }
    }
    // These have no list to add to, so they become one side of a choice.
    let demands: Schema = ["$ref", "allOf", "const"].iter().filter_map(|key| schema.shift_remove_entry(*key)).collect();
    if !demands.is_empty() {
        schema.insert("allOf".into(), json!([{"anyOf": [demands, only_null]}]));
    }
}
