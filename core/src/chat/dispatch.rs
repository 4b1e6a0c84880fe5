//! One call by the model, from its name to its outcome. Whatever happens, the outcome is something to tell the model.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::ledger::{Entry, Ledger};
use super::offer::Offer;
use super::{Chat, Notice};
use crate::catalog::OfferedTool;
use crate::digest::fresh_id;
use crate::operation::{Waiter, blocking};
use crate::policy::nearest;
use crate::provider::{ModelCall, ModelResult, present, search};
use crate::{CallOptions, CallRecord, CallState, Error, Format, Json, ToolResult};

const OUTCOME_BYTES: usize = 300;

/// What the calls of one reply share.
pub(super) struct Dispatch {
    pub(super) chat: Chat,
    pub(super) reply_id: String,
    pub(super) offer: Arc<Offer>,
    /// The id of the server that `@name` chose.
    pub(super) only: Option<String>,
    pub(super) call_options: CallOptions,
    /// The format that results are shaped for.
    pub(super) format: Format,
    pub(super) max_result_bytes: usize,
    pub(super) cancelled: CancellationToken,
    pub(super) notices: Mutex<Vec<Notice>>,
    /// The record of each call, with the whole result once there is one.
    pub(super) calls: Mutex<Vec<(Arc<Entry>, Option<ToolResult>)>>,
}

pub(super) enum Failure {
    Refused(String),
    /// The model can put it right.
    Mistake(String),
    Error(Error),
    Cancelled,
}

impl Failure {
    pub(super) fn gone() -> Self {
        Self::Mistake("The server no longer has this tool.".into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// What the model is told, with the whole result if that may need cutting further.
pub(super) struct Outcome {
    pub(super) told: ModelResult,
    pub(super) whole: Option<ToolResult>,
}

enum Target {
    Tool(Arc<OfferedTool>, String),
    Search(Json),
}

impl Dispatch {
    pub(super) fn notice(&self, notice: Notice) {
        let mut notices = self.notices.lock();
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    pub(super) fn present(&self, result: &ToolResult, max_text_bytes: usize) -> ModelResult {
        present(self.format, result, max_text_bytes, self.chat.engine().options.max_image_bytes)
    }

    /// With a `refusal` the call is only recorded.
    pub(super) async fn call(&self, call: &ModelCall, refusal: Option<&str>, waiter: &Waiter) -> Outcome {
        let target = self.route(call);
        let (place, mut ledger) = self.open_record(call, target.as_ref().ok(), waiter);
        let server = match &target {
            Ok(Target::Tool(tool, _)) => {
                self.chat.engine().pool.roster().by_id(&tool.server_id).and_then(|seat| seat.server.clone().ok())
            }
            _ => None,
        };
        let work = async {
            match (refusal, target) {
                (Some(why), _) => Err(Failure::Refused(why.into())),
                (None, Ok(Target::Tool(tool, arguments))) => {
                    self.run_tool(&tool, &arguments, &mut ledger, waiter).await
                }
                (None, Ok(Target::Search(arguments))) => self.search(&arguments).await,
                (None, Err(mistake)) => Err(Failure::Mistake(mistake)),
            }
        };
        let done =
            tokio::select! { biased; () = self.cancelled.cancelled() => Err(Failure::Cancelled), done = work => done };
        let failed = |text: String| Outcome { told: ModelResult::failure(text), whole: None };
        let (state, outcome, error) = match done {
            Ok(outcome) => (if outcome.told.is_error { CallState::Failed } else { CallState::Done }, outcome, None),
            Err(Failure::Refused(why)) => (CallState::Refused, failed(why), None),
            Err(Failure::Mistake(why)) => (CallState::Failed, failed(why), None),
            Err(Failure::Error(error)) => (CallState::Failed, failed(for_model(&error)), Some(error)),
            Err(Failure::Cancelled) => {
                let sequel =
                    if ledger.has_run() { "while it was running, so its outcome is unknown" } else { "before it ran" };
                (CallState::Cancelled, failed(format!("The user cancelled this call {sequel}.")), None)
            }
        };
        self.calls.lock()[place].1.clone_from(&outcome.whole);
        let masker = server.map(|server| server.context.masker.clone()).unwrap_or_default();
        ledger.finish(state, Some(masker.excerpt(&outcome.told.text, OUTCOME_BYTES)), error);
        outcome
    }

    /// By table, and through tool search's `call` to the real tool.
    fn route(&self, call: &ModelCall) -> Result<Target, String> {
        let (name, arguments) = match &self.offer.search {
            Some([finder, _]) if call.name == search::SEARCH_TOOL => {
                return finder.arguments(&call.arguments).map(Target::Search);
            }
            Some([_, caller]) if call.name == search::CALL_TOOL => {
                search::read_call(&caller.arguments(&call.arguments)?)
            }
            _ => (call.name.clone(), call.arguments.clone()),
        };
        let tool = self.offer.tool(&name).ok_or_else(|| {
            let likely = nearest(&name, self.offer.tools.iter().map(|tool| tool.definition.name.as_str()));
            let advice = likely
                .map_or("Use only the tools that you were given.".into(), |likely| format!("Did you mean `{likely}`?"));
            format!("There is no tool `{}`. {advice}", &name[..name.floor_char_boundary(OUTCOME_BYTES)])
        })?;
        Ok(Target::Tool(tool.clone(), arguments))
    }

    fn open_record(&self, call: &ModelCall, target: Option<&Target>, waiter: &Waiter) -> (usize, Ledger) {
        let (tool, arguments) = match target {
            Some(Target::Tool(tool, arguments)) => (Some(tool), arguments),
            _ => (None, &call.arguments),
        };
        let (engine, roster) = (self.chat.engine(), self.chat.engine().pool.roster());
        let entry = Entry::new(CallRecord {
            id: fresh_id(),
            call_id: call.id.clone(),
            reply_id: self.reply_id.clone(),
            chat_id: self.chat.id().into(),
            server: tool.map(|tool| tool.server.clone()),
            title: tool
                .map(|tool| roster.by_id(&tool.server_id).map_or(&*tool.server, |seat| seat.listed.title()).into()),
            tool: tool.map_or(&*call.name, |tool| tool.tool.name()).into(),
            arguments: arguments_to_show(arguments),
            state: CallState::Waiting,
            progress: None,
            duration: None,
            outcome: None,
            error: None,
        });
        self.chat.0.records.lock().push(entry.clone());
        let mut calls = self.calls.lock();
        calls.push((entry.clone(), None));
        (calls.len() - 1, Ledger::new(entry, waiter.clone(), engine.events.clone()))
    }

    async fn run_tool(
        &self,
        tool: &OfferedTool,
        arguments: &str,
        ledger: &mut Ledger,
        waiter: &Waiter,
    ) -> Result<Outcome, Failure> {
        self.server_for(tool)?;
        let arguments = tool.definition.arguments(arguments).map_err(Failure::Mistake)?;
        let mut server = self.admit(tool, &arguments, ledger, waiter).await?;
        ledger.enter(CallState::Running);
        if !server.is_ready() {
            // A start can take minutes, in which the settings may change.
            server.lease().await?;
            server = self.admit(tool, &arguments, ledger, waiter).await?;
            ledger.enter(CallState::Running);
        }
        let name = tool.tool.name();
        server.known_tools().filter(|tools| tools.tool(name).is_some()).ok_or_else(Failure::gone)?;
        let result =
            server.call_tool(name, &arguments, &self.call_options, waiter, Some(ledger.progress_sink())).await?;
        Ok(Outcome { told: self.present(&result, self.max_result_bytes), whole: Some(result) })
    }

    async fn search(&self, arguments: &Json) -> Result<Outcome, Failure> {
        let (query, limit) = search::read_search(arguments);
        let (offer, only, max_bytes) = (self.offer.clone(), self.only.clone(), self.max_result_bytes);
        let in_reach = move |tool: &OfferedTool| only.as_ref().is_none_or(|only| *only == tool.server_id);
        let told = blocking(move || Ok(search::found(&offer.find(&query, limit, in_reach), max_bytes))).await?;
        Ok(Outcome { whole: Some(ToolResult::of_text(&told.text)), told })
    }
}

/// Without the hint, which is for the app's people, and without the server's log.
fn for_model(error: &Error) -> String {
    let cause = error.cause().split(crate::error::LOG_TAIL).next().unwrap_or_default();
    let sequel = match error.may_have_run() && error.kind() != crate::ErrorKind::Server {
        true => " Its outcome is unknown: it may have run, so check before you repeat it.",
        false => "",
    };
    format!("The call to server `{}` failed: {cause}.{sequel}", error.server().unwrap_or_default())
}

/// Text that is not JSON becomes a string.
pub(super) fn arguments_to_show(text: &str) -> Json {
    match text.trim() {
        "" | "null" => Json::EMPTY_OBJECT,
        text => Json::parse(text).unwrap_or_else(|_| Json::of(text)),
    }
}
