//! What `settings.json` says, as values. [`Store`](super::Store) hands them out.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::document::{Contents, list, unreadable};
use super::{Assistant, name_rows};
use crate::model::ordered::{Map, Value};
use crate::{Error, Result, ServerRow, words};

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
    fn read(root: &Map<String, Value>, path: &Path) -> Result<Self> {
        let row = |entry: &Value| ServerRow::from_fields(entry.as_object().cloned().unwrap_or_default());
        let mut rows: Vec<_> = list(root, "servers", path)?.iter().map(row).collect();
        name_rows(&mut rows);
        let enabled = match root.get("enabled") {
            None | Some(Value::Null) => None,
            Some(Value::Bool(enabled)) => Some(*enabled),
            Some(_) => return Err(unreadable(words::settings::not_a_boolean(path.display(), "enabled"))),
        };
        Ok(Self {
            enabled,
            rows,
            assistants: list(root, "assistants", path)?.iter().map(Assistant::read).collect(),
            outside_edits: Arc::default(),
        })
    }

    fn succeeding(self, previous: &Self, is_own: bool) -> Self {
        let mut outside_edits = previous.outside_edits.clone();
        if !is_own {
            let rows: HashMap<_, _> = self.rows.iter().map(|row| (&row.id, row)).collect();
            let edited = previous.rows.iter().filter(|old| rows.get(&old.id) != Some(old));
            for id in edited.filter_map(|old| old.id.clone()) {
                *Arc::make_mut(&mut outside_edits).entry(id).or_default() += 1;
            }
        }
        Self { outside_edits, ..self }
    }
}

impl Settings {
    pub(crate) fn row(&self, id: &str) -> Option<&ServerRow> {
        self.rows.iter().find(|row| row.id.as_deref() == Some(id))
    }

    /// The place and id of the row with this name or id. A renamed row's id can be another's name, which is refused.
    pub(crate) fn find_row(&self, key: &str) -> Result<(usize, &str)> {
        let names: Vec<_> = self.rows.iter().map(|row| row.name.as_deref().unwrap_or_default()).collect();
        let ids: Vec<_> = self.rows.iter().map(|row| row.id.as_deref().unwrap_or_default()).collect();
        let by_id = ids.iter().position(|id| *id == key);
        let by_name = names.iter().position(|name| name.eq_ignore_ascii_case(key));
        match (by_id, by_name) {
            (Some(by_id), Some(by_name)) if !names[by_id].eq_ignore_ascii_case(key) => {
                Err(words::settings::ambiguous_server(key, names[by_id], ids[by_name]))
            }
            (Some(place), _) | (None, Some(place)) => Ok((place, ids[place])),
            (None, None) => Err(Error::not_found("stored server", key, names)),
        }
    }

    pub(crate) fn assistant(&self, id: &str) -> Result<&Assistant> {
        let found = self.assistants.iter().find(|assistant| assistant.id.as_deref() == Some(id));
        let ids = self.assistants.iter().filter_map(|assistant| assistant.id.as_deref());
        found.ok_or_else(|| Error::not_found("assistant", id, ids))
    }
}
