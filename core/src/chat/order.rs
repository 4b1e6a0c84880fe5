//! Makes a chat's calls take effect, and be asked about, in the order in which they came. `Dispatch` lines them up.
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
use crate::{Result, words};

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
pub(super) struct CallOrder(Mutex<OrderState>);

#[derive(Default)]
struct OrderState {
    stages: VecDeque<CallStage>,
    /// How many stages are over, which is also the number of the first one.
    stages_over: usize,
    /// The calls that may yet need a prompt, by ticket. Each is woken when it becomes the first.
    undecided: BTreeMap<u64, Arc<Notify>>,
    next_ticket: u64,
    /// How many places each operation holds.
    operations: HashMap<u64, usize>,
}

#[derive(Default)]
struct CallStage {
    /// The tool that reads on each server. `None` if no other call may join.
    reading: Option<HashMap<String, String>>,
    calls: usize,
    signal: Arc<StageSignal>,
}

#[derive(Default)]
struct StageSignal {
    /// Used as a latch: it is cancelled when the stage's turn has come.
    turn: CancellationToken,
    is_held_back: AtomicBool,
}

impl CallOrder {
    pub(super) fn join(self: &Arc<Self>, effect: Effect, operation: u64) -> PlaceInOrder {
        let mut state = self.0.lock();
        let ticket = state.next_ticket;
        let is_first = Arc::new(Notify::new());
        state.next_ticket += 1;
        state.undecided.insert(ticket, is_first.clone());
        *state.operations.entry(operation).or_default() += 1;
        let stage = state.stage_for(effect);
        let is_write = matches!(effect, Effect::Write);
        PlaceInOrder { order: self.clone(), operation, ticket, is_first, stage, is_write, is_outcome_unknown: false }
    }

    /// A call from one of the chat's own handlers would wait for the call that waits for that handler.
    pub(super) fn refuse_own_handler(&self) -> Result<()> {
        if self.0.lock().operations.contains_key(&operation_being_handled()) {
            return Err(words::chat::call_from_own_handler());
        }
        Ok(())
    }
}

impl OrderState {
    fn stage_for(&mut self, effect: Effect) -> Option<(usize, Arc<StageSignal>)> {
        match effect {
            Effect::Unordered => return None,
            Effect::Write => self.stages.push_back(CallStage::default()),
            Effect::Read { server_id, tool } => {
                let has_joined = self.stages.back_mut().is_some_and(|last| last.admit_read(server_id, tool));
                if !has_joined {
                    let reading = Some(HashMap::from([(server_id.into(), tool.into())]));
                    self.stages.push_back(CallStage { reading, ..CallStage::default() });
                }
            }
        }
        self.start_first_stage();
        let place = self.stages.len() - 1;
        self.stages[place].calls += 1;
        Some((self.stages_over + place, self.stages[place].signal.clone()))
    }

    fn start_first_stage(&self) {
        if let Some(first) = self.stages.front() {
            first.signal.turn.cancel();
        }
    }

    fn decide(&mut self, ticket: u64) {
        if self.undecided.remove(&ticket).is_some()
            && let Some(first) = self.undecided.values().next()
        {
            first.notify_one();
        }
    }
}

impl CallStage {
    /// A stage of reads takes one more, unless another tool of the same server is in it.
    fn admit_read(&mut self, server_id: &str, tool: &str) -> bool {
        let Some(reading) = &mut self.reading else { return false };
        reading.entry(server_id.into()).or_insert_with(|| tool.into()) == tool
    }
}

/// A call's place. Dropping it lets the next ones go.
pub(super) struct PlaceInOrder {
    order: Arc<CallOrder>,
    operation: u64,
    ticket: u64,
    is_first: Arc<Notify>,
    stage: Option<(usize, Arc<StageSignal>)>,
    is_write: bool,
    /// The call has been sent, and nobody knows yet what became of it.
    pub(super) is_outcome_unknown: bool,
}

/// The call must not run, because the outcome of an earlier write is unknown and the model has not been told yet.
pub(super) struct HeldBack;

impl PlaceInOrder {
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
            let undecided = &self.order.0.lock().undecided;
            undecided.contains_key(&self.ticket) && undecided.keys().next() != Some(&self.ticket)
        };
        while is_behind() {
            self.is_first.notified().await;
        }
    }

    /// Lets later calls be asked about.
    pub(super) fn decided(&self) {
        self.order.0.lock().decide(self.ticket);
    }

    pub(super) fn holds_back_later_calls(&self) -> bool {
        self.is_write && self.is_outcome_unknown
    }
}

impl Drop for PlaceInOrder {
    fn drop(&mut self) {
        let state = &mut *self.order.0.lock();
        state.decide(self.ticket);
        let places = state.operations.remove(&self.operation).unwrap_or_default();
        if places > 1 {
            state.operations.insert(self.operation, places - 1);
        }
        let Some((number, _)) = self.stage else { return };
        if self.holds_back_later_calls() {
            for later in state.stages.iter_mut().skip(1) {
                later.signal.is_held_back.store(true, Ordering::Relaxed);
                later.reading = None;
            }
        }
        state.stages[number - state.stages_over].calls -= 1;
        while state.stages.pop_front_if(|first| first.calls == 0).is_some() {
            state.stages_over += 1;
        }
        state.start_first_stage();
    }
}
