//! Keeping a call's record, and telling the app of each change.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::connection::ProgressSink;
use crate::operation::{Events, Waiter};
use crate::{CallRecord, CallState, Error, Event, Update};

/// A record that its chat and its reply share.
pub(super) struct Entry(Mutex<CallRecord>);

impl Entry {
    pub(super) fn new(record: CallRecord) -> Arc<Self> {
        Arc::new(Self(Mutex::new(record)))
    }

    pub(super) fn record(&self) -> CallRecord {
        self.0.lock().clone()
    }
}

#[derive(Clone)]
struct Reporter {
    entry: Arc<Entry>,
    waiter: Waiter,
    events: Arc<Events>,
}

impl Reporter {
    /// Nothing changes after a final state.
    fn change(&self, change: impl FnOnce(&mut CallRecord)) {
        let mut record = self.entry.0.lock();
        if !record.state.is_final() {
            change(&mut record);
            self.waiter.post(Update::Record(Box::new(record.clone())));
            self.events.emit(|| Event::Record { record: Box::new(record.clone()) });
        }
    }
}

/// The record of a call under way. Dropped unfinished, it ends as cancelled.
pub(super) struct Ledger {
    reporter: Reporter,
    announced: Option<CallState>,
    running_since: Option<Instant>,
}

impl Ledger {
    pub(super) fn new(entry: Arc<Entry>, waiter: Waiter, events: Arc<Events>) -> Self {
        Self { reporter: Reporter { entry, waiter, events }, announced: None, running_since: None }
    }

    pub(super) fn enter(&mut self, state: CallState) {
        if self.announced.replace(state) != Some(state) {
            self.running_since = (state == CallState::Running).then(Instant::now);
            self.reporter.change(|record| record.state = state);
        }
    }

    pub(super) fn has_run(&self) -> bool {
        self.running_since.is_some()
    }

    pub(super) fn progress_sink(&self) -> ProgressSink {
        let reporter = self.reporter.clone();
        Arc::new(move |progress| reporter.change(|record| record.progress = Some(progress)))
    }

    pub(super) fn finish(&self, state: CallState, outcome: Option<String>, error: Option<Error>) {
        self.reporter.change(|record| {
            record.duration = self.running_since.map(|since| since.elapsed().as_secs_f64());
            (record.state, record.outcome, record.error) = (state, outcome, error);
        });
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        self.finish(CallState::Cancelled, None, None);
    }
}
