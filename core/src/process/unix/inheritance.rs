//! Which descriptors pass to other processes: none of the app's to our children, and no server's input to the app's.

use std::io;
use std::ops::{Deref, DerefMut};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::Once;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use rustix::process::{Resource, getrlimit};

const FIRST_OWN: RawFd = 3;
/// `inherit_only` marks descriptors one by one, and the limit on open files may be infinite.
const MOST_TRIED: u64 = 1 << 16;

/// Starts a child that has its three streams and `kept`, even if the app has opened others without close-on-exec.
/// None of the streams may be `Stdio::piped`.
pub(super) fn spawn_with_only(command: &mut Command, kept: Option<RawFd>) -> io::Result<Child> {
    let with_own_table = || {
        if !take_own_table() {
            return None;
        }
        keep_on_exec(kept);
        Some(command.spawn())
    };
    // The thread ends at once, since its table holds every descriptor of the app open.
    let spawned = std::thread::scope(|scope| {
        std::thread::Builder::new().spawn_scoped(scope, with_own_table).map(|thread| thread.join().ok().flatten())
    });
    spawned?.unwrap_or_else(|| {
        inherit_only(command, kept);
        command.spawn()
    })
}

/// Gives this thread a copy of the descriptors, all set to close on exec. Linux can from 5.11 on.
fn take_own_table() -> bool {
    #[cfg(target_os = "linux")]
    {
        let flags = libc::CLOSE_RANGE_UNSHARE | libc::CLOSE_RANGE_CLOEXEC;
        // SAFETY: the call takes no pointer and closes nothing, and the thread hands no descriptor to another.
        unsafe { libc::syscall(libc::SYS_close_range, FIRST_OWN, u32::MAX, flags) == 0 }
    }
    #[cfg(not(target_os = "linux"))]
    false
}

/// The same for any Unix. It takes a `fork`, which costs more the larger the app is.
pub(crate) fn inherit_only(command: &mut Command, kept: Option<RawFd>) {
    let end = getrlimit(Resource::Nofile).current.unwrap_or(MOST_TRIED).min(MOST_TRIED) as RawFd;
    let mark = move || {
        (FIRST_OWN..end).for_each(|descriptor| set_flags(descriptor, libc::FD_CLOEXEC));
        keep_on_exec(kept);
        Ok(())
    };
    // SAFETY: it makes only system calls that are allowed between `fork` and `exec`, and allocates nothing.
    unsafe { command.pre_exec(mark) };
}

fn keep_on_exec(kept: Option<RawFd>) {
    if let Some(descriptor) = kept {
        set_flags(descriptor, 0);
    }
}

fn set_flags(descriptor: RawFd, flags: i32) {
    // SAFETY: the call takes no pointer, and fails without harm for a number that is not open.
    unsafe { libc::fcntl(descriptor, libc::F_SETFD, flags) };
}

/// A forked child cannot take a lock, so this is a plain table. Each entry is a descriptor plus one, or zero.
static UNSHARED: [AtomicI32; 4096] = [const { AtomicI32::new(0) }; 4096];

/// The writing end of a pipe, which a fork of the app lets go of, so that the reader sees the end when we close it.
pub(crate) struct Unshared<T> {
    entry: Option<&'static AtomicI32>,
    end: T,
}

impl<T: AsRawFd> Unshared<T> {
    pub(crate) fn new(end: T) -> Self {
        static WATCH_FORKS: Once = Once::new();
        // SAFETY: the handler uses only atomics and system calls that are allowed after `fork`.
        WATCH_FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(let_go_in_child)) });
        let entry =
            UNSHARED.iter().find(|entry| entry.compare_exchange(0, end.as_raw_fd() + 1, SeqCst, SeqCst).is_ok());
        Self { entry, end }
    }
}

extern "C" fn let_go_in_child() {
    for descriptor in UNSHARED.iter().filter(|entry| entry.load(SeqCst) != 0).map(|entry| entry.swap(0, SeqCst) - 1) {
        // SAFETY: the path is a C string. The descriptor stays open, on nothing, so its owner can still close it.
        unsafe {
            let nothing = libc::open(c"/dev/null".as_ptr(), libc::O_WRONLY);
            libc::dup2(nothing, descriptor);
            libc::close(nothing);
        }
        set_flags(descriptor, libc::FD_CLOEXEC);
    }
}

impl<T> Drop for Unshared<T> {
    /// This runs before the descriptor is closed, after which its number may be anybody's.
    fn drop(&mut self) {
        if let Some(entry) = self.entry {
            entry.store(0, SeqCst);
        }
    }
}

impl<T> Deref for Unshared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.end
    }
}

impl<T> DerefMut for Unshared<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.end
    }
}
