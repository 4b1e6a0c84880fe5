//! An app's rules over the tools of all its servers, such as `"gh_*": "deny"`, turned into the lists of one row.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use crate::policy::ToolPatterns;
use crate::{ServerRow, Trust};

/// Looking for an exception that is lost costs a pass over the denials, so a huge list goes without that note.
const MOST_COMPARED: usize = 100;

/// How an app names a server's tool.
#[derive(Clone, Copy)]
pub(super) enum Naming {
    /// `server_tool`
    Joined,
    /// `mcp__server__tool`
    Mcp,
    /// `server__tool` or `mcp_server_tool`, as Gemini CLI has had both.
    Gemini,
    /// `tool`
    Bare,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Allow,
    /// Allows the tool after a confirmation.
    Ask,
    Deny,
    /// Wants a confirmation, and lifts no denial.
    Confirm,
    /// Denies whatever other rules say.
    Forbid,
}

/// Of the rules that match a tool, the last decides.
#[derive(Default)]
pub(super) struct Rules(Vec<(Naming, String, Effect)>);

impl Rules {
    pub fn add(&mut self, naming: Naming, pattern: &str, effect: Effect) {
        self.0.push((naming, pattern.into(), effect));
    }

    /// Restricts the row, and tells whether any tool is left. What a row cannot express ends up stricter.
    pub fn apply(&self, server: &str, row: &mut ServerRow, notes: &mut IndexSet<String>) -> bool {
        let mut only: Option<IndexSet<String>> = None;
        let mut denied = IndexSet::new();
        let mut forbidden = IndexSet::new();
        for (naming, pattern, effect) in &self.0 {
            for exact in naming.prefixes(server).iter().flat_map(|prefix| remainders(pattern, prefix)) {
                // A row has no `?`. Wider is safe for a denial, and an allowance keeps it and so matches nothing.
                let wide = exact.replace('?', "*");
                let is_all = exact.chars().all(|character| character == '*');
                match effect {
                    Effect::Forbid if is_all => return false,
                    Effect::Forbid => _ = forbidden.insert(wide.clone()),
                    Effect::Deny if is_all => (only, denied) = (Some(IndexSet::new()), IndexSet::new()),
                    Effect::Deny => _ = denied.insert(wide.clone()),
                    Effect::Allow | Effect::Ask if is_all => (only, denied) = (None, IndexSet::new()),
                    Effect::Allow | Effect::Ask => {
                        denied.swap_remove(exact);
                        only.iter_mut().for_each(|only| _ = only.insert(exact.into()));
                        if denied.len() <= MOST_COMPARED && ToolPatterns::new(&denied).matches(exact) {
                            notes.insert(format!("the exception `{pattern}` is not carried over; it stays denied"));
                        }
                    }
                    Effect::Confirm => {}
                }
                // Asking about every tool is what a row does anyway.
                if matches!(effect, Effect::Ask | Effect::Confirm) && !is_all {
                    row.tool_trust.entry(wide).or_insert(Trust::Ask);
                }
            }
        }
        forbidden.extend(denied);
        row.disabled_tools.extend(forbidden);
        match only {
            // Two allow lists cannot be written as one.
            Some(only) if only.is_empty() || row.enabled_tools.is_some() => return false,
            Some(only) => row.enabled_tools = Some(only.into_iter().collect()),
            None => {}
        }
        true
    }
}

impl Naming {
    /// What may stand before a tool's own name. Apps replace the characters that a model does not take.
    fn prefixes(self, server: &str) -> BTreeSet<String> {
        let cleaned = server.replace(|character: char| !(character.is_ascii_alphanumeric() || character == '-'), "_");
        match self {
            Self::Joined => [format!("{cleaned}_"), format!("{server}_")].into(),
            Self::Mcp => [server, &cleaned, &cleaned.replace('-', "_")].map(|name| format!("mcp__{name}__")).into(),
            Self::Gemini => [format!("{cleaned}__"), format!("mcp_{cleaned}_")].into(),
            Self::Bare => [String::new()].into(),
        }
    }
}

/// The patterns of which the rest of a name must match one, if the name starts with `prefix` and matches `pattern`.
fn remainders<'a>(pattern: &'a str, prefix: &str) -> Vec<&'a str> {
    // A star may also match nothing.
    let past_stars = |rest: &'a str| [rest, rest.trim_start_matches('*')];
    let mut rests = vec![pattern];
    for character in prefix.chars() {
        let step = |rest: &'a str| match rest.chars().next()? {
            '*' => Some(rest),
            first if first == '?' || first.eq_ignore_ascii_case(&character) => Some(&rest[first.len_utf8()..]),
            _ => None,
        };
        rests = rests.into_iter().flat_map(past_stars).filter_map(step).collect();
        rests.sort_by_key(|rest| rest.len());
        rests.dedup_by_key(|rest| rest.len());
    }
    rests.retain(|rest| !rest.is_empty());
    rests
}
