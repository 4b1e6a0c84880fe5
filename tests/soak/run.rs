//! The calls, the disturbances, and the checks.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;
use toolberth::{ErrorKind, Host, Inbox, Letter, Message, Result, ToolResult};

use crate::disturb::{Disturber, Harmed, options};
use crate::fleet::Fleet;
use crate::machine::{Usage, has_children, kill_child, limit_descriptors};

const MOST_IN_FLIGHT: usize = 128;
const SAMPLES: usize = 200;
/// No call may stay open for longer than it takes to connect and time out.
const PATIENCE: Duration = Duration::from_secs(300);
/// A call that is made this soon after a server was told to die may still reach it.
const DYING_TIME: Duration = Duration::from_millis(200);
/// Each new thread takes another of the allocator's arenas, and each arena keeps some freed memory.
const ARENAS_FILL_TIME: Duration = Duration::from_secs(30);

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

#[derive(Debug)]
struct OpenCall {
    number: usize,
    server: usize,
    tool: &'static str,
    /// Whether it ends its server's process, session or only stream.
    is_harmful: bool,
    made_at: Instant,
}

struct Soak {
    host: Host,
    fleet: Fleet,
    random: Rng,
    inbox: Inbox<ToolResult>,
    disturber: Disturber,
    open: HashMap<u64, OpenCall>,
    /// For each server: a call that was made before this may fail through no fault of its own.
    harmed_until: Vec<Instant>,
    fates: Vec<Fate>,
    tally: BTreeMap<String, usize>,
}

pub fn run(plan: &Plan) {
    let at_start = Usage::now();
    let home = tempfile::tempdir().unwrap();
    let fleet = Fleet::new(&plan.program, plan.servers, home.path());
    limit_descriptors();
    let host = Host::open(options(&home.path().join("home"))).unwrap();
    let disturber = Disturber::new(&host, &home.path().join("home"), &fleet.rows);
    let unread_events = host.events();

    let (random, inbox, fates) = (Rng::with_seed(plan.seed), Inbox::new().unwrap(), vec![Fate::Open; plan.calls]);
    let (open, harmed_until, tally) = (HashMap::new(), vec![Instant::now(); plan.servers], BTreeMap::new());
    let mut soak = Soak { host, fleet, random, inbox, disturber, open, harmed_until, fates, tally };
    let started = Instant::now();
    let samples = soak.make_calls(plan);
    println!("seed {}: {} calls to {} servers in {:.0?}", plan.seed, plan.calls, plan.servers, started.elapsed());
    soak.tally.iter().for_each(|(what, count)| println!("{count:>9} {what}"));

    let Soak { host, fleet, inbox, disturber, fates, .. } = soak;
    disturber.check_secrets();
    host.close();
    assert_eq!(unread_events.wait().unwrap_err().kind(), ErrorKind::Closed);
    assert!(inbox.next(Duration::ZERO).unwrap().is_none(), "a message came after the last call ended");
    drop((host, inbox));
    check_runs(&fates, &fleet.count_runs(plan.calls));
    assert!(!has_children(), "a process is left");
    check_level(&samples, plan);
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
        let server = self.random.usize(..self.fleet.rows.len());
        let row = &self.fleet.rows[server];
        let is_streamable = row.url.as_ref().is_some_and(|url| url.ends_with("/mcp"));
        let tool = match (self.random.usize(..2000), row.command.is_some()) {
            (0, true) => "crash",
            (1 | 2, true) => "pid",
            (3, true) => "exit_after",
            (0, false) => "hang_up",
            (1, false) => "cut",
            (2 | 20..30, false) => "http_error",
            (3, false) if is_streamable => "expire",
            (4..20, _) => "hang",
            (30 | 31, _) => "big",
            _ => "echo",
        };
        let mut arguments = json!({ "text": call.to_string() });
        match tool {
            "big" => arguments["bytes"] = json!(2 << 20),
            "http_error" => arguments["status"] = json!(self.random.choice([500, 502, 503, 504])),
            _ => {}
        }
        let is_harmful = matches!(tool, "crash" | "pid" | "exit_after" | "expire") || tool == "cut" && !is_streamable;
        let made_at = Instant::now();
        let operation = self.host.call(row.name.as_ref().unwrap(), tool, arguments);
        let operation = self.inbox.add(operation).unwrap();
        self.open.insert(operation, OpenCall { number: call, server, tool, is_harmful, made_at });
        if self.random.usize(..100) == 0 {
            self.inbox.cancel(operation);
        }
    }

    fn read(&mut self, Letter { operation, message }: Letter<ToolResult>) {
        match message {
            // Only `hang` reports progress.
            Message::Update(_) => self.inbox.cancel(operation),
            Message::Done(outcome) => {
                let call = self.open.remove(&operation).expect("a call ended twice");
                if call.is_harmful {
                    self.harmed_until[call.server] = Instant::now() + DYING_TIME;
                }
                self.fates[call.number] = self.judge(&call, outcome);
            }
        }
    }

    fn is_excused(&self, call: &OpenCall) -> bool {
        call.made_at < self.harmed_until[call.server]
            || self.open.values().any(|other| other.server == call.server && other.is_harmful)
    }

    fn judge(&mut self, open: &OpenCall, outcome: Result<ToolResult>) -> Fate {
        use ErrorKind::{Cancelled, Connect, Disabled, Disconnected, Http, Limit};
        let (call, tool) = (open.number, open.tool);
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
                let is_expected = match (error.kind(), tool) {
                    (Cancelled, _) | (Http, "http_error") | (Limit, "big") | (Disconnected, "hang_up" | "cut") => true,
                    (Disabled | Disconnected, _) => self.is_excused(open),
                    (Connect, _) => error.cause().contains("SIGKILL") && self.is_excused(open),
                    _ => false,
                };
                assert!(is_expected, "call {call} to `{tool}`: {error:?}");
                let ran = if error.may_have_run() { "may have run" } else { "never ran" };
                self.count(&format!("failed: {:?}, {ran}", error.kind()));
                if error.may_have_run() { Fate::MayHaveRun } else { Fate::NeverRan }
            }
        }
    }

    fn disturb(&mut self) {
        let (what, harmed) = self.disturber.disturb(&mut self.random);
        let servers = match harmed {
            Harmed::Nobody => 0..0,
            Harmed::Server(place) => place..place + 1,
            Harmed::All => 0..self.harmed_until.len(),
        };
        self.harmed_until[servers].iter_mut().for_each(|until| *until = Instant::now().max(*until));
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
fn check_level(samples: &[Usage], plan: &Plan) {
    let quarters: Vec<_> = samples.chunks(samples.len().div_ceil(4)).map(Usage::median).collect();
    quarters.iter().zip(1..).for_each(|(usage, quarter)| println!("median of quarter {quarter}: {usage:?}"));
    let (early, late) = (quarters[1], quarters[quarters.len() - 1]);
    let is_level = |early: usize, late: usize| late <= early * 5 / 4 + 2048;
    assert!(is_level(early.heap_kib, late.heap_kib), "the heap grew");
    assert!(plan.duration < 4 * ARENAS_FILL_TIME || is_level(early.memory_kib, late.memory_kib), "memory grew");
    assert!(late.threads <= early.threads + plan.servers, "threads grew");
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
