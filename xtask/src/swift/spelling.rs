//! How Swift spells the core's names and types, with the exceptions. A new method or type needs no entry here.

use std::sync::LazyLock;

use heck::ToLowerCamelCase;
use regex::{Captures, Regex};

use crate::api::{Field, Type};
use crate::text::comment;

/// These take handlers, make objects with methods, are stored, or are tuned.
pub const METHODS_BY_HAND: &[&str] = &[
    "host.list_tools",
    "host.call",
    "host.chat",
    "host.answer",
    "host.shutdown",
    "host.events",
    "host.login",
    "host.read_resource",
    "host.get_prompt",
    "chat.id",
    "chat.reply",
    "chat.call_tool",
    "reply.id",
    "reply.message",
    "reply.user_message",
    "reply.tools",
    "reply.result",
    "reply.run",
    "reply.run_calls",
    "reply.complete",
];

pub const TYPES_BY_HAND: &[&str] = &["StoredServer"];

/// A method that is written by hand takes their fields as parameters. It stops compiling when they get another.
pub const INTERNAL_TYPES: &[&str] = &["CallOptions", "ChatOptions"];

pub const UNLABELLED: &[&str] = &["host.arguments_from.tool", "host.complete.request"];

/// Names that would clash with Foundation's or be too general, and types that belong inside another.
const TYPES: &[(&str, &str)] = &[
    ("Call", "ModelCall"),
    ("CallState", "CallRecord.State"),
    ("Entry", "ServerRow.Value"),
    ("Error", "ToolberthError"),
    ("ErrorKind", "ToolberthError.Kind"),
    ("Event", "HostEvent"),
    ("ImportAction", "ImportedServer.Action"),
    ("NoticeKind", "Notice.Kind"),
    ("OAuth", "ServerRow.OAuth"),
    ("Progress", "CallProgress"),
    ("PromptArgument", "PromptTemplate.Argument"),
    ("PromptMessage", "FilledPrompt.Message"),
    ("SecretStore", "HostOptions.SecretStore"),
    ("Servers", "[ServerRow]"),
    ("Source", "ServerStatus.Source"),
    ("Start", "HostOptions.Start"),
    ("State", "ServerState"),
    ("Status", "HostStatus"),
    ("Suggestions", "Completion.Suggestions"),
];

const MEMBERS: &[(&str, &str)] = &[
    ("Format.openai", "openAI"),
    ("Format.openai-responses", "openAIResponses"),
    // Swift would read `.none` as `nil`.
    ("Format.none", "noTools"),
    ("PromptArgument.required", "isRequired"),
    ("reply.done", "isDone"),
];

fn renamed<'a>(table: &[(&str, &'a str)], name: &str) -> Option<&'a str> {
    table.iter().find(|(ours, _)| *ours == name).map(|(_, theirs)| *theirs)
}

/// The type that it is declared in, if any, and its own name.
pub fn place_of(name: &str) -> (Option<&str>, &str) {
    let name = renamed(TYPES, name).unwrap_or(name);
    name.split_once('.').map_or((None, name), |(outer, own)| (Some(outer), own))
}

/// The name of a method, a field or a case of `owner`.
pub fn member(owner: &str, name: &str) -> String {
    static ACRONYM: LazyLock<Regex> = LazyLock::new(|| Regex::new("(Id|Url|Uri)$").unwrap());
    match renamed(MEMBERS, &format!("{owner}.{name}")) {
        Some(name) => name.into(),
        None if ["default", "defer", "internal", "protocol"].contains(&name) => format!("`{name}`"),
        None => ACRONYM.replace(&name.to_lower_camel_case(), |found: &Captures| found[0].to_uppercase()).into(),
    }
}

pub fn type_name(kind: &Type) -> String {
    match kind {
        Type::Nothing => "Void".into(),
        Type::Bool => "Bool".into(),
        Type::Integer => "Int".into(),
        Type::Number => "Double".into(),
        Type::Seconds => "Duration".into(),
        Type::UnixTime => "Date".into(),
        Type::Text => "String".into(),
        Type::Path | Type::Address => "URL".into(),
        Type::Base64 => "Data".into(),
        Type::Json | Type::JsonObject => "JSON".into(),
        Type::Pair => "(String, String)".into(),
        Type::List(inner) => format!("[{}]", type_name(inner)),
        Type::Map(inner) => format!("[String: {}]", type_name(inner)),
        Type::Optional(inner) => format!("{}?", type_name(inner)),
        Type::Named(name) => renamed(TYPES, name).unwrap_or(name).into(),
    }
}

/// A property or a parameter.
pub struct Spelled {
    pub name: String,
    pub kind: String,
}

impl Spelled {
    pub fn of(owner: &str, field: &Field, kind: &Type) -> Self {
        let is_numeric_id = field.name == "id" && *kind == Type::Integer;
        Self { name: member(owner, &field.name), kind: if is_numeric_id { "UInt64".into() } else { type_name(kind) } }
    }

    pub fn declared(&self) -> String {
        format!("{}: {}", self.name, self.kind)
    }

    pub fn with_default(&self) -> String {
        self.declared() + if self.kind.ends_with('?') { " = nil" } else { "" }
    }
}

/// A comment, with the names in it spelled as Swift has them.
pub fn about(indent: &str, text: &str) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new("`([a-z]+(?:_[a-z]+)+)`").unwrap());
    let text = NAME.replace_all(text, |found: &Captures| format!("`{}`", member("", &found[1])));
    comment(&format!("{indent}/// "), &text.replace("`null`", "`nil`"))
}
