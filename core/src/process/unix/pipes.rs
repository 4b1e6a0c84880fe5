//! The pipes to a child.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::process::{ChildStdin, Command};

use parking_lot::Mutex;

use super::Unshared;

/// A second handle on the child's stdin, which shows which requests the child never read.
pub(crate) struct Backlog(Mutex<Option<Unshared<OwnedFd>>>);

impl Backlog {
    pub(crate) fn unread_bytes(&self) -> u64 {
        self.0.lock().as_ref().and_then(|pipe| rustix::io::ioctl_fionread(&**pipe).ok()).unwrap_or(0)
    }

    /// The child sees the end of its input only after this.
    pub(crate) fn release(&self) {
        if COUNTS_AT_WRITING_END {
            *self.0.lock() = None;
        }
    }
}

/// Linux can count there and keep SIGPIPE to one thread, so a write fails as soon as the child has closed its stdin.
/// Elsewhere we hold the reading end, and while that is open no write raises SIGPIPE.
const COUNTS_AT_WRITING_END: bool = cfg!(target_os = "linux");

pub(crate) fn pipe_stdin(command: &mut Command) -> io::Result<(ChildStdin, Backlog)> {
    let (reader, writer) = io::pipe()?;
    let counted = if COUNTS_AT_WRITING_END { writer.as_fd() } else { reader.as_fd() }.try_clone_to_owned()?;
    command.stdin(reader);
    Ok((OwnedFd::from(writer).into(), Backlog(Mutex::new(Some(Unshared::new(counted))))))
}

/// Lets a large message pass in fewer writes. Users have a quota of pipe memory, so only a pipe that fills gets it.
pub(crate) fn widen(pipe: &impl AsFd) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20);
    #[cfg(not(target_os = "linux"))]
    let _ = pipe;
}
