//! Whether a model's call may run, by the settings and the person's answers. `chat` asks for each call.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How far a server is trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Trust {
    /// The person is asked.
    #[default]
    Ask,
    /// Every call runs.
    Always,
    /// The model neither sees nor calls its tools.
    Never,
}

/// How a tool compares with what a stored answer was given for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Remembered {
    #[default]
    Nothing,
    Same,
    Added,
    Changed,
    /// The row now runs something else.
    Moved,
}

/// What the person has said that could cover a call.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Consent {
    pub(crate) once: bool,
    pub(crate) chat_tool: bool,
    pub(crate) chat: bool,
    pub(crate) always_tool: Remembered,
    pub(crate) always: Remembered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Allow,
    /// With the reason, if an earlier answer does not cover the call.
    Ask(Option<&'static str>),
    Refuse,
}

/// `tool_trust` is the strictest of the row's entries that match the tool. Its annotations are no input here, because
/// a server can lie.
pub(crate) fn decide(row_trust: Trust, tool_trust: Option<Trust>, consent: Consent) -> Verdict {
    match (row_trust, tool_trust.unwrap_or(row_trust)) {
        (Trust::Never, _) | (_, Trust::Never) => return Verdict::Refuse,
        (_, Trust::Always) => return Verdict::Allow,
        (_, Trust::Ask) => {}
    }
    let covers_tool = consent.once || consent.chat_tool || consent.always_tool == Remembered::Same;
    let covers_server = consent.chat || consent.always == Remembered::Same;
    if covers_tool || covers_server && tool_trust.is_none() {
        return Verdict::Allow;
    }
    let remembered = [consent.always_tool, consent.always];
    Verdict::Ask(if remembered.contains(&Remembered::Moved) {
        Some("The server's address, command or environment changed after you allowed it.")
    } else if remembered.contains(&Remembered::Changed) {
        Some("This tool's description or schema changed after you allowed it.")
    } else if remembered.contains(&Remembered::Added) {
        Some("This tool was added after you allowed the server.")
    } else if covers_server {
        Some("The settings ask about this tool by itself, so allowing its server does not cover it.")
    } else {
        None
    })
}

#[test]
fn never_beats_every_answer_and_each_answer_covers_only_its_own() {
    use {Remembered::*, Trust::*};
    let nothing = Consent::default();
    let everything = Consent { once: true, chat_tool: true, chat: true, always_tool: Same, always: Same };
    let for_server = Consent { chat: true, always: Same, ..nothing };
    for (why, row, tool, consent, expected) in [
        ("a row's never is final", Never, Some(Always), everything, "refuse"),
        ("a tool's never beats its row", Always, Some(Never), everything, "refuse"),
        ("always is unconditional", Always, None, Consent { always: Changed, ..nothing }, "allow"),
        ("a tool's always replaces ask", Ask, Some(Always), nothing, "allow"),
        ("a stranger is asked about", Ask, None, nothing, "ask"),
        ("a chat's answer covers the server", Ask, None, Consent { chat: true, ..nothing }, "allow"),
        ("a remembered tool runs", Ask, None, Consent { always: Same, ..nothing }, "allow"),
        ("a new tool asks again", Ask, None, Consent { always: Added, ..nothing }, "ask with a reason"),
        ("a changed tool asks again", Ask, None, Consent { always_tool: Changed, ..nothing }, "ask with a reason"),
        ("a moved server asks again", Ask, None, Consent { always: Moved, ..nothing }, "ask with a reason"),
        ("a tool's ask needs its own answer", Always, Some(Ask), for_server, "ask with a reason"),
        ("which may be for the chat", Always, Some(Ask), Consent { chat_tool: true, ..nothing }, "allow"),
        ("or stored", Ask, Some(Ask), Consent { always_tool: Same, ..nothing }, "allow"),
    ] {
        let verdict = match decide(row, tool, consent) {
            Verdict::Allow => "allow",
            Verdict::Ask(None) => "ask",
            Verdict::Ask(Some(_)) => "ask with a reason",
            Verdict::Refuse => "refuse",
        };
        assert_eq!(verdict, expected, "{why}");
    }
}
