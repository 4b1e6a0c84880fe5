//! What a pending write is going to change, and how much of that restricts the settings already. `holds` applies it.

use std::mem::discriminant;

use indexmap::{IndexMap, IndexSet};

use super::Settings;
use crate::policy::ToolPatterns;
use crate::{Mode, ServerRow, Trust};

/// What a write is going to say. Only what it takes away holds before it has been written.
#[derive(Clone)]
pub(crate) enum Intent {
    Switch(bool),
    /// Revokes remembered answers. `answers` puts that in force itself.
    Revoke,
    /// Here and below, the first field is the row's or the assistant's id.
    Enabled(String, bool),
    /// Unlike the others, these two hold only while they are being written.
    Remove(String),
    RemoveAssistant(String),
    Trust(String, Trust),
    Tools(String, Box<ServerRow>),
    Assistant(String, Mode, Vec<String>),
}

impl Intent {
    /// All that a row restricts, if it replaces one.
    pub(crate) fn of_row(row: &ServerRow) -> Vec<Self> {
        let Some(id) = &row.id else { return Vec::new() };
        let tools = Self::Tools(id.clone(), Box::new(row.clone()));
        vec![Self::Enabled(id.clone(), row.enabled), Self::Trust(id.clone(), row.trust), tools]
    }

    pub(crate) fn only_takes_away(&self) -> bool {
        matches!(
            self,
            Self::Switch(false)
                | Self::Revoke
                | Self::Remove(_)
                | Self::Enabled(_, false)
                | Self::Trust(_, Trust::Never)
        )
    }

    pub(super) fn id(&self) -> Option<&String> {
        match self {
            Self::Switch(_) | Self::Revoke => None,
            Self::Remove(id)
            | Self::RemoveAssistant(id)
            | Self::Enabled(id, _)
            | Self::Trust(id, _)
            | Self::Tools(id, _)
            | Self::Assistant(id, ..) => Some(id),
        }
    }

    pub(super) fn has_subject_of(&self, other: &Self) -> bool {
        discriminant(self) == discriminant(other) && self.id() == other.id()
    }

    pub(super) fn restrict(&self, settings: &mut Settings) {
        let row = settings.rows.iter_mut().find(|row| row.id.as_ref() == self.id());
        let assistant = settings.assistants.iter_mut().find(|assistant| assistant.id.as_ref() == self.id());
        match (self, row, assistant) {
            (Self::Switch(false), ..) => settings.enabled = Some(false),
            (Self::Enabled(_, enabled), Some(row), _) => row.enabled &= enabled,
            (Self::Remove(_), Some(row), _) => row.enabled = false,
            (Self::RemoveAssistant(_), _, Some(assistant)) => assistant.mode = Some(Mode::Disabled),
            (Self::Trust(_, trust), Some(row), _) => row.trust = stricter(row.trust, *trust),
            (Self::Tools(_, wanted), Some(row), _) => restrict_tools(row, wanted),
            (Self::Assistant(_, mode, links), _, Some(assistant)) => match (assistant.mode.unwrap_or_default(), mode) {
                (Mode::Disabled, _) | (_, Mode::Auto) => {}
                (_, Mode::Disabled) => assistant.mode = Some(Mode::Disabled),
                (Mode::Auto, Mode::Manual) => {
                    assistant.mode = Some(Mode::Manual);
                    assistant.servers = links.clone();
                }
                (Mode::Manual, Mode::Manual) => assistant.servers.retain(|link| links.contains(link)),
            },
            _ => {}
        }
    }
}

fn stricter(one: Trust, other: Trust) -> Trust {
    match (one, other) {
        (Trust::Never, _) | (_, Trust::Never) => Trust::Never,
        (Trust::Ask, _) | (_, Trust::Ask) => Trust::Ask,
        _ => Trust::Always,
    }
}

/// Leaves a tool no more than both rows give it.
fn restrict_tools(row: &mut ServerRow, wanted: &ServerRow) {
    let added = wanted.disabled_tools.iter().filter(|entry| !row.disabled_tools.contains(entry));
    row.disabled_tools.extend(added.cloned().collect::<Vec<_>>());
    if let Some(only) = wanted.enabled_tools.as_ref().filter(|only| Some(*only) != row.enabled_tools.as_ref()) {
        let before = row.enabled_tools.clone().unwrap_or_else(|| vec!["*".into()]);
        let within = |entries: &[String], others: &[String]| {
            let others = ToolPatterns::new(others);
            entries.iter().filter(|entry| others.matches(entry)).cloned().collect::<Vec<_>>()
        };
        let kept = within(&before, only);
        let narrowed = if kept == before { Vec::new() } else { within(only, &before) };
        row.enabled_tools = Some(kept.into_iter().chain(narrowed).collect::<IndexSet<_>>().into_iter().collect());
    }
    let for_entry = |row: &ServerRow, entry: &String| row.tool_trust.get(entry).copied().unwrap_or(row.trust);
    let entries = row.tool_trust.keys().chain(wanted.tool_trust.keys());
    let both = entries.map(|entry| (entry.clone(), stricter(for_entry(row, entry), for_entry(wanted, entry))));
    row.tool_trust = both.collect::<IndexMap<_, _>>();
}
