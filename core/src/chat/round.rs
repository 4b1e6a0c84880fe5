//! The methods of `Reply` that run one answer of the model. Its calls take effect in order, and each gets one result.

use futures_util::future::join_all;
use scopeguard::ScopeGuard;

use super::dispatch::{AcceptedCall, refusal_for_mask};
use super::ledger::arguments_to_show;
use super::outcome::{AFTER_UNKNOWN_WRITE, CANCELLED_BEFORE_IT_RAN, CallOutcome};
use super::{AppResult, Call, Reply};
use crate::model::digest::fresh_id;
use crate::operation::{Waiter, sized};
use crate::provider::{ModelCall, ModelResult, ModelTurn, TurnEnding, history, read_turn};
use crate::secrets::ModelMask;
use crate::{Format, Json, Operation, Result, words};

const AFTER_APP_CALL: &str = "This call did not run, because it had to wait for an earlier call of yours, whose result \
    you get only now. Send it again.";

/// How far a reply has come, and how much of its limits is left.
pub(super) struct Rounds {
    pub(super) done: bool,
    pub(super) stopped: Option<String>,
    count: usize,
    bytes_left: usize,
    last: Round,
}

#[derive(Default)]
struct Round {
    turn: ModelTurn,
    /// One for each call. A call to one of the app's tools has none yet.
    results: Vec<Option<ModelResult>>,
}

impl Round {
    fn messages(&self, format: Format) -> Vec<Json> {
        let pairs = self.turn.calls.iter().zip(&self.results);
        let results: Vec<_> = pairs.filter_map(|(call, result)| Some((call, result.as_ref()?))).collect();
        history(format, &self.turn, &results)
    }

    fn image_bytes(&self) -> usize {
        self.results.iter().flatten().flat_map(|result| &result.images).map(|image| image.base64.len()).sum()
    }
}

impl Rounds {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self { done: false, stopped: None, count: 0, bytes_left: max_bytes, last: Round::default() }
    }

    /// Counts the answer, and says why its calls must not run.
    fn begin(&mut self, turn: &ModelTurn, max_rounds: usize) -> Option<String> {
        if let TurnEnding::Stopped(why) = &turn.ending {
            self.stopped.get_or_insert_with(|| why.clone());
        }
        // A pause counts as a round, since a provider could pause without end.
        if !is_last(turn) {
            self.count += 1;
        }
        if self.count > max_rounds {
            let why =
                format!("The reply was stopped because it reached its limit of {max_rounds} rounds of tool calls.");
            self.stopped.get_or_insert(why);
        }
        let why = match &self.stopped {
            Some(why) => why,
            None if self.bytes_left == 0 => {
                "This reply has used up its room for tool results. Answer with what you have."
            }
            None => return None,
        };
        Some(format!("This call did not run. {why}"))
    }
}

fn is_last(turn: &ModelTurn) -> bool {
    turn.calls.is_empty() && turn.ending != TurnEnding::Paused
}

/// Who answers a call.
enum Answerer {
    Host(Box<AcceptedCall>),
    /// With the reason, if it must not run.
    App(Option<String>),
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
            arguments: arguments.as_ref().map(Json::as_text).unwrap_or_default(),
            app_kind: None,
        });
        // We do not see the rest of the answer, so it may hold reasoning.
        self.start_round(ModelTurn { calls: calls.collect(), has_reasoning: true, ..ModelTurn::default() })
    }

    /// The calls of the last round that are to the app's own tools, and so have no result yet.
    pub fn app_calls(&self) -> Vec<Call> {
        let Round { turn, results } = &self.0.rounds.lock().last;
        let open = turn.calls.iter().zip(results).filter(|(_, result)| result.is_none());
        let call = |call: &ModelCall| Call {
            id: Some(call.id.clone()).filter(|id| !id.is_empty()),
            name: call.name.clone(),
            arguments: Some(if call.has_free_input() {
                Json::of(&call.arguments)
            } else {
                arguments_to_show(&call.arguments)
            }),
        };
        open.map(|(open, _)| call(open)).collect()
    }

    /// Takes a result for each of [`app_calls`](Self::app_calls), in order. Gives the round's messages again, now
    /// whole: append these in place of what `run` gave.
    pub fn complete(&self, results: Vec<AppResult>) -> Result<Vec<Json>> {
        let format = self.0.dispatch.format;
        let mask = self.0.dispatch.chat.engine().pool.mask();
        let round = &mut self.0.rounds.lock().last;
        let open: Vec<_> = round.results.iter_mut().filter(|result| result.is_none()).collect();
        if open.len() != results.len() {
            return Err(words::chat::wrong_result_count(results.len(), open.len()));
        }
        let told = results.into_iter().map(|result| app_result_for_model(result, format, &mask));
        for (place, result) in open.into_iter().zip(told.collect::<Result<Vec<_>>>()?) {
            *place = Some(result);
        }
        Ok(round.messages(format))
    }

    fn start_round(&self, turn: ModelTurn) -> Operation<Vec<Json>> {
        let chat = &self.0.dispatch.chat;
        if let Err(error) = chat.check_process().and_then(|()| chat.0.order.refuse_own_handler()) {
            return Operation::ready(Err(error));
        }
        if turn.has_reasoning && self.0.dispatch.format.binds_reasoning_to_tools() {
            chat.0.lists.lock().bind_to(&self.0.dispatch.offer.list);
        }
        let reply = self.clone();
        chat.start(|waiter| async move { reply.round(turn, &waiter).await })
    }

    async fn round(&self, turn: ModelTurn, waiter: &Waiter) -> Result<Vec<Json>> {
        let _one_at_a_time = self.0.round_lock.lock().await;
        let dispatch = &self.0.dispatch;
        // The calls of a round that is dropped halfway must not be run a second time.
        let cancel_if_dropped = scopeguard::guard(self, |reply| {
            tracing::debug!(reply = reply.id(), "a round did not finish, so its reply is cancelled");
            reply.cancel();
        });
        let refusal = self.0.rounds.lock().begin(&turn, self.0.max_rounds);
        let answer = |answerer| async move {
            match answerer {
                Answerer::Host(accepted) => Some(dispatch.carry_out(*accepted).await),
                Answerer::App(refusal) => refusal.map(CallOutcome::failure),
            }
        };
        let mut outcomes = join_all(self.assign(&turn.calls, refusal, waiter).into_iter().map(answer)).await;
        if dispatch.cancelled.is_cancelled() {
            fail_unanswered(&mut outcomes, CANCELLED_BEFORE_IT_RAN);
        }
        if let Some(first) = outcomes.iter().position(|outcome| outcome.as_ref().is_some_and(|done| done.holds_back)) {
            fail_unanswered(&mut outcomes[first..], AFTER_UNKNOWN_WRITE);
        }
        for outcome in outcomes.iter_mut().flatten() {
            dispatch.show_images(outcome).await?;
        }
        let bytes_left = self.0.rounds.lock().bytes_left;
        let bytes_left = dispatch.share_out(outcomes.iter_mut().flatten().collect(), bytes_left).await?;

        let is_done = is_last(&turn);
        let round = Round { turn, results: outcomes.into_iter().map(|outcome| Some(outcome?.told)).collect() };
        let format = dispatch.format;
        let (messages, round) = sized(round.image_bytes(), move || (round.messages(format), round)).await?;
        ScopeGuard::into_inner(cancel_if_dropped);
        let mut rounds = self.0.rounds.lock();
        rounds.bytes_left = bytes_left;
        rounds.done = is_done;
        rounds.last = round;
        if is_done || rounds.stopped.is_some() {
            dispatch.chat.0.lists.lock().saw_last_answer(&dispatch.offer.list);
        }
        Ok(messages)
    }

    /// Says who answers each call. The app runs its own calls only after the round, so nothing that follows one of
    /// them can run now.
    fn assign(&self, calls: &[ModelCall], mut refusal: Option<String>, waiter: &Waiter) -> Vec<Answerer> {
        let mut follows_app_call = false;
        let assign = |call: &ModelCall| {
            if call.app_kind.is_some() || self.0.app_tools.contains(&call.name) {
                let refusal = refusal.clone().or_else(|| refusal_for_mask(call));
                follows_app_call |= refusal.is_none() && !self.0.dispatch.is_parallel;
                return Answerer::App(refusal);
            }
            if follows_app_call {
                refusal.get_or_insert_with(|| AFTER_APP_CALL.into());
            }
            Answerer::Host(Box::new(self.0.dispatch.accept(call, refusal.as_deref(), waiter)))
        };
        calls.iter().map(assign).collect()
    }
}

/// Answers the calls that were left for the app.
fn fail_unanswered(outcomes: &mut [Option<CallOutcome>], why: &str) {
    for outcome in outcomes {
        outcome.get_or_insert_with(|| CallOutcome::failure(why));
    }
}

fn app_result_for_model(result: AppResult, format: Format, mask: &ModelMask) -> Result<ModelResult> {
    const EMPTY: &str = "The result is empty.";
    let masked = |text: &str| if text.trim().is_empty() { EMPTY.into() } else { mask.text(text).into_owned() };
    match result {
        AppResult::Text(text) => Ok(ModelResult::success(masked(&text))),
        AppResult::Failure { error } => Ok(ModelResult::failure(masked(&error))),
        AppResult::Item { item } if format == Format::OpenAiResponses => {
            Ok(ModelResult { item: Some(mask.json(&Json::of(&item)).to_value()?), ..ModelResult::success(EMPTY) })
        }
        AppResult::Item { .. } => Err(words::chat::item_in_other_format()),
    }
}

fn mint_id() -> String {
    format!("call_{}", fresh_id())
}
