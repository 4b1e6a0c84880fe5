//! Lets operations notice that they are in a forked child. It has our memory but none of our threads, so waiting
//! there would never end.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Result, words};

/// Goes up by one in the child of each `fork`, and stays as it is in the parent.
static FORKS: AtomicU32 = AtomicU32::new(0);

/// The process in which something was created, known by its count of forks. That is cheaper to read than a process id.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CreatorProcess(u32);

impl CreatorProcess {
    /// The current process.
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

    /// Whether this is still the creator, and not a forked child of it.
    pub(crate) fn is_here(self) -> bool {
        self.0 == FORKS.load(Ordering::Relaxed)
    }

    /// Fails in a forked child. Call it before taking any lock: a thread that did not survive the fork may hold that.
    pub(crate) fn check(self) -> Result<()> {
        if self.is_here() { Ok(()) } else { Err(words::system::forked()) }
    }
}
