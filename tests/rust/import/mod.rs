//! Importing other apps' lists.

mod dialects;
mod previews;
mod restrictions;
mod settings;
mod storing;
mod traps;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use toolberth::{ErrorKind, Host, HostOptions, ImportAction, ImportReport, ImportSource, Json, SecretStore, Trust};

const FIXTURE: &str = env!("CARGO_BIN_EXE_fixture-server");

/// A host with stored settings, and a project folder to write lists in.
struct Desk {
    host: Host,
    folder: TempDir,
}

impl Desk {
    fn new() -> Self {
        Self::with(HostOptions { allow_commands: true, ..Default::default() })
    }

    fn with(options: HostOptions) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (home, secret_store) = (Some(folder.path().join("home")), Some(SecretStore::File));
        let host = Host::open(HostOptions { home, secret_store, ..options }).unwrap();
        Self { host, folder }
    }

    fn project(&self) -> PathBuf {
        self.folder.path().join("project")
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn import(&self, name: &str, content: impl ToString) -> ImportReport {
        self.host.import_servers(ImportSource::path(self.write(name, content.to_string()))).wait().unwrap()
    }

    fn preview(&self, source: ImportSource) -> toolberth::Result<ImportReport> {
        self.host.preview_import(source).wait()
    }

    /// A stored row as JSON.
    fn row(&self, name: &str) -> Value {
        json!(self.host.server(name).unwrap().row)
    }

    fn problems(&self, name: &str) -> Vec<String> {
        self.host.server(name).unwrap().problems.into_iter().map(|problem| problem.code).collect()
    }

    fn settings(&self) -> String {
        fs::read_to_string(self.folder.path().join("home/settings.json")).unwrap_or_default()
    }

    fn call(&self, server: &str, tool: &str, arguments: Value) -> String {
        self.host.set_enabled(true).wait().unwrap();
        call(&self.host, server, tool, arguments)
    }
}

fn call(host: &Host, server: &str, tool: &str, arguments: Value) -> String {
    host.call(server, tool, Json::encode(&arguments).unwrap()).wait().unwrap().text()
}

/// One line for each server: its title, `(off)`, and its command or its transport and address.
fn lines(report: &ImportReport) -> Vec<String> {
    let line = |server: &toolberth::ImportedServer| {
        let target = match (&server.command, &server.url) {
            (Some(command), _) => format!("{command} {:?}", server.args.as_ref().unwrap()),
            (_, url) => format!("{:?} {}", server.transport, url.as_ref().unwrap()),
        };
        format!("{}{}: {target}", server.title, if server.enabled { "" } else { " (off)" })
    };
    report.servers.iter().map(line).collect()
}

#[track_caller]
fn assert_noted(report: &ImportReport, words: &[&str]) {
    let says_all = |note: &String| words.iter().all(|word| note.contains(word));
    assert!(report.notes.iter().any(says_all), "no note has {words:?}: {:#?}", report.notes);
}

fn text_of(path: &Path) -> &str {
    path.to_str().unwrap()
}
