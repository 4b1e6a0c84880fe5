//! Every row at one moment, each with its server if it is active. `host` and `chat` look servers up here.

use std::collections::HashMap;
use std::sync::Arc;

use super::Server;
use super::credentials::CredentialProgress;
use crate::auth::SignIns;
use crate::settings::{Listed, Store};
use crate::{Error, Result, ServerStatus, Source, words};

/// One row of the roster.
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
    pub(super) credentials: CredentialProgress,
    /// Some active row waits for the login shell.
    pub(super) awaits_shell: bool,
    by_name: HashMap<String, usize>,
    by_id: HashMap<String, usize>,
}

impl Roster {
    pub(super) fn new(items: Vec<RosterItem>, off: Option<Error>) -> Self {
        // Of rows that share a name or an id, the first one without problems wins. So it goes into the maps last.
        let mut places: Vec<_> = (0..items.len()).rev().collect();
        places.sort_by_key(|place| items[*place].listed.problems.is_empty());
        let by_name = places.iter().map(|place| (items[*place].listed.name.clone(), *place)).collect();
        let by_id = places.iter().map(|place| (items[*place].listed.id.clone(), *place)).collect();
        let awaits_shell = items.iter().any(|item| item.server.is_ok() && item.listed.awaits_shell());
        Self { items, off, awaits_shell, credentials: CredentialProgress::default(), by_name, by_id }
    }

    pub(crate) fn by_id(&self, id: &str) -> Option<&RosterItem> {
        self.by_id.get(id).map(|place| &self.items[*place])
    }

    /// By name, by id, by name in another case, or by a title that only one row has.
    pub(crate) fn find(&self, key: &str) -> Result<&RosterItem> {
        if let Some(place) = self.by_name.get(key).or_else(|| self.by_id.get(key)) {
            return Ok(&self.items[*place]);
        }
        if let Some(item) = self.items.iter().find(|item| item.listed.name.eq_ignore_ascii_case(key)) {
            return Ok(item);
        }
        let mut titled = self.items.iter().filter(|item| item.listed.title() == key);
        if let (Some(only), None) = (titled.next(), titled.next()) {
            return Ok(only);
        }
        let names = self.items.iter().map(|item| item.listed.name.as_str()).filter(|name| !name.is_empty());
        Err(Error::not_found("server", key, names))
    }

    pub(crate) fn server(&self, key: &str) -> Result<Arc<Server>> {
        self.find(key)?.server.clone()
    }

    pub(super) fn servers(&self) -> impl Iterator<Item = &Arc<Server>> {
        self.items.iter().flat_map(|item| &item.server)
    }
}

impl RosterItem {
    /// Fails with the reason why the row gets no server now.
    pub(super) fn check_active(listed: &Listed, off: Option<&Error>) -> Result<()> {
        if let Some(off) = off {
            return Err(off.clone().about(&listed.name));
        }
        if !listed.row.enabled {
            return Err(words::pool::switched_off().about(&listed.name));
        }
        listed.check_problems()
    }

    fn signed_in(&self, sign_ins: &SignIns) -> Option<bool> {
        let Listed { source, id, row, .. } = &*self.listed;
        let gets_own_tokens = row.oauth.as_ref().is_some_and(|oauth| oauth.client_credentials);
        if row.url.is_none() || *source == Source::Managed || gets_own_tokens {
            return None;
        }
        let has_tokens = sign_ins.has_tokens(id, row);
        // Tokens are sent in place of the row's own header, so they count for such a row too.
        let has_key = row.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"));
        (has_tokens || !has_key).then_some(has_tokens)
    }

    pub(crate) fn status(&self, store: &Store, sign_ins: &SignIns) -> ServerStatus {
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
            signed_in: self.signed_in(sign_ins),
            tool_count: server.and_then(|server| server.known_tools()).map(|tools| tools.len()),
            problems: problems.clone(),
            unknown_keys: row.unknown_keys().cloned().collect(),
            answer: store.answer_in_force(&self.listed, || server?.known_identity()),
        }
    }
}
