//! Puts JSON together from raw pieces, which keep their every byte.

use std::borrow::Cow;

use indexmap::IndexMap;

use crate::{Json, Object};

pub(super) fn object<'a>(members: impl IntoIterator<Item = (&'a str, &'a Json)>) -> Json {
    let mut text = String::from("{");
    for (key, value) in members {
        let comma = if text.len() > 1 { "," } else { "" };
        text.extend([comma, Json::of(key).as_str(), ":", value.as_str()]);
    }
    text.push('}');
    Json::assembled(text)
}

/// `original` with some members set. Without changes it is the very same text.
pub(super) fn patched<'a>(original: &'a Object, changes: impl IntoIterator<Item = (&'a str, Json)>) -> Json {
    let mut changes = changes.into_iter().map(|(key, value)| (Cow::from(key), value)).peekable();
    if changes.peek().is_none() {
        return original.json().clone();
    }
    let members: IndexMap<_, _> = original.members().chain(changes).collect();
    object(members.iter().map(|(key, value)| (&**key, value)))
}
