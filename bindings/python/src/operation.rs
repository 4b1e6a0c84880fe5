//! Reading an operation's messages, by blocking or from an event loop.

use std::pin::pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use toolberth::Message;
use toolberth::bridge::Output;

use crate::decode::{self, exception};
use crate::guarded;

/// How long Ctrl-C can go unnoticed.
const SIGNAL_CHECK: Duration = Duration::from_millis(50);

/// News from an operation that has not ended.
#[pyclass(frozen, module = "toolberth._native")]
pub(crate) struct Update {
    #[pyo3(get)]
    fields: Py<PyAny>,
}

/// Running work, for one reader at a time. Dropping it cancels it.
#[pyclass(frozen, module = "toolberth._native")]
pub(crate) struct Operation {
    running: toolberth::Operation<Output>,
}

#[pymethods]
impl Operation {
    #[getter]
    fn id(&self) -> u64 {
        self.running.id()
    }

    fn cancel(&self) {
        self.running.cancel();
    }

    /// Blocks until the next `Update` or the outcome.
    pub(crate) fn wait<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        guarded(py, || {
            // What has already come is taken without letting go of the interpreter.
            let mut message = self.poll_with(Waker::noop());
            loop {
                if let Some(message) = message {
                    return open(py, message);
                }
                py.check_signals()?;
                message = py.detach(|| self.running.next_blocking(Some(SIGNAL_CHECK)));
            }
        })
    }

    /// The next `Update` or the outcome. With neither it gives `...`, and `inbox` gets its id when there is more.
    fn poll<'py>(&self, py: Python<'py>, inbox: &Inbox) -> PyResult<Bound<'py, PyAny>> {
        guarded(py, || {
            let waker = Waker::from(Arc::new(InboxWaker { inbox: Arc::downgrade(&inbox.0), operation: self.id() }));
            let message = self.poll_with(&waker);
            message.map_or_else(|| Ok(py.Ellipsis().into_bound(py)), |message| open(py, message))
        })
    }
}

impl Operation {
    pub(crate) fn new(running: toolberth::Operation<Output>) -> Self {
        Self { running }
    }

    fn poll_with(&self, waker: &Waker) -> Option<Message<Output>> {
        match pin!(self.running.next()).poll(&mut Context::from_waker(waker)) {
            Poll::Ready(message) => Some(message),
            Poll::Pending => None,
        }
    }
}

fn open(py: Python<'_>, message: Message<Output>) -> PyResult<Bound<'_, PyAny>> {
    match message {
        Message::Update(update) => Update { fields: decode::serialized(py, &update)?.unbind() }.into_bound_py_any(py),
        Message::Done(outcome) => decode::outcome(py, outcome),
    }
}

/// The ids of the operations that have something to read. The messages stay with their operations, where the core
/// coalesces them for a slow reader.
#[pyclass(frozen, module = "toolberth._native")]
pub(crate) struct Inbox(Arc<toolberth::Inbox<u64>>);

#[pymethods]
impl Inbox {
    #[new]
    fn new(py: Python<'_>) -> PyResult<Self> {
        toolberth::Inbox::new().map(|inbox| Self(Arc::new(inbox))).map_err(|error| exception(py, &error))
    }

    /// Readable while `take` has something to give.
    #[getter]
    fn descriptor(&self) -> usize {
        self.0.descriptor() as usize
    }

    /// Every id that has come, after waiting up to `seconds` for the first.
    #[pyo3(signature = (seconds=0, /))]
    fn take(&self, py: Python<'_>, seconds: u64) -> PyResult<Vec<u64>> {
        let take = || {
            let (mut ids, mut patience) = (Vec::new(), Duration::from_secs(seconds));
            while let Some(letter) = self.0.next(std::mem::take(&mut patience))? {
                if let Message::Done(id) = letter.message {
                    ids.push(id?);
                }
            }
            Ok(ids)
        };
        guarded(py, || if seconds == 0 { take() } else { py.detach(take) }.map_err(|error| exception(py, &error)))
    }
}

/// Puts an operation's id into an inbox when it has something to read. It runs on the host's thread, so it holds nothing of Python's.
struct InboxWaker {
    inbox: Weak<toolberth::Inbox<u64>>,
    operation: u64,
}

impl Wake for InboxWaker {
    fn wake(self: Arc<Self>) {
        if let Some(inbox) = self.inbox.upgrade() {
            _ = inbox.add(toolberth::Operation::ready(Ok(self.operation)));
        }
    }
}
