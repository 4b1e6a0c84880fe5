//! The headers that mirror parts of a request, so that gateways can route without reading the body.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::model::ordered::Value;
use crate::{Json, Tool};

const KEYWORD: &str = "x-mcp-header";
/// Web servers take about a hundred headers in all.
const MOST_MIRRORS: usize = 64;

/// A header, and the path of the argument that fills it.
pub(crate) type Mirror = (HeaderName, Vec<String>);

/// The arguments that `tool` wants mirrored. `Err` says why its definition is invalid.
pub(crate) fn mirrors(tool: &Tool) -> Result<Vec<Mirror>, &'static str> {
    let schema = tool.definition().raw("inputSchema").unwrap_or_default();
    let mut found = Vec::new();
    if memchr::memmem::find(schema.as_bytes(), KEYWORD.as_bytes()).is_some() {
        let schema: Value = serde_json::from_str(schema).map_err(|_| "its schema is nested too deeply")?;
        collect(&schema, Some(&[]), &mut found)?;
    }
    Ok(found)
}

/// `path` is `None` wherever a chain of `properties` alone does not lead.
fn collect(schema: &Value, path: Option<&[&str]>, found: &mut Vec<Mirror>) -> Result<(), &'static str> {
    for element in schema.as_array().into_iter().flatten() {
        collect(element, None, found)?;
    }
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match keyword.as_str() {
            KEYWORD => {
                let path = path.filter(|path| !path.is_empty()).ok_or("`x-mcp-header` is not on a plain property")?;
                let header = value
                    .as_str()
                    .filter(|name| !name.is_empty())
                    .and_then(|name| format!("mcp-param-{name}").parse().ok());
                let header: HeaderName = header.ok_or("`x-mcp-header` is not a valid header name")?;
                if !is_primitive(&schema["type"]) {
                    return Err("`x-mcp-header` is on a property that is no string, integer or boolean");
                }
                if found.iter().any(|(other, _)| *other == header) {
                    return Err("two properties have the same `x-mcp-header`");
                }
                if found.len() == MOST_MIRRORS {
                    return Err("more than 64 properties have an `x-mcp-header`");
                }
                found.push((header, path.iter().map(|name| (*name).to_owned()).collect()));
            }
            "properties" => {
                for (name, property) in value.as_object().into_iter().flatten() {
                    collect(property, path.map(|path| [path, &[name]].concat()).as_deref(), found)?;
                }
            }
            "const" | "default" | "enum" | "examples" => {}
            _ => collect(value, None, found)?,
        }
    }
    Ok(())
}

fn is_primitive(kind: &Value) -> bool {
    match kind {
        Value::Array(kinds) => kinds.iter().all(|kind| kind == "null" || is_primitive(kind)),
        _ => matches!(kind.as_str(), Some("string" | "integer" | "boolean")),
    }
}

pub(super) fn for_arguments(tool: &Tool, arguments: &Json) -> HeaderMap {
    let header = |(name, path): Mirror| {
        let value = path.iter().try_fold(arguments.clone(), |value, key| value.get(key))?;
        (!value.is_null()).then(|| (name, encode(&whole_number(&value).unwrap_or_else(|| value.as_text()))))
    };
    mirrors(tool).unwrap_or_default().into_iter().filter_map(header).collect()
}

/// `42.0` and `4.2e1` are the integer 42, and a header spells that in digits alone.
fn whole_number(value: &Json) -> Option<String> {
    const LARGEST_EXACT: f64 = ((1_u64 << 53) - 1) as f64;
    let number: f64 = value.as_str().parse().ok()?;
    (number.fract() == 0.0 && number.abs() <= LARGEST_EXACT).then(|| (number as i64).to_string())
}

/// Anything but plain, unpadded ASCII goes as base64, so that no value can break out of its header.
pub(super) fn encode(value: &str) -> HeaderValue {
    let plain = value.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && value.trim_matches(' ') == value
        && !(value.starts_with("=?base64?") && value.ends_with("?="));
    let text = if plain { value.to_owned() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(value)) };
    text.try_into().expect("printable ASCII is a valid header value")
}
