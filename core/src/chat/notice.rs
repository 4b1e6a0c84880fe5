//! What a person may want to know about a reply.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::policy::visible_text;

/// What a [`Notice`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NoticeKind {
    /// The chat, or this message, has no tools at all.
    NoTools,
    /// A server is switched off or has problems.
    Skipped,
    /// A server did not list its tools in time.
    Late,
    /// A server failed or needs a sign-in.
    Failed,
    /// A tool could not be offered, or not whole.
    Withheld,
    /// The chat keeps its list, so a change has to wait.
    Pinned,
    /// The list has only the search tools, as when there are too many to send.
    Search,
    /// A call could not be asked about, or its answer could not be stored.
    Approval,
    /// An entry of a row's lists of tools matches no tool.
    Unmatched,
    /// A server that the chat had used has started anew, and lost what it kept in memory.
    Restarted,
}

/// Something that a person may want to know about a reply. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Notice {
    /// What it is about.
    pub kind: NoticeKind,
    /// The name of the server concerned.
    pub server: Option<String>,
    /// The sentence.
    pub message: String,
}

impl Notice {
    pub(super) fn about(kind: NoticeKind, server: &str, phrase: impl fmt::Display) -> Self {
        let phrase = phrase.to_string();
        let (phrase, stop) = (visible_text(&phrase), if phrase.ends_with(['.', '?']) { "" } else { "." });
        Self { kind, server: Some(server.into()), message: format!("Server `{server}`: {phrase}{stop}") }
    }

    pub(super) fn of_error(kind: NoticeKind, error: &Error) -> Self {
        let server = error.server().unwrap_or_default();
        let whole = error.to_string();
        Self::about(kind, server, whole.strip_prefix(&format!("server `{server}`: ")).unwrap_or(&whole))
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
