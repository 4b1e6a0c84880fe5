//! Runs the person's login shell with its start-up files, and reads the variables that it ends up with.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group, setsid};

use crate::Result;
use crate::words::process as words;

const TIME_LIMIT: Duration = Duration::from_secs(10);
const MAX_OUTPUT_BYTES: u64 = 4 << 20;
/// Tells the answer from whatever the start-up files print.
const MARKER: &str = "toolberth-variables";
/// Set for the shell, so that a profile can skip what is slow or wants a terminal.
const ASKING: &str = "TOOLBERTH_READING_PROFILE";

/// Blocks for up to [`TIME_LIMIT`].
pub(crate) fn read_profile() -> Result<HashMap<String, String>> {
    // A profile that itself runs toolberth would start shells without end.
    if std::env::var_os(ASKING).is_some() {
        return Ok(HashMap::new());
    }
    let program = std::env::var_os("SHELL").filter(|shell| !shell.is_empty());
    let program = program.map_or_else(|| PathBuf::from("/bin/sh"), PathBuf::from);
    let could_not_run = |error: io::Error| words::shell_not_run(program.display(), error);
    let (output, shells_output) = io::pipe().map_err(could_not_run)?;
    let (report, answer) = mpsc::channel();
    std::thread::Builder::new().spawn(move || report.send(variables_in(output))).map_err(could_not_run)?;

    super::restore_signal_mask();
    let spawned = command_for(&program).and_then(|mut command| command.stdout(shells_output).spawn());
    let mut shell = spawned.map_err(could_not_run)?;
    let variables = answer.recv_timeout(TIME_LIMIT);
    _ = kill_process_group(Pid::from_child(&shell), Signal::KILL);
    _ = shell.wait();
    match variables {
        Ok(Some(variables)) => Ok(variables),
        Err(RecvTimeoutError::Timeout) => Err(words::shell_too_slow(program.display(), TIME_LIMIT.as_secs())),
        _ => Err(words::shell_gave_nothing(program.display())),
    }
}

fn command_for(shell: &Path) -> io::Result<Command> {
    // One program with one quoted argument reads the same in every shell's language.
    let script = format!("/bin/sh -c 'echo {MARKER}; /usr/bin/env -0; echo {MARKER}'");
    let mut command = Command::new(shell);
    if matches!(shell.file_name().and_then(|name| name.to_str()), Some("csh" | "tcsh")) {
        // These take `-l` only as their one argument, so the script has to be their input.
        let (input, mut writer) = io::pipe()?;
        writeln!(writer, "{script}")?;
        command.arg("-l").stdin(input);
    } else {
        // Interactive as well as login, because version managers install themselves in the interactive files.
        command.args(["-l", "-i", "-c", &script]).stdin(Stdio::null());
    }
    command.env(ASKING, "1").stderr(Stdio::null());
    // SAFETY: `setsid` is allowed between `fork` and `exec`. It keeps the shell from taking the app's terminal.
    unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
    super::inherit_only(&mut command, None);
    Ok(command)
}

/// Stops at the second marker, because an agent that the profile started may hold the pipe open.
fn variables_in(output: impl Read) -> Option<HashMap<String, String>> {
    let mut output = BufReader::new(output.take(MAX_OUTPUT_BYTES));
    let mut read_up_to = |end: String| {
        let mut text = Vec::new();
        while !text.ends_with(end.as_bytes()) {
            output.read_until(b'\n', &mut text).ok().filter(|count| *count > 0)?;
        }
        text.truncate(text.len() - end.len());
        Some(text)
    };
    read_up_to(format!("{MARKER}\n"))?;
    let listing = read_up_to(format!("\0{MARKER}\n"))?;
    let pairs = listing.split(|byte| *byte == 0).filter_map(|pair| str::from_utf8(pair).ok()?.split_once('='));
    Some(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
}
