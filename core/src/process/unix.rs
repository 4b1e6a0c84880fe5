//! Process groups, each led by a watchdog that outlives the app just long enough to end the group.

use std::io::{self, PipeReader};
use std::os::fd::{AsFd, IntoRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::Once;
use std::sync::atomic::{AtomicI32, Ordering};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};

/// `read` returns when the app's end of the lifeline closes, which the system does however the app dies.
const WATCHDOG: &str = "trap '' HUP INT TERM; read -r _; kill -s TERM 0; sleep 1; kill -s KILL 0";
const NO_DESCRIPTOR: i32 = -1;

static LIFELINE_READER: Mutex<Option<PipeReader>> = Mutex::new(None);
static LIFELINE_WRITER: AtomicI32 = AtomicI32::new(NO_DESCRIPTOR);

/// The watchdogs' end of a pipe that only this process holds open.
fn lifeline() -> io::Result<PipeReader> {
    extern "C" fn let_go_in_child() {
        let writer = LIFELINE_WRITER.swap(NO_DESCRIPTOR, Ordering::SeqCst);
        if writer != NO_DESCRIPTOR {
            // SAFETY: the static owned the descriptor, and no longer names it.
            unsafe { libc::close(writer) };
        }
    }
    static WATCH_FORKS: Once = Once::new();
    // SAFETY: the handler only swaps an atomic and closes a descriptor, which is allowed after `fork`.
    WATCH_FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(let_go_in_child)) });

    let mut current = LIFELINE_READER.lock();
    if let Some(reader) = current.as_ref().filter(|_| LIFELINE_WRITER.load(Ordering::SeqCst) != NO_DESCRIPTOR) {
        return reader.try_clone();
    }
    let (reader, writer) = io::pipe()?;
    LIFELINE_WRITER.store(writer.into_raw_fd(), Ordering::SeqCst);
    current.insert(reader).try_clone()
}

/// The watchdog lives until this is dropped, so the group's id cannot pass to a stranger before then.
pub(super) struct Group(Pid);

impl Group {
    pub(super) fn ask_to_stop(&self) {
        _ = kill_process_group(self.0, Signal::TERM);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        _ = kill_process_group(self.0, Signal::KILL);
    }
}

pub(super) struct Reaper(Child);

impl Reaper {
    /// Returns once the group has been killed.
    pub(super) fn reap(mut self) {
        _ = self.0.wait();
    }
}

pub(super) fn spawn_in_group(command: &mut Command) -> io::Result<(Child, Group, Reaper)> {
    let mut watchdog = Command::new("/bin/sh");
    watchdog.args(["-c", WATCHDOG, "toolberth-watchdog"]).env_clear().env("PATH", "/usr/bin:/bin");
    let watchdog = watchdog.stdin(lifeline()?).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn()?;
    let (group, reaper) = (Group(Pid::from_child(&watchdog)), Reaper(watchdog));
    match command.process_group(group.0.as_raw_pid()).spawn() {
        Ok(child) => Ok((child, group, reaper)),
        Err(error) => {
            drop(group);
            reaper.reap();
            Err(error)
        }
    }
}

/// Our own copy of the child's end of its stdin. While it is open no write raises SIGPIPE, and it shows which
/// requests the child never read.
pub(crate) struct Backlog(PipeReader);

impl Backlog {
    pub(crate) fn unread_bytes(&self) -> u64 {
        rustix::io::ioctl_fionread(&self.0).unwrap_or(0)
    }
}

pub(super) fn pipe_stdin(command: &mut Command) -> io::Result<(ChildStdin, Backlog)> {
    let (reader, writer) = io::pipe()?;
    command.stdin(reader.try_clone()?);
    Ok((OwnedFd::from(writer).into(), Backlog(reader)))
}

/// Lets a large message pass in fewer turns. Users have a quota of pipe memory, so only a pipe that fills gets it.
pub(crate) fn widen(pipe: &impl AsFd) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20);
    #[cfg(not(target_os = "linux"))]
    let _ = pipe;
}

/// For our own threads: a vectored write to a dead socket would otherwise kill a C app.
pub(crate) fn shield_thread_from_sigpipe() {
    set_signal_mask(libc::SIG_BLOCK, &[libc::SIGPIPE]);
}

/// A child inherits the mask of the thread that starts it.
pub(super) fn restore_signal_mask() {
    set_signal_mask(libc::SIG_SETMASK, &[]);
}

fn set_signal_mask(how: i32, signals: &[i32]) {
    let mut set = std::mem::MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set before the other calls read it, and only this thread's mask changes.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        signals.iter().for_each(|signal| _ = libc::sigaddset(set.as_mut_ptr(), *signal));
        libc::pthread_sigmask(how, set.as_ptr(), std::ptr::null_mut());
    }
}
