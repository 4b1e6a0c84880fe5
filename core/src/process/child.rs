//! Starting a server's process, and following it to its end.

use std::io;
#[cfg(unix)]
use std::os::fd::OwnedFd as Owned;
#[cfg(windows)]
use std::os::windows::io::OwnedHandle as Owned;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::Arc;

use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{oneshot, watch};

use super::environment::{self, Located};
use super::locators::locators;
use super::platform::{self, Backlog, Group, Unshared};
use crate::words::process as words;
use crate::{Error, HostOptions, Result};

/// What to run, with every reference expanded.
#[derive(Clone)]
pub(crate) struct Launch {
    pub(crate) command: String,
    pub(crate) args: Vec<String>,
    pub(crate) env: Vec<(String, String)>,
    pub(crate) cwd: Option<PathBuf>,
}

pub(crate) struct Streams {
    pub(crate) stdin: Unshared<ChildStdin>,
    pub(crate) stdout: ChildStdout,
    pub(crate) stderr: ChildStderr,
    pub(crate) backlog: Backlog,
}

/// A server and all that it starts. Dropping it kills them.
pub(crate) struct Child {
    group: Group,
    /// Set when the server exits, and closed once everything is reaped.
    exit: watch::Receiver<Option<Option<ExitStatus>>>,
}

impl Child {
    /// The status is unknown if the app reaps its children itself.
    pub(crate) async fn exited(&self) -> Option<ExitStatus> {
        self.exit.clone().wait_for(Option::is_some).await.ok().and_then(|status| status.flatten())
    }

    pub(crate) fn ask_to_stop(&self) {
        self.group.ask_to_stop();
    }

    /// Kills the whole group and waits until it is reaped.
    pub(crate) async fn kill(self) {
        let Self { group, mut exit } = self;
        drop(group);
        while exit.changed().await.is_ok() {}
    }
}

/// Each child has a thread that starts it and waits for it. tokio's own way would install a SIGCHLD handler in the app.
pub(crate) async fn spawn(launch: Launch, options: Arc<HostOptions>) -> Result<(Child, Streams)> {
    let (report, started) = oneshot::channel();
    let (exited, exit) = watch::channel(None);
    let follow = move || match start(&launch, &options) {
        Err(error) => _ = report.send(Err(error)),
        Ok((mut process, group, reaper, pipes)) => {
            _ = report.send(Ok((group, pipes)));
            _ = exited.send(Some(platform::wait_for_exit(&mut process)));
            reaper.reap();
            _ = process.wait();
        }
    };
    std::thread::Builder::new().name("toolberth-child".into()).spawn(follow).map_err(words::out_of_resources)?;
    let (group, Pipes { stdin, stdout, stderr, backlog }) = started.await.map_err(|_| Error::closed())??;
    let streams = Streams {
        stdin: Unshared::new(ChildStdin::from_std(stdin).map_err(words::out_of_resources)?),
        stdout: ChildStdout::from_std(Owned::from(stdout).into()).map_err(words::out_of_resources)?,
        stderr: ChildStderr::from_std(Owned::from(stderr).into()).map_err(words::out_of_resources)?,
        backlog,
    };
    Ok((Child { group, exit }, streams))
}

/// Our ends of the child's pipes, before they are handed to the runtime as [`Streams`].
struct Pipes {
    stdin: std::process::ChildStdin,
    stdout: io::PipeReader,
    stderr: io::PipeReader,
    backlog: Backlog,
}

fn start(launch: &Launch, options: &HostOptions) -> Result<(std::process::Child, Group, platform::Reaper, Pipes)> {
    if let Some(cwd) = launch.cwd.as_ref().filter(|cwd| !cwd.is_dir()) {
        return Err(words::no_working_folder(cwd.display()));
    }
    platform::restore_signal_mask();
    let Located { program, path, shell } = environment::locate(launch)?;
    let mut command = Command::new(&program);
    command
        .args(&launch.args)
        .env_clear()
        .envs(locators(shell))
        .envs(environment::inherited(&options.pass_env))
        .envs(launch.env.iter().cloned());
    let (stdout, childs_stdout) = io::pipe().map_err(words::out_of_resources)?;
    let (stderr, childs_stderr) = io::pipe().map_err(words::out_of_resources)?;
    command.env("PATH", path).stdout(childs_stdout).stderr(childs_stderr);
    if let Some(cwd) = &launch.cwd {
        command.current_dir(cwd);
    }
    let (stdin, backlog) = platform::pipe_stdin(&mut command).map_err(words::out_of_resources)?;
    let spawned = platform::spawn_in_group(&mut command, [&stdout, &stderr], options.close_timeout / 2);
    let (process, group, reaper) = spawned.map_err(|error| words::could_not_run(program.display(), error))?;
    Ok((process, group, reaper, Pipes { stdin, stdout, stderr, backlog }))
}
