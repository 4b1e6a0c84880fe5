//! Process groups, each led by a watchdog that outlives the app just long enough to end the group.

use std::io::{self, PipeReader, Write};
use std::os::fd::{AsFd, IntoRawFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::Once;
use std::sync::atomic::{AtomicI32, Ordering};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

/// Its stdin names the group that the server would lead. Its stdout is the lifeline, so the second `read` returns
/// when the app's end of that closes, which the system does however the app dies.
const WATCHDOG: &str =
    "trap '' HUP INT TERM; read -r own; read -r _ <&1; kill -s TERM -- $own 0; sleep 1; kill -s KILL -- $own 0";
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

/// The watchdog's group, and the one that a server such as `timeout` makes for itself. Neither leader is reaped until
/// this is dropped, so neither id can pass to a stranger before then.
pub(super) struct Group(Vec<Pid>);

impl Group {
    pub(super) fn ask_to_stop(&self) {
        self.0.iter().for_each(|leader| _ = kill_process_group(*leader, Signal::TERM));
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.0.iter().rev().for_each(|leader| _ = kill_process_group(*leader, Signal::KILL));
    }
}

pub(super) struct Reaper(Child);

impl Reaper {
    /// Returns once the group has been killed.
    pub(super) fn reap(mut self) {
        _ = self.0.wait();
    }
}

/// Leaves the child to be reaped.
pub(super) fn wait_for_exit(child: &mut Child) -> Option<ExitStatus> {
    let wait = || waitid(WaitId::Pid(Pid::from_child(child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
    let status = rustix::io::retry_on_intr(wait).ok()??;
    status.exit_status().map(|code| code << 8).or(status.terminating_signal()).map(ExitStatus::from_raw)
}

pub(super) fn spawn_in_group(command: &mut Command) -> io::Result<(Child, Group, Reaper)> {
    // `watchdog` keeps the reading end open, so the write below cannot raise SIGPIPE.
    let (hears, mut tell) = io::pipe()?;
    let mut watchdog = Command::new("/bin/sh");
    watchdog.args(["-c", WATCHDOG, "toolberth-watchdog"]).env_clear().env("PATH", "/usr/bin:/bin");
    let leader = watchdog.stdin(hears).stdout(lifeline()?).stderr(Stdio::null()).process_group(0).spawn()?;
    let (mut group, reaper) = (Group(vec![Pid::from_child(&leader)]), Reaper(leader));
    match command.process_group(group.0[0].as_raw_pid()).spawn() {
        Ok(child) => {
            group.0.push(Pid::from_child(&child));
            _ = tell.write_all(format!("-{}\n", child.id()).as_bytes());
            Ok((child, group, reaper))
        }
        Err(error) => {
            drop(group);
            reaper.reap();
            Err(error)
        }
    }
}

/// A second handle on the child's stdin, which shows which requests the child never read.
pub(crate) struct Backlog(Mutex<Option<OwnedFd>>);

impl Backlog {
    pub(crate) fn unread_bytes(&self) -> u64 {
        self.0.lock().as_ref().and_then(|pipe| rustix::io::ioctl_fionread(pipe).ok()).unwrap_or(0)
    }

    /// The child sees the end of its input only after this.
    pub(crate) fn release(&self) {
        self.0.lock().take_if(|_| COUNTS_AT_WRITING_END);
    }
}

/// Linux can count there and keep SIGPIPE to one thread, so a write fails as soon as the child has closed its stdin.
/// Elsewhere we hold the reading end, and while that is open no write raises SIGPIPE.
const COUNTS_AT_WRITING_END: bool = cfg!(target_os = "linux");

pub(super) fn pipe_stdin(command: &mut Command) -> io::Result<(ChildStdin, Backlog)> {
    let (reader, writer) = io::pipe()?;
    let counted = if COUNTS_AT_WRITING_END { writer.as_fd() } else { reader.as_fd() }.try_clone_to_owned()?;
    command.stdin(reader);
    Ok((OwnedFd::from(writer).into(), Backlog(Mutex::new(Some(counted)))))
}

/// Lets a large message pass in fewer turns. Users have a quota of pipe memory, so only a pipe that fills gets it.
pub(crate) fn widen(pipe: &impl AsFd) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20);
    #[cfg(not(target_os = "linux"))]
    let _ = pipe;
}

/// For our own threads: a write to a dead pipe or socket would otherwise kill a C app.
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
