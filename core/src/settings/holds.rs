//! Applies the restrictions of a write in memory, before it is written and also if it fails, for `host`'s writer.

use std::sync::Arc;

use super::{Intent, Settings, Store};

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
        // The file is read under this lock. Otherwise a write could finish in between, and its restriction be missed.
        let Holds { intents, restricted } = &mut *self.holds.lock();
        let stored = self.settings.contents();
        if intents.is_empty() {
            return stored;
        }
        if let Some((from, settings)) = restricted
            && Arc::ptr_eq(from, &stored)
        {
            return settings.clone();
        }
        let mut settings = Settings::clone(&stored);
        for (_, intent) in intents {
            intent.restrict(&mut settings);
        }
        let settings = Arc::new(settings);
        *restricted = Some((stored, settings.clone()));
        settings
    }

    /// Puts the intents of write number `write` in force. Whether they take away something that the file allows.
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
        for intent in intents {
            intent.restrict(&mut restricted);
        }
        restricted != concerned
    }

    /// Ends the holds of one write, and those of earlier, failed writes on the same subjects as the `landed` intents.
    /// Whether any hold ended.
    pub(crate) fn release(&self, write: u64, landed: &[Intent]) -> bool {
        let mut holds = self.holds.lock();
        let before = holds.intents.len();
        let is_settled = |held: &Intent| landed.iter().any(|intent| intent.has_subject_of(held));
        holds.intents.retain(|(number, held)| *number > write || *number < write && !is_settled(held));
        holds.restricted = None;
        holds.intents.len() < before
    }
}
