//! The keys of a row, and which of them a misspelled key was meant to be. Checking, saving and `import` ask here.

use super::seal::BOOKKEEPING;
use crate::ServerRow;

const ENTRIES: &str = "a map from names to strings";
const SECONDS: &str = "a number of seconds above zero";
const STRINGS: &str = "a list of strings";

/// The fields of a row, and what each takes.
pub(super) const FIELDS: [(&str, &str); 27] = [
    ("id", "a string"),
    ("name", "a string"),
    ("title", "a string"),
    ("enabled", "true or false"),
    ("disabled", "true or false"),
    ("trust", "`ask`, `always` or `never`"),
    ("tool_trust", "a map from tools' names or patterns to `ask`, `always` or `never`"),
    ("enabled_tools", STRINGS),
    ("disabled_tools", STRINGS),
    ("command", "one string, with the arguments in `args`"),
    ("args", STRINGS),
    ("env", ENTRIES),
    ("cwd", "a string"),
    ("url", "a string"),
    ("headers", ENTRIES),
    ("transport", "`stdio`, `http` or `sse`"),
    ("type", "`stdio`, `http` or `sse`"),
    (
        "oauth",
        "an object with `client_id`, `client_secret`, `client_metadata_url`, `scopes`, `redirect_uri`, \
        `client_credentials`, `issuer`, `assume_pkce`, `omit_resource` or `params`",
    ),
    ("ca_file", "a path"),
    ("client_cert", "a path"),
    ("client_key", "a path, or the key as text"),
    ("allow_http", "true or false"),
    ("call_timeout", SECONDS),
    ("connect_timeout", SECONDS),
    ("idle_timeout", SECONDS),
    ("secrets", ENTRIES),
    ("keep_secrets", "true or false"),
];

/// The fields whose loss would give a model more than was meant.
pub(crate) const RESTRICTING_FIELDS: [&str; 5] =
    ["enabled", "disabled", "tool_trust", "enabled_tools", "disabled_tools"];

/// Other apps have keys such as `connectionTimeout` and `clientCert`, which stored rows may hold. Going without one of
/// these fields grants nothing, so a near miss is only listed as unknown.
const NAMED_ALIKE_ELSEWHERE: [&str; 7] =
    ["ca_file", "client_cert", "client_key", "allow_http", "call_timeout", "connect_timeout", "idle_timeout"];

/// Other words for a field, in lower case and without punctuation.
const SYNONYMS: [(&str, &[&str]); 5] = [
    ("enabled_tools", &["includetools", "includedtools", "allowtools", "allowedtools", "toolsenabled"]),
    (
        "disabled_tools",
        &["excludetools", "excludedtools", "blockedtools", "deniedtools", "disallowedtools", "toolsdisabled"],
    ),
    ("command", &["cmd"]),
    ("args", &["arguments"]),
    ("env", &["envs", "environment"]),
];

pub(super) fn is_field(key: &str) -> bool {
    FIELDS.iter().any(|(field, _)| *field == key)
}

/// The field that an unknown key was most likely meant to be.
pub(crate) fn field_meant_by(key: &str) -> Option<&'static str> {
    let bare = |key: &str| key.to_lowercase().replace(['_', '-', ' '], "");
    let typed = bare(key);
    if let Some((field, _)) = SYNONYMS.iter().find(|(_, words)| words.contains(&typed.as_str())) {
        return Some(field);
    }
    let candidates = FIELDS.iter().map(|(field, _)| *field);
    let candidates =
        candidates.filter(|field| typed.len() <= field.len() + 2 && !NAMED_ALIKE_ELSEWHERE.contains(field));
    let distances = candidates.map(|field| (strsim::osa_distance(&typed, &bare(field)), field));
    distances.filter(|(typos, field)| *typos <= allowed_typos(field)).min().map(|(_, field)| field)
}

fn allowed_typos(field: &str) -> usize {
    match field {
        // Apps have keys of their own that are one letter away from these, such as `uid`, `tile` and `end`.
        "id" | "name" | "title" | "type" | "env" | "cwd" | "url" | "secrets" => 0,
        _ if field.contains('_') => 2,
        _ => 1,
    }
}

impl ServerRow {
    pub(crate) fn unknown_keys(&self) -> impl Iterator<Item = &String> {
        self.other.keys().filter(|key| !is_field(key) && !BOOKKEEPING.contains(&key.as_str()))
    }
}
