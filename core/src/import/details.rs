//! What a preview shows of a row beside its command or address: every value, with only credentials masked.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::code::{is_code, secrets_apart_from_code};
use super::deciding;
use super::security::is_plainly_path;
use crate::model::ordered::Value;
use crate::secrets::{LOG_MASK, Label, credentials_in};
use crate::settings::reference::{self, Part};
use crate::{Entry, Json, ServerRow};

/// The preview has fields of its own for these, or they say nothing about what the server does.
const SHOWN_ELSEWHERE: &[&str] = &["name", "title", "enabled", "trust", "command", "args", "cwd", "url", "transport"];
/// Stands in for a reference while the text around it is searched.
const BLANK: &str = "\0";
/// Each credential costs a pass over the value, and no real value has this many.
const MOST_CREDENTIALS: usize = 256;

/// It goes by the row's own fields, so that one which is added later cannot be left out. `moved` names the
/// secrets that the import itself has cut out of the command line or the address.
pub(super) fn of(row: &ServerRow, moved: &HashSet<String>) -> IndexMap<String, String> {
    let deciding = deciding::of(row);
    let mut details = IndexMap::new();
    for (field, value) in row.to_fields() {
        if !SHOWN_ELSEWHERE.contains(&field.as_str()) && !row.other.contains_key(&field) {
            flatten(field, &value, &mut details);
        }
    }
    for (name, value) in row.oauth.iter().flat_map(|oauth| &oauth.params) {
        details.insert(format!("oauth.params.{name}"), masked(Label::Key(name), value));
    }
    for (field, entry) in row.entries() {
        details.shift_remove(&format!("{field}.plain"));
        let text = entry.text().map_or("", String::as_str);
        let shown = match field.split_once('.') {
            Some(("env", name)) if deciding.script_words.contains(name) && is_code(text) => masked_script(text),
            Some(("env" | "headers", name)) => masked(Label::Key(name), text),
            Some(("secrets", name)) if moved.contains(name) => {
                details.shift_remove(&field);
                continue;
            }
            Some(("secrets", _)) if matches!(entry, Entry::Plain(_)) => text.into(),
            // Calling a value a secret must not hide what runs or where it connects.
            Some(("secrets", name)) if deciding.run.contains(name) => masked_script(text),
            Some(("secrets", name)) if deciding.origin.contains(name) && text.contains("://") => {
                masked(Label::Address, text)
            }
            Some(("secrets", name)) if deciding.origin.contains(name) => masked_script(text),
            Some(("secrets", _)) => LOG_MASK.into(),
            None if matches!(entry, Entry::Plain(_)) && is_plainly_path(text) => text.into(),
            _ => masked_whole(text),
        };
        details.insert(field, shown);
    }
    details
}

fn flatten(field: String, value: &Value, details: &mut IndexMap<String, String>) {
    match value {
        Value::Object(members) => {
            for (name, member) in members {
                flatten(format!("{field}.{name}"), member, details);
            }
        }
        Value::String(text) => _ = details.insert(field, text.clone()),
        other => _ = details.insert(field, Json::of(other).to_string()),
    }
}

/// The text with the masks that it would have as an interpreter's argument.
fn masked_script(text: &str) -> String {
    let mut shown = String::new();
    let mut done = 0;
    for (range, _) in secrets_apart_from_code(text, "-c", true) {
        shown.extend([&text[done..range.start], LOG_MASK]);
        done = range.end;
    }
    shown + &text[done..]
}

/// Nothing of the text stays but its references.
fn masked_whole(text: &str) -> String {
    with_references(text, |_| LOG_MASK.into())
}

/// The text's references as they are, and its literal parts and fallbacks as `show` gives them.
fn with_references(text: &str, show: impl Fn(&str) -> String) -> String {
    if reference::only_refers(text) {
        return text.into();
    }
    let shown = reference::parts(text).into_iter().map(|part| match part {
        Part::Literal(literal) => show(literal),
        Part::Secret(name) => format!("${{secret:{name}}}"),
        Part::Env { name, fallback: Some(fallback) } if fallback.strip_prefix('$') == Some(name) => {
            format!("${{env:{name}:-{fallback}}}")
        }
        Part::Env { name, fallback: Some(fallback) } => format!("${{env:{name}:-{}}}", show(fallback)),
        Part::Env { name, fallback: None } => format!("${{env:{name}}}"),
    });
    shown.collect()
}

fn masked(label: Label, text: &str) -> String {
    let mut blanked = String::new();
    let mut found = Vec::new();
    for part in reference::parts(text) {
        blanked += if let Part::Literal(literal) = part { literal } else { BLANK };
        if let Part::Env { name, fallback: Some(fallback) } = part {
            found.extend(credentials(label, fallback));
            found.extend(credentials(Label::Key(name), fallback));
        }
    }
    let literal_credentials = credentials(label, &blanked);
    // JSON and addresses escape characters, and then a credential is not in the text as it was found.
    let is_escaped =
        || blanked.contains(['\\', '%', '+']) && literal_credentials.iter().any(|one| !blanked.contains(one));
    if literal_credentials.len() + found.len() > MOST_CREDENTIALS || text.contains("PRIVATE KEY-----") || is_escaped() {
        return masked_whole(text);
    }
    found.extend(literal_credentials);
    found.sort_by_key(|credential| std::cmp::Reverse(credential.len()));
    with_references(text, |literal| found.iter().fold(literal.to_owned(), |rest, credential| hide(&rest, credential)))
}

/// The credentials in a text, cut where a reference stands in them.
fn credentials(label: Label, text: &str) -> Vec<String> {
    let found = credentials_in(label, text);
    let texts: HashSet<_> = found.iter().map(|credential| credential.text.as_str()).collect();
    let is_setting = |value: &str| {
        // In `--token=x --require y`, the credential is found both alone and with the flags that follow it.
        let adds_flags = value.split_once(" --").is_some_and(|(own, _)| texts.contains(own));
        adds_flags || ["true", "false"].contains(&value)
    };
    let whole = found.iter().map(|credential| &credential.text).filter(|value| !is_setting(value));
    whole.flat_map(|value| value.split(BLANK)).filter(|piece| !piece.is_empty()).map(str::to_owned).collect()
}

/// A short credential is masked only where it is a whole word, or it would blot out the letters of others.
fn hide(text: &str, credential: &str) -> String {
    const SHORT: usize = 4;
    let mut shown = String::new();
    let mut done = 0;
    for (start, _) in text.match_indices(credential) {
        let end = start + credential.len();
        let is_in_word =
            text[..start].ends_with(char::is_alphanumeric) || text[end..].starts_with(char::is_alphanumeric);
        if credential.len() > SHORT || !is_in_word {
            shown.extend([&text[done..start], LOG_MASK]);
            done = end;
        }
    }
    shown + &text[done..]
}
