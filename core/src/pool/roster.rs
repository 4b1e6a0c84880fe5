//! Every row at one moment, each with its server if it is active.

use std::collections::HashMap;
use std::sync::Arc;

use super::Server;
use super::credentials::Learning;
use crate::settings::{Listed, Store};
use crate::{Error, ErrorKind, Result, ServerStatus};

pub(crate) struct RosterItem {
    pub(crate) listed: Arc<Listed>,
    /// `Err` says why the row is skipped.
    pub(crate) server: Result<Arc<Server>>,
}

#[derive(Default)]
pub(crate) struct Roster {
    pub(crate) items: Vec<RosterItem>,
    /// Why no server at all is active.
    pub(crate) off: Option<Error>,
    pub(super) learning: Learning,
    by_name: HashMap<String, usize>,
    by_id: HashMap<String, usize>,
}

impl Roster {
    pub(super) fn new(items: Vec<RosterItem>, off: Option<Error>) -> Self {
        // Later entries replace earlier ones, so the winner of a clash goes in last.
        let mut places: Vec<_> = (0..items.len()).rev().collect();
        places.sort_by_key(|place| items[*place].listed.problems.is_empty());
        let by_name = places.iter().map(|place| (items[*place].listed.name.clone(), *place)).collect();
        let by_id = places.iter().map(|place| (items[*place].listed.id.clone(), *place)).collect();
        Self { items, off, learning: Learning::default(), by_name, by_id }
    }

    pub(crate) fn by_id(&self, id: &str) -> Option<&RosterItem> {
        self.by_id.get(id).map(|place| &self.items[*place])
    }

    /// By name, by id, by name in another case, or by a title that only one row has.
    pub(crate) fn find(&self, key: &str) -> Result<&RosterItem> {
        let by_name = self.by_name.get(key).map(|place| &self.items[*place]);
        let any_case = || self.items.iter().find(|item| item.listed.name.eq_ignore_ascii_case(key));
        let by_title = || {
            let mut titled = self.items.iter().filter(|item| item.listed.title() == key);
            titled.next().filter(|_| titled.next().is_none())
        };
        let names = self.items.iter().map(|item| item.listed.name.as_str()).filter(|name| !name.is_empty());
        by_name
            .or_else(|| self.by_id(key))
            .or_else(any_case)
            .or_else(by_title)
            .ok_or_else(|| Error::not_found("server", key, names))
    }

    pub(crate) fn server(&self, key: &str) -> Result<Arc<Server>> {
        self.find(key)?.server.clone()
    }

    pub(super) fn servers(&self) -> impl Iterator<Item = &Arc<Server>> {
        self.items.iter().flat_map(|item| &item.server)
    }
}

impl RosterItem {
    /// Whether the row should have a server now.
    pub(super) fn admit(listed: &Listed, off: Option<&Error>) -> Result<()> {
        if let Some(off) = off {
            return Err(off.clone().about(&listed.name));
        }
        if !listed.row.enabled {
            return Err(Error::new(ErrorKind::Disabled, "it is switched off")
                .with_hint("Turn it on with `set_server_enabled`.")
                .about(&listed.name));
        }
        listed.check_problems()
    }

    pub(crate) fn status(&self, store: &Store) -> ServerStatus {
        let Listed { source, id, name, row, problems, .. } = &*self.listed;
        let server = self.server.as_ref().ok();
        let (state, error) = server.map(|server| server.state()).unwrap_or_default();
        ServerStatus {
            id: id.clone(),
            name: name.clone(),
            title: self.listed.title().into(),
            target: row.shown_target(),
            source: *source,
            enabled: row.enabled,
            trust: row.trust,
            state,
            error,
            tool_count: server.and_then(|server| server.known_tools()).map(|tools| tools.len()),
            problems: problems.clone(),
            unknown_keys: row.unknown_keys().cloned().collect(),
            answer: store.answer_in_force(&self.listed, || server?.known_identity()),
        }
    }
}
