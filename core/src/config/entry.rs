//! One value of a row's `env`, `headers` or `secrets`, and its JSON forms.

use std::fmt;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::scalar;
use crate::model::ordered;

/// The value of a header, an environment variable or a named secret. In JSON: a string, `{"plain": "…"}` for what is
/// no secret, `{"secret": true}` for a secret that is stored, or `null` to delete one.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Value", into = "Value")]
#[schemars(with = "crate::Json", !try_from, !into)]
#[non_exhaustive]
pub enum Entry {
    /// A string. Saving moves it to the secret store, unless it only refers to something else.
    Text(String),
    /// `{"plain": "…"}`: not a secret, so it stays in the settings file.
    Plain(String),
    /// `{"secret": true}`: stands for a stored secret, and keeps it when the row is saved.
    Secret,
    /// `null`: deletes the value when the row is saved.
    Deleted,
}

/// Values by name, in order.
pub type Entries = IndexMap<String, Entry>;

impl Entry {
    /// The value, if the row itself holds it.
    pub(crate) fn text(&self) -> Option<&String> {
        match self {
            Self::Text(text) | Self::Plain(text) => Some(text),
            Self::Secret | Self::Deleted => None,
        }
    }
}

impl TryFrom<Value> for Entry {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let text = |value: &Value| scalar(&ordered::json!(value));
        let entry = match &value {
            Value::Null => Some(Self::Deleted),
            Value::Object(marker) if marker.get("secret") == Some(&Value::Bool(true)) => Some(Self::Secret),
            Value::Object(marker) => marker.get("plain").and_then(text).map(Self::Plain),
            _ => text(&value).map(Self::Text),
        };
        entry.ok_or(r#"expected a string, {"plain": "…"}, {"secret": true} or null"#)
    }
}

impl From<Entry> for Value {
    fn from(entry: Entry) -> Self {
        match entry {
            Entry::Text(text) => text.into(),
            Entry::Plain(text) => json!({ "plain": text }),
            Entry::Secret => json!({ "secret": true }),
            Entry::Deleted => Self::Null,
        }
    }
}

impl From<&str> for Entry {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(text) => text.fmt(f),
            Self::Text(_) | Self::Secret => f.write_str("<secret>"),
            Self::Deleted => f.write_str("<deleted>"),
        }
    }
}
