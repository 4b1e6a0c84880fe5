//! Misbehaving as a process: starting badly, flooding stderr, refusing to stop and leaving children behind.

use std::io::{self, Read, Write};
use std::process::{self, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use crate::fault::{Fault, Faults};
use crate::server::Server;

pub const GRANDCHILD_FLAG: &str = "--grandchild";

/// Far longer than a test waits, yet a failed test leaves nothing behind for good.
const LINGER: Duration = Duration::from_secs(300);

pub fn start(server: &Server) -> io::Result<()> {
    let faults = &server.faults;
    #[cfg(unix)]
    if faults.has(Fault::OwnSession) {
        // SAFETY: the call takes no arguments.
        assert_ne!(unsafe { libc::setsid() }, -1);
    }
    if faults.has(Fault::Stubborn) {
        ignore_stop_signals();
        spawn_grandchild(server, Stdio::null())?;
    }
    if faults.has(Fault::StderrFlood) {
        flood_stderr();
    }
    if let Some(name) = faults.value(Fault::LeakEnv) {
        eprintln!("{name}={}", env::var(name).unwrap_or_default());
    }
    if faults.has(Fault::ExitAtStart) {
        eprintln!("API_KEY is not set");
        process::exit(1);
    }
    Ok(())
}

pub fn start_slowly(faults: &Faults) {
    if let Some(delay) = faults.number(Fault::SlowStart) {
        eprintln!("downloading packages");
        thread::sleep(Duration::from_millis(delay));
    }
}

/// Returns once the grandchild runs with its signals set up.
pub fn spawn_grandchild(server: &Server, stdout: Stdio) -> io::Result<()> {
    let mut command = Command::new(env::current_exe()?);
    command.arg(GRANDCHILD_FLAG).stdin(Stdio::null()).stdout(stdout).stderr(Stdio::piped());
    if server.faults.has(Fault::Stubborn) {
        command.args(["--fault", "stubborn"]);
    }
    let mut grandchild = command.spawn()?;
    grandchild.stderr.take().expect("stderr is piped").read_exact(&mut [0])?;
    server.journal.record(format_args!("grandchild {}", grandchild.id()));
    Ok(())
}

pub fn run_grandchild(faults: &Faults) -> ! {
    if faults.has(Fault::Stubborn) {
        ignore_stop_signals();
    }
    eprint!("!");
    linger()
}

pub fn linger() -> ! {
    thread::sleep(LINGER);
    process::exit(0)
}

pub fn crash() -> ! {
    eprintln!("crashing on request");
    process::exit(3)
}

/// Writes 1 MiB that has no newline and is not UTF-8.
pub fn flood_stderr() {
    let _ = io::stderr().write_all(&b"flood \xff\xfe".repeat(1 << 17));
}

fn ignore_stop_signals() {
    #[cfg(unix)]
    for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
        // SAFETY: ignoring a signal installs no handler.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
}

pub fn close_stdout() {
    // SAFETY: only std's stdout uses the descriptor, and it tolerates a closed one.
    #[cfg(unix)]
    unsafe {
        libc::close(libc::STDOUT_FILENO)
    };
}

pub fn close_stdin() {
    // SAFETY: only std's stdin uses the descriptor, and the caller never reads it again.
    #[cfg(unix)]
    unsafe {
        libc::close(libc::STDIN_FILENO)
    };
}
