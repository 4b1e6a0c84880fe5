//! Process groups, each led by a watchdog that outlives the app just long enough to end the group.

use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::inheritance::spawn_with_only;
use super::lifeline::lifeline;

/// Its stdin names the group that the server would lead. Its stdout is the lifeline, so the second `read` returns
/// when the app's end of that closes, which the system does however the app dies. The server then has the end of its
/// input, and gets the same time as when the host is closed.
const WATCHDOG: &str = "trap '' HUP INT TERM; read -r own; read -r _ <&1; \
    sleep $1; kill -s TERM -- $own 0; sleep $1; kill -s KILL -- $own 0";
const LONGEST_GRACE: Duration = Duration::from_secs(30);

/// The watchdog's group, and the one that a server such as `timeout` makes for itself. Neither leader is reaped until
/// this is dropped, so neither id can pass to a stranger before then.
pub(crate) struct Group(Vec<Pid>);

impl Group {
    pub(crate) fn ask_to_stop(&self) {
        for leader in &self.0 {
            _ = kill_process_group(*leader, Signal::TERM);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        for leader in self.0.iter().rev() {
            _ = kill_process_group(*leader, Signal::KILL);
        }
    }
}

pub(crate) struct Reaper(Child);

impl Reaper {
    /// Returns once the group has been killed.
    pub(crate) fn reap(mut self) {
        _ = self.0.wait();
    }
}

/// Leaves the child to be reaped.
pub(crate) fn wait_for_exit(child: &mut Child) -> Option<ExitStatus> {
    let wait = || waitid(WaitId::Pid(Pid::from_child(child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
    let status = rustix::io::retry_on_intr(wait).ok()??;
    status.exit_status().map(|code| code << 8).or(status.terminating_signal()).map(ExitStatus::from_raw)
}

/// `stdout` and `stderr` are the reading ends of the server's. The watchdog holds them too, so that a server
/// which writes a last line after the app's death is not killed by SIGPIPE before it has saved.
pub(crate) fn spawn_in_group(
    command: &mut Command,
    [stdout, stderr]: [&io::PipeReader; 2],
    grace: Duration,
) -> io::Result<(Child, Group, Reaper)> {
    // `watchdog` keeps the reading end open, so the write below cannot raise SIGPIPE.
    let (hears, mut tell) = io::pipe()?;
    let mut watchdog = Command::new("/bin/sh");
    let seconds = format!("{:.3}", grace.min(LONGEST_GRACE).as_secs_f64());
    watchdog.args(["-c", WATCHDOG, "toolberth-watchdog", &seconds]).env_clear().env("PATH", "/usr/bin:/bin");
    watchdog.stdin(hears).stdout(lifeline()?).stderr(stderr.try_clone()?).process_group(0);
    let leader = spawn_with_only(&mut watchdog, Some(stdout.as_raw_fd()))?;
    let mut group = Group(vec![Pid::from_child(&leader)]);
    let reaper = Reaper(leader);
    match spawn_with_only(command.process_group(group.0[0].as_raw_pid()), None) {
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
