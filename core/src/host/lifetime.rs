//! Opening and closing a host, and the thread that runs it.

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle, RuntimeFlavor};
use tokio::time::timeout;

use super::{Engine, Host};
use crate::operation::batch_wakes_on_this_thread;
use crate::process::shield_thread_from_sigpipe;
use crate::{HostOptions, Operation, Result, words};

/// Beyond `close_timeout`, for a process that even SIGKILL does not end at once.
const LAST_WAIT: Duration = Duration::from_secs(1);
/// For the writes under way. One that waits for a keychain's dialog or another process is left behind.
const WRITE_WAIT: Duration = Duration::from_millis(500);
/// For threads that only read, or work on something that nobody wants any more.
const BLOCKING_WORK_WAIT: Duration = Duration::from_millis(50);

/// What all clones of a [`Host`] share. Dropping it closes the host.
pub(super) struct Owner {
    /// Leaked in a forked child, where dropping it would stop the parent's servers.
    pub(super) engine: ManuallyDrop<Arc<Engine>>,
    thread: ManuallyDrop<Mutex<Option<JoinHandle<()>>>>,
    lent_runtime: bool,
}

impl Drop for Owner {
    fn drop(&mut self) {
        if self.engine.operations.creator.is_here() {
            self.engine.begin_closing();
            // SAFETY: neither field is used again.
            unsafe { (ManuallyDrop::drop(&mut self.engine), ManuallyDrop::drop(&mut self.thread)) };
        }
    }
}

impl Host {
    /// Opens a host with a runtime of its own, on one background thread. No server starts yet.
    pub fn open(options: HostOptions) -> Result<Self> {
        let mut builder = Builder::new_current_thread();
        builder.enable_all().thread_name("toolberth-work").on_thread_start(shield_thread_from_sigpipe);
        let runtime = builder.build().map_err(words::host::no_thread)?;
        let handle = runtime.handle().clone();
        // The runtime moves to its thread first, because it must not be dropped inside an app's async code.
        let (hand_over, handed) = std::sync::mpsc::channel::<Arc<Engine>>();
        let run = move || {
            shield_thread_from_sigpipe();
            batch_wakes_on_this_thread();
            if let Ok(engine) = handed.recv() {
                runtime.block_on(wind_down(engine));
            }
            runtime.shutdown_timeout(BLOCKING_WORK_WAIT);
        };
        let thread = std::thread::Builder::new().name("toolberth".into()).spawn(run).map_err(words::host::no_thread)?;
        let engine = Engine::open(options, handle)?;
        _ = hand_over.send(engine.clone());
        Ok(Self::owning(engine, Some(thread)))
    }

    /// Opens a host on your runtime, which saves a hop between threads on each call. It needs I/O and time enabled.
    pub fn open_on(runtime: &Handle, options: HostOptions) -> Result<Self> {
        let engine = Engine::open(options, runtime.clone())?;
        engine.operations.note_lent_runtime();
        Ok(Self::owning(engine, None))
    }

    /// The engine, unless the host is closed or was inherited through `fork`.
    pub(super) fn usable_engine(&self) -> Result<&Arc<Engine>> {
        self.engine().roster()?;
        Ok(self.engine())
    }

    fn owning(engine: Arc<Engine>, thread: Option<JoinHandle<()>>) -> Self {
        let lent_runtime = thread.is_none();
        Self(Arc::new(Owner {
            engine: ManuallyDrop::new(engine),
            thread: ManuallyDrop::new(Mutex::new(thread)),
            lent_runtime,
        }))
    }

    /// Ends every operation and stops every server, killing what is left after `close_timeout`. It blocks until
    /// that is done, and can be repeated from any thread. On a lent runtime of one thread it cannot wait from inside
    /// that runtime; await [`shutdown`](Self::shutdown) there.
    pub fn close(&self) {
        let engine = self.engine();
        if !engine.operations.creator.is_here() {
            return;
        }
        engine.begin_closing();
        if !self.0.lent_runtime {
            // The lock is held through the wait, so that a second caller waits too.
            let mut thread = self.0.thread.lock();
            if let Some(thread) = thread.take() {
                _ = thread.join();
            }
            return;
        }
        let wait = || _ = self.shutdown().next_blocking(Some(engine.options.close_timeout.saturating_add(LAST_WAIT)));
        match Handle::try_current().map(|current| current.runtime_flavor()) {
            Ok(RuntimeFlavor::CurrentThread) => {}
            Ok(_) => tokio::task::block_in_place(wait),
            Err(_) => wait(),
        }
    }

    /// [`close`](Self::close) without blocking: the operation ends when every server is gone.
    pub fn shutdown(&self) -> Operation<()> {
        let engine = self.engine().clone();
        if !engine.operations.creator.is_here() {
            return Operation::ready(Ok(()));
        }
        engine.begin_closing();
        engine.operations.clone().after_closing(wind_down(engine))
    }
}

/// Waits for the host to be closed, and then for its servers and its writes to end.
async fn wind_down(engine: Arc<Engine>) {
    engine.closing.cancelled().await;
    let patience = engine.options.close_timeout.saturating_add(LAST_WAIT);
    let (servers, writes) = tokio::join!(
        timeout(patience, engine.pool.shared.tasks.wait()),
        timeout(WRITE_WAIT, engine.writer.busy.wait())
    );
    if servers.is_err() || writes.is_err() {
        tracing::warn!(servers = servers.is_err(), writes = writes.is_err(), "the host closed with work unfinished");
    }
}
