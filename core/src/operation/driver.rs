//! Who runs a lent runtime of one thread. If that thread blocks on an operation, nothing is left to do the work, so
//! `Operation::wait` asks here first.

use std::sync::{Arc, mpsc};
use std::thread::{self, ThreadId};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Handle;

/// How long another thread gets to show that it runs the runtime.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct Driver {
    runtime: Handle,
    last_seen: Arc<Mutex<Option<ThreadId>>>,
}

impl Driver {
    pub(super) fn of(runtime: Handle) -> Self {
        let driver = Self { runtime, last_seen: Arc::default() };
        driver.probe();
        driver
    }

    /// Tokio does not tell its own thread from its blocking threads, so a task has to find out.
    pub(super) fn is_another_thread(&self) -> bool {
        let last_seen = *self.last_seen.lock();
        let was_another = last_seen.is_some_and(|driver| driver != thread::current().id());
        let is_inside = Handle::try_current().is_ok_and(|current| current.id() == self.runtime.id());
        if was_another && !is_inside {
            return true;
        }
        // After another thread, this is one of the blocking threads, unless the runtime has moved here.
        let patience = if was_another { 10 * PATIENCE } else { PATIENCE };
        self.probe().recv_timeout(patience) != Err(mpsc::RecvTimeoutError::Timeout)
    }

    fn probe(&self) -> mpsc::Receiver<()> {
        let (has_run, receiver) = mpsc::channel();
        let last_seen = self.last_seen.clone();
        self.runtime.spawn(async move {
            *last_seen.lock() = Some(thread::current().id());
            _ = has_run.send(());
        });
        receiver
    }
}
