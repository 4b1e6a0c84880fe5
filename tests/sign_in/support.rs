//! The protected server, a browser, and hosts that share a `home`.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;
use toolberth::{Answer, Error, Host, Json, Message, Operation, Question, Result, ServerRef, Update};
use url::Url;

pub const NOTES: &str = "notes";
pub const CLIENT_ID: &str = "known-client";
pub const CLIENT_SECRET: &str = "known s3cret+/&";
const PATIENCE: Duration = Duration::from_secs(60);

/// A child that speaks in lines, and ends when its input does.
pub struct Process(Child, BufReader<ChildStdout>);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.unwrap_or_else(|error| panic!("{command:?}: {error}; run `make test-sign-in`"));
        let output = BufReader::new(child.stdout.take().unwrap());
        Self(child, output)
    }

    pub fn send(&mut self, line: &str) {
        writeln!(self.0.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    pub fn receive(&mut self) -> String {
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        line.trim().to_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // This closes its input first.
        _ = self.0.wait();
    }
}

/// Runs a script of this folder.
pub fn python(script: &str) -> Command {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut python = Command::new(root.join(".tools/peers/bin/python"));
    python.arg(root.join("tests/sign_in").join(script));
    python
}

/// A running `server.py` or `issuer.py`, and a `home` for the hosts that use it.
pub struct Site {
    pub origin: String,
    pub home: TempDir,
    _server: Process,
}

impl Site {
    pub fn start() -> Self {
        Self::run("server.py")
    }

    /// `quirks` are settings of `issuer.py`.
    pub fn with_quirks(quirks: Value) -> Self {
        let site = Self::run("issuer.py");
        site.control(quirks);
        site
    }

    /// The second origin of `issuer.py`.
    pub fn other(&self) -> String {
        self.seen("other").as_str().unwrap().to_owned()
    }

    fn run(script: &str) -> Self {
        let mut server = Process::start(&mut python(script));
        Self { origin: server.receive(), home: TempDir::new().unwrap(), _server: server }
    }

    pub fn url(&self) -> String {
        format!("{}/mcp", self.origin)
    }

    /// Changes the server's settings, and gives what it has seen.
    pub fn control(&self, changes: Value) -> Value {
        let mut response = agent(0).post(format!("{}/control", self.origin)).send(changes.to_string()).unwrap();
        serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap()
    }

    pub fn act(&self, action: &str) {
        self.control(json!({ "do": action }));
    }

    pub fn seen(&self, what: &str) -> Value {
        self.control(json!({}))[what].take()
    }

    /// The requests so far whose `field` has this value.
    pub fn requests(&self, field: &str, value: &str) -> Vec<Value> {
        self.seen("requests").as_array().unwrap().iter().filter(|request| request[field] == value).cloned().collect()
    }

    pub fn refreshes(&self) -> Vec<Value> {
        self.requests("grant_type", "refresh_token")
    }

    /// `changes` replaces whole options.
    pub fn options(&self, changes: Value) -> Value {
        let mut options = json!({ "home": self.home.path(), "secret_store": "file", "servers": self.row(json!({})) });
        options.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        options
    }

    pub fn row(&self, oauth: Value) -> Value {
        json!({ NOTES: { "url": self.url(), "oauth": oauth } })
    }

    pub fn host_with(&self, changes: Value) -> Host {
        let host = Host::open(serde_json::from_value(self.options(changes)).unwrap()).unwrap();
        host.set_enabled(true).wait().unwrap();
        host
    }

    pub fn host(&self) -> Host {
        self.host_with(json!({}))
    }

    pub fn signed_in_host(&self) -> Host {
        let host = self.host();
        sign_in(&host, NOTES).unwrap();
        assert_eq!(call(&host).unwrap(), "read");
        host
    }

    /// Another process with a host open. `prepare` can change its environment.
    pub fn app(&self, changes: Value, prepare: impl FnOnce(&mut Command)) -> Process {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sign-in-app"));
        prepare(command.arg(self.options(changes).to_string()));
        let mut app = Process::start(&mut command);
        assert_eq!(app.receive(), "open");
        app
    }

    /// Starts a Secret Service on a bus of its own, and gives that bus's address. It keeps its files under `folder`.
    #[cfg(target_os = "linux")]
    pub fn secret_service(folder: &Path) -> (Process, String) {
        const SCRIPT: &str = r#"
            printf test | gnome-keyring-daemon --unlock --foreground --components=secrets >/dev/null 2>&1 &
            until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames |
                grep -q org.freedesktop.secrets; do kill -0 $! || exit; sleep 0.05; done
            echo "$DBUS_SESSION_BUS_ADDRESS"; cat; kill $!"#;
        let mut session = Command::new("dbus-run-session");
        session.args(["--", "sh", "-c", SCRIPT]).env_remove("GNOME_KEYRING_CONTROL");
        let mut service =
            Process::start(session.envs(["HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"].map(|name| (name, folder))));
        let address = service.receive();
        assert!(!address.is_empty(), "install gnome-keyring");
        (service, address)
    }

    /// The files under `home` that hold any token or secret that the server has given out.
    pub fn files_with_secrets(&self) -> Vec<String> {
        let secrets = self.secrets();
        let holds_secret = |path: &PathBuf| {
            let text = String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned();
            secrets.iter().any(|secret| text.contains(secret))
        };
        let name = |path: PathBuf| path.file_name().unwrap().to_string_lossy().into_owned();
        files(self.home.path()).into_iter().filter(holds_secret).map(name).collect()
    }

    pub fn secrets(&self) -> Vec<String> {
        serde_json::from_value(self.seen("secrets")).unwrap()
    }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn agent(redirects: u32) -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(redirects);
    config.timeout_global(Some(PATIENCE)).build().new_agent()
}

/// Follows redirects, and gives the last status and page.
pub fn browse(url: &str) -> (u16, String) {
    let mut response = agent(5).get(url).call().unwrap();
    (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
}

/// Where the issuer sends the browser.
pub fn redirect_of(url: &str) -> String {
    agent(0).get(url).call().unwrap().headers()["location"].to_str().unwrap().to_owned()
}

/// A sign-in that waits for the browser.
pub struct Login {
    pub operation: Operation<()>,
    pub prompt: u64,
    pub url: String,
}

impl Login {
    pub fn begin(host: &Host, server: impl Into<ServerRef>) -> Result<Self> {
        let operation = host.login(server);
        match operation.next_blocking(Some(PATIENCE)).unwrap() {
            Message::Update(Update::Prompt(prompt)) => match prompt.question {
                Question::SignIn { url } => Ok(Self { operation, prompt: prompt.id, url }),
                other => panic!("{other:?}"),
            },
            Message::Done(Err(error)) => Err(error),
            other => panic!("{other:?}"),
        }
    }

    pub fn parameter(&self, name: &str) -> String {
        Url::parse(&self.url).unwrap().query_pairs().find(|(key, _)| key == name).unwrap().1.into_owned()
    }

    pub fn answer(self, answer: Answer) -> Result<()> {
        self.operation.answer(self.prompt, answer).unwrap();
        self.operation.wait()
    }

    pub fn finish(self) -> Result<()> {
        assert_eq!(browse(&self.url).0, 200);
        self.operation.wait()
    }
}

pub fn sign_in(host: &Host, server: impl Into<ServerRef>) -> Result<()> {
    Login::begin(host, server)?.finish()
}

/// The error of a sign-in that must fail before any address is offered.
pub fn refusal(host: &Host) -> Error {
    Login::begin(host, NOTES).err().expect("an address was offered")
}

/// The scopes of the token that reached the server.
pub fn call(host: &Host) -> Result<String> {
    host.call(NOTES, "scopes", Json::NULL).wait().map(|result| result.text())
}

/// For what only the clock brings about.
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(50));
    }
}
