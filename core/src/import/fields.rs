//! An entry's keys, from which each reader takes its own. What is left over gets a note.

use serde::Deserialize;

use crate::config::scalar;
use crate::model::ordered::{Map, Value};
use crate::{Entries, Entry};

/// Keys whose members are read as `key.member`.
const GROUPS: &[&str] = &["command", "transport", "requestOptions", "oauth", "auth", "apiKey", "timeout"];

pub(super) type SkipReason = String;

/// Yes or no, in any of the ways that JSON and YAML files spell them.
pub(super) fn truth(value: &Value) -> Option<bool> {
    match scalar(value)?.trim().to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// The value of a variable that was given as a bare text, and not as `{"plain": …}`.
pub(super) fn bare_text(entry: Entry) -> Option<String> {
    if let Entry::Text(text) = entry { Some(text) } else { None }
}

/// A value whose loss changes nothing.
pub(super) fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}

/// A list of texts, where one text is a list of one.
pub(super) fn texts(key: &str, value: &Value) -> Result<Vec<String>, SkipReason> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(scalar).collect::<Option<_>>().ok_or_else(|| format!("`{key}` must be a list of texts"))
}

/// The keys of an entry that are not yet read.
pub(super) struct UnreadFields(pub Map<String, Value>);

impl UnreadFields {
    pub fn of(entry: &Value) -> Result<Self, SkipReason> {
        let mut fields = Map::new();
        for (key, value) in entry.as_object().ok_or("it is not an entry with a command or an address")? {
            match value {
                Value::Object(group) if GROUPS.contains(&key.as_str()) => {
                    fields.extend(group.iter().map(|(name, value)| (format!("{key}.{name}"), value.clone())))
                }
                _ => _ = fields.insert(key.clone(), value.clone()),
            }
        }
        Ok(Self(fields))
    }

    pub fn has(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.0.get(*key).is_some_and(|value| !is_empty(value)))
    }

    /// The first of these keys that has a value. An empty list counts only if nothing else is there.
    pub fn take(&mut self, keys: &[&'static str]) -> Option<(&'static str, Value)> {
        let empty_list = || keys.iter().find(|key| self.0.get(**key).is_some_and(Value::is_array));
        let key = keys.iter().find(|key| self.has(&[key])).or_else(empty_list)?;
        Some((key, self.0.shift_remove(*key)?))
    }

    pub fn text(&mut self, keys: &[&'static str]) -> Result<Option<String>, SkipReason> {
        self.take(keys).map(|(key, value)| scalar(&value).ok_or_else(|| format!("`{key}` must be a text"))).transpose()
    }

    pub fn texts(&mut self, keys: &[&'static str]) -> Result<Option<Vec<String>>, SkipReason> {
        self.take(keys).map(|(key, value)| texts(key, &value)).transpose()
    }

    /// Whether one of these keys is switched on.
    pub fn flag(&mut self, keys: &[&'static str]) -> bool {
        self.take(keys).is_some_and(|(_, value)| truth(&value) == Some(true))
    }

    /// `dropped` gets the names whose values are not texts.
    pub fn entries(&mut self, keys: &[&'static str], dropped: &mut Vec<String>) -> Result<Entries, SkipReason> {
        let members = match self.take(keys) {
            Some((_, Value::Object(members))) => members,
            Some((key, value)) if !is_empty(&value) => {
                return Err(format!("`{key}` must be a map from names to texts"));
            }
            _ => Map::new(),
        };
        let mut entries = Entries::new();
        for (name, value) in members {
            match Entry::deserialize(value) {
                Ok(entry @ (Entry::Text(_) | Entry::Plain(_))) => _ = entries.insert(name, entry),
                _ => dropped.push(name),
            }
        }
        Ok(entries)
    }
}
