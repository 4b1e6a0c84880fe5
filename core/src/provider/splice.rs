//! Changes members of a provider's answer for its replay. Everything else keeps its bytes.

use std::borrow::Cow;

use indexmap::IndexMap;

use crate::{Json, Object};

/// `original` with some members set. Without changes it is the very same text.
pub(super) fn patched<'a>(original: &'a Object, changes: impl IntoIterator<Item = (&'a str, Json)>) -> Json {
    let mut changes = changes.into_iter().map(|(key, value)| (Cow::from(key), value)).peekable();
    if changes.peek().is_none() {
        return original.json().clone();
    }
    let members: IndexMap<_, _> = original.members().chain(changes).collect();
    Json::object_of(members.iter().map(|(key, value)| (&**key, value)))
}

/// `original` without a member, such as one that an SDK's helper added and its API refuses.
pub(super) fn without(original: &Object, key: &str) -> Object {
    let kept: Vec<_> = original.members().filter(|(name, _)| name != key).collect();
    if kept.len() == original.members().count() {
        return original.clone();
    }
    Json::object_of(kept.iter().map(|(name, value)| (&**name, value))).object().expect("it was just made an object")
}

/// The list with that member gone from each element. `None` if none has it.
pub(super) fn without_in_list(list: &Json, key: &str) -> Option<Json> {
    let strip = |element: &Json| match element.object() {
        Some(object) => without(&object, key).json().clone(),
        None => element.clone(),
    };
    let elements = list.elements();
    let stripped: Vec<_> = elements.iter().map(strip).collect();
    (stripped != elements).then(|| Json::array(&stripped))
}
