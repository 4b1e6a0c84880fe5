//! Keeps what somebody else changed in a row while its save was waiting. `host` calls this when it saves a row.

use super::{RESTRICTING_FIELDS, Settings, Store, seal};
use crate::{Error, Result, ServerRow, words};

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
        if self.0.outside_edits.get(&id) == now.outside_edits.get(&id) {
            return Ok(row);
        }
        let Some(base) = self.0.row(&id) else { return Ok(row) };
        let theirs = now.row(&id).ok_or_else(edited_meanwhile)?;
        let base = seal::masked(base).to_fields();
        let theirs = seal::masked(theirs).to_fields();
        let mut ours = row.to_fields();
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
        Ok(ServerRow { keep_secrets: row.keep_secrets, ..ServerRow::from_fields(ours) })
    }
}

pub(crate) fn edited_meanwhile() -> Error {
    words::settings::row_edited_meanwhile()
}
