//! Changes to the stored settings. Every method that writes blocks.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::answers::Answers;
use super::check::{FIELDS, check_secret_fields};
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
            let value = change(&mut draft)?;
            sealer.write().map(|()| value)
        });
        let cleaned = sealer.finish(&self.settings().rows);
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
            let named =
                entry["id"].as_str() == row.id.as_deref() && (entry.get("name").is_some() || row.name.is_none());
            let moves_secrets = self.sealer.keeps_secrets() && seal::has_literals(row);
            if entry.is_object() && (!named || moves_secrets) {
                let mut sealed = row.clone();
                // Without a secret store the literal stays as typed, or nobody could even turn the switch off.
                let moved =
                    moves_secrets && self.sealer.seal(&mut sealed, None).and_then(|()| self.sealer.write()).is_ok();
                *entry = json!(if moved { &sealed } else { row });
            }
        }
    }

    /// The row with this id as the draft now has it, and its place.
    pub(crate) fn current(&mut self, id: &str) -> Option<(usize, ServerRow)> {
        let entries = list_mut(self.root, "servers");
        let place = entries.iter().position(|entry| entry["id"] == id)?;
        Some((place, entries[place].as_object()?.clone().into()))
    }

    /// Adds the row, or replaces the one with its id. Returns the id.
    pub(crate) fn save_server(&mut self, mut row: ServerRow) -> Result<String> {
        check_secret_fields(&row)?;
        let (place, stored) = row.id.as_ref().and_then(|id| self.current(id)).unzip();
        let id = row.id.get_or_insert_with(fresh_id).clone();
        let brings_secrets = seal::has_literals(&row);
        seal::inherit(&mut row, stored.as_ref());
        // Literals that stay are those that could not be moved just now either.
        if brings_secrets || !seal::has_literals(&row) {
            self.sealer.seal(&mut row, stored.as_ref())?;
        }
        // A malformed field with secrets is not shown to the app, so leaving it out does not delete it.
        let given = json!(row);
        let kept = |key: &String| match FIELDS.iter().any(|(field, _)| field == key) {
            true => SECRET_FIELDS.contains(&key.as_str()) && given.get(key).is_none(),
            false => key != REVISION,
        };
        for (key, value) in stored.into_iter().flat_map(|stored| stored.other).filter(|(key, _)| kept(key)) {
            row.other.entry(key).or_insert(value);
        }
        let entries = list_mut(self.root, "servers");
        match place {
            Some(place) => entries[place] = json!(row),
            None => entries.push(json!(row)),
        }
        Ok(id)
    }

    /// Removes the row and its secrets. Returns its id.
    pub(crate) fn remove_server(&mut self, key: &str) -> Result<String> {
        let (place, id) = self.before.find_row(key)?;
        if let Value::Object(fields) = list_mut(self.root, "servers").remove(place) {
            self.sealer.discard(&fields.into());
        }
        Ok(id.into())
    }

    pub(crate) fn unlink(&mut self, server_id: &str) {
        for assistant in list_mut(self.root, "assistants") {
            if let Some(Value::Array(links)) = assistant.get_mut("servers") {
                links.retain(|link| link != server_id);
            }
        }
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
