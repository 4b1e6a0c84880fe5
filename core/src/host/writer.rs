//! A host's writes: one at a time, in the order in which they were made, on a thread that may wait for a keychain.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio_util::task::TaskTracker;

use super::Engine;
use crate::operation::Waiter;
use crate::settings::{Draft, Intent};
use crate::{Error, ErrorKind, Operation, Result, words};

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub(super) struct Writer {
    queue: Arc<Mutex<WriteQueue>>,
    /// Tracks the thread, which ends when it has nothing to do.
    pub(super) busy: TaskTracker,
}

#[derive(Default)]
struct WriteQueue {
    jobs: VecDeque<Job>,
    has_thread: bool,
    next_number: u64,
}

impl Writer {
    /// `make` gets the write's number.
    fn push<J: FnOnce() + Send + 'static>(&self, make: impl FnOnce(u64) -> J) {
        let mut queue = self.queue.lock();
        queue.next_number += 1;
        let job = Box::new(make(queue.next_number));
        queue.jobs.push_back(job);
        if !queue.has_thread {
            let (shared, token) = (self.queue.clone(), self.busy.token());
            let work = move || {
                crate::process::shield_thread_from_sigpipe();
                work_off(&shared);
                drop(token);
            };
            match std::thread::Builder::new().name("toolberth-write".into()).spawn(work) {
                Ok(_) => queue.has_thread = true,
                Err(error) => {
                    queue.jobs.clear();
                    drop(queue);
                    tracing::warn!(%error, "the thread for writes could not be started");
                }
            }
        }
    }
}

fn work_off(queue: &Mutex<WriteQueue>) {
    let next = || {
        let mut queue = queue.lock();
        queue.has_thread = !queue.jobs.is_empty();
        queue.jobs.pop_front()
    };
    while let Some(job) = next() {
        if catch_unwind(AssertUnwindSafe(job)).is_err() {
            tracing::warn!("a write panicked");
        }
    }
}

impl Engine {
    /// Starts an operation that changes what is stored. What `intents` take away is in force when this returns, and
    /// is written even if the operation is cancelled. Any other write can be cancelled until it begins.
    pub(super) fn write<T: Send + 'static>(
        self: &Arc<Self>,
        intents: Vec<Intent>,
        work: impl FnOnce(&Write) -> Result<T> + Send + 'static,
    ) -> Operation<T> {
        self.operations.start(|waiter| {
            let (sender, outcome) = oneshot::channel();
            let mut restricts = false;
            self.writer.push(|number| {
                restricts = self.store.hold(number, &intents);
                // A write that restricts nothing now may still undo what an earlier one in the queue is about to allow.
                let must_land = restricts || intents.iter().any(Intent::only_takes_away);
                if must_land {
                    waiter.mark_sent();
                }
                let write = Write { engine: self.clone(), number, intents };
                move || _ = sender.send(write.run(must_land, &waiter, work))
            });
            if restricts {
                self.reconcile();
            }
            async { outcome.await.unwrap_or_else(|_| Err(Error::panicked())) }
        })
    }

    /// Queues work behind the writes that have been made. Nobody waits for it.
    pub(super) fn write_later(self: &Arc<Self>, work: impl FnOnce(&Arc<Self>) + Send + 'static) {
        let engine = self.clone();
        self.writer.push(|_| move || work(&engine));
    }
}

/// One write, while it has the turn.
pub(super) struct Write {
    pub(super) engine: Arc<Engine>,
    number: u64,
    intents: Vec<Intent>,
}

impl Write {
    fn run<T>(self, must_land: bool, waiter: &Waiter, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let begins = must_land || waiter.begin_unless_stopped();
        let outcome = if begins { work(&self) } else { Err(Error::cancelled()) };
        let is_refused = |error: &Error| matches!(error.kind(), ErrorKind::Invalid | ErrorKind::NotFound);
        match outcome {
            Err(error) if begins && !is_refused(&error) && self.engine.store.must_keep(&self.intents) => {
                // The restriction is not released, so it holds in memory.
                Err(error.within(|cause| words::host::restriction_not_saved(cause)))
            }
            outcome => {
                if self.engine.store.release(self.number, &[]) {
                    self.engine.reconcile();
                }
                outcome
            }
        }
    }

    /// Changes rows or assistants. `change` runs again if the file is edited meanwhile.
    pub(super) fn edit<T>(&self, change: impl FnMut(&mut Draft) -> Result<T>) -> Result<T> {
        self.followed(self.engine.store.edit(change))
    }

    /// Has the pool follow a write, even one that failed: it may have read somebody else's change.
    pub(super) fn followed<T>(&self, written: Result<T>) -> Result<T> {
        let engine = &self.engine;
        if written.is_ok() {
            tracing::info!("a change to the settings was stored");
            engine.store.release(self.number, &self.intents);
        }
        engine.reconcile();
        engine.settle_doubts();
        let amended = engine.store.write_amendments();
        let swept = engine.sweep();
        let value = written?;
        amended.map_err(|error| error.within(|cause| words::host::saved_but_answer_remains(cause)))?;
        swept.map_err(|error| error.within(|cause| words::host::saved_but_leftover_remains(cause)))?;
        Ok(value)
    }
}
