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
use crate::{Error, ErrorKind, Operation, Result};

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub(super) struct Writer {
    line: Arc<Mutex<Line>>,
    /// Tracks the thread, which ends when it has nothing to do.
    pub(super) busy: TaskTracker,
}

#[derive(Default)]
struct Line {
    jobs: VecDeque<Job>,
    has_thread: bool,
    next_number: u64,
}

impl Writer {
    /// `make` gets the write's number.
    fn queue<J: FnOnce() + Send + 'static>(&self, make: impl FnOnce(u64) -> J) {
        let mut line = self.line.lock();
        line.next_number += 1;
        let job = Box::new(make(line.next_number));
        line.jobs.push_back(job);
        if !line.has_thread {
            let (shared, token) = (self.line.clone(), self.busy.token());
            let work = move || {
                crate::process::shield_thread_from_sigpipe();
                work_off(&shared);
                drop(token);
            };
            line.has_thread = std::thread::Builder::new().name("toolberth-write".into()).spawn(work).is_ok();
            if !line.has_thread {
                line.jobs.clear();
            }
        }
    }
}

fn work_off(line: &Mutex<Line>) {
    let next = || {
        let mut line = line.lock();
        line.has_thread = !line.jobs.is_empty();
        line.jobs.pop_front()
    };
    while let Some(job) = next() {
        _ = catch_unwind(AssertUnwindSafe(job));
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
            self.writer.queue(|number| {
                restricts = self.store.hold(number, &intents);
                // Behind another write, it may take away what that one gives.
                let must_land = restricts || intents.iter().any(Intent::only_takes_away);
                if must_land {
                    waiter.mark_sent();
                }
                let write = Write { engine: self.clone(), number, intents };
                move || _ = sender.send(write.run(must_land, &waiter, work))
            });
            if restricts {
                self.reconcile(|_| ());
            }
            async { outcome.await.unwrap_or_else(|_| Err(Error::panicked())) }
        })
    }

    /// Behind the writes that have been made, and without anybody waiting for it.
    pub(super) fn write_later(self: &Arc<Self>, work: impl FnOnce(&Arc<Self>) + Send + 'static) {
        let engine = self.clone();
        self.writer.queue(|_| move || work(&engine));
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
            Err(error) if begins && !is_refused(&error) && self.engine.store.must_keep(&self.intents) => Err(error
                .map_cause(|cause| {
                    format!("what it turns off stays off until the host closes, but that is not saved: {cause}")
                })),
            outcome => {
                if self.engine.store.release(self.number, &[]) {
                    self.engine.reconcile(|_| ());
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
            engine.store.release(self.number, &self.intents);
        }
        engine.reconcile(|_| ());
        engine.settle_doubts();
        let remains = |what: &'static str| {
            move |error: Error| error.map_cause(|cause| format!("the change was saved, but {what} remains: {cause}"))
        };
        let amended = engine.store.write_amendments().map_err(remains("an answer that it ends"));
        let swept = engine.sweep().map_err(remains("something that it removes"));
        written.and_then(|value| amended.and(swept).map(|()| value))
    }
}
