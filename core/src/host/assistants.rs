//! The host's methods for the stored assistants, and for their backup.

use indexmap::IndexSet;

use super::Host;
use crate::pool::Roster;
use crate::settings::{Intent, Settings, Store};
use crate::{Assistant, ErrorKind, Json, Operation, Result};

impl Host {
    /// The stored assistants. One that is mistyped is here too, with its problems.
    pub fn assistants(&self) -> Result<Vec<Assistant>> {
        Ok(self.usable_engine()?.store.settings().assistants.clone())
    }

    /// Adds an assistant, or replaces the one with its id.
    pub fn save_assistant(&self, assistant: Assistant) -> Operation<Assistant> {
        let assistant = assistant.checked();
        let roster = match assistant.check_problems().and_then(|()| self.engine().roster()) {
            Ok(roster) => roster,
            Err(error) => return Operation::ready(Err(error)),
        };
        let id_of = |link: &String| roster.find(link).map_or(link, |item| &item.listed.id).clone();
        let links = assistant.servers.iter().map(id_of).collect();
        let intent = assistant.id.clone().map(|id| Intent::Assistant(id, assistant.mode.unwrap_or_default(), links));
        self.engine().write(Vec::from_iter(intent), move |write| {
            write.edit(|draft| {
                let mut assistant = assistant.clone();
                assistant.servers = linked_ids(&assistant, draft.before, &write.engine.pool.roster())?;
                Ok(draft.save_assistant(assistant))
            })
        })
    }

    /// Removes an assistant and its links.
    pub fn remove_assistant(&self, id: &str) -> Operation<()> {
        let id = id.to_owned();
        let intent = Intent::RemoveAssistant(id.clone());
        self.engine().write(vec![intent], move |write| write.edit(|draft| draft.remove_assistant(&id)))
    }

    /// The assistants, for a backup. It holds no server, secret or switch.
    pub fn export_backup(&self) -> Result<Json> {
        Ok(self.usable_engine()?.store.export_backup())
    }

    /// Adds or replaces the assistants of a backup, and ignores anything else in it.
    pub fn restore_backup(&self, backup: Json) -> Operation<()> {
        let assistants = match Store::read_backup(&backup) {
            Ok(assistants) => assistants,
            Err(error) => return Operation::ready(Err(error)),
        };
        let intent = |one: &Assistant| {
            Some(Intent::Assistant(one.id.clone()?, one.mode.unwrap_or_default(), one.servers.clone()))
        };
        self.engine().write(assistants.iter().filter_map(intent).collect(), move |write| {
            write.edit(|draft| {
                for assistant in &assistants {
                    draft.save_assistant(assistant.clone());
                }
                Ok(())
            })
        })
    }
}

/// The id of each server that the assistant links to by name or id, once.
fn linked_ids(assistant: &Assistant, stored: &Settings, roster: &Roster) -> Result<Vec<String>> {
    let old = assistant.id.as_ref().and_then(|id| stored.assistant(id).ok());
    let mut ids = IndexSet::new();
    for link in &assistant.servers {
        // A link that it has already is not checked, so one to a managed server stays through an outage of its account.
        if old.is_some_and(|old| old.servers.contains(link)) {
            ids.insert(link.clone());
            continue;
        }
        let id = match (stored.find_row(link), roster.find(link)) {
            (Err(ambiguous), _) if ambiguous.kind() == ErrorKind::Invalid => return Err(ambiguous),
            (_, Ok(item)) => item.listed.id.clone(),
            (Ok((_, id)), Err(_)) => id.into(),
            (Err(_), Err(unknown)) => return Err(unknown),
        };
        ids.insert(id);
    }
    Ok(ids.into_iter().collect())
}
