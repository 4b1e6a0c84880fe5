//! The servers, of every transport and era, and the journal that they share.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use toolberth::ServerRow;

/// Mostly processes, as in real use.
const KINDS: [&str; 10] = [
    "",
    "--modern",
    "--http",
    "--fault string-ids --fault stdout-noise",
    "--http --modern --stream",
    "--modern",
    "--sse",
    "--fault discover-exit",
    "",
    "--modern",
];

pub struct Fleet {
    pub rows: Vec<ServerRow>,
    journal: PathBuf,
    listening: Vec<Child>,
}

impl Fleet {
    pub fn new(program: &str, count: usize, folder: &Path) -> Self {
        let mut fleet = Self { rows: Vec::new(), journal: folder.join("journal"), listening: Vec::new() };
        for (number, kind) in KINDS.iter().cycle().take(count).enumerate() {
            let name = format!("s{number}");
            let args = ["--journal", fleet.journal.to_str().unwrap()].into_iter().chain(kind.split_whitespace());
            let row = if kind.contains("--http") || kind.contains("--sse") {
                let mut command = Command::new(program);
                fleet.listening.push(command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
                let output = BufReader::new(fleet.listening.last_mut().unwrap().stdout.take().unwrap());
                ServerRow::url(&name, &output.lines().next().unwrap().unwrap())
            } else {
                ServerRow::command(&name, program, args)
            };
            fleet.rows.push(ServerRow { id: Some(name), ..row });
        }
        fleet
    }

    /// Stops the servers that the host did not start, and says how often each call reached a tool.
    pub fn count_runs(mut self, calls: usize) -> Vec<u8> {
        // Waiting closes their stdin.
        self.listening.iter_mut().for_each(|server| assert!(server.wait().unwrap().success()));
        let mut runs = vec![0; calls];
        for line in BufReader::new(File::open(&self.journal).unwrap()).lines().map(Result::unwrap) {
            // A kill can cut a line short, and the next one then follows on from it.
            let texts = line.split(r#"{"text":""#).skip(1).filter_map(|rest| rest.split_once('"'));
            texts.filter_map(|(text, _)| text.parse().ok()).for_each(|call: usize| runs[call] += 1);
        }
        runs
    }
}
