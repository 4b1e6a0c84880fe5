//! Whether a model's call may run.

use serde::{Deserialize, Serialize};

/// How far a server is trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    /// The person is asked.
    #[default]
    Ask,
    /// Every call runs.
    Always,
    /// The model neither sees nor calls its tools.
    Never,
}

/// How a tool compares with what the person answered `always` to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remembered {
    Nothing,
    Same,
    Added,
    Changed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Allow,
    /// With the reason, if an earlier `always` does not cover the call.
    Ask(Option<&'static str>),
    Refuse,
}

/// A tool's annotations are no input here, because a server can lie.
pub(crate) fn decide(trust: Trust, granted_to_chat: bool, remembered: Remembered) -> Verdict {
    match (trust, granted_to_chat, remembered) {
        (Trust::Never, _, _) => Verdict::Refuse,
        (Trust::Always, _, _) | (Trust::Ask, true, _) | (Trust::Ask, _, Remembered::Same) => Verdict::Allow,
        (Trust::Ask, false, Remembered::Nothing) => Verdict::Ask(None),
        (Trust::Ask, false, Remembered::Added) => {
            Verdict::Ask(Some("This tool was added after you allowed the server."))
        }
        (Trust::Ask, false, Remembered::Changed) => {
            Verdict::Ask(Some("This tool's description or schema changed after you allowed the server."))
        }
    }
}

#[test]
fn never_beats_every_grant_and_changes_ask_again() {
    use {Remembered::*, Trust::*};
    for (why, trust, granted, remembered, allowed, asks) in [
        ("never beats a chat grant", Never, true, Same, false, false),
        ("always is unconditional", Always, false, Changed, true, false),
        ("a stranger is asked about", Ask, false, Nothing, false, true),
        ("a chat grant covers the server", Ask, true, Nothing, true, false),
        ("a remembered tool runs", Ask, false, Same, true, false),
        ("a new tool asks again", Ask, false, Added, false, true),
        ("a changed tool asks again", Ask, false, Changed, false, true),
    ] {
        let verdict = decide(trust, granted, remembered);
        assert_eq!((verdict == Verdict::Allow, matches!(verdict, Verdict::Ask(_))), (allowed, asks), "{why}");
    }
}
