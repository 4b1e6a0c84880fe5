//! What people and other processes do to the settings while the calls go on.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use toolberth::{Host, HostOptions, SecretStore, ServerRow};

/// Set once and never touched again, so it shows if anything loses a secret.
const KEPT: &str = "KEPT";
const EDITED: &str = "EDITED";
/// The row whose secret the other process keeps changing. It gets no calls, since each change reconnects it.
const SPARE: &str = "spare";

pub fn options(home: &Path) -> HostOptions {
    let (home, secret_store) = (Some(home.into()), Some(SecretStore::File));
    HostOptions { home, secret_store, allow_commands: true, max_message_bytes: 1 << 20, ..HostOptions::default() }
}

/// The other process, which is killed at some point in this.
pub fn write_until_killed(home: &Path) -> ! {
    let host = Host::open(options(home)).unwrap();
    loop {
        println!("writing");
        host.set_secret(SPARE, EDITED, &format!("secret-{}", fastrand::u32(..))).wait().unwrap();
    }
}

/// Whose calls a disturbance may rightly fail.
pub enum Harmed {
    Nobody,
    Server(usize),
    All,
}

pub struct Disturber {
    host: Host,
    home: PathBuf,
    names: Vec<String>,
    /// What an editor that has had the file open for a while would save.
    buffer: Vec<u8>,
}

impl Disturber {
    pub fn new(host: &Host, home: &Path, rows: &[ServerRow]) -> Self {
        let spare = ServerRow { id: Some(SPARE.into()), name: Some(SPARE.into()), ..rows[0].clone() };
        for mut row in rows.iter().cloned().chain([spare]) {
            let entries = if row.command.is_some() { &mut row.env } else { &mut row.headers };
            entries.extend([KEPT, EDITED].map(|key| (key.into(), format!("secret-{key}").as_str().into())));
            host.save_server(row).wait().unwrap();
        }
        host.set_enabled(true).wait().unwrap();
        let names = rows.iter().flat_map(|row| row.name.clone()).collect();
        Self {
            host: host.clone(),
            home: home.into(),
            names,
            buffer: std::fs::read(home.join("settings.json")).unwrap(),
        }
    }

    /// Says what it did.
    pub fn disturb(&mut self, random: &mut Rng) -> (&'static str, Harmed) {
        let place = random.usize(..self.names.len());
        let (host, name) = (&self.host, &self.names[place]);
        let title = format!("Title {}", random.u32(..));
        match random.usize(..40) {
            0 => {
                [false, true].into_iter().for_each(|enabled| host.set_enabled(enabled).wait().unwrap());
                ("flips of the master switch", Harmed::All)
            }
            1 => {
                [true, false].into_iter().for_each(|suspended| host.set_suspended(suspended).unwrap());
                ("suspensions", Harmed::All)
            }
            2..4 => {
                let next_buffer = self.read();
                self.save(&self.buffer);
                if random.bool() {
                    self.buffer = next_buffer;
                }
                // The write makes sure that the host has followed.
                host.set_enabled(true).wait().unwrap();
                ("saves of an older buffer", Harmed::All)
            }
            4..7 => {
                self.kill_a_writer(Duration::from_micros(random.u64(..20_000)));
                ("kills during a write", Harmed::Nobody)
            }
            7..12 => {
                let mut settings: Value = serde_json::from_slice(&self.read()).unwrap();
                settings["servers"][place]["title"] = json!(title);
                self.save(settings.to_string().as_bytes());
                ("edits by hand", Harmed::Nobody)
            }
            12..18 => {
                [false, true]
                    .into_iter()
                    .for_each(|enabled| drop(host.set_server_enabled(name, enabled).wait().unwrap()));
                ("flips of a server's switch", Harmed::Server(place))
            }
            18..30 => {
                host.set_secret(name, EDITED, &format!("secret-{}", random.u32(..))).wait().unwrap();
                ("new secrets", Harmed::Server(place))
            }
            _ => {
                host.save_server(ServerRow { title: Some(title), ..host.server(name).unwrap().row }).wait().unwrap();
                ("edits of a title", Harmed::Nobody)
            }
        }
    }

    fn read(&self) -> Vec<u8> {
        std::fs::read(self.home.join("settings.json")).unwrap()
    }

    fn save(&self, text: &[u8]) {
        std::fs::write(self.home.join("typed"), text).unwrap();
        std::fs::rename(self.home.join("typed"), self.home.join("settings.json")).unwrap();
    }

    fn kill_a_writer(&self, after: Duration) {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let mut writer = command.arg("--write").arg(&self.home).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(writer.stdout.take().unwrap()).lines();
        lines.next().unwrap().unwrap();
        std::thread::sleep(after);
        assert!(writer.try_wait().unwrap().is_none(), "a write of the other process failed");
        _ = (writer.kill(), writer.wait());
    }

    /// Every row still has its secrets, and once the rows are removed no secret is left in any file.
    pub fn check_secrets(self) {
        for name in self.names.iter().map(String::as_str).chain([SPARE]) {
            self.host.test_server(name).wait().unwrap();
            if self.host.server(name).unwrap().row.url.is_some() {
                let header = self.host.call(name, "header", json!({ "name": KEPT.to_lowercase() })).wait().unwrap();
                assert_eq!(header.text(), format!("secret-{KEPT}"));
            }
            self.host.remove_server(name).wait().unwrap();
        }
        for path in self.home.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
            assert!(!std::fs::read_to_string(&path).unwrap().contains("secret-"), "{} holds a secret", path.display());
        }
    }
}
