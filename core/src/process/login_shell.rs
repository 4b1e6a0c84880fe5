//! The `PATH` that the person has in a terminal. An app opened from the desktop does not get it.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group, setsid};

const TIME_LIMIT: Duration = Duration::from_secs(3);
const MAX_CHATTER_BYTES: u64 = 1 << 20;
/// Tells the answer from whatever the start-up files print.
const MARKER: &str = "toolberth-path-follows";

/// Asks once for the whole process. Empty if the shell fails or is slow.
pub(super) fn folders() -> &'static [PathBuf] {
    static FOLDERS: OnceLock<Vec<PathBuf>> = OnceLock::new();
    FOLDERS.get_or_init(|| {
        let Some(path) = ask() else {
            tracing::warn!("the login shell failed or was too slow, so its PATH is not searched");
            return Vec::new();
        };
        std::env::split_paths(&path).collect()
    })
}

fn ask() -> Option<String> {
    let mut command = Command::new(std::env::var_os("SHELL").unwrap_or_else(|| "/bin/sh".into()));
    // Interactive as well as login, because version managers install themselves in the interactive files.
    command.args(["-i", "-l", "-c", &format!("echo {MARKER}; /usr/bin/printenv PATH")]);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    // SAFETY: `setsid` is allowed between `fork` and `exec`. It keeps the shell from taking the app's terminal.
    unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
    super::platform::inherit_only(&mut command, None);
    let mut shell = command.spawn().ok()?;
    let output = BufReader::new(shell.stdout.take()?.take(MAX_CHATTER_BYTES));
    let (report, answer) = mpsc::channel();
    std::thread::spawn(move || {
        let lines = output.split(b'\n').map_while(Result::ok);
        report.send(lines.skip_while(|line| !line.ends_with(MARKER.as_bytes())).nth(1))
    });
    let path = answer.recv_timeout(TIME_LIMIT).ok().flatten();
    _ = kill_process_group(Pid::from_child(&shell), Signal::KILL);
    _ = shell.wait();
    String::from_utf8(path?).ok()
}
