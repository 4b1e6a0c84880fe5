//! Changes to the stored settings. Every method that writes blocks.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::answers::Answers;
use super::check::FIELDS;
use super::document::{Document, VERSION, list_mut, upsert};
use super::seal::{self, REVISION, SECRET_FIELDS, Sealer};
use super::{Assistant, ServerRow, Settings};
use crate::digest::fresh_id;
use crate::secrets::Vault;
use crate::{Error, HostOptions, Json, Result};

pub(crate) struct Store {
    settings: Document<Settings>,
    pub(super) answers: Document<Answers>,
    vault: Vault,
}

impl Store {
    pub(crate) fn open(options: &HostOptions, vault: Vault) -> Self {
        let path = |file| options.home.as_ref().map(|home| home.join(file));
        Self {
            settings: Document::open(path("settings.json"), options.max_settings_bytes),
            answers: Document::open(path("answers.json"), options.max_settings_bytes),
            vault,
        }
    }

    pub(crate) fn settings(&self) -> Arc<Settings> {
        self.settings.contents()
    }

    /// Code that names a server is consent; a stored list needs the person's.
    pub(crate) fn is_enabled(&self) -> bool {
        self.settings().enabled.unwrap_or(self.settings.path.is_none())
    }

    pub(crate) fn error(&self) -> Option<Error> {
        self.settings.error().or_else(|| self.answers.error())
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &std::path::PathBuf> {
        self.settings.path.iter().chain(&self.answers.path)
    }

    /// Whether anything changed.
    pub(crate) fn reload(&self) -> bool {
        self.settings.reload() | self.answers.reload()
    }

    pub(crate) fn set_enabled(&self, enabled: bool) -> Result<()> {
        self.transact(|draft| {
            draft.root.insert("enabled".into(), enabled.into());
            Ok(())
        })
    }

    /// Changes rows or assistants, wholly or not at all.
    pub(crate) fn edit<T>(&self, change: impl FnOnce(&mut Draft) -> Result<T>) -> Result<T> {
        if self.settings.path.is_none() {
            return Err(
                Error::invalid("this host stores nothing").with_hint("Open it with a `home`, or use `set_servers`.")
            );
        }
        self.transact(change)
    }

    fn transact<T>(&self, change: impl FnOnce(&mut Draft) -> Result<T>) -> Result<T> {
        let mut sealer = Sealer::new(&self.vault);
        let outcome = self.settings.edit(|before, root| {
            let mut draft = Draft { before, root, sealer: &mut sealer };
            draft.settle_typed_rows();
            change(&mut draft)
        });
        let cleaned = sealer.finish(outcome.is_ok());
        let value = outcome?;
        cleaned.map_err(|error| {
            error.map_cause(|cause| format!("the change was saved, but an old secret remains: {cause}"))
        })?;
        Ok(value)
    }

    /// Assistants, and nothing that could run or reach a server.
    pub(crate) fn export_backup(&self) -> Json {
        json!({ "version": VERSION, "assistants": self.settings().assistants }).into()
    }

    pub(crate) fn restore_backup(&self, backup: &Json) -> Result<()> {
        #[derive(serde::Deserialize)]
        struct Backup {
            version: u64,
            assistants: Vec<Assistant>,
        }
        let not_a_backup = |error: Error| error.map_cause(|cause| format!("this is not a backup: {cause}"));
        let Backup { version, assistants } = backup.decode().map_err(not_a_backup)?;
        if version > VERSION {
            return Err(
                Error::invalid(format!("the backup has the newer format {version}")).with_hint("Update the app.")
            );
        }
        self.edit(|draft| {
            assistants.into_iter().for_each(|assistant| _ = draft.save_assistant(assistant));
            Ok(())
        })
    }
}

/// The settings while one change is made to them.
pub(crate) struct Draft<'a, 'v> {
    /// What the file said just now, under the lock.
    pub(crate) before: &'a Settings,
    root: &'a mut Map<String, Value>,
    sealer: &'a mut Sealer<'v>,
}

impl Draft<'_, '_> {
    /// Gives rows that a person typed their ids, and moves their secrets out of the file.
    fn settle_typed_rows(&mut self) {
        self.root.entry("enabled").or_insert(false.into());
        for (entry, row) in list_mut(self.root, "servers").iter_mut().zip(&self.before.rows) {
            let named = entry.get("id").is_some() && (entry.get("name").is_some() || row.name.is_none());
            if entry.is_object() && (!named || seal::has_literals(row)) {
                let mut row = row.clone();
                // Without a secret store the literal stays as typed, or nobody could even turn the switch off.
                _ = self.sealer.seal(&mut row, None);
                *entry = json!(row);
            }
        }
    }

    /// The row with this id as the draft now has it, and its place.
    fn current(&mut self, id: &str) -> Option<(usize, ServerRow)> {
        let entries = list_mut(self.root, "servers");
        let place = entries.iter().position(|entry| entry["id"] == id)?;
        Some((place, entries[place].as_object()?.clone().into()))
    }

    /// Adds the row, or replaces the one with its id. Returns the id.
    pub(crate) fn save_server(&mut self, mut row: ServerRow) -> Result<String> {
        if let Some((field, wanted)) =
            FIELDS.iter().find(|(field, _)| SECRET_FIELDS.contains(field) && row.other.contains_key(*field))
        {
            return Err(Error::invalid(format!("`{field}` must be {wanted}"))
                .with_hint("As it is, its secrets could not be kept out of the file."));
        }
        let (place, stored) = row.id.as_ref().and_then(|id| self.current(id)).unzip();
        let id = row.id.get_or_insert_with(fresh_id).clone();
        let brings_secrets = seal::has_literals(&row);
        seal::inherit(&mut row, stored.as_ref());
        match self.sealer.seal(&mut row, stored.as_ref()) {
            Err(error) if brings_secrets || !seal::has_literals(&row) => return Err(error),
            _ => {}
        }
        let unknown = |key: &String| key != REVISION && !FIELDS.iter().any(|(field, _)| field == key);
        for (key, value) in stored.into_iter().flat_map(|stored| stored.other).filter(|(key, _)| unknown(key)) {
            row.other.entry(key).or_insert(value);
        }
        let entries = list_mut(self.root, "servers");
        match place {
            Some(place) => entries[place] = json!(row),
            None => entries.push(json!(row)),
        }
        Ok(id)
    }

    /// Removes the row, its secrets and its links. Returns its id.
    pub(crate) fn remove_server(&mut self, key: &str) -> Result<String> {
        let id = self.before.find_row(key)?.id.clone().unwrap_or_default();
        let place = self.before.rows.iter().position(|row| row.id.as_ref() == Some(&id)).unwrap_or_default();
        if let Value::Object(fields) = list_mut(self.root, "servers").remove(place) {
            self.sealer.discard(&fields.into());
        }
        let links = list_mut(self.root, "assistants")
            .iter_mut()
            .filter_map(|assistant| assistant.get_mut("servers")?.as_array_mut());
        links.for_each(|links| links.retain(|link| *link != id));
        Ok(id)
    }

    pub(crate) fn save_assistant(&mut self, mut assistant: Assistant) -> Assistant {
        assistant.id.get_or_insert_with(fresh_id);
        upsert(list_mut(self.root, "assistants"), json!(assistant));
        assistant
    }

    pub(crate) fn remove_assistant(&mut self, id: &str) -> Result<()> {
        self.before.assistant(id)?;
        list_mut(self.root, "assistants").retain(|assistant| assistant["id"] != id);
        Ok(())
    }
}
