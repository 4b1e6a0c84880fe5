//! What a person may want to know about a reply.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::policy::visible_text;
use crate::words::Phrase;
use crate::{Error, Parameters};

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
    /// The stable code of the words, such as `chat.no_approver`. `docs/messages.md` lists the codes.
    #[serde(default)]
    pub code: String,
    /// The values in the words, by name.
    #[serde(default)]
    pub parameters: Parameters,
}

impl Notice {
    /// About the whole reply. `sentence` has its own full stop.
    pub(super) fn new(kind: NoticeKind, sentence: Phrase) -> Self {
        let Phrase { code, parameters, text } = sentence.masked(|text| visible_text(text).into());
        Self { kind, server: None, message: text, code, parameters }
    }

    pub(super) fn about(kind: NoticeKind, server: &str, phrase: Phrase) -> Self {
        let notice = Self::new(kind, phrase);
        let stop = if notice.message.ends_with(['.', '?']) { "" } else { "." };
        Self { server: Some(server.into()), message: format!("Server `{server}`: {}{stop}", notice.message), ..notice }
    }

    pub(super) fn of_error(kind: NoticeKind, error: &Error) -> Self {
        let mut phrase = Phrase {
            code: error.cause_code().unwrap_or_default().into(),
            parameters: error.parameters().clone(),
            text: error.explanation(),
        };
        if let Some(code) = error.hint_code() {
            phrase.parameters.insert("hint_code".into(), code.into());
        }
        Self::about(kind, error.server().unwrap_or_default(), phrase)
    }

    /// For words that quote `error`: adds its parameters, and its code as `root_code`, as `Error::within` does.
    pub(super) fn caused_by(mut self, error: &Error) -> Self {
        for (name, value) in error.parameters() {
            self.parameters.entry(name.clone()).or_insert_with(|| visible_text(value).into());
        }
        if let Some(code) = error.cause_code() {
            self.parameters.entry("root_code".into()).or_insert_with(|| code.into());
        }
        self
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

#[test]
fn a_notice_has_the_code_of_its_cause_and_values_that_are_safe_to_show() {
    let error = crate::words::chat::tools_late("1\u{1b}s").about("a");
    let direct = Notice::of_error(NoticeKind::Late, &error);
    assert_eq!((&*direct.code, &*direct.parameters["limit"]), ("chat.tools_late", r"1\u001bs"));

    let quoting = Notice::new(NoticeKind::NoTools, crate::words::chat::no_tools_offered(&error)).caused_by(&error);
    assert_eq!((&*quoting.code, &*quoting.parameters["root_code"]), ("chat.no_tools_offered", "chat.tools_late"));
    assert!(!quoting.parameters.values().any(|value| value.contains('\u{1b}')));
}
