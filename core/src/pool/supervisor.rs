//! A server's life, as one task: connect, serve, stop when idle, and retry after a drop.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::Server;
use crate::config::options::FOREVER;
use crate::connection::Connection;
use crate::operation::in_place_if;
use crate::timing::backoff::Backoff;
use crate::timing::patience;
use crate::{Error, ErrorKind, Result, State};

/// Changes that are announced within this time of a listing share the next one.
const RELIST_PAUSE: Duration = Duration::from_millis(50);

enum Ending {
    Idle,
    NeverConnected(Error),
    Dropped(Error, Duration),
}

impl Server {
    pub(super) async fn supervise(self: Arc<Self>) {
        let life = AssertUnwindSafe(self.context.stopped.run_until_cancelled(self.keep_connected()));
        if life.catch_unwind().await.is_err() {
            self.note_ending(Error::panicked(), false);
        }
        // A connection that was ready just as the server was stopped.
        let mut lifecycle = self.lifecycle.lock();
        if self.context.stop_reason().is_some() {
            lifecycle.connection = None;
            self.set_state(&mut lifecycle, State::Stopped, None);
        }
    }

    async fn keep_connected(self: &Arc<Self>) {
        let mut backoff = Backoff::new(&self.context.options);
        let mut has_dropped = false;
        loop {
            let (error, pause) = match Box::pin(self.run_one_connection()).await {
                Ending::Idle => return,
                Ending::NeverConnected(error) => (error, backoff.after(Duration::ZERO).filter(|_| has_dropped)),
                Ending::Dropped(error, lasted) => {
                    has_dropped = true;
                    (error, backoff.after(lasted))
                }
            };
            let needs_person = error.kind() == ErrorKind::NeedsSignIn;
            let pause = pause.filter(|_| !needs_person && self.idle_at() > Instant::now());
            self.note_ending(error, pause.is_some());
            let Some(pause) = pause else { return };
            let asked = self.context.quiet_until().map(|until| until - Instant::now()).unwrap_or_default();
            _ = timeout(pause.max(asked), self.wanted_now.notified()).await;
            self.set_state(&mut self.lifecycle.lock(), State::Connecting, None);
        }
    }

    /// Tells whoever waits for the connection.
    fn note_ending(&self, error: Error, will_retry: bool) {
        let mut lifecycle = self.lifecycle.lock();
        lifecycle.connection = None;
        lifecycle.endings += 1;
        lifecycle.supervised = will_retry;
        let state = if error.kind() == ErrorKind::NeedsSignIn { State::NeedsSignIn } else { State::Failed };
        self.set_state(&mut lifecycle, state, Some(error.with_may_have_run(false).about(&self.context.name)));
    }

    async fn run_one_connection(self: &Arc<Self>) -> Ending {
        let context = &self.context;
        let log_position = context.log_position();
        let failed = |error| Ending::NeverConnected(context.with_log_tail(as_connect_error(error), log_position));
        let time_limit = || Instant::now() + context.options.connect_timeout.min(FOREVER);
        let deadline = time_limit();
        let connection = match self.before(deadline, "start and shake hands", self.connect()).await {
            Ok(connection) => Arc::new(connection),
            Err(error) => return failed(error),
        };
        // It can have passed only while the app was paused.
        let deadline = if deadline <= Instant::now() { time_limit() } else { deadline };
        let serve = async {
            let listing = self.before(deadline, "list its tools", async {
                self.list_tools(&connection, true)
                    .await
                    .map_err(|error| error.map_cause(|cause| format!("listing its tools failed: {cause}")))
            });
            if let Err(error) = listing.await {
                return failed(error);
            }
            let ready = Instant::now();
            {
                let mut lifecycle = self.lifecycle.lock();
                lifecycle.connection = Some(connection.clone());
                self.set_state(&mut lifecycle, State::Ready, None);
            }
            tokio::select! {
                error = connection.ended() => Ending::Dropped(error, ready.elapsed()),
                () = self.stop_when_idle() => Ending::Idle,
                never = self.follow_changes(&connection) => match never {},
            }
        };
        // Listening starts first, so that no change falls between it and the list.
        tokio::select! { biased; never = connection.listen() => match never {}, ending = serve => ending }
    }

    async fn connect(self: &Arc<Self>) -> Result<Connection> {
        let (server, needs_no_file) =
            (self.clone(), self.read_from_disk.get().is_some() || self.context.options.home.is_none());
        in_place_if(needs_no_file, move || server.known_tools()).await?;
        let endpoint = self.resolve().await?;
        let known = self.lifecycle.lock().era;
        let connection = Connection::open(&endpoint, &self.context, known).await?;
        self.lifecycle.lock().era = Some(connection.era);
        Ok(connection)
    }

    async fn before<T>(&self, deadline: Instant, step: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        let limit = self.context.options.connect_timeout;
        patience::before(deadline, limit, work).await.unwrap_or_else(|| {
            Err(Error::new(ErrorKind::Timeout, format!("it did not {step} within {limit:?}")).with_hint(
                "Check that it is an MCP server and waits for no input. If it is just slow, raise `connect_timeout`.",
            ))
        })
    }

    async fn follow_changes(&self, connection: &Connection) -> std::convert::Infallible {
        let mut pause = RELIST_PAUSE;
        loop {
            self.context.tools_went_stale.notified().await;
            let before = self.known_tools();
            if let Err(error) = self.list_tools_in_time(connection, false).await {
                self.context.log(&format!("[toolberth] keeping the old list of tools: {}", error.cause()));
                self.context.mark_tools_stale();
            }
            sleep(pause).await;
            // A listing that keeps failing, or a server that announces a change after each one, is asked ever less.
            let in_vain = self.context.tools_are_stale.load(Ordering::SeqCst) && self.known_tools() == before;
            pause = if in_vain { (2 * pause).min(self.context.options.max_backoff) } else { Duration::ZERO }
                .max(RELIST_PAUSE);
        }
    }

    /// A call under way or a subscription is use that goes on.
    fn idle_at(&self) -> Instant {
        self.idle_at_locked(&self.lifecycle.lock())
    }

    fn idle_at_locked(&self, lifecycle: &super::server::Lifecycle) -> Instant {
        let in_use = lifecycle.leases > 0 || self.has_subscriptions();
        let idle_timeout = self.context.options.idle_timeout.min(FOREVER);
        match lifecycle.last_used.filter(|_| !in_use) {
            Some(last_used) => last_used + idle_timeout,
            None => Instant::now() + idle_timeout.max(RELIST_PAUSE),
        }
    }

    async fn stop_when_idle(&self) {
        loop {
            sleep_until(self.idle_at()).await;
            let mut lifecycle = self.lifecycle.lock();
            if self.idle_at_locked(&lifecycle) <= Instant::now() {
                (lifecycle.connection, lifecycle.supervised) = (None, false);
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
