//! The stored assistants, and their backup.

use super::Host;
use crate::settings::{Intent, Store};
use crate::{Assistant, ErrorKind, Json, Operation, Result};

impl Host {
    /// The stored assistants. One that is mistyped is here too, with its problems.
    pub fn assistants(&self) -> Result<Vec<Assistant>> {
        self.engine().roster().map(|_| self.engine().store.settings().assistants.clone())
    }

    /// Adds an assistant, or replaces the one with its id.
    pub fn save_assistant(&self, assistant: Assistant) -> Operation<Assistant> {
        let assistant = assistant.checked();
        let roster = match assistant.check_problems().and_then(|()| self.engine().roster()) {
            Ok(roster) => roster,
            Err(error) => return Operation::ready(Err(error)),
        };
        let id_of = |link: &String| roster.find(link).map_or(link, |item| &item.listed.id).clone();
        let (mode, links) = (assistant.mode.unwrap_or_default(), assistant.servers.iter().map(id_of).collect());
        let intent = assistant.id.clone().map(|id| Intent::Assistant(id, mode, links));
        self.engine().write(Vec::from_iter(intent), move |write| {
            write.edit(|draft| {
                let (mut assistant, roster) = (assistant.clone(), write.engine.pool.roster());
                let old = assistant.id.as_ref().and_then(|id| draft.before.assistant(id).ok());
                // A link to a managed server stays through an outage of its account.
                let id = |link: &String| match draft.before.find_row(link) {
                    _ if old.is_some_and(|old| old.servers.contains(link)) => Ok(link.clone()),
                    Err(ambiguous) if ambiguous.kind() == ErrorKind::Invalid => Err(ambiguous),
                    stored => roster
                        .find(link)
                        .map(|item| item.listed.id.clone())
                        .or_else(|error| Ok(stored.or(Err(error))?.1.into())),
                };
                assistant.servers =
                    assistant.servers.iter().map(id).collect::<Result<indexmap::IndexSet<_>>>()?.into_iter().collect();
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
        self.engine().roster().map(|_| self.engine().store.export_backup())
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
                assistants.iter().for_each(|assistant| _ = draft.save_assistant(assistant.clone()));
                Ok(())
            })
        })
    }
}
