//! One call by the model, from its name to its outcome. Whatever happens, the outcome is something to tell the model.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::attempt::Attempt;
use super::ledger::{Entry, Ledger, arguments_to_keep, arguments_to_show, id_to_keep, name_to_keep};
use super::offer::Offer;
use super::order::{Effect, Place};
use super::outcome::{AFTER_UNKNOWN_WRITE, CANCELLED_BEFORE_IT_RAN, Failure, Outcome, error_for_model};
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
    pub(super) calls: Mutex<Vec<(Arc<Entry>, Option<ToolResult>)>>,
}

/// A call that has its record, and its place in the order if it goes to a server.
pub(super) struct Accepted {
    work: Work,
    ledger: Ledger,
    waiter: Waiter,
    /// Where it stands in `calls`.
    index: usize,
}

enum Work {
    Tool { tool: Arc<OfferedTool>, arguments: String, place: Place },
    Search(Json),
    None(Failure),
}

enum Target {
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
    pub(super) fn accept(&self, call: &ModelCall, refusal: Option<&str>, waiter: &Waiter) -> Accepted {
        let target = self.route(call);
        let record = self.record_of(call, target.as_ref().ok());
        let waiter = waiter.for_call(ChatCall {
            chat_id: record.chat_id.clone(),
            call_id: Some(record.call_id.clone()),
            record_id: Some(record.id.clone()),
            prompt_turn: self.chat.0.gate.prompt_turn.clone(),
        });
        let work = match (refusal.map(String::from).or_else(|| refusal_for_mask(call)), target) {
            (Some(why), _) => Work::None(Failure::Refused(why)),
            (None, Err(mistake)) => Work::None(Failure::Mistake(mistake)),
            (None, Ok(Target::Search(arguments))) => Work::Search(arguments),
            (None, Ok(Target::Tool(tool, arguments))) => {
                let place = self.chat.0.queue.join(self.effect_of(&tool), waiter.operation_id());
                Work::Tool { tool, arguments, place }
            }
        };
        let entry = Entry::new(record);
        self.chat.0.records.lock().push(entry.clone());
        let mut calls = self.calls.lock();
        calls.push((entry.clone(), None));
        let ledger = Ledger::new(entry, waiter.clone(), self.chat.engine().events.clone());
        Accepted { work, ledger, waiter, index: calls.len() - 1 }
    }

    pub(super) async fn carry_out(&self, Accepted { work, mut ledger, waiter, index }: Accepted) -> Outcome {
        let (mut preface, mut server, mut kept_place) = (String::new(), String::new(), None);
        let working = async {
            match work {
                Work::None(failure) => Err(failure),
                Work::Search(arguments) => self.search(&arguments).await,
                Work::Tool { tool, arguments, place } => {
                    server.clone_from(&tool.server);
                    let (place, ledger, preface) = (kept_place.insert(place), &mut ledger, &mut preface);
                    Attempt { dispatch: self, tool: &tool, place, ledger, waiter: &waiter, preface }
                        .run(arguments)
                        .await
                }
            }
        };
        let done = tokio::select! { biased; () = self.cancelled.cancelled() => Err(Failure::Cancelled), done = working => done };
        let was_under_way = kept_place.as_ref().is_some_and(|place| place.is_outcome_unknown);
        let holds_back =
            kept_place.is_some_and(|place| place.holds_back_later_calls()) || matches!(done, Err(Failure::HeldBack));
        let done = match done {
            Ok(whole) => self.outcome_of(whole, &preface).await.map_err(Failure::Error),
            Err(failure) => Err(failure),
        };

        let mask = self.chat.engine().pool.mask();
        let failed = |why: &str| Outcome { holds_back, ..Outcome::failure(format!("{preface}{}", mask.text(why))) };
        let (state, outcome, error) = match done {
            Ok(outcome) => (if outcome.told.is_error { CallState::Failed } else { CallState::Done }, outcome, None),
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
        ledger.finish(state, &outcome.told.text[preface.len().min(outcome.told.text.len())..], error, &mask);
        outcome
    }

    /// By table, and through tool search's `call` to the real tool.
    fn route(&self, call: &ModelCall) -> Result<Target, String> {
        let found = match &self.offer.list.search {
            Some([finder, _]) if call.name == search::SEARCH_TOOL => {
                return finder.arguments(&call.arguments).map(Target::Search);
            }
            Some([_, caller]) if call.name == search::CALL_TOOL => {
                let (name, arguments) = search::read_call(&caller.arguments(&call.arguments)?);
                (self.offer.found_tool(&name)?, arguments)
            }
            _ => (self.offer.listed_tool(&call.name)?, call.arguments.clone()),
        };
        Ok(Target::Tool(found.0.clone(), found.1))
    }

    fn effect_of<'a>(&self, tool: &'a OfferedTool) -> Effect<'a> {
        // The list may be older than the server's own word on the tool.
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

    fn record_of(&self, call: &ModelCall, target: Option<&Target>) -> CallRecord {
        let (tool, arguments) = match target {
            Some(Target::Tool(tool, arguments)) => (Some(tool), arguments),
            _ => (None, &call.arguments),
        };
        let (roster, mask) = (self.chat.engine().pool.roster(), self.chat.engine().pool.mask());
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
        let mut rows: HashMap<_, _> = self
            .chat
            .servers()?
            .iter()
            .map(|server| server.listed())
            .map(|listed| (listed.id.clone(), listed))
            .collect();
        rows.retain(|id, _| self.only.as_ref().is_none_or(|only| only == id));
        let in_reach =
            move |tool: &OfferedTool| rows.get(&tool.server_id).is_some_and(|row| row.allows_tool(tool.tool.name()));
        let (tools, max_bytes, mask) =
            (self.offer.searchable.clone(), self.max_result_bytes, self.chat.engine().pool.mask());
        let is_quick = tools.is_quick_to_search(&query);
        let found =
            in_place_if(is_quick, move || search::found(&tools.find(&query, limit, in_reach), max_bytes, &mask))
                .await?;
        Ok(ToolResult::of_text(&found))
    }
}
