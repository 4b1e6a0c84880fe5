//! Noticing `fork`. The child has our memory but none of our threads, so waiting there would never end.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Error, ErrorKind, Result};

static FORKS: AtomicU32 = AtomicU32::new(0);

/// The process in which something was made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CreatorProcess(u32);

impl CreatorProcess {
    pub(crate) fn here() -> Self {
        #[cfg(unix)]
        {
            extern "C" fn in_child() {
                FORKS.fetch_add(1, Ordering::Relaxed);
            }
            static WATCH: std::sync::Once = std::sync::Once::new();
            // SAFETY: the handler only touches an atomic, which is allowed between `fork` and `exec`.
            WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
        }
        Self(FORKS.load(Ordering::Relaxed))
    }

    pub(crate) fn is_here(self) -> bool {
        self.0 == FORKS.load(Ordering::Relaxed)
    }

    /// Call before taking any lock: a thread that did not survive the fork may hold it.
    pub(crate) fn check(self) -> Result<()> {
        if self.is_here() {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Closed, "this host was inherited through `fork`")
            .with_hint("Open a new host in the child process."))
    }
}
