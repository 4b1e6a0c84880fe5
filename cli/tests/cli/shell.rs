//! A person's shell, with a home folder of its own.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

pub struct Shell {
    /// Holds `project`, where commands run.
    home: PathBuf,
    _folder: TempDir,
}

fn binaries() -> &'static Path {
    let folder = Path::new(env!("CARGO_BIN_EXE_toolberth")).parent().unwrap();
    assert!(folder.join("fixture-server").exists(), "first run `cargo build -p toolberth-tests --bins`");
    folder
}

impl Shell {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        fs::create_dir(home.join("project")).unwrap();
        Self { home, _folder: folder }
    }

    /// With the servers `fx` and `raw`.
    pub fn with_fixtures() -> Self {
        let shell = Self::new();
        shell.run("toolberth add fx -- fixture-server --journal ~/journal\ntoolberth add raw -- raw-server");
        shell
    }

    /// `name` is below the home folder.
    pub fn write(&self, name: &str, text: &str) {
        let path = self.home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.home.join(name)).unwrap_or_default()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", line]).current_dir(self.home.join("project")).stdin(Stdio::null()).env_clear();
        command.env("PATH", format!("{}:/usr/bin:/bin", binaries().display())).env("HOME", &self.home);
        command.env("TOOLBERTH_HOME", self.home.join("settings")).env("TOOLBERTH_SECRET_STORE", "file");
        command
    }

    /// Runs each line, and gives the transcript.
    pub fn run(&self, script: &str) -> String {
        let mut transcript = String::new();
        for line in script.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let output = self.command(line).output().unwrap();
            transcript += &format!("$ {line}\n{}", String::from_utf8(output.stdout).unwrap());
            let stderr = String::from_utf8(output.stderr).unwrap();
            transcript.extend(stderr.lines().map(|line| format!("! {line}").trim_end().to_owned() + "\n"));
            transcript.extend(output.status.code().filter(|code| *code != 0).map(|code| format!("[{code}]\n")));
        }
        transcript.replace(self.home.to_str().unwrap(), "~")
    }
}

/// A fixture server on HTTP, which ends when this is dropped.
pub struct Remote {
    pub url: String,
    process: Child,
}

impl Remote {
    pub fn start(shell: &Shell, line: &str) -> Self {
        let mut process = shell.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { url, process }
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        // Waiting closes its stdin first.
        _ = self.process.wait();
    }
}
