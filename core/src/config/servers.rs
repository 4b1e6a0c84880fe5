//! The servers that an app declares in its options.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{InOrder, ServerRow};
use crate::model::ordered::{Value, json};

/// Declared servers. In JSON: an `mcpServers` map, with or without that key around it, or a list of rows.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "InOrder<Value>")]
#[schemars(with = "crate::Json", !try_from)]
pub struct Servers(pub Vec<ServerRow>);

impl TryFrom<serde_json::Value> for Servers {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        InOrder(json!(value)).try_into()
    }
}

impl TryFrom<InOrder<Value>> for Servers {
    type Error = String;

    fn try_from(InOrder(mut value): InOrder<Value>) -> Result<Self, String> {
        let row = |label: &dyn fmt::Display, entry| match entry {
            Value::Object(fields) => Ok(ServerRow::from_fields(fields)),
            _ => Err(format!("server `{label}` must be an object with `command` or `url`")),
        };
        match value.get_mut("mcpServers").map(Value::take).unwrap_or(value) {
            Value::Object(map) => map.into_iter().map(|(key, entry)| Ok(row(&key, entry)?.keyed(&key))).collect(),
            Value::Array(list) => list.into_iter().enumerate().map(|(index, entry)| row(&index, entry)).collect(),
            _ => Err("`servers` must be a map from names to servers, or a list of rows".into()),
        }
    }
}

impl FromIterator<ServerRow> for Servers {
    fn from_iter<I: IntoIterator<Item = ServerRow>>(rows: I) -> Self {
        Self(rows.into_iter().collect())
    }
}

impl<const N: usize> From<[ServerRow; N]> for Servers {
    fn from(rows: [ServerRow; N]) -> Self {
        Self(rows.into())
    }
}
