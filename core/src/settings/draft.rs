//! One change to the stored settings, before it is written.

use serde_json::{Map, Value, json};

use super::check::check_secret_fields;
use super::document::{list_mut, upsert};
use super::keys::{RESTRICTING_FIELDS, field_meant_by, is_field};
use super::seal::{self, BOOKKEEPING, SECRET_FIELDS};
use super::sealer::Sealer;
use super::{Assistant, Settings};
use crate::model::digest::fresh_id;
use crate::{Result, ServerRow};

/// The settings while one change is made to them.
pub(crate) struct Draft<'a, 'v> {
    /// What the file said just now, under the lock.
    pub(crate) before: &'a Settings,
    pub(super) root: &'a mut Map<String, Value>,
    pub(super) sealer: &'a mut Sealer<'v>,
}

impl Draft<'_, '_> {
    /// Gives rows that a person typed their ids, and moves their secrets out of the file.
    pub(super) fn settle_typed_rows(&mut self) {
        self.root.entry("enabled").or_insert(false.into());
        for (entry, row) in list_mut(self.root, "servers").iter_mut().zip(&self.before.rows) {
            let named =
                entry["id"].as_str() == row.id.as_deref() && (entry.get("name").is_some() || row.name.is_none());
            let moves_secrets = self.sealer.keeps_secrets() && seal::has_literals(row);
            if entry.is_object() && (!named || moves_secrets) {
                let mut sealed = row.clone();
                // Without a secret store the literal stays as typed, or nobody could even turn the switch off.
                let moved = moves_secrets
                    && self.sealer.seal(&mut sealed, None).and_then(|()| self.sealer.write(&self.before.rows)).is_ok();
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
        // Leaving a misspelled key out corrects it. But an editor may drop what it does not know, so a restriction
        // goes only when the row states it rightly, or sets the key to null.
        let is_stated = |field| match field {
            "enabled" | "disabled" => !row.enabled,
            _ => !RESTRICTING_FIELDS.contains(&field) || given.get(field).is_some(),
        };
        let is_kept = |(key, _): &(String, Value)| match is_field(key) {
            true => SECRET_FIELDS.contains(&key.as_str()) && given.get(key).is_none(),
            false => !BOOKKEEPING.contains(&key.as_str()) && !field_meant_by(key).is_some_and(is_stated),
        };
        let kept: Vec<_> = stored.into_iter().flat_map(|stored| stored.other).filter(is_kept).collect();
        for (key, value) in kept {
            row.other.entry(key).or_insert(value);
        }
        row.other.retain(|key, value| !value.is_null() || is_field(key) || field_meant_by(key).is_none());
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
        let removed = list_mut(self.root, "servers").remove(place);
        self.sealer.discard(id, &removed.as_object().cloned().unwrap_or_default().into());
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
        upsert(list_mut(self.root, "assistants"), assistant.stored());
        assistant
    }

    pub(crate) fn remove_assistant(&mut self, id: &str) -> Result<()> {
        self.before.assistant(id)?;
        list_mut(self.root, "assistants").retain(|assistant| assistant["id"] != id);
        Ok(())
    }
}
