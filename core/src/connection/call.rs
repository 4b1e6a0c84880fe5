//! A call from its request to its final result, through the rounds in which the server asks for input and the task that
//! it may become. The pool calls tools with it, and `features` everything else.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use reqwest::header::HeaderMap;
use scopeguard::ScopeGuard;
use tokio::time::sleep;

use super::envelope::{MAX_CONTROL_BYTES, check_control_size};
use super::forms::{Candidate, is_acceptance};
use super::outgoing::{Members, Request};
use super::pages::PAGES_REQUIRED;
use super::router::server_error;
use super::waiting::Waiting;
use super::{Caller, Connection, Era, input, param_headers};
use crate::model::ordered::json;
use crate::operation::sized;
use crate::words::connection as words;
use crate::{Error, Json, Object, Progress, Result, Tool};

const DEFAULT_POLL: Duration = Duration::from_millis(500);
const SHORTEST_POLL: Duration = Duration::from_millis(10);

impl Connection {
    /// `tool` is the definition, if the server lists one under `name`.
    pub(crate) async fn call_tool(
        &self,
        name: &str,
        tool: Option<&Tool>,
        arguments: &Json,
        caller: &Arc<Caller>,
    ) -> Result<Object> {
        let mut params = Members::of_tool_call(name, arguments);
        let mut headers = None;
        if let Some(tool) = tool {
            if self.era != Era::Modern && requires_task(tool) && self.takes_calls_as_tasks() {
                params.push("task", &Json::EMPTY_OBJECT);
            }
            if self.mirrors_headers() {
                let bytes = tool.json().as_str().len() + arguments.as_str().len();
                let (tool, arguments) = (tool.clone(), arguments.clone());
                headers = Some(sized(bytes, move || param_headers::for_arguments(&tool, &arguments)).await?);
            }
        }
        self.call("tools/call", &params, Some(name), headers.as_ref(), caller).await
    }

    fn takes_calls_as_tasks(&self) -> bool {
        let path = ["tasks", "requests", "tools", "call"];
        path.iter().try_fold(self.capabilities.clone(), |offered, key| offered.get(key)).is_some()
    }

    /// Any request that the app makes, to its final result.
    pub(super) async fn call(
        &self,
        method: &'static str,
        params: &Members,
        subject: Option<&str>,
        headers: Option<&HeaderMap>,
        caller: &Arc<Caller>,
    ) -> Result<Object> {
        let request = Request { subject, headers, caller: Some(caller), ..self.request_for(method, params) };
        let result = match self.link.request(request).await {
            Err(error) if error.code() == Some(PAGES_REQUIRED) => {
                Box::pin(self.after_pages(request, error, caller)).await?
            }
            outcome => outcome?,
        };
        if matches!(ResultType::of(&result), ResultType::Complete) {
            return Ok(result);
        }
        // The server has begun, so nothing that fails from here on may be sent again.
        Box::pin(self.continue_call(request, result, caller)).await.map_err(|error| error.with_may_have_run(true))
    }

    async fn continue_call(&self, request: Request<'_>, mut result: Object, caller: &Arc<Caller>) -> Result<Object> {
        let mut rounds = 0;
        let mut waiting = Waiting::default();
        loop {
            match ResultType::of(&result) {
                ResultType::Complete => return Ok(result),
                ResultType::Task(task) => return self.follow_task(task, caller).await,
                ResultType::Unknown => return Err(Error::server_bug(words::unknown_result_type())),
                ResultType::InputRequired => {}
            }
            let mut params = request.params.clone();
            if asks_something(&result)? {
                self.count_round(&mut rounds)?;
                let answers = self.gather_input(&result, &mut HashSet::new(), caller).await?;
                let answers = answers.unwrap_or(Json::EMPTY_OBJECT);
                let has_page = answers.object().is_some_and(|all| all.members().any(|(_, one)| is_acceptance(&one)));
                waiting = if has_page { Waiting::for_page() } else { Waiting::default() };
                params.push("inputResponses", &answers);
            } else if result.get("requestState").is_some() {
                waiting.pause(&self.link.router, caller).await?;
            } else {
                // Without state the next request is the same call anew, which must not be made over and over.
                self.count_round(&mut rounds)?;
            }
            if let Some(state) = result.get("requestState") {
                params.push("requestState", &state);
            }
            result = self.link.request(Request { params: &params, ..request }).await?;
        }
    }

    pub(super) fn count_round(&self, rounds: &mut usize) -> Result<()> {
        let limit = self.context().options.max_input_rounds;
        *rounds += 1;
        if *rounds > limit {
            return Err(Error::past_limit(words::too_many_input_rounds(), "max_input_rounds", limit));
        }
        Ok(())
    }

    /// Answers the `inputRequests` whose keys are not yet in `answered`.
    async fn gather_input(
        &self,
        result: &Object,
        answered: &mut HashSet<String>,
        caller: &Arc<Caller>,
    ) -> Result<Option<Json>> {
        check_control_size(result.json().as_str(), words::input_request_too_large)?;
        let Some(requests) = result.get("inputRequests").and_then(|requests| requests.object()) else {
            return Ok(None);
        };
        let mut answers = IndexMap::new();
        for (key, request) in requests.members() {
            if !answered.insert(key.to_string()) {
                continue;
            }
            let method = request.object().and_then(|request| request.string("method")).unwrap_or_default();
            let params = request.get("params").and_then(|params| params.object());
            let asking = vec![Candidate { id: None, caller: caller.clone() }];
            let answer = input::answer(&self.link.router, &method, params.as_ref(), asking).await;
            answers.insert(key, answer.map_err(|refusal| refusal.for_app(&self.context().excerpt(&method)))?);
        }
        Ok(if answers.is_empty() { None } else { Some(Json::of(&answers)) })
    }

    async fn follow_task(&self, mut task: Object, caller: &Arc<Caller>) -> Result<Object> {
        check_control_size(task.raw("taskId").unwrap_or_default(), words::task_too_large)?;
        let id = task.string("taskId").ok_or_else(|| Error::server_bug(words::task_without_id()))?;
        let params = Members::of(&json!({ "taskId": id }));
        let about = |method| Request { subject: Some(&id), ..self.request_for(method, &params) };
        let cancel_on_drop = scopeguard::guard(about("tasks/cancel"), |cancel| self.link.request_and_forget(cancel));
        let mut answered = HashSet::new();
        let mut rounds = 0;
        for polls in 1.. {
            check_control_size(task.raw("status").unwrap_or_default(), words::task_too_large)?;
            let status = task.string("status").unwrap_or_default();
            let outcome = match (status.as_str(), task.get("result"), task.get("error")) {
                ("working", ..) => None,
                // In 2025 the result has a request of its own, which also carries the server's questions.
                _ if self.era != Era::Modern => {
                    Some(self.link.request(Request { caller: Some(caller), ..about("tasks/result") }).await)
                }
                ("completed", Some(result), _) => {
                    let result = sized(result.as_str().len(), move || result.result_object()).await?;
                    Some(result.ok_or_else(|| Error::server_bug(words::task_result_not_an_object())))
                }
                ("failed", _, Some(error)) => {
                    let context = self.context().clone();
                    Some(Err(sized(error.as_str().len(), move || server_error(&context, &error)).await?))
                }
                ("cancelled", ..) => Some(Err(words::task_cancelled())),
                // A task that is over when it is announced has its outcome in the first poll.
                ("completed" | "failed", ..) if polls == 1 => None,
                ("input_required", ..) => {
                    if let Some(answers) = self.gather_input(&task, &mut answered, caller).await? {
                        self.count_round(&mut rounds)?;
                        let mut params = params.clone();
                        params.push("inputResponses", &answers);
                        self.link.request(Request { params: &params, ..about("tasks/update") }).await?;
                    }
                    None
                }
                _ => Some(Err(Error::server_bug(words::task_without_outcome()))),
            };
            if let Some(outcome) = outcome {
                ScopeGuard::into_inner(cancel_on_drop);
                return outcome;
            }
            check_control_size(task.json().as_str(), words::task_too_large)?;
            let message = task.string("statusMessage");
            caller.progress(self.context(), Progress { progress: f64::from(polls), message, ..Progress::default() });
            let asked = task.get("pollIntervalMs").or_else(|| task.get("pollInterval")).and_then(|ms| ms.decode().ok());
            let pause = asked.map_or(DEFAULT_POLL, Duration::from_millis);
            sleep(pause.min(caller.deadline.quiet / 2).max(SHORTEST_POLL)).await;
            task = self.link.request(about("tasks/get")).await?;
        }
        unreachable!("the deadline ends the polling")
    }
}

fn asks_something(result: &Object) -> Result<bool> {
    check_control_size(result.json().as_str(), words::input_request_too_large)?;
    let requests = result.get("inputRequests").and_then(|requests| requests.object());
    Ok(requests.is_some_and(|requests| requests.members().next().is_some()))
}

fn requires_task(tool: &Tool) -> bool {
    let support = tool.definition().get("execution").and_then(|execution| execution.get("taskSupport"));
    support.is_some_and(|support| support.as_str() == "\"required\"")
}

enum ResultType {
    Complete,
    InputRequired,
    Task(Object),
    Unknown,
}

impl ResultType {
    fn of(result: &Object) -> Self {
        match result.raw("resultType") {
            Some("\"complete\"") => Self::Complete,
            Some("\"input_required\"") => Self::InputRequired,
            Some("\"task\"") => Self::Task(result.clone()),
            Some(_) => Self::Unknown,
            // Before 2026, a task is announced under `task`.
            None => {
                let task = result.get("task").filter(|task| task.as_str().len() <= MAX_CONTROL_BYTES);
                let task = task.and_then(|task| task.object());
                task.filter(|task| task.raw("taskId").is_some()).map_or(Self::Complete, Self::Task)
            }
        }
    }
}
