//! What all connections to one server share over its life: its names, its log and its secrets. The pool owns it.

use std::collections::{BTreeSet, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::header::HeaderMap;
use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::operation::Events;
use crate::secrets::Masker;
use crate::system::descriptors::StartTurns;
use crate::timing::locks::SharedLock;
use crate::{Error, Event, HostOptions};

const MAX_LINE_BYTES: usize = 2000;
const TAIL_LINES: usize = 10;

pub(crate) struct ServerContext {
    pub(crate) name: String,
    pub(crate) title: Mutex<String>,
    pub(crate) options: Arc<HostOptions>,
    pub(crate) timeouts: Mutex<Timeouts>,
    /// A declared row's headers as they are now, which replace those that a connection began with.
    pub(crate) fresh_headers: Mutex<HeaderMap>,
    pub(crate) events: Arc<Events>,
    pub(crate) masker: Arc<Masker>,
    /// The work that closing the host waits for.
    pub(crate) tasks: TaskTracker,
    /// Held while a process runs, so that its successor does not meet its ports and lock files.
    pub(crate) process_turn: SharedLock,
    pub(crate) start_turns: Arc<StartTurns>,
    pub(crate) subscriptions: Arc<Subscriptions>,
    pub(crate) tools_are_stale: AtomicBool,
    pub(crate) tools_went_stale: Notify,
    pub(crate) stopped: CancellationToken,
    stop_reason: OnceLock<Error>,
    /// What the server's last `Retry-After` asked for.
    quiet_until: Mutex<Option<Instant>>,
    log: Mutex<Log>,
}

/// The row's own, or else the host's. An edit changes them without a new connection.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Timeouts {
    pub(crate) call: Duration,
    pub(crate) connect: Duration,
    pub(crate) idle: Duration,
}

/// The resources that the app subscribed to.
#[derive(Default)]
pub(crate) struct Subscriptions {
    pub(crate) uris: Mutex<BTreeSet<String>>,
    /// Held while the server is told of a change.
    pub(crate) turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Log {
    lines: VecDeque<String>,
    total: usize,
}

impl ServerContext {
    pub(crate) fn new(
        name: &str,
        masker: Masker,
        options: Arc<HostOptions>,
        events: Arc<Events>,
        tasks: TaskTracker,
    ) -> Self {
        Self {
            name: name.into(),
            title: Mutex::default(),
            timeouts: Mutex::default(),
            fresh_headers: Mutex::default(),
            options,
            events,
            masker: Arc::new(masker),
            tasks,
            process_turn: Arc::default(),
            start_turns: Arc::default(),
            subscriptions: Arc::default(),
            tools_are_stale: AtomicBool::new(false),
            tools_went_stale: Notify::new(),
            stopped: CancellationToken::new(),
            stop_reason: OnceLock::new(),
            quiet_until: Mutex::default(),
            log: Mutex::default(),
        }
    }

    pub(crate) fn timeouts(&self) -> Timeouts {
        *self.timeouts.lock()
    }

    /// Ends this server's connections for good.
    pub(crate) fn stop(&self, reason: Error) {
        _ = self.stop_reason.set(reason);
        self.stopped.cancel();
    }

    pub(crate) fn stop_reason(&self) -> Option<Error> {
        self.stop_reason.get().cloned()
    }

    pub(super) fn keep_quiet_for(&self, pause: Duration) {
        const LONGEST_PAUSE: Duration = Duration::from_secs(3600);
        *self.quiet_until.lock() = Some(Instant::now() + pause.min(LONGEST_PAUSE));
    }

    /// `None` unless the server has asked to be left alone for now.
    pub(crate) fn quiet_until(&self) -> Option<Instant> {
        self.quiet_until.lock().filter(|until| *until > Instant::now())
    }

    /// Waits out a `Retry-After`. For background work, which has no deadline to keep.
    pub(crate) async fn keep_quiet(&self) {
        if let Some(until) = self.quiet_until() {
            tokio::time::sleep_until(until).await;
        }
    }

    pub(crate) fn mark_tools_stale(&self) {
        self.tools_are_stale.store(true, Ordering::SeqCst);
        self.tools_went_stale.notify_one();
    }

    /// The start of a server's text, without its secrets.
    pub(crate) fn excerpt(&self, text: &str) -> String {
        self.masker.excerpt(text, MAX_LINE_BYTES)
    }

    /// The same, with only credentials masked.
    pub(crate) fn excerpt_for_model(&self, text: &str) -> String {
        self.masker.for_model().excerpt(text, MAX_LINE_BYTES)
    }

    pub(crate) fn log(&self, text: &str) {
        let line = self.excerpt(text);
        if line.is_empty() {
            return;
        }
        self.events.emit(|| Event::Log { server: self.name.clone(), line: line.clone(), skipped: 0 });
        let mut log = self.log.lock();
        log.total += 1;
        log.lines.push_back(line);
        if log.lines.len() > self.options.max_log_lines {
            log.lines.pop_front();
        }
    }

    pub(crate) fn log_lines(&self) -> Vec<String> {
        self.log.lock().lines.iter().cloned().collect()
    }

    pub(crate) fn log_position(&self) -> usize {
        self.log.lock().total
    }

    /// Adds the last lines logged after `position` to the error's cause.
    pub(crate) fn with_log_tail(&self, error: Error, position: usize) -> Error {
        let log = self.log.lock();
        let count = (log.total - position).min(TAIL_LINES).min(log.lines.len());
        error.with_last_output(log.lines.range(log.lines.len() - count..))
    }
}
