//! The edits that `host` can make to `settings.json`: saving and removing rows and assistants.

use super::check::check_secret_fields;
use super::document::{list_mut, upsert};
use super::keys::{RESTRICTING_FIELDS, field_meant_by, is_field};
use super::seal::{self, BOOKKEEPING, SECRET_FIELDS};
use super::sealer::Sealer;
use super::{Assistant, Settings};
use crate::config::{order_like, to_ordered};
use crate::model::digest::fresh_id;
use crate::model::ordered::{Map, Value};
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
            if !entry.is_object() || (named && !moves_secrets) {
                continue;
            }
            let mut settled = row.clone();
            if moves_secrets {
                let moved = self.sealer.seal(&mut settled, None).and_then(|()| self.sealer.write(&self.before.rows));
                // The secrets then stay as typed. Failing would block every change, even turning the switch off.
                if let Err(error) = moved {
                    tracing::warn!(server = row.name.as_deref(), %error, "typed secrets stay in the settings file");
                    settled = row.clone();
                }
            }
            *entry = entry_for(&settled, entry);
        }
    }

    /// The row with this id as the draft now has it, and its place.
    pub(crate) fn current(&mut self, id: &str) -> Option<(usize, ServerRow)> {
        let entries = list_mut(self.root, "servers");
        let place = entries.iter().position(|entry| entry["id"] == id)?;
        Some((place, ServerRow::from_fields(entries[place].as_object()?.clone())))
    }

    /// Adds the row, or replaces the one with its id. Returns the id.
    pub(crate) fn save_server(&mut self, mut row: ServerRow) -> Result<String> {
        check_secret_fields(&row)?;
        let (place, stored) = row.id.as_ref().and_then(|id| self.current(id)).unzip();
        let id = row.id.get_or_insert_with(fresh_id).clone();
        let brings_secrets = seal::has_literals(&row);
        seal::inherit(&mut row, stored.as_ref());
        // `inherit` may have brought back secrets that are typed in the file. `settle_typed_rows` has just failed to
        // move those to the store, so sealing is skipped unless the caller gave new ones.
        if brings_secrets || !seal::has_literals(&row) {
            self.sealer.seal(&mut row, stored.as_ref())?;
        }
        if let Some(stored) = stored {
            keep_omitted_keys(&mut row, stored);
        }
        // Setting a misspelled key to null deletes it.
        row.other.retain(|key, value| !value.is_null() || is_field(key) || field_meant_by(key).is_none());
        let entries = list_mut(self.root, "servers");
        match place {
            Some(place) => entries[place] = entry_for(&row, &entries[place]),
            None => entries.push(entry_for(&row, &Value::Null)),
        }
        Ok(id)
    }

    /// Removes the row and its secrets. Returns its id.
    pub(crate) fn remove_server(&mut self, key: &str) -> Result<String> {
        let (place, id) = self.before.find_row(key)?;
        let removed = list_mut(self.root, "servers").remove(place);
        self.sealer.discard(id, &ServerRow::from_fields(removed.as_object().cloned().unwrap_or_default()));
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

/// Carries over what `stored` has in `other` and `row` leaves out, since an editor may drop what it does not know.
fn keep_omitted_keys(row: &mut ServerRow, stored: ServerRow) {
    let given = row.to_fields();
    for (key, value) in stored.other {
        let is_kept = if is_field(&key) {
            // A malformed field with secrets is not shown to the app, so leaving it out does not delete it.
            SECRET_FIELDS.contains(&key.as_str()) && !given.contains_key(&key)
        } else {
            // Leaving a misspelled key out corrects it. A restriction goes only if the row now states it properly.
            match field_meant_by(&key) {
                _ if BOOKKEEPING.contains(&key.as_str()) => false,
                Some("enabled" | "disabled") => row.enabled,
                Some(field) => RESTRICTING_FIELDS.contains(&field) && !given.contains_key(field),
                None => true,
            }
        };
        if is_kept {
            row.other.entry(key).or_insert(value);
        }
    }
}

/// The row as the file stores it: its fields, then its other keys in the order of the `old` entry, then ours.
fn entry_for(row: &ServerRow, old: &Value) -> Value {
    let mut other = to_ordered(&row.other);
    if let Some(old) = old.as_object() {
        order_like(&mut other, old);
    }
    let ours: Vec<_> = BOOKKEEPING.iter().filter_map(|key| other.shift_remove_entry(*key)).collect();
    let mut entry = ServerRow { other: Default::default(), ..row.clone() }.to_fields();
    entry.extend(other.into_iter().chain(ours));
    entry.into()
}

#[test]
fn a_saved_row_keeps_the_order_of_its_keys() {
    let text =
        r#"{"enabled":true,"trust":"ask","z":{"y":[{"d":1,"c":2}],"x":0},"secrets_revision":"","secrets_for":""}"#;
    let mut row: ServerRow = serde_json::from_str(text).unwrap();
    row.other.sort_keys();
    row.other.values_mut().for_each(serde_json::Value::sort_all_objects);
    assert_eq!(crate::Json::of(&entry_for(&row, &serde_json::from_str(text).unwrap())).as_str(), text);
}
