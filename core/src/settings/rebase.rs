//! Keeping what somebody else did to a row while its save was waiting.

use serde_json::{Map, Value, json};

use super::{RESTRICTING_FIELDS, Settings, Store, seal};
use crate::{Error, ErrorKind, Result, ServerRow};

/// The file as this host knew it when a save was asked for.
pub(crate) struct Baseline(std::sync::Arc<Settings>);

impl Store {
    pub(crate) fn baseline(&self) -> Baseline {
        Baseline(self.settings.contents())
    }
}

impl Baseline {
    /// `row`, with the fields that others have changed since, and that the save itself leaves as they were.
    pub(crate) fn rebase(&self, row: ServerRow, now: &Settings) -> Result<ServerRow> {
        let id = row.id.clone().unwrap_or_default();
        let is_edited = self.0.outside_edits.get(&id) != now.outside_edits.get(&id);
        let Some(base) = self.0.row(&id).filter(|_| is_edited) else { return Ok(row) };
        let theirs = now.row(&id).ok_or_else(edited_meanwhile)?;
        let (base, theirs, mut ours) = (fields(&seal::masked(base)), fields(&seal::masked(theirs)), fields(&row));
        for key in base.keys().chain(theirs.keys()).filter(|key| base.get(*key) != theirs.get(*key)) {
            if ours.get(key) == base.get(key) {
                match theirs.get(key) {
                    Some(value) => ours.insert(key.clone(), value.clone()),
                    None => ours.shift_remove(key),
                };
            } else if ours.get(key) != theirs.get(key) && (key == "trust" || RESTRICTING_FIELDS.contains(&key.as_str()))
            {
                return Err(edited_meanwhile());
            }
        }
        Ok(ServerRow { keep_secrets: row.keep_secrets, ..ours.into() })
    }
}

fn fields(row: &ServerRow) -> Map<String, Value> {
    json!(row).as_object().cloned().unwrap_or_default()
}

pub(crate) fn edited_meanwhile() -> Error {
    Error::new(ErrorKind::Settings, "the row was edited in the file while it was being saved")
        .with_hint("Read it again, and then save it. Nothing was changed.")
}
