//! A server's state, and the ways to start and stop it. The supervisor makes the changes in between.

use std::sync::Arc;

use tokio::time::Instant;

use super::Server;
use crate::connection::{Connection, Era};
use crate::{Error, Event, State};

/// Everything about a server that changes as it starts, serves and stops, under one lock.
#[derive(Default)]
pub(super) struct Lifecycle {
    pub(super) state: State,
    pub(super) error: Option<Error>,
    pub(super) connection: Option<Arc<Connection>>,
    /// The generation of the protocol that it last spoke.
    pub(super) era: Option<Era>,
    /// Whether a supervisor task runs for it.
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

impl Lifecycle {
    pub(super) fn ready_connection(&self) -> Option<&Arc<Connection>> {
        self.connection.as_ref().filter(|connection| connection.takes_calls())
    }
}

impl Server {
    pub(crate) fn state(&self) -> (State, Option<Error>) {
        let lifecycle = self.lifecycle.lock();
        (lifecycle.state, lifecycle.error.clone())
    }

    /// Emits under the lock, so that events come in the order of the changes.
    pub(super) fn set_state(&self, lifecycle: &mut Lifecycle, state: State, error: Option<Error>) {
        // Another thread may stop the server in the middle of a step of its supervisor.
        let (state, error) = if self.context.stop_reason().is_some() { (State::Stopped, None) } else { (state, error) };
        if state != State::Connecting {
            lifecycle.retried_after = None;
        }
        if lifecycle.state != state || lifecycle.error != error {
            lifecycle.state = state;
            lifecycle.error = error;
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
        let recently = |used: Instant| used.elapsed() < self.context.timeouts().idle;
        lifecycle.supervised || (lifecycle.state != State::Stopped && lifecycle.last_used.is_some_and(recently))
    }

    /// Connects in the background, unless it is connected or connecting.
    pub(crate) fn start(self: &Arc<Self>) {
        self.start_locked(&mut self.lifecycle.lock());
    }

    pub(super) fn start_locked(self: &Arc<Self>, lifecycle: &mut Lifecycle) {
        // So that `Instant::now` reads the runtime's clock, which a test may have paused.
        let _runtime = self.shared.runtime.enter();
        lifecycle.last_used = Some(Instant::now());
        if self.context.stop_reason().is_some() {
            return;
        }
        lifecycle.retried_after = None;
        if !lifecycle.supervised {
            lifecycle.supervised = true;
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
