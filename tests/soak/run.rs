//! The calls, the disturbances, and the checks.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;
use toolberth::{ErrorKind, Host, HostOptions, Inbox, Letter, Message, Result, SecretStore, ToolResult};

use crate::fleet::Fleet;
use crate::machine::{Usage, has_children, kill_child};

const MOST_IN_FLIGHT: usize = 128;
const SAMPLES: usize = 200;
/// No call may stay open for longer than it takes to connect and time out.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Plan {
    pub program: String,
    pub seed: u64,
    pub servers: usize,
    pub calls: usize,
    pub duration: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Answered,
    MayHaveRun,
    NeverRan,
    Open,
}

struct Soak {
    host: Host,
    fleet: Fleet,
    random: Rng,
    inbox: Inbox<ToolResult>,
    /// Each open operation's call and tool.
    open: HashMap<u64, (usize, &'static str)>,
    fates: Vec<Fate>,
    tally: BTreeMap<String, usize>,
}

pub fn run(plan: &Plan) {
    let at_start = Usage::now();
    let home = tempfile::tempdir().unwrap();
    let fleet = Fleet::new(&plan.program, plan.servers, home.path());
    let (home_path, secret_store) = (Some(home.path().join("home")), Some(SecretStore::Memory));
    let options = HostOptions { home: home_path, secret_store, allow_commands: true, ..HostOptions::default() };
    let host = Host::open(options).unwrap();
    fleet.rows.iter().for_each(|row| drop(host.save_server(row.clone()).wait().unwrap()));
    host.set_enabled(true).wait().unwrap();
    let unread_events = host.events();

    let (random, inbox, fates) = (Rng::with_seed(plan.seed), Inbox::new().unwrap(), vec![Fate::Open; plan.calls]);
    let mut soak = Soak { host, fleet, random, inbox, open: HashMap::new(), fates, tally: BTreeMap::new() };
    let started = Instant::now();
    let samples = soak.make_calls(plan);
    println!("seed {}: {} calls to {} servers in {:.0?}", plan.seed, plan.calls, plan.servers, started.elapsed());
    soak.tally.iter().for_each(|(what, count)| println!("{count:>9} {what}"));

    let Soak { host, fleet, inbox, fates, .. } = soak;
    host.close();
    assert_eq!(unread_events.wait().unwrap_err().kind(), ErrorKind::Closed);
    assert!(inbox.next(Duration::ZERO).unwrap().is_none(), "a message came after the last call ended");
    drop((host, inbox));
    check_runs(&fates, &fleet.count_runs(plan.calls));
    assert!(!has_children(), "a process is left");
    check_level(&samples, plan.servers);
    check_given_back(at_start);
}

impl Soak {
    fn make_calls(&mut self, plan: &Plan) -> Vec<Usage> {
        let (started, mut samples) = (Instant::now(), Vec::new());
        for call in 0..plan.calls {
            let due = started + plan.duration.mul_f64(call as f64 / plan.calls as f64);
            while let Some(letter) = self.inbox.next(due.saturating_duration_since(Instant::now())).unwrap() {
                self.read(letter);
            }
            self.wait_until_fewer_than(MOST_IN_FLIGHT);
            self.call(call);
            // As often for each server, however many there are.
            if self.random.usize(..10 * plan.servers) == 0 {
                self.disturb();
            }
            if call % plan.calls.div_ceil(SAMPLES) == 0 {
                samples.push(Usage::now());
            }
        }
        self.wait_until_fewer_than(1);
        samples
    }

    fn wait_until_fewer_than(&mut self, calls: usize) {
        while self.open.len() >= calls {
            let letter = self.inbox.next(PATIENCE).unwrap();
            self.read(letter.unwrap_or_else(|| panic!("these calls never ended: {:?}", self.open)));
        }
    }

    fn call(&mut self, call: usize) {
        let row = &self.fleet.rows[self.random.usize(..self.fleet.rows.len())];
        let tool = match (self.random.usize(..2000), row.command.is_some()) {
            (0, true) => "crash",
            (1 | 2, true) => "pid",
            (3, true) => "exit_after",
            (0, false) => "hang_up",
            (1, false) => "cut",
            (2, false) => "http_error",
            (3, false) if row.url.as_ref().is_some_and(|url| url.ends_with("/mcp")) => "expire",
            (4..20, _) => "hang",
            _ => "echo",
        };
        let operation = self.host.call(row.name.as_ref().unwrap(), tool, json!({ "text": call.to_string() }));
        let operation = self.inbox.add(operation).unwrap();
        self.open.insert(operation, (call, tool));
        if self.random.usize(..100) == 0 {
            self.inbox.cancel(operation);
        }
    }

    fn read(&mut self, Letter { operation, message }: Letter<ToolResult>) {
        match message {
            // Only `hang` reports progress.
            Message::Update(_) => self.inbox.cancel(operation),
            Message::Done(outcome) => {
                let (call, tool) = self.open.remove(&operation).expect("a call ended twice");
                self.fates[call] = self.judge(call, tool, outcome);
            }
        }
    }

    fn judge(&mut self, call: usize, tool: &str, outcome: Result<ToolResult>) -> Fate {
        use ErrorKind::{Cancelled, Connect, Disabled, Disconnected, Http};
        match outcome {
            Ok(result) => {
                match tool {
                    "echo" => assert_eq!(result.text(), call.to_string(), "a call got another's result"),
                    "pid" if kill_child(result.text().parse().unwrap()) => self.count("kills"),
                    _ => {}
                }
                self.count("answered");
                Fate::Answered
            }
            Err(error) => {
                let is_expected = matches!(error.kind(), Cancelled | Disabled | Disconnected)
                    || (error.kind(), tool) == (Http, "http_error")
                    || error.kind() == Connect && error.cause().contains("SIGKILL");
                assert!(is_expected, "call {call} to `{tool}`: {error:?}");
                let ran = if error.may_have_run() { "may have run" } else { "never ran" };
                self.count(&format!("failed: {:?}, {ran}", error.kind()));
                if error.may_have_run() { Fate::MayHaveRun } else { Fate::NeverRan }
            }
        }
    }

    fn disturb(&mut self) {
        let place = self.random.usize(..self.fleet.rows.len());
        let (host, row) = (&self.host, &mut self.fleet.rows[place]);
        let save = |row: &toolberth::ServerRow| drop(host.save_server(row.clone()).wait().unwrap());
        let what = match self.random.usize(..40) {
            0 => {
                [false, true].into_iter().for_each(|enabled| host.set_enabled(enabled).wait().unwrap());
                "flips of the master switch"
            }
            1 => {
                [true, false].into_iter().for_each(|suspended| host.set_suspended(suspended).unwrap());
                "suspensions"
            }
            2..10 => {
                [false, true].into_iter().for_each(|enabled| save(&toolberth::ServerRow { enabled, ..row.clone() }));
                "flips of a server's switch"
            }
            10..25 => {
                let entries = if row.command.is_some() { &mut row.env } else { &mut row.headers };
                entries.insert("EDIT".into(), format!("secret-{}", self.random.u32(..)).as_str().into());
                save(row);
                "edits that reconnect"
            }
            _ => {
                row.title = Some(format!("Title {}", self.random.u32(..)));
                save(row);
                "edits of a title"
            }
        };
        self.count(what);
    }

    fn count(&mut self, what: &str) {
        *self.tally.entry(what.into()).or_default() += 1;
    }
}

fn check_runs(fates: &[Fate], runs: &[u8]) {
    for (call, (fate, runs)) in fates.iter().zip(runs).enumerate() {
        let fits = matches!((fate, runs), (Fate::Answered, 1) | (Fate::MayHaveRun, 0 | 1) | (Fate::NeverRan, 0));
        assert!(fits, "call {call} is {fate:?} and ran {runs} times");
    }
    let answered = fates.iter().filter(|fate| **fate == Fate::Answered).count();
    assert!(answered > fates.len() * 3 / 4, "only {answered} calls were answered");
}

/// The first quarter is left out, because caches and pools fill in it.
fn check_level(samples: &[Usage], servers: usize) {
    let quarters: Vec<_> = samples.chunks(samples.len().div_ceil(4)).map(Usage::median).collect();
    quarters.iter().zip(1..).for_each(|(usage, quarter)| println!("median of quarter {quarter}: {usage:?}"));
    let (early, late) = (quarters[1], quarters[quarters.len() - 1]);
    assert!(late.memory_kib <= early.memory_kib * 5 / 4 + 2048, "memory grew");
    assert!(late.threads <= early.threads + servers, "threads grew");
    assert!(late.descriptors <= early.descriptors + MOST_IN_FLIGHT, "descriptors grew");
}

fn check_given_back(at_start: Usage) {
    /// The watchdogs' lifeline and tokio's pipe for signals last as long as the process.
    const KEPT_DESCRIPTORS: usize = 4;
    let is_back =
        |now: Usage| now.threads == at_start.threads && now.descriptors <= at_start.descriptors + KEPT_DESCRIPTORS;
    // A thread is counted for a moment after its last work.
    let closed = Instant::now();
    while !is_back(Usage::now()) {
        assert!(closed.elapsed() < PATIENCE / 10, "{:?} after closing, and {at_start:?} before opening", Usage::now());
        std::thread::yield_now();
    }
    println!("before opening: {at_start:?}\nafter closing: {:?}", Usage::now());
}
