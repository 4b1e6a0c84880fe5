//! Keeps each call's record, masked and within limits, and tells the app of each change. `Dispatch` calls it.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::connection::ProgressSink;
use crate::operation::{Events, Waiter};
use crate::policy::visible_name;
use crate::secrets::ModelMask;
use crate::{CallRecord, CallState, Error, Event, Json, Update};

// A record is saved with its chat, so each of its parts has a limit and is masked.
const LONGEST_NAME: usize = 300;
const LONGEST_OUTCOME: usize = 300;
const LONGEST_ARGUMENTS: usize = 64 * 1024;
const LONGEST_ERROR_DATA: usize = 8 * 1024;

/// The model's argument text as JSON. Text that programs would read in different ways, or not at all, becomes a string.
pub(super) fn arguments_to_show(text: &str) -> Json {
    match text.trim() {
        "" | "null" => Json::EMPTY_OBJECT,
        text => Json::parse(text).ok().filter(|json| json.flaw().is_none()).unwrap_or_else(|| Json::of(text)),
    }
}

pub(super) fn arguments_to_keep(arguments: &Json, mask: &ModelMask) -> Json {
    json_to_keep(arguments, LONGEST_ARGUMENTS, mask)
}

pub(super) fn name_to_keep(name: &str, mask: &ModelMask) -> String {
    visible_name(&mask.excerpt(name, LONGEST_NAME)).into()
}

/// The limit is generous, because apps pair calls by the id and some gateways put a model's whole signature in it.
pub(super) fn id_to_keep(id: &str, mask: &ModelMask) -> String {
    mask.start(id, LONGEST_ARGUMENTS).0.into()
}

/// Masks the record again, because a credential may have become known since it was made.
pub(super) fn record_to_save(record: CallRecord, mask: &ModelMask) -> CallRecord {
    let outcome = record.outcome.as_deref().map(|outcome| mask.text(outcome).into());
    let error = record.error.map(|error| {
        let data = error.data().map(|data| mask.json(data));
        masked_error(error, data, mask)
    });
    CallRecord { arguments: mask.json(&record.arguments), outcome, error, ..record }
}

/// Masks the cause and the parameters. `data` is masked already.
fn masked_error(error: Error, data: Option<Json>, mask: &ModelMask) -> Error {
    error.with_data(data).masked(|text| mask.text(text).into())
}

fn json_to_keep(json: &Json, limit: usize, mask: &ModelMask) -> Json {
    if json.as_str().len() <= limit && json.flaw().is_none() {
        return mask.json(json);
    }
    Json::of(&mask.excerpt(&json.string().unwrap_or(json.as_str().into()), limit))
}

/// A record that its chat and its reply share.
pub(super) struct SharedRecord(Mutex<CallRecord>);

impl SharedRecord {
    pub(super) fn new(record: CallRecord) -> Arc<Self> {
        Arc::new(Self(Mutex::new(record)))
    }

    /// A saved call that had not finished never will.
    pub(super) fn reopened(record: CallRecord) -> Arc<Self> {
        let state = if record.state.is_final() { record.state } else { CallState::Cancelled };
        Self::new(CallRecord { state, ..record })
    }

    pub(super) fn record(&self) -> CallRecord {
        self.0.lock().clone()
    }
}

/// Changes a record, and tells the app.
#[derive(Clone)]
struct Reporter {
    shared: Arc<SharedRecord>,
    waiter: Waiter,
    events: Arc<Events>,
}

impl Reporter {
    /// Nothing changes after a final state.
    fn change(&self, change: impl FnOnce(&mut CallRecord)) {
        let mut record = self.shared.0.lock();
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
    pub(super) fn new(shared: Arc<SharedRecord>, waiter: Waiter, events: Arc<Events>) -> Self {
        Self { reporter: Reporter { shared, waiter, events }, announced: None, running_since: None }
    }

    pub(super) fn enter(&mut self, state: CallState) {
        if self.announced.replace(state) != Some(state) {
            self.running_since = (state == CallState::Running).then(Instant::now);
            self.reporter.change(|record| record.state = state);
        }
    }

    /// Records the arguments as the server would get them. The app hears of it with the next change of state.
    pub(super) fn set_arguments(&self, arguments: &Json, mask: &ModelMask) {
        self.reporter.shared.0.lock().arguments = arguments_to_keep(arguments, mask);
    }

    pub(super) fn progress_sink(&self) -> ProgressSink {
        let reporter = self.reporter.clone();
        Arc::new(move |progress| reporter.change(|record| record.progress = Some(progress)))
    }

    pub(super) fn finish(&self, state: CallState, told: &str, error: Option<Error>, mask: &ModelMask) {
        let error = error.map(|error| {
            let data = error.data().map(|data| json_to_keep(data, LONGEST_ERROR_DATA, mask));
            masked_error(error, data, mask)
        });
        self.end(state, Some(mask.excerpt(told, LONGEST_OUTCOME)), error);
    }

    fn end(&self, state: CallState, outcome: Option<String>, error: Option<Error>) {
        self.reporter.change(|record| {
            record.duration = self.running_since.map(|since| since.elapsed().as_secs_f64());
            record.state = state;
            record.outcome = outcome;
            record.error = error;
        });
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        self.end(CallState::Cancelled, None, None);
    }
}
