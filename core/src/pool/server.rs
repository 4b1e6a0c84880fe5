//! One active server: its row, its state, and whoever waits for it.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;
use tokio::time::Instant;

use super::Shared;
use super::tools::Tools;
use crate::auth::Authorizer;
use crate::connection::{Bearer, Connection, Era, ServerContext};
use crate::secrets::Masker;
use crate::settings::Listed;
use crate::system::net;
use crate::{Error, Event, State};

pub(crate) struct Server {
    pub(super) shared: Arc<Shared>,
    pub(crate) context: Arc<ServerContext>,
    /// Replaced by edits that do not change how it connects.
    listed: Mutex<Arc<Listed>>,
    /// Its row turned out to have other secrets than it was started with.
    pub(super) has_other_secrets: AtomicBool,
    /// A trial has no stored catalog and raises no events.
    pub(super) in_roster: bool,
    pub(super) bearer: Arc<Mutex<Bearer>>,
    pub(super) authorizer: Mutex<Option<Arc<Authorizer>>>,
    /// See [`Listed::identity`]. It is known once the row's secrets have been read.
    pub(super) identity: Mutex<Option<String>>,
    pub(super) lifecycle: Mutex<Lifecycle>,
    pub(super) changed: Notify,
    /// Ends the pause before a retry.
    pub(super) wanted_now: Notify,
    pub(super) tools: Mutex<Option<Tools>>,
    pub(super) read_from_disk: OnceLock<()>,
    /// Held while tools are listed, so that lists are installed in order.
    pub(super) listing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
pub(super) struct Lifecycle {
    pub(super) state: State,
    pub(super) error: Option<Error>,
    pub(super) connection: Option<Arc<Connection>>,
    pub(super) era: Option<Era>,
    pub(super) supervised: bool,
    /// How many connections, or tries at one, have ended.
    pub(super) endings: u64,
    pub(super) leases: usize,
    pub(super) last_used: Option<Instant>,
    /// When replies stop waiting for this start. The first one that waits sets it.
    pub(super) awaited_until: Option<Instant>,
    /// Why the last start failed, while a new one is under way that nobody waits for.
    pub(super) retried_after: Option<Error>,
}

impl Server {
    pub(super) fn new(shared: &Arc<Shared>, listed: Arc<Listed>, in_roster: bool) -> Arc<Self> {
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

    pub(super) fn update(self: &Arc<Self>, listed: Arc<Listed>) {
        listed.title().clone_into(&mut self.context.title.lock());
        if let Some(managed) = &listed.managed {
            managed.bearer.iter().for_each(|bearer| self.context.masker.learn_token(bearer));
            let header = managed.bearer.as_deref().and_then(net::bearer_header);
            let expires = managed
                .expires_at
                .and_then(|seconds| SystemTime::UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(seconds).ok()?));
            let old = std::mem::replace(&mut *self.bearer.lock(), Bearer { header: header.clone(), expires });
            if old.header != header && self.state().0 == State::NeedsSignIn {
                self.start();
            }
        }
        *self.listed.lock() = listed;
    }

    pub(crate) fn state(&self) -> (State, Option<Error>) {
        let lifecycle = self.lifecycle.lock();
        (lifecycle.state, lifecycle.error.clone())
    }

    /// Emits under the lock, so that events come in the order of the changes.
    pub(super) fn set_state(&self, lifecycle: &mut Lifecycle, state: State, error: Option<Error>) {
        // Another thread may stop the server in the middle of a step of its supervisor.
        let (state, error) = if self.context.stop_reason().is_some() { (State::Stopped, None) } else { (state, error) };
        lifecycle.retried_after.take_if(|_| state != State::Connecting);
        if (lifecycle.state, &lifecycle.error) != (state, &error) {
            (lifecycle.state, lifecycle.error) = (state, error);
            self.context.events.emit(|| Event::State {
                server: self.context.name.clone(),
                state,
                error: lifecycle.error.clone(),
            });
        }
        self.changed.notify_waiters();
    }

    pub(super) fn has_subscriptions(&self) -> bool {
        !self.context.subscriptions.uris.lock().is_empty()
    }

    /// Whether it runs, or would if it could.
    pub(super) fn was_wanted(&self) -> bool {
        let lifecycle = self.lifecycle.lock();
        let recently = |used: Instant| used.elapsed() < self.context.options.idle_timeout;
        lifecycle.supervised || lifecycle.state != State::Stopped && lifecycle.last_used.is_some_and(recently)
    }

    /// Connects in the background, unless it is connected or connecting.
    pub(crate) fn start(self: &Arc<Self>) {
        self.start_locked(&mut self.lifecycle.lock());
    }

    pub(super) fn start_locked(self: &Arc<Self>, lifecycle: &mut MutexGuard<'_, Lifecycle>) {
        // The runtime's clock, which a test may have paused.
        let _runtime = self.shared.runtime.enter();
        lifecycle.last_used = Some(Instant::now());
        if self.context.stop_reason().is_some() {
            return;
        }
        lifecycle.retried_after = None;
        if !std::mem::replace(&mut lifecycle.supervised, true) {
            lifecycle.awaited_until = None;
            self.set_state(lifecycle, State::Connecting, None);
            self.shared.tasks.spawn(self.clone().supervise());
        } else if lifecycle.state == State::Failed {
            lifecycle.awaited_until = None;
            self.set_state(lifecycle, State::Connecting, None);
            self.wanted_now.notify_one();
        }
    }

    /// Ends its connection, its calls and its retries for good.
    pub(super) fn stop(&self, reason: Error) {
        self.context.stop(reason);
        let mut lifecycle = self.lifecycle.lock();
        lifecycle.connection = None;
        self.set_state(&mut lifecycle, State::Stopped, None);
    }
}
