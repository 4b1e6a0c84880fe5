//! One round: the model's calls run side by side, and each gets exactly one result.

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use super::Reply;
use super::budget::fair_share;
use super::dispatch::{Outcome, arguments_to_show};
use crate::digest::fresh_id;
use crate::operation::Waiter;
use crate::provider::{ModelCall, ModelResult, Turn, read_turn, result_messages};
use crate::{Error, Json, Operation, Result};

/// A call in no provider's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The provider's id, if it gave one.
    #[serde(default)]
    pub id: Option<String>,
    /// The tool's name as the model sees it.
    pub name: String,
    /// An object, or a string that holds the model's text.
    #[serde(default)]
    pub arguments: Option<Json>,
}

/// What one of the app's own tools gave. In JSON, a string alone will do.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "a string, or an object with `error`")]
pub enum AppResult {
    /// It worked.
    Text(String),
    /// It failed.
    Failure {
        /// What to tell the model.
        error: String,
    },
}

pub(super) struct Rounds {
    pub(super) done: bool,
    pub(super) stopped: Option<String>,
    count: usize,
    bytes_left: usize,
    last: Round,
}

#[derive(Default)]
struct Round {
    replay: Vec<Json>,
    /// A call to one of the app's tools has no result yet.
    calls: Vec<(ModelCall, Option<ModelResult>)>,
}

impl Rounds {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self { done: false, stopped: None, count: 0, bytes_left: max_bytes, last: Round::default() }
    }

    /// Counts a round of calls, and says why they must not run.
    fn begin(&mut self, cut_off: bool, max_rounds: usize) -> Option<String> {
        self.count += 1;
        if self.count > max_rounds {
            let why =
                format!("The reply was stopped because it reached its limit of {max_rounds} rounds of tool calls.");
            self.stopped.get_or_insert(why);
        }
        let why = match &self.stopped {
            Some(why) => why,
            None if cut_off => {
                "Your answer was cut off by the token limit, so the call may be incomplete. Send a shorter one."
            }
            None if self.bytes_left == 0 => {
                "This reply has used up its room for tool results. Answer with what you have."
            }
            None => return None,
        };
        Some(format!("This call did not run. {why}"))
    }
}

/// Cancels the reply if a round is dropped halfway, since its calls must not be run a second time.
struct Unfinished<'a>(Option<&'a Reply>);

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        self.0.inspect(|reply| reply.cancel());
    }
}

impl Reply {
    /// Takes the provider's whole response and runs its calls. Gives the messages to append: the model's turn as it
    /// must be replayed, then the results. It fails only if the response cannot be read or the host closes.
    pub fn run(&self, response: impl Into<Json>) -> Operation<Vec<Json>> {
        match read_turn(self.0.dispatch.format, &response.into(), mint_id) {
            Ok(turn) => self.start_round(turn),
            Err(error) => Operation::ready(Err(error)),
        }
    }

    /// For apps that decode a stream or a provider themselves. Gives only the result messages.
    pub fn run_calls(&self, calls: Vec<Call>) -> Operation<Vec<Json>> {
        let calls = calls.into_iter().map(|Call { id, name, arguments }| ModelCall {
            id: id.unwrap_or_else(mint_id),
            name,
            arguments: arguments
                .map(|json| json.string().map_or_else(|| json.to_string(), String::from))
                .unwrap_or_default(),
        });
        self.start_round(Turn { replay: Vec::new(), calls: calls.collect(), cut_off: false })
    }

    /// The calls of the last round that are to the app's own tools, and so have no result yet.
    pub fn app_calls(&self) -> Vec<Call> {
        let call = |call: &ModelCall| Call {
            id: Some(call.id.clone()).filter(|id| !id.is_empty()),
            name: call.name.clone(),
            arguments: Some(arguments_to_show(&call.arguments)),
        };
        self.0
            .rounds
            .lock()
            .last
            .calls
            .iter()
            .filter(|(_, result)| result.is_none())
            .map(|(open, _)| call(open))
            .collect()
    }

    /// Takes a result for each of [`app_calls`](Self::app_calls), in order. Gives the round's messages again, now
    /// whole: append these in place of what `run` gave.
    pub fn complete(&self, results: Vec<AppResult>) -> Result<Vec<Json>> {
        let round = &mut self.0.rounds.lock().last;
        let open: Vec<_> = round.calls.iter_mut().map(|(_, result)| result).filter(|result| result.is_none()).collect();
        if open.len() != results.len() {
            return Err(Error::invalid(format!("{} results were given for {} calls", results.len(), open.len()))
                .with_hint("Give one for each of `app_calls`, in order."));
        }
        for (place, result) in open.into_iter().zip(results) {
            let (text, is_error) = match result {
                AppResult::Text(text) => (text, false),
                AppResult::Failure { error } => (error, true),
            };
            let text = if text.trim().is_empty() { "The result is empty.".into() } else { text };
            *place = Some(ModelResult { is_error, ..ModelResult::failure(text) });
        }
        Ok(self.messages(round))
    }

    fn start_round(&self, turn: Turn) -> Operation<Vec<Json>> {
        let reply = self.clone();
        self.0.dispatch.chat.start(|waiter| async move { Ok(reply.round(turn, &waiter).await) })
    }

    async fn round(&self, Turn { replay, calls, cut_off }: Turn, waiter: &Waiter) -> Vec<Json> {
        let _turn = self.0.turn.lock().await;
        let mut unfinished = Unfinished(Some(self));
        let refusal = (!calls.is_empty()).then(|| self.0.rounds.lock().begin(cut_off, self.0.max_rounds)).flatten();
        let run = |call| {
            let refusal = refusal.as_deref();
            async move {
                let call: &ModelCall = call;
                match (self.0.app_tools.contains(&call.name), refusal) {
                    (true, refusal) => refusal.map(|why| Outcome { told: ModelResult::failure(why), whole: None }),
                    (false, refusal) => Some(self.0.dispatch.call(call, refusal, waiter).await),
                }
            }
        };
        let mut outcomes = join_all(calls.iter().map(run)).await;
        unfinished.0 = None;

        let mut rounds = self.0.rounds.lock();
        rounds.bytes_left = self.fit(outcomes.iter_mut().flatten().collect(), rounds.bytes_left);
        rounds.done = calls.is_empty();
        let results = outcomes.into_iter().map(|outcome| outcome.map(|outcome| outcome.told));
        rounds.last = Round { replay, calls: calls.into_iter().zip(results).collect() };
        self.messages(&rounds.last)
    }

    /// Cuts the tools' results to fit in `available`, and returns what is left of it.
    fn fit(&self, outcomes: Vec<&mut Outcome>, available: usize) -> usize {
        // Our own failures are short and must stay whole.
        let failures = outcomes.iter().filter(|outcome| outcome.whole.is_none()).map(|outcome| outcome.told.text.len());
        let available = available.saturating_sub(failures.sum());
        let results: Vec<_> =
            outcomes.into_iter().filter_map(|Outcome { told, whole }| Some((told, whole.as_ref()?))).collect();
        let sizes = || results.iter().map(|(told, _)| told.text.len());
        let Some(share) = fair_share(sizes(), available) else { return available - sizes().sum::<usize>() };
        for (told, whole) in results.into_iter().filter(|(told, _)| told.text.len() > share) {
            *told = self.0.dispatch.present(whole, share);
        }
        0
    }

    fn messages(&self, round: &Round) -> Vec<Json> {
        let results: Vec<_> = round.calls.iter().filter_map(|(call, result)| Some((call, result.as_ref()?))).collect();
        let results = (!results.is_empty()).then(|| result_messages(self.0.dispatch.format, &results));
        round.replay.iter().cloned().chain(results.into_iter().flatten()).collect()
    }
}

fn mint_id() -> String {
    format!("call_{}", fresh_id())
}
