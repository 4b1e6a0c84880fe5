//! Finds the entries in a parsed list, and guesses its dialect where nobody named it.

use std::path::Path;

use super::dialect::{
    self, CHERRY_STUDIO, CLAUDE_CODE, CONTINUE, CONTINUE_JSON, COPILOT, Dialect, GENERIC, LIBRECHAT, OPENCODE,
};
use super::entry::{COMMAND_KEYS, URL_KEYS};
use crate::model::ordered::Value;
use crate::{Result, words};

pub(super) struct ServerList<'a> {
    pub dialect: &'static Dialect,
    pub entries: Vec<ListEntry<'a>>,
}

pub(super) struct ListEntry<'a> {
    /// Its name in the list.
    pub title: String,
    pub entry: &'a Value,
    /// The project whose part of the document it stands in.
    pub project: Option<&'a str>,
}

pub(super) fn find<'a>(
    document: &'a Value,
    known: Option<&'static Dialect>,
    path: Option<&Path>,
) -> Result<ServerList<'a>> {
    let mut dialect = known;
    let mut roots: Vec<(&Value, Option<&str>)> = Vec::new();
    let mut is_empty = false;
    // Apps accept one another's roots, and people paste them.
    for candidate in dialect::ALL {
        for keys in candidate.roots {
            let Some(root) = keys.iter().try_fold(document, |value, key| value.get(key)) else { continue };
            let is_certain = matches!(keys, ["mcpServers" | "mcp_servers" | "context_servers" | "amp.mcpServers"]);
            if is_certain && !(root.is_object() || root.is_array() || root.is_null()) {
                let error = match path {
                    Some(path) => words::import::not_a_map_in_file(path.display(), keys[0]),
                    None => words::import::not_a_map_in_text(keys[0]),
                };
                return Err(error.advise(words::import::shape_of_map()));
            }
            let is_typed = |entry: &Value| has_target(entry) || entry["type"].is_string();
            let holds_servers = is_certain || !has_target(root) && children(root).any(|(_, entry)| is_typed(entry));
            is_empty |= children(root).next().is_none();
            if holds_servers && !roots.iter().any(|(seen, _)| std::ptr::eq(*seen, root)) {
                dialect = dialect.or(Some(guess(candidate, keys, root)));
                roots.push((root, None));
            }
        }
    }
    for (folder, project) in children(&document["projects"]) {
        if let Some(root) = project.get("mcpServers") {
            dialect = known.or(Some(&CLAUDE_CODE));
            roots.push((root, folder));
        }
    }
    let mut dialect = dialect.unwrap_or(&GENERIC);
    if dialect.id == CONTINUE.id && !document["mcpServers"].is_array() {
        dialect = &CONTINUE_JSON;
    }
    // The other apps' files hold unrelated settings, and some of those have a `command` or a `url`.
    let may_be_bare = roots.is_empty() && [GENERIC.id, CLAUDE_CODE.id, COPILOT.id].contains(&dialect.id);
    let listed = |key, entry, project| ListEntry { title: title(key, entry, dialect), entry, project };
    if roots.is_empty() && has_target(document) {
        return Ok(ServerList { dialect, entries: vec![listed(None, document, None)] });
    }
    let is_all_entries = children(document).all(|(_, entry)| has_target(entry));
    if (may_be_bare || roots.is_empty() && is_all_entries) && children(document).any(|(_, entry)| has_target(entry)) {
        roots.push((document, None));
    }
    if roots.is_empty() && known.is_none() && !is_empty {
        let error = match path {
            Some(path) if document.is_null() => words::import::empty_file(path.display()),
            Some(path) => words::import::no_list_in_file(path.display()),
            None if document.is_null() => words::import::empty_text(),
            None => words::import::no_list_in_text(),
        };
        return Err(error.advise(words::import::shape_of_list()));
    }
    let entries = roots.into_iter().flat_map(|(root, project)| children(root).map(move |child| (child, project)));
    Ok(ServerList { dialect, entries: entries.map(|((key, entry), project)| listed(key, entry, project)).collect() })
}

/// The members of a map, or the items of a list.
fn children(value: &Value) -> impl Iterator<Item = (Option<&str>, &Value)> {
    let members = value.as_object().into_iter().flatten().map(|(key, value)| (Some(key.as_str()), value));
    members.chain(value.as_array().into_iter().flatten().map(|value| (None, value)))
}

/// Whether the entry has a command or an address.
fn has_target(entry: &Value) -> bool {
    let has = |key: &&str| entry[key].is_string() || entry[key].is_array();
    COMMAND_KEYS.iter().chain(URL_KEYS).any(has) || entry["command"]["path"].is_string()
}

/// Tells apart the apps that share a root.
fn guess(first: &'static Dialect, keys: &[&str], root: &Value) -> &'static Dialect {
    let any = |test: fn(&Value) -> bool| children(root).any(|(_, entry)| test(entry));
    match keys {
        ["mcpServers"] if root.is_array() => &CONTINUE,
        ["mcpServers"] if any(|entry| entry.get("isActive").or(entry.get("baseUrl")).is_some()) => &CHERRY_STUDIO,
        ["mcpServers"] if any(|entry| entry["type"] == "local" && entry["tools"].is_array()) => &COPILOT,
        ["mcpServers"] if any(|entry| entry.get("customUserVars").or(entry.get("initTimeout")).is_some()) => &LIBRECHAT,
        ["servers"] if root.is_array() => &GENERIC,
        ["mcp", "servers"] if any(|entry| entry["type"] == "local" || entry["type"] == "remote") => &OPENCODE,
        _ => first,
    }
}

fn title(key: Option<&str>, entry: &Value, dialect: &Dialect) -> String {
    let text = |key| entry[key].as_str().filter(|text| !text.trim().is_empty());
    let inner = text("name").or(text("title"));
    // Cherry Studio's key may be a random id.
    let title = if dialect.id == CHERRY_STUDIO.id { inner.or(key) } else { key.or(inner) };
    title.filter(|title| !title.trim().is_empty()).unwrap_or("server").to_owned()
}
