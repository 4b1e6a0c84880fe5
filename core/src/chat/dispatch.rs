//! Carries out the model's calls for `Reply::run` and `Chat::call_tool`, from a call's name to its outcome.
//! Whatever happens, the outcome is something to tell the model.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::attempt::Attempt;
use super::ledger::{Ledger, SharedRecord, arguments_to_keep, arguments_to_show, id_to_keep, name_to_keep};
use super::offer::Offer;
use super::order::{Effect, PlaceInOrder};
use super::outcome::{AFTER_UNKNOWN_WRITE, CANCELLED_BEFORE_IT_RAN, CallOutcome, Failure, error_for_model};
use super::{Chat, Notice, ReplyOptions};
use crate::catalog::OfferedTool;
use crate::model::digest::fresh_id;
use crate::operation::{ChatCall, Waiter, in_place_if};
use crate::pool::Server;
use crate::provider::{ModelCall, search};
use crate::secrets::{MODEL_MASK, ModelMask};
use crate::{CallOptions, CallRecord, CallState, Format, Json, Tool, ToolResult};

/// What the calls of one reply share.
pub(super) struct Dispatch {
    pub(super) chat: Chat,
    pub(super) reply_id: String,
    pub(super) offer: Offer,
    /// The id of the server that `@name` chose.
    pub(super) only: Option<String>,
    pub(super) is_parallel: bool,
    pub(super) call_options: CallOptions,
    /// The format that results are shaped for.
    pub(super) format: Format,
    pub(super) max_result_bytes: usize,
    pub(super) cancelled: CancellationToken,
    pub(super) notices: Mutex<Vec<Notice>>,
    /// The record of each call, with the whole result once there is one.
    pub(super) calls: Mutex<Vec<(Arc<SharedRecord>, Option<ToolResult>)>>,
}

/// A call that has its record, and its place in the order if it goes to a server.
pub(super) struct AcceptedCall {
    work: Work,
    ledger: Ledger,
    waiter: Waiter,
    /// Where it stands in `calls`.
    index: usize,
}

/// What is left to do for a call.
enum Work {
    Tool { tool: Arc<OfferedTool>, arguments: String, place: PlaceInOrder },
    Search(Json),
    Fail(Failure),
}

/// What a call's name leads to, with the arguments for it.
enum CallTarget {
    Tool(Arc<OfferedTool>, String),
    Search(Json),
}

/// Why a call must not run, if it would write the mask where the credential stood.
pub(super) fn refusal_for_mask(call: &ModelCall) -> Option<String> {
    ModelMask::is_quoted_in(&call.arguments).then(|| {
        format!(
            "This call did not run, because its arguments hold {MODEL_MASK}. That stands for a credential which you \
             cannot see, and sending it would put these words in the credential's place. Edit around it: change only \
             the parts that do not hold it, and do not write the whole text again."
        )
    })
}

impl Dispatch {
    pub(super) fn new(chat: Chat, offer: Offer, format: Format, options: &ReplyOptions) -> Self {
        Self {
            reply_id: fresh_id(),
            offer,
            only: None,
            is_parallel: options.parallel.unwrap_or(chat.0.is_parallel),
            call_options: CallOptions { timeout: options.timeout, ..CallOptions::default() },
            format,
            max_result_bytes: options.max_result_bytes.unwrap_or(chat.engine().options.max_result_bytes),
            cancelled: CancellationToken::new(),
            notices: Mutex::default(),
            calls: Mutex::default(),
            chat,
        }
    }

    pub(super) fn notice(&self, notice: Notice) {
        let mut notices = self.notices.lock();
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    /// Calls are ordered by when they get here. With a `refusal` the call is only recorded.
    pub(super) fn accept(&self, call: &ModelCall, refusal: Option<&str>, waiter: &Waiter) -> AcceptedCall {
        let target = self.route(call);
        let record = self.record_of(call, target.as_ref().ok());
        let waiter = waiter.for_call(ChatCall {
            chat_id: record.chat_id.clone(),
            call_id: Some(record.call_id.clone()),
            record_id: Some(record.id.clone()),
            prompt_turn: self.chat.0.gate.prompt_turn.clone(),
        });
        let work = match (refusal.map(String::from).or_else(|| refusal_for_mask(call)), target) {
            (Some(why), _) => Work::Fail(Failure::Refused(why)),
            (None, Err(mistake)) => Work::Fail(Failure::Mistake(mistake)),
            (None, Ok(CallTarget::Search(arguments))) => Work::Search(arguments),
            (None, Ok(CallTarget::Tool(tool, arguments))) => {
                let place = self.chat.0.order.join(self.effect_of(&tool), waiter.operation_id());
                Work::Tool { tool, arguments, place }
            }
        };
        let shared = SharedRecord::new(record);
        self.chat.0.records.lock().push(shared.clone());
        let mut calls = self.calls.lock();
        calls.push((shared.clone(), None));
        let ledger = Ledger::new(shared, waiter.clone(), self.chat.engine().events.clone());
        AcceptedCall { work, ledger, waiter, index: calls.len() - 1 }
    }

    pub(super) async fn carry_out(&self, call: AcceptedCall) -> CallOutcome {
        let AcceptedCall { work, mut ledger, waiter, index } = call;
        // These live outside `working`, because they are needed after a cancellation has dropped it.
        let mut preface = String::new();
        let mut server = String::new();
        let mut kept_place = None;
        let working = async {
            match work {
                Work::Fail(failure) => Err(failure),
                Work::Search(arguments) => self.search(&arguments).await,
                Work::Tool { tool, arguments, place } => {
                    server.clone_from(&tool.server);
                    let attempt = Attempt {
                        dispatch: self,
                        tool: &tool,
                        place: kept_place.insert(place),
                        ledger: &mut ledger,
                        waiter: &waiter,
                        preface: &mut preface,
                    };
                    attempt.run(arguments).await
                }
            }
        };
        let done = tokio::select! {
            biased;
            () = self.cancelled.cancelled() => Err(Failure::Cancelled),
            done = working => done,
        };
        let was_under_way = kept_place.as_ref().is_some_and(|place| place.is_outcome_unknown);
        let holds_back =
            kept_place.is_some_and(|place| place.holds_back_later_calls()) || matches!(done, Err(Failure::HeldBack));
        let done = match done {
            Ok(whole) => self.outcome_of(whole, &preface).await.map_err(Failure::Error),
            Err(failure) => Err(failure),
        };

        let mask = self.chat.engine().pool.mask();
        let failed =
            |why: &str| CallOutcome { holds_back, ..CallOutcome::failure(format!("{preface}{}", mask.text(why))) };
        let (state, outcome, error) = match done {
            Ok(outcome) if outcome.told.is_error => (CallState::Failed, outcome, None),
            Ok(outcome) => (CallState::Done, outcome, None),
            Err(Failure::Refused(why)) => (CallState::Refused, failed(&why), None),
            Err(Failure::HeldBack) => (CallState::Refused, failed(AFTER_UNKNOWN_WRITE), None),
            Err(Failure::Mistake(why)) => (CallState::Failed, failed(&why), None),
            Err(Failure::Error(error)) => {
                let error = error.about(&server).into_version_for_model();
                (CallState::Failed, failed(&error_for_model(&server, &error)), Some(error))
            }
            Err(Failure::Cancelled) if was_under_way => {
                let why = "The user cancelled this call while it was running, so its outcome is unknown.";
                (CallState::Cancelled, failed(why), None)
            }
            Err(Failure::Cancelled) => (CallState::Cancelled, failed(CANCELLED_BEFORE_IT_RAN), None),
        };
        self.calls.lock()[index].1 = outcome.source.as_ref().map(|source| source.whole.clone());
        let without_preface = outcome.told.text.get(preface.len()..).unwrap_or_default();
        ledger.finish(state, without_preface, error, &mask);
        tracing::debug!(server, reply = self.reply_id, ?state, holds_back, "a model's call has ended");
        outcome
    }

    /// Finds the call's tool, also if it is called through tool search. `Err` is a message for the model.
    fn route(&self, call: &ModelCall) -> Result<CallTarget, String> {
        let (tool, arguments) = match &self.offer.list.search {
            Some([finder, _]) if call.name == search::SEARCH_TOOL => {
                return finder.arguments(&call.arguments).map(CallTarget::Search);
            }
            Some([_, caller]) if call.name == search::CALL_TOOL => {
                let (name, arguments) = search::read_call(&caller.arguments(&call.arguments)?);
                (self.offer.found_tool(&name)?, arguments)
            }
            _ => (self.offer.listed_tool(&call.name)?, call.arguments.clone()),
        };
        Ok(CallTarget::Tool(tool.clone(), arguments))
    }

    fn effect_of<'a>(&self, tool: &'a OfferedTool) -> Effect<'a> {
        // A pinned list may call a tool read-only that the server no longer does.
        let still_reads = |server: Arc<Server>| {
            server.known_tools().is_some_and(|tools| tools.tool(tool.tool.name()).is_some_and(Tool::is_read_only))
        };
        if self.is_parallel {
            Effect::Unordered
        } else if tool.tool.is_read_only() && self.server_for(tool).is_ok_and(still_reads) {
            Effect::Read { server_id: &tool.server_id, tool: tool.tool.name() }
        } else {
            Effect::Write
        }
    }

    fn record_of(&self, call: &ModelCall, target: Option<&CallTarget>) -> CallRecord {
        let (tool, arguments) = match target {
            Some(CallTarget::Tool(tool, arguments)) => (Some(tool), arguments),
            _ => (None, &call.arguments),
        };
        let roster = self.chat.engine().pool.roster();
        let mask = self.chat.engine().pool.mask();
        let title = |tool: &OfferedTool| {
            name_to_keep(roster.by_id(&tool.server_id).map_or(&*tool.server, |item| item.listed.title()), &mask)
        };
        CallRecord {
            id: fresh_id(),
            call_id: id_to_keep(&call.id, &mask),
            reply_id: self.reply_id.clone(),
            chat_id: self.chat.id().into(),
            server: tool.map(|tool| tool.server.clone()),
            title: tool.map(|tool| title(tool)),
            tool: name_to_keep(tool.map_or(&*call.name, |tool| tool.tool.name()), &mask),
            arguments: arguments_to_keep(&arguments_to_show(arguments), &mask),
            state: CallState::Waiting,
            progress: None,
            duration: None,
            outcome: None,
            error: None,
        }
    }

    /// Finds only what could be called now.
    async fn search(&self, arguments: &Json) -> Result<ToolResult, Failure> {
        let (query, limit) = search::read_search(arguments);
        let mut rows = HashMap::new();
        for server in self.chat.servers()? {
            let listed = server.listed();
            if self.only.as_ref().is_none_or(|only| *only == listed.id) {
                rows.insert(listed.id.clone(), listed);
            }
        }
        let in_reach =
            move |tool: &OfferedTool| rows.get(&tool.server_id).is_some_and(|row| row.allows_tool(tool.tool.name()));
        let tools = self.offer.searchable.clone();
        let max_bytes = self.max_result_bytes;
        let mask = self.chat.engine().pool.mask();
        let is_quick = tools.is_quick_to_search(&query);
        let found =
            in_place_if(is_quick, move || search::found(&tools.find(&query, limit, in_reach), max_bytes, &mask))
                .await?;
        Ok(ToolResult::of_text(&found))
    }
}
