//! A pipe that only this process holds open, so that its closing tells the watchdogs that the app is gone.

use std::io::{self, PipeReader};
use std::os::fd::IntoRawFd;
use std::sync::Once;
use std::sync::atomic::{AtomicI32, Ordering};

use parking_lot::Mutex;

const NO_DESCRIPTOR: i32 = -1;

static READER: Mutex<Option<PipeReader>> = Mutex::new(None);
static WRITER: AtomicI32 = AtomicI32::new(NO_DESCRIPTOR);

/// The watchdogs' end.
pub(super) fn lifeline() -> io::Result<PipeReader> {
    extern "C" fn let_go_in_child() {
        let writer = WRITER.swap(NO_DESCRIPTOR, Ordering::SeqCst);
        if writer != NO_DESCRIPTOR {
            // SAFETY: the static owned the descriptor, and no longer names it.
            unsafe { libc::close(writer) };
        }
    }
    static WATCH_FORKS: Once = Once::new();
    // SAFETY: the handler only swaps an atomic and closes a descriptor, which is allowed after `fork`.
    WATCH_FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(let_go_in_child)) });

    let mut current = READER.lock();
    if let Some(reader) = current.as_ref()
        && WRITER.load(Ordering::SeqCst) != NO_DESCRIPTOR
    {
        return reader.try_clone();
    }
    let (reader, writer) = io::pipe()?;
    WRITER.store(writer.into_raw_fd(), Ordering::SeqCst);
    current.insert(reader).try_clone()
}
