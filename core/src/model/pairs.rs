//! Gives arguments that a person typed as text the types that the tool's schema asks for, for `Host::arguments_from`.

use indexmap::IndexMap;

use super::{Json, Tool};
use crate::model::ordered::Value;
use crate::{Result, words};

/// Ends the walk through a schema that refers to itself.
const MOST_ALTERNATIVES: usize = 256;

impl Tool {
    pub(crate) fn arguments_from(&self, pairs: &[(String, String)]) -> Result<Json> {
        // Nothing needs the schema then, so one that cannot be decoded stops no call.
        if pairs.is_empty() {
            return Ok(Json::EMPTY_OBJECT);
        }
        let root = self.input_schema().to_value()?;
        let shapes = alternatives(&root, [&root]);
        let known: Vec<_> = shapes.iter().filter_map(|shape| shape["properties"].as_object()).flatten().collect();
        let is_open = |shape: &&Value| {
            shape.get("additionalProperties").or(shape.get("patternProperties")).is_some_and(|more| *more != false)
        };
        let mut given = IndexMap::<_, Vec<_>>::new();
        for (key, text) in pairs {
            given.entry(key.as_str()).or_default().push(text.as_str());
        }

        let mut arguments = IndexMap::new();
        for (key, texts) in given {
            let schemas = alternatives(&root, known.iter().filter(|(name, _)| *name == key).map(|(_, schema)| *schema));
            // Most servers would ignore a mistyped key without a word.
            if schemas.is_empty() && !known.is_empty() && !shapes.iter().any(is_open) {
                let names: Vec<_> = known.iter().map(|(name, _)| name.as_str()).collect();
                return Err(words::provider::unknown_argument(self.name(), key, format!("`{}`", names.join("`, `"))));
            }
            let Some(value) = value_of(&texts, &root, &schemas) else {
                return Err(words::provider::wrong_argument_type(key, types(&schemas).join(" or ")));
            };
            arguments.insert(key, value);
        }
        Json::encode(&arguments)
    }
}

/// The one text as a type that the schemas allow, or else a list of all the texts.
fn value_of<'a>(texts: &[&str], root: &'a Value, schemas: &[&'a Value]) -> Option<Json> {
    let allowed = types(schemas);
    if let [text] = texts
        && let Some(single) = typed(text, &allowed)
    {
        return Some(single);
    }
    if !allowed.is_empty() && !allowed.contains(&"array") {
        return None;
    }
    let item_types = types(&alternatives(root, schemas.iter().filter_map(|schema| schema.get("items"))));
    let items: Vec<_> = texts.iter().map(|text| typed(text, &item_types)).collect::<Option<_>>()?;
    Some(Json::array(&items))
}

/// The schemas, and all that they refer to or combine.
fn alternatives<'a>(root: &'a Value, schemas: impl IntoIterator<Item = &'a Value>) -> Vec<&'a Value> {
    let mut found: Vec<_> = schemas.into_iter().collect();
    let mut next = 0;
    while next < MOST_ALTERNATIVES
        && let Some(&schema) = found.get(next)
    {
        found.extend(schema["$ref"].as_str().and_then(|target| root.pointer(target.strip_prefix('#')?)));
        found.extend(["anyOf", "oneOf", "allOf"].iter().filter_map(|key| schema[key].as_array()).flatten());
        next += 1;
    }
    found
}

/// Empty if the schemas do not say.
fn types<'a>(schemas: &[&'a Value]) -> Vec<&'a str> {
    let items = |value: &'a Value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let mut types = indexmap::IndexSet::new();
    for schema in schemas {
        types.extend(items(&schema["type"]).iter().filter_map(Value::as_str));
        types.extend(
            schema["enum"].as_array().into_iter().flatten().chain(schema.get("const")).map(|value| type_of(value)),
        );
    }
    types.into_iter().collect()
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn typed(text: &str, allowed: &[&str]) -> Option<Json> {
    let takes =
        |kind| allowed.is_empty() || allowed.contains(&kind) || kind == "integer" && allowed.contains(&"number");
    let kind = Json::parse(text).and_then(|json| json.to_value()).map_or("string", |value| type_of(&value));
    if kind != "string" && takes(kind) { Json::parse(text).ok() } else { takes("string").then(|| Json::of(text)) }
}
