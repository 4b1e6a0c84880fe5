//! A fixture server and its journal.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use tempfile::NamedTempFile;
use toolberth::ServerRow;

use super::eventually;

pub struct Fixture {
    program: &'static str,
    args: Vec<String>,
    journal: NamedTempFile,
    tools: Option<NamedTempFile>,
    /// The process and its address, if it serves HTTP.
    http: Option<(Child, String)>,
}

impl Fixture {
    /// `fixture-server`. With `--http` it starts now; otherwise the host launches it.
    pub fn good(flags: &str) -> Self {
        Self::new(env!("CARGO_BIN_EXE_fixture-server"), flags)
    }

    /// `raw-server`. With `--http` or `--sse` it starts now; otherwise the host launches it.
    pub fn raw(flags: &str) -> Self {
        Self::new(env!("CARGO_BIN_EXE_raw-server"), flags)
    }

    /// `raw-server` on stdio, listing exactly these tools.
    pub fn listing(tools: &serde_json::Value) -> Self {
        let (mut fixture, file) = (Self::raw(""), NamedTempFile::new().unwrap());
        fixture.args.extend(["--tools", file.path().to_str().unwrap()].map(String::from));
        fixture.tools = Some(file);
        fixture.relist(tools);
        fixture
    }

    /// What it lists from its next launch on.
    pub fn relist(&self, tools: &serde_json::Value) {
        std::fs::write(self.tools.as_ref().unwrap(), tools.to_string()).unwrap();
    }

    fn new(program: &'static str, flags: &str) -> Self {
        let journal = NamedTempFile::new().unwrap();
        let args: Vec<_> = ["--journal", journal.path().to_str().unwrap()]
            .into_iter()
            .chain(flags.split_whitespace())
            .map(String::from)
            .collect();
        let http = args.iter().any(|flag| flag == "--http" || flag == "--sse").then(|| {
            let mut child = Command::new(program)
                .args(&args)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            let url = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
            (child, url)
        });
        Self { program, args, journal, tools: None, http }
    }

    pub fn url(&self) -> &str {
        &self.http.as_ref().expect("it serves HTTP").1
    }

    pub fn row(&self, name: &str) -> ServerRow {
        match &self.http {
            Some((_, url)) => ServerRow::url(name, url),
            None => ServerRow::command(name, self.program, &self.args),
        }
    }

    /// The rest of each journal line that starts with `prefix`.
    pub fn lines(&self, prefix: &str) -> Vec<String> {
        let journal = std::fs::read_to_string(self.journal.path()).unwrap();
        journal.lines().filter_map(|line| line.strip_prefix(prefix)).map(|rest| rest.trim().to_owned()).collect()
    }

    pub fn count(&self, prefix: &str) -> usize {
        self.lines(prefix).len()
    }

    pub async fn sees(&self, prefix: &str) {
        eventually(&format!("the journal has `{prefix}`"), || self.count(prefix) > 0).await;
    }

    /// The processes that were launched and still run.
    pub fn running(&self) -> Vec<u32> {
        self.lines("start").iter().filter_map(|pid| pid.parse().ok()).filter(|pid| is_alive(*pid)).collect()
    }
}

impl Drop for Fixture {
    fn drop(&mut self) {
        if let Some((child, _)) = &mut self.http {
            _ = (child.kill(), child.wait());
        }
    }
}

/// A zombie counts as gone: an orphan stays one wherever the first process does not reap.
pub fn is_alive(pid: u32) -> bool {
    let mut command = Command::new(if cfg!(windows) { "tasklist" } else { "ps" });
    match cfg!(windows) {
        true => command.args(["/NH", "/FO", "CSV", "/FI", &format!("PID eq {pid}")]),
        false => command.args(["-o", "stat=", "-p", &pid.to_string()]),
    };
    let output = command.output().unwrap().stdout;
    output.trim_ascii().first().is_some_and(|first| if cfg!(windows) { *first == b'"' } else { *first != b'Z' })
}
