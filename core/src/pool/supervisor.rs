//! The task that runs one server: it connects, serves, stops when idle, and retries after a drop.
//! `Server::start` spawns it.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::Server;
use super::lifecycle::Lifecycle;
use crate::config::options::FOREVER;
use crate::connection::Connection;
use crate::operation::in_place_if;
use crate::timing::backoff::Backoff;
use crate::timing::patience;
use crate::words::Phrase;
use crate::{Error, ErrorKind, Result, State, words};

/// Changes that are announced within this time of a listing share the next one.
const RELIST_PAUSE: Duration = Duration::from_millis(50);

enum ConnectionEnd {
    Idle,
    NeverConnected(Error),
    /// With the time for which it was ready.
    Dropped(Error, Duration),
}

impl Server {
    pub(super) async fn supervise(self: Arc<Self>) {
        let life = AssertUnwindSafe(self.context.stopped.run_until_cancelled(self.keep_connected()));
        if life.catch_unwind().await.is_err() {
            self.note_ending(Error::panicked(), false);
        }
        if let Some(reason) = self.context.stop_reason() {
            tracing::info!(server = %self.context.name, %reason, "the server was stopped");
            // A connection may have become ready just after `stop` cleared it.
            let mut lifecycle = self.lifecycle.lock();
            lifecycle.connection = None;
            self.set_state(&mut lifecycle, State::Stopped, None);
        }
    }

    async fn keep_connected(self: &Arc<Self>) {
        let mut backoff = Backoff::new(&self.context.options);
        let mut has_been_ready = false;
        loop {
            tracing::info!(server = %self.context.name, "the server is starting");
            let (error, pause) = match Box::pin(self.run_one_connection()).await {
                ConnectionEnd::Idle => {
                    tracing::info!(server = %self.context.name, "the server was idle and has stopped");
                    return;
                }
                ConnectionEnd::NeverConnected(error) => (error, backoff.after(Duration::ZERO)),
                ConnectionEnd::Dropped(error, lasted) => {
                    has_been_ready = true;
                    (error, backoff.after(lasted))
                }
            };
            let needs_person = error.kind() == ErrorKind::NeedsSignIn;
            let pause = match pause {
                Some(pause) if has_been_ready && !needs_person && self.idle_at() > Instant::now() => pause,
                _ => return self.note_ending(error, false),
            };
            self.note_ending(error, true);
            let retry_after = self.context.quiet_until().map(|until| until - Instant::now()).unwrap_or_default();
            _ = timeout(pause.max(retry_after), self.wanted_now.notified()).await;
            self.set_state(&mut self.lifecycle.lock(), State::Connecting, None);
        }
    }

    /// Tells whoever waits for the connection.
    fn note_ending(&self, error: Error, will_retry: bool) {
        if !self.context.stopped.is_cancelled() {
            tracing::info!(server = %self.context.name, %error, will_retry, "the server failed or its connection ended");
        }
        let mut lifecycle = self.lifecycle.lock();
        lifecycle.connection = None;
        lifecycle.endings += 1;
        lifecycle.supervised = will_retry;
        let state = if error.kind() == ErrorKind::NeedsSignIn { State::NeedsSignIn } else { State::Failed };
        self.set_state(&mut lifecycle, state, Some(error.with_may_have_run(false).about(&self.context.name)));
    }

    async fn run_one_connection(self: &Arc<Self>) -> ConnectionEnd {
        let context = &self.context;
        let log_position = context.log_position();
        let failed =
            |error| ConnectionEnd::NeverConnected(context.with_log_tail(as_connect_error(error), log_position));
        let time_limit = || Instant::now() + context.timeouts().connect.min(FOREVER);
        let deadline = time_limit();
        let connection = match self.start_step(deadline, words::pool::handshake_timed_out, self.connect()).await {
            Ok(connection) => Arc::new(connection),
            Err(error) => return failed(error),
        };
        // The handshake succeeded past its deadline only if the app was paused. The listing then gets a new one.
        let deadline = if deadline <= Instant::now() { time_limit() } else { deadline };
        let serve = async {
            let listing = async {
                let listed = self.list_tools(&connection, true).await;
                listed.map_err(|error| error.within(|cause| words::pool::listing_failed(cause)))
            };
            match self.start_step(deadline, words::pool::listing_timed_out, listing).await {
                Ok(tools) => tracing::info!(server = %context.name, tools = tools.len(), "the server is ready"),
                Err(error) => return failed(error),
            }
            let ready = Instant::now();
            {
                let mut lifecycle = self.lifecycle.lock();
                lifecycle.connection = Some(connection.clone());
                self.set_state(&mut lifecycle, State::Ready, None);
            }
            tokio::select! {
                error = connection.ended() => ConnectionEnd::Dropped(error, ready.elapsed()),
                () = self.stop_when_idle() => ConnectionEnd::Idle,
                never = self.follow_changes(&connection) => match never {},
            }
        };
        // Listening starts first, so that no change falls between it and the list.
        tokio::select! { biased; never = connection.listen() => match never {}, ending = serve => ending }
    }

    async fn connect(self: &Arc<Self>) -> Result<Connection> {
        // The stored catalog tells which era to try first.
        let needs_no_file = self.read_from_disk.get().is_some() || self.context.options.home.is_none();
        let server = self.clone();
        in_place_if(needs_no_file, move || server.known_tools()).await?;
        let endpoint = self.resolve().await?;
        let known = self.lifecycle.lock().era;
        let connection = Connection::open(&endpoint, &self.context, known).await?;
        self.lifecycle.lock().era = Some(connection.era);
        Ok(connection)
    }

    /// Runs one step of a start. `too_late` words the error, given `connect_timeout`.
    async fn start_step<T>(
        &self,
        deadline: Instant,
        too_late: fn(String) -> Phrase,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let limit = self.context.timeouts().connect;
        patience::before(deadline, limit, work).await.unwrap_or_else(|| {
            Err(Error::of(ErrorKind::Timeout, too_late(format!("{limit:?}")))
                .advise(words::pool::raise_connect_timeout()))
        })
    }

    /// Lists the tools again whenever they go stale.
    async fn follow_changes(&self, connection: &Connection) -> std::convert::Infallible {
        let mut pause = RELIST_PAUSE;
        loop {
            self.context.tools_went_stale.notified().await;
            let before = self.known_tools();
            if let Err(error) = self.list_tools_in_time(connection, false).await {
                tracing::warn!(server = %self.context.name, %error, "the tools could not be listed again");
                self.context.log(&format!("[toolberth] keeping the old list of tools: {}", error.cause()));
                self.context.mark_tools_stale();
            }
            sleep(pause).await;
            // A listing that keeps failing, or a server that announces a change after each one, is asked ever less.
            let in_vain = self.context.tools_are_stale.load(Ordering::SeqCst) && self.known_tools() == before;
            let longer = (2 * pause).min(self.context.options.max_backoff).max(RELIST_PAUSE);
            pause = if in_vain { longer } else { RELIST_PAUSE };
        }
    }

    /// When it will have been unused for `idle_timeout`. A call under way or a subscription keeps moving that time.
    fn idle_at(&self) -> Instant {
        self.idle_at_locked(&self.lifecycle.lock())
    }

    fn idle_at_locked(&self, lifecycle: &Lifecycle) -> Instant {
        let in_use = lifecycle.leases > 0 || self.has_subscriptions();
        let idle_timeout = self.context.timeouts().idle.min(FOREVER);
        match lifecycle.last_used {
            Some(last_used) if !in_use => last_used + idle_timeout,
            _ => Instant::now() + idle_timeout.max(RELIST_PAUSE),
        }
    }

    async fn stop_when_idle(&self) {
        loop {
            tokio::select! {
                () = sleep_until(self.idle_at()) => {}
                () = self.row_changed.notified() => {}
            }
            let mut lifecycle = self.lifecycle.lock();
            if self.idle_at_locked(&lifecycle) <= Instant::now() {
                lifecycle.connection = None;
                lifecycle.supervised = false;
                return self.set_state(&mut lifecycle, State::Stopped, None);
            }
        }
    }
}

/// To an app, a server that dies or refuses before it is ready could not be connected to.
fn as_connect_error(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Disconnected => error.with_kind(ErrorKind::Connect),
        _ => error,
    }
}
