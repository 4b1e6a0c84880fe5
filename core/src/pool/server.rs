//! One active server: its row and its fields. The other files of `pool` add its methods, by topic.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::SharedServices;
use super::lifecycle::Lifecycle;
use super::tools::KnownTools;
use crate::State;
use crate::auth::Authorizer;
use crate::connection::{Bearer, ServerContext, Timeouts};
use crate::secrets::Masker;
use crate::settings::Listed;
use crate::system::net;

pub(crate) struct Server {
    pub(super) shared: Arc<SharedServices>,
    pub(crate) context: Arc<ServerContext>,
    /// Replaced by edits that do not change how it connects.
    listed: Mutex<Arc<Listed>>,
    /// Its row turned out to have other secrets than it was started with.
    pub(super) has_other_secrets: AtomicBool,
    /// False for a trial, which has no stored catalog and raises no events.
    pub(super) in_roster: bool,
    pub(super) bearer: Arc<Mutex<Bearer>>,
    pub(super) authorizer: Mutex<Option<Arc<Authorizer>>>,
    /// See [`Listed::identity`]. It is known once the row's secrets have been read.
    pub(super) identity: Mutex<Option<String>>,
    pub(super) lifecycle: Mutex<Lifecycle>,
    /// Wakes all who wait for a change of `lifecycle`.
    pub(super) changed: Notify,
    /// Ends the pause before a retry.
    pub(super) wanted_now: Notify,
    /// The row may have a shorter `idle_timeout` now.
    pub(super) row_changed: Notify,
    pub(super) tools: Mutex<Option<KnownTools>>,
    pub(super) read_from_disk: OnceLock<()>,
    /// Held while tools are listed, so that lists are installed in order.
    pub(super) listing: tokio::sync::Mutex<()>,
}

impl Server {
    pub(super) fn new(shared: &Arc<SharedServices>, listed: Arc<Listed>, in_roster: bool) -> Arc<Self> {
        let events = if in_roster { shared.events.clone() } else { Arc::default() };
        let masker = Masker::new(shared.credentials.clone(), &listed.id);
        let mut context =
            ServerContext::new(&listed.name, masker, shared.options.clone(), events, shared.tasks.clone());
        context.start_turns = shared.start_turns.clone();
        if in_roster {
            context.process_turn = shared.process_turns.of(&listed.id);
            context.subscriptions = shared.subscriptions.lock().entry(listed.id.clone()).or_default().clone();
        }
        let server = Arc::new(Self {
            shared: shared.clone(),
            context: Arc::new(context),
            listed: Mutex::new(listed.clone()),
            has_other_secrets: AtomicBool::new(false),
            in_roster,
            bearer: Arc::default(),
            authorizer: Mutex::default(),
            identity: Mutex::default(),
            lifecycle: Mutex::default(),
            changed: Notify::new(),
            wanted_now: Notify::new(),
            row_changed: Notify::new(),
            tools: Mutex::default(),
            read_from_disk: OnceLock::new(),
            listing: tokio::sync::Mutex::default(),
        });
        server.update(listed);
        server
    }

    pub(crate) fn listed(&self) -> Arc<Listed> {
        self.listed.lock().clone()
    }

    /// Takes a row that connects in the same way. It may bring a new title, new timeouts or a new token.
    pub(super) fn update(self: &Arc<Self>, listed: Arc<Listed>) {
        listed.title().clone_into(&mut self.context.title.lock());
        if let Some(managed) = &listed.managed {
            if let Some(bearer) = &managed.bearer {
                self.context.masker.learn_token(bearer);
            }
            let header = managed.bearer.as_deref().and_then(net::bearer_header);
            let expires = managed
                .expires_at
                .and_then(|seconds| SystemTime::UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(seconds).ok()?));
            let old = std::mem::replace(&mut *self.bearer.lock(), Bearer { header: header.clone(), expires });
            if old.header != header && self.state().0 == State::NeedsSignIn {
                self.start();
            }
        }
        let (row, host) = (&listed.row, &self.context.options);
        let timeouts = Timeouts {
            call: row.call_timeout.unwrap_or(host.call_timeout),
            connect: row.connect_timeout.unwrap_or(host.connect_timeout),
            idle: row.idle_timeout.unwrap_or(host.idle_timeout),
        };
        if std::mem::replace(&mut *self.context.timeouts.lock(), timeouts) != timeouts {
            self.row_changed.notify_one();
        }
        let has_new_token = listed.takes_fresh_headers() && self.refresh_headers(row);
        *self.listed.lock() = listed;
        if has_new_token && self.state().0 == State::NeedsSignIn {
            self.start();
        }
    }
}
