//! Whom a request is made for: where its progress goes, and how long they wait. The pool and the host make these.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::ServerContext;
use super::deadline::Deadline;
use crate::operation::Waiter;
use crate::{Progress, Result, Update};

/// Takes the progress of a model's call in place of the waiter.
pub(crate) type ProgressSink = Arc<dyn Fn(Progress) + Send + Sync>;

pub(crate) struct Caller {
    pub(super) waiter: Waiter,
    pub(super) deadline: Deadline,
    sink: Option<ProgressSink>,
    /// Its request was dropped without an answer, so the server may still be at work on it.
    pub(super) has_given_up: AtomicBool,
    /// What came with the last refusal that demands pages. The error has it masked, which can break an address.
    pub(super) demanded_pages: parking_lot::Mutex<Option<crate::Json>>,
}

impl Caller {
    /// The time limit runs from now.
    pub(crate) fn new(
        waiter: Waiter,
        context: &ServerContext,
        timeout: Option<Duration>,
        sink: Option<ProgressSink>,
    ) -> Arc<Self> {
        let deadline = Deadline::new(timeout.unwrap_or(context.timeouts().call), context.options.max_call_time);
        Arc::new(Self {
            waiter,
            deadline,
            sink,
            has_given_up: AtomicBool::new(false),
            demanded_pages: Default::default(),
        })
    }

    /// Renews the deadline and passes the progress on. Its message comes unmasked, and is masked here.
    pub(super) fn progress(&self, context: &ServerContext, progress: Progress) {
        self.deadline.renew();
        let words = progress.message.as_deref();
        match &self.sink {
            Some(sink) => sink(Progress { message: words.map(|words| context.excerpt_for_model(words)), ..progress }),
            None => {
                let message = words.map(|words| context.excerpt(words));
                self.waiter.post(Update::Progress(Progress { message, ..progress }));
            }
        }
    }

    pub(super) fn mark_sent(&self) {
        self.waiter.mark_sent();
    }

    /// [`within_deadline`](Self::within_deadline) for a request that changes nothing. Its error never says that it may
    /// have run.
    pub(crate) async fn reading_within_deadline<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.within_deadline(work).await.map_err(|error| error.with_may_have_run(false))
    }

    /// Ends `work` when the time limit passes, which cancels its request at the server.
    pub(crate) async fn within_deadline<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            outcome = work => outcome,
            error = self.deadline.passed() => Err(error),
        }
    }
}
