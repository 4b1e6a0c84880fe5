//! What `settings.json` says.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::document::{Contents, list};
use super::{Assistant, name_rows};
use crate::ServerRow;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Settings {
    /// The master switch, unless nobody has set it.
    pub(crate) enabled: Option<bool>,
    /// One for each entry of the file, each with an id.
    pub(crate) rows: Vec<ServerRow>,
    pub(crate) assistants: Vec<Assistant>,
    /// By id: how often others have changed or deleted the row since this host first read it.
    pub(super) outside_edits: Arc<HashMap<String, u64>>,
}

impl Contents for Settings {
    fn read(root: &Map<String, Value>) -> Result<Self, String> {
        let enabled = root.get("enabled").filter(|value| !value.is_null());
        let row = |entry: &Value| ServerRow::from(entry.as_object().cloned().unwrap_or_default());
        let mut rows: Vec<_> = list(root, "servers")?.iter().map(row).collect();
        name_rows(&mut rows);
        Ok(Self {
            enabled: enabled.map(|value| value.as_bool().ok_or("`enabled` must be true or false")).transpose()?,
            rows,
            assistants: list(root, "assistants")?.iter().map(Assistant::read).collect(),
            outside_edits: Arc::default(),
        })
    }

    fn succeeding(self, previous: &Self, is_own: bool) -> Self {
        let mut outside_edits = previous.outside_edits.clone();
        if !is_own {
            let rows: HashMap<_, _> = self.rows.iter().map(|row| (&row.id, row)).collect();
            let edited =
                previous.rows.iter().filter(|old| rows.get(&old.id) != Some(old)).flat_map(|old| old.id.clone());
            edited.for_each(|id| *Arc::make_mut(&mut outside_edits).entry(id).or_default() += 1);
        }
        Self { outside_edits, ..self }
    }
}

impl Settings {
    pub(crate) fn row(&self, id: &str) -> Option<&ServerRow> {
        self.rows.iter().find(|row| row.id.as_deref() == Some(id))
    }

    /// The place and id of the row with this name or id. A renamed row's id can be another's name, which is refused.
    pub(crate) fn find_row(&self, key: &str) -> crate::Result<(usize, &str)> {
        let names = || self.rows.iter().map(|row| row.name.as_deref().unwrap_or_default());
        let ids = || self.rows.iter().map(|row| row.id.as_deref().unwrap_or_default());
        let is_named = |place: usize| names().nth(place).is_some_and(|name| name.eq_ignore_ascii_case(key));
        let place = match (ids().position(|id| id == key), names().position(|name| name.eq_ignore_ascii_case(key))) {
            (Some(by_id), Some(by_name)) if !is_named(by_id) => {
                let (old, new) = (names().nth(by_id).unwrap_or_default(), ids().nth(by_name).unwrap_or_default());
                return Err(crate::Error::invalid(format!("`{key}` is one server's id and another's name"))
                    .with_hint(format!("Say `{old}` for the first or `{new}` for the second.")));
            }
            (by_id, by_name) => {
                by_id.or(by_name).ok_or_else(|| crate::Error::not_found("stored server", key, names()))?
            }
        };
        Ok((place, ids().nth(place).unwrap_or_default()))
    }

    pub(crate) fn assistant(&self, id: &str) -> crate::Result<&Assistant> {
        let found = self.assistants.iter().find(|assistant| assistant.id.as_deref() == Some(id));
        let ids = self.assistants.iter().filter_map(|assistant| assistant.id.as_deref());
        found.ok_or_else(|| crate::Error::not_found("assistant", id, ids))
    }
}
