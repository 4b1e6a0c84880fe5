//! Restrictions that are in force in this host before they are written, and if they cannot be.

use std::mem::discriminant;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::{Settings, Store};
use crate::policy::ToolPatterns;
use crate::{Mode, ServerRow, Trust};

/// What a write is going to say. Only what it takes away holds before it has been written.
#[derive(Clone)]
pub(crate) enum Intent {
    Switch(bool),
    /// Of answers, which have their own way to hold it.
    Revoke,
    /// The first field of this and the rest is an id.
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

    fn id(&self) -> Option<&String> {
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

    fn has_subject_of(&self, other: &Self) -> bool {
        discriminant(self) == discriminant(other) && self.id() == other.id()
    }

    fn restrict(&self, settings: &mut Settings) {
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
                (Mode::Auto, Mode::Manual) => (assistant.mode, assistant.servers) = (Some(*mode), links.clone()),
                (Mode::Manual, Mode::Manual) => assistant.servers.retain(|link| links.contains(link)),
            },
            _ => {}
        }
    }
}

fn stricter(one: Trust, other: Trust) -> Trust {
    [Trust::Never, Trust::Ask].into_iter().find(|trust| [one, other].contains(trust)).unwrap_or(Trust::Always)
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

#[derive(Default)]
pub(super) struct Holds {
    /// Each with the number of its write, in order.
    intents: Vec<(u64, Intent)>,
    /// The file's settings, and the same with the intents applied.
    restricted: Option<(Arc<Settings>, Arc<Settings>)>,
}

impl Store {
    /// What the file says, less what is held back.
    pub(crate) fn settings(&self) -> Arc<Settings> {
        // Under this lock, so that a write cannot land and release its hold between the two looks.
        let Holds { intents, restricted } = &mut *self.holds.lock();
        let stored = self.settings.contents();
        if intents.is_empty() {
            return stored;
        }
        restricted.take_if(|(from, _)| !Arc::ptr_eq(from, &stored));
        let restrict = || {
            let mut settings = Settings::clone(&stored);
            intents.iter().for_each(|(_, intent)| intent.restrict(&mut settings));
            (stored.clone(), Arc::new(settings))
        };
        restricted.get_or_insert_with(restrict).1.clone()
    }

    /// Whether that takes something away which the file gives.
    pub(crate) fn hold(&self, write: u64, intents: &[Intent]) -> bool {
        let mut holds = self.holds.lock();
        holds.intents.extend(intents.iter().map(|intent| (write, intent.clone())));
        holds.restricted = None;
        self.is_restricted_by(intents)
    }

    /// Whether the intents of a write that failed must stay in force.
    pub(crate) fn must_keep(&self, intents: &[Intent]) -> bool {
        !matches!(intents, [Intent::Remove(_) | Intent::RemoveAssistant(_)]) && self.is_restricted_by(intents)
    }

    fn is_restricted_by(&self, intents: &[Intent]) -> bool {
        if intents.is_empty() {
            return false;
        }
        let stored = self.settings.contents();
        let mut concerned =
            Settings { enabled: stored.enabled.or(Some(self.options.home.is_none())), ..Settings::default() };
        let is_meant = |id: &Option<String>| intents.iter().any(|intent| intent.id() == id.as_ref());
        concerned.rows.extend(stored.rows.iter().filter(|row| is_meant(&row.id)).cloned());
        concerned.assistants.extend(stored.assistants.iter().filter(|assistant| is_meant(&assistant.id)).cloned());
        let mut restricted = concerned.clone();
        intents.iter().for_each(|intent| intent.restrict(&mut restricted));
        restricted != concerned
    }

    /// Ends the holds of one write. If it has `landed`, it also settles what earlier ones failed to say on its subjects.
    /// Whether there were any.
    pub(crate) fn release(&self, write: u64, landed: &[Intent]) -> bool {
        let mut holds = self.holds.lock();
        let before = holds.intents.len();
        let is_settled = |held: &Intent| landed.iter().any(|intent| intent.has_subject_of(held));
        holds.intents.retain(|(number, held)| *number > write || *number < write && !is_settled(held));
        holds.restricted = None;
        holds.intents.len() < before
    }
}
