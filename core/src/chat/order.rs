//! The order in which a chat's calls take effect and are asked about: the order in which they came.
//!
//! Calls stand in stages. A write has a stage to itself, and neighbouring reads share one. A stage runs when all
//! earlier ones are over.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::operation::operation_being_handled;
use crate::{Error, Result};

/// What a call may do to the calls around it.
#[derive(Clone, Copy)]
pub(super) enum Effect<'a> {
    Write,
    /// A server's other tools may share a cursor or a page with this one, so only the same tool overlaps there.
    Read {
        server_id: &'a str,
        tool: &'a str,
    },
    /// The app has turned ordering off.
    Unordered,
}

#[derive(Default)]
pub(super) struct Queue(Mutex<Line>);

#[derive(Default)]
struct Line {
    stages: VecDeque<Stage>,
    /// How many stages are over, which is also the number of the first one.
    stages_over: usize,
    /// The calls that may yet need a prompt, by ticket. Each is woken when it becomes the first.
    undecided: BTreeMap<u64, Arc<Notify>>,
    next_ticket: u64,
    /// How many places each operation holds.
    operations: HashMap<u64, usize>,
}

#[derive(Default)]
struct Stage {
    /// The tool that reads on each server. `None` if no other call may join.
    reading: Option<HashMap<String, String>>,
    calls: usize,
    signal: Arc<Signal>,
}

#[derive(Default)]
struct Signal {
    /// Cancelled when the stage's turn has come.
    turn: CancellationToken,
    is_held_back: AtomicBool,
}

impl Queue {
    pub(super) fn join(self: &Arc<Self>, effect: Effect, operation: u64) -> Place {
        let mut line = self.0.lock();
        let (ticket, is_first) = (line.next_ticket, Arc::new(Notify::new()));
        line.next_ticket += 1;
        line.undecided.insert(ticket, is_first.clone());
        *line.operations.entry(operation).or_default() += 1;
        let stage = line.stage_for(effect);
        let is_write = matches!(effect, Effect::Write);
        Place { queue: self.clone(), operation, ticket, is_first, stage, is_write, is_outcome_unknown: false }
    }

    /// A call from one of the chat's own handlers would wait for the call that waits for that handler.
    pub(super) fn refuse_own_handler(&self) -> Result<()> {
        if self.0.lock().operations.contains_key(&operation_being_handled()) {
            return Err(Error::invalid("a chat's own handler cannot make a call through that chat")
                .with_hint("Use `host.call`, which waits for no other call."));
        }
        Ok(())
    }
}

impl Line {
    fn stage_for(&mut self, effect: Effect) -> Option<(usize, Arc<Signal>)> {
        match effect {
            Effect::Unordered => return None,
            Effect::Write => self.stages.push_back(Stage::default()),
            Effect::Read { server_id, tool } => {
                let last = self.stages.back_mut().and_then(|stage| stage.reading.as_mut());
                if last.is_none_or(|reading| reading.entry(server_id.into()).or_insert_with(|| tool.into()) != tool) {
                    let reading = Some(HashMap::from([(server_id.into(), tool.into())]));
                    self.stages.push_back(Stage { reading, ..Stage::default() });
                }
            }
        }
        self.stages[0].signal.turn.cancel();
        let place = self.stages.len() - 1;
        self.stages[place].calls += 1;
        Some((self.stages_over + place, self.stages[place].signal.clone()))
    }

    fn decide(&mut self, ticket: u64) {
        if self.undecided.remove(&ticket).is_some() {
            self.undecided.values().take(1).for_each(|first| first.notify_one());
        }
    }
}

/// A call's place. Dropping it lets the next ones go.
pub(super) struct Place {
    queue: Arc<Queue>,
    operation: u64,
    ticket: u64,
    is_first: Arc<Notify>,
    stage: Option<(usize, Arc<Signal>)>,
    is_write: bool,
    /// The call has been sent, and nobody knows yet what became of it.
    pub(super) is_outcome_unknown: bool,
}

/// The call was made without knowing that an earlier write may not have happened, or may yet.
pub(super) struct HeldBack;

impl Place {
    pub(super) fn has_to_wait(&self) -> bool {
        self.stage.as_ref().is_some_and(|(_, signal)| !signal.turn.is_cancelled())
    }

    pub(super) async fn turn(&self) -> Result<(), HeldBack> {
        let Some((_, signal)) = &self.stage else { return Ok(()) };
        signal.turn.cancelled().await;
        if signal.is_held_back.load(Ordering::Relaxed) { Err(HeldBack) } else { Ok(()) }
    }

    /// Waits until no earlier call may still need a prompt.
    pub(super) async fn turn_to_ask(&self) {
        let is_behind = || {
            let undecided = &self.queue.0.lock().undecided;
            undecided.contains_key(&self.ticket) && undecided.keys().next() != Some(&self.ticket)
        };
        while is_behind() {
            self.is_first.notified().await;
        }
    }

    /// Lets later calls be asked about.
    pub(super) fn decided(&self) {
        self.queue.0.lock().decide(self.ticket);
    }

    pub(super) fn holds_back_later_calls(&self) -> bool {
        self.is_write && self.is_outcome_unknown
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let line = &mut *self.queue.0.lock();
        line.decide(self.ticket);
        let places = line.operations.remove(&self.operation).unwrap_or_default();
        if places > 1 {
            line.operations.insert(self.operation, places - 1);
        }
        let Some((number, _)) = self.stage else { return };
        if self.holds_back_later_calls() {
            for later in line.stages.iter_mut().skip(1) {
                later.signal.is_held_back.store(true, Ordering::Relaxed);
                later.reading = None;
            }
        }
        line.stages[number - line.stages_over].calls -= 1;
        while line.stages.pop_front_if(|first| first.calls == 0).is_some() {
            line.stages_over += 1;
        }
        line.stages.front().inspect(|first| first.signal.turn.cancel());
    }
}
