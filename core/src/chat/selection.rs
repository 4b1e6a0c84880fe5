//! Which servers a `Chat` has, by its assistant or by its mode and links, and the notices about those that it lacks.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ChatOptions, Notice, NoticeKind};
use crate::host::Engine;
use crate::policy::{is_valid_name, mention};
use crate::pool::{Roster, RosterItem, Server};
use crate::settings::Listed;
use crate::{Error, Mode, Result, Trust, words};

/// How the app chose the servers. It is saved with the chat.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Selection {
    Assistant(String),
    Direct { mode: Mode, links: Vec<String> },
}

/// A selection as it stands at one moment.
pub(super) struct ChosenServers {
    mode: Mode,
    links: Vec<String>,
    roster: Arc<Roster>,
}

impl Selection {
    /// `None` if the options do not say.
    pub(super) fn from_options(options: &ChatOptions, engine: &Engine) -> Result<Option<Self>> {
        let roster = engine.roster()?;
        Ok(Some(match (&options.assistant, options.mode, &options.servers) {
            (None, None, None) => return Ok(None),
            (Some(id), None, None) => {
                engine.store.settings().assistant(id)?;
                Self::Assistant(id.clone())
            }
            (Some(_), ..) => return Err(words::chat::assistant_and_servers()),
            (None, mode, names) => {
                let ids = names.iter().flatten().map(|name| roster.find(name).map(|item| item.listed.id.clone()));
                Self::Direct { mode: mode.unwrap_or_default(), links: ids.collect::<Result<_>>()? }
            }
        }))
    }

    pub(super) fn now(&self, engine: &Engine) -> Result<ChosenServers> {
        let roster = engine.roster()?;
        let (mode, links) = match self {
            Self::Direct { mode, links } => (*mode, links.clone()),
            Self::Assistant(id) => {
                let settings = engine.store.settings();
                let assistant = settings.assistant(id)?;
                assistant.check_problems()?;
                (assistant.mode.unwrap_or_default(), assistant.servers.clone())
            }
        };
        Ok(ChosenServers { mode, links, roster })
    }
}

impl ChosenServers {
    fn includes(&self, item: &RosterItem) -> bool {
        self.mode.includes(self.links.contains(&item.listed.id))
    }

    /// The servers whose tools the model may have, by name.
    pub(super) fn servers(&self) -> Vec<Arc<Server>> {
        let items =
            self.roster.items.iter().filter(|item| self.includes(item) && item.listed.row.trust != Trust::Never);
        let mut servers: Vec<_> = items.filter_map(|item| item.server.as_ref().ok().cloned()).collect();
        servers.sort_by(|a, b| a.context.name.cmp(&b.context.name));
        servers
    }

    /// The sorted names of [`servers`](Self::servers), and of the rows that would be among them but for a problem.
    pub(super) fn expected_names(&self) -> Vec<String> {
        let is_expected = |listed: &&Arc<Listed>| listed.row.enabled && listed.row.trust != Trust::Never;
        let rows = self.roster.items.iter().filter(|item| self.includes(item)).map(|item| &item.listed);
        let names: BTreeSet<_> = rows.filter(is_expected).map(|listed| &listed.name).collect();
        names.into_iter().filter(|name| is_valid_name(name)).cloned().collect()
    }

    pub(super) fn without_servers(self) -> Self {
        Self { mode: Mode::Disabled, ..self }
    }

    /// If `message` begins with the handle of one of the chat's servers, usable or not: its id, and the rest.
    pub(super) fn mention<'m>(&self, message: &'m str) -> Option<(String, &'m str)> {
        if !message.trim_start().starts_with('@') {
            return None;
        }
        let mut items: Vec<_> =
            self.roster.items.iter().filter(|item| self.includes(item) && !item.listed.name.is_empty()).collect();
        // Of two rows with one name, the one that runs is meant.
        items.sort_by_key(|item| item.server.is_err());
        let (place, rest) = mention(message, items.iter().map(|item| item.listed.name.as_str()))?;
        Some((items[place].listed.id.clone(), rest))
    }

    pub(super) fn name_of(&self, id: &str) -> Option<String> {
        self.roster.by_id(id).map(|item| item.listed.name.clone())
    }

    /// For a message that is addressed to this server, if it cannot be used.
    pub(super) fn why_unusable(&self, id: &str) -> Option<Notice> {
        let item = self.roster.by_id(id)?;
        let notice = |phrase| Notice::about(NoticeKind::NoTools, &item.listed.name, phrase);
        match &item.server {
            Err(error) => Some(notice(words::chat::addressed_server_unusable(error.cause())).caused_by(error)),
            Ok(_) if item.listed.row.trust == Trust::Never => Some(notice(words::chat::addressed_server_untrusted())),
            Ok(_) => None,
        }
    }

    /// `Err` says why the chat cannot use the server now.
    pub(super) fn server(&self, id: &str) -> Result<Arc<Server>> {
        let item = self.roster.by_id(id).filter(|item| self.includes(item));
        item.ok_or_else(words::chat::server_left_chat)?.server.clone()
    }

    /// Why there are fewer servers than the person may expect.
    pub(super) fn notices(&self) -> Vec<Notice> {
        if let Some(notice) = self.why_no_servers() {
            return vec![notice];
        }
        let expected =
            |item: &&RosterItem| self.includes(item) && (item.listed.row.enabled || self.mode == Mode::Manual);
        let skipped = self.roster.items.iter().filter(expected).filter_map(|item| item.server.as_ref().err());
        skipped.cloned().chain(self.lost_links()).map(|why| Notice::of_error(NoticeKind::Skipped, &why)).collect()
    }

    fn why_no_servers(&self) -> Option<Notice> {
        let notice = |sentence| Notice::new(NoticeKind::NoTools, sentence);
        match (self.mode, &self.roster.off) {
            (Mode::Disabled, _) => Some(notice(words::chat::tools_disabled())),
            (Mode::Manual, _) if self.links.is_empty() => Some(notice(words::chat::no_linked_servers())),
            (_, Some(off)) => Some(notice(words::chat::no_tools_offered(off)).caused_by(off)),
            (_, None) => None,
        }
    }

    pub(super) fn is_switched_off(&self) -> bool {
        self.roster.off.is_some()
    }

    fn lost_links(&self) -> impl Iterator<Item = Error> {
        let lost = self.links.iter().filter(|id| self.mode == Mode::Manual && self.roster.by_id(id).is_none());
        lost.map(|id| words::chat::linked_server_missing().about(id))
    }

    /// A server that should be there and is not, for a strict reply.
    pub(super) fn first_absence(&self) -> Option<Error> {
        let expected = |item: &&RosterItem| self.includes(item) && item.listed.row.enabled;
        let skipped = self.roster.items.iter().filter(expected).filter_map(|item| item.server.as_ref().err().cloned());
        skipped.chain(self.lost_links()).next()
    }
}
