//! The one call loop: a request, the rounds in which the server asks for input, and the task it may become.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use indexmap::IndexMap;
use reqwest::header::HeaderMap;
use serde_json::json;
use tokio::time::sleep;

use super::deadline::Deadline;
use super::envelope::{MAX_CONTROL_BYTES, check_control_size};
use super::exchange::server_error;
use super::forms::Candidate;
use super::link::Request;
use super::{Connection, Era, ServerContext, input, members, param_headers};
use crate::operation::{Waiter, sized};
use crate::{Error, ErrorKind, HostOptions, Json, Object, Progress, Result, Tool, Update};

const DEFAULT_POLL: Duration = Duration::from_millis(500);
const SHORTEST_POLL: Duration = Duration::from_millis(10);

/// Takes the progress of a model's call in place of the waiter.
pub(crate) type ProgressSink = Arc<dyn Fn(Progress) + Send + Sync>;

/// Whom a request is made for, and how long they wait.
pub(crate) struct Caller {
    pub(super) waiter: Waiter,
    pub(super) deadline: Deadline,
    sink: Option<ProgressSink>,
    /// Its request was dropped without an answer, so the server may still be at work on it.
    pub(super) has_given_up: AtomicBool,
}

impl Caller {
    /// The time limit runs from now.
    pub(crate) fn new(
        waiter: Waiter,
        options: &HostOptions,
        timeout: Option<Duration>,
        sink: Option<ProgressSink>,
    ) -> Arc<Self> {
        let deadline = Deadline::new(timeout.unwrap_or(options.call_timeout), options.max_call_time);
        Arc::new(Self { waiter, deadline, sink, has_given_up: AtomicBool::new(false) })
    }

    /// Takes the server's words as they came.
    pub(super) fn progress(&self, context: &ServerContext, progress: Progress) {
        self.deadline.renew();
        let words = progress.message.as_deref();
        match &self.sink {
            Some(sink) => sink(Progress { message: words.map(|words| context.excerpt_for_model(words)), ..progress }),
            None => {
                let message = words.map(|words| context.excerpt(words));
                self.waiter.post(Update::Progress(Progress { message, ..progress }));
            }
        }
    }

    pub(super) fn mark_sent(&self) {
        self.waiter.mark_sent();
    }

    /// [`within_deadline`](Self::within_deadline) for a request that changes nothing, and so has no reason to say that it may have run.
    pub(crate) async fn reading_within_deadline<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.within_deadline(work).await.map_err(|error| error.with_may_have_run(false))
    }

    /// Ends `work` when the time limit passes, which cancels its request at the server.
    pub(crate) async fn within_deadline<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            outcome = work => outcome,
            error = self.deadline.passed() => Err(error),
        }
    }
}

impl Connection {
    /// `tool` is the definition, if the server lists one under `name`.
    pub(crate) async fn call_tool(
        &self,
        name: &str,
        tool: Option<&Tool>,
        arguments: &Json,
        caller: &Arc<Caller>,
    ) -> Result<Object> {
        let execution = tool.filter(|_| self.era != Era::Modern).and_then(|tool| tool.definition().get("execution"));
        let as_task = execution
            .and_then(|execution| execution.get("taskSupport"))
            .is_some_and(|need| need.as_str() == "\"required\"");
        let task = if as_task { r#","task":{}"# } else { "" };
        let params = [r#""name":"#, Json::of(name).as_str(), r#","arguments":"#, arguments.as_str(), task].concat();
        let headers = match tool.filter(|_| self.mirrors_headers()) {
            Some(tool) => {
                let (bytes, tool, arguments) =
                    (tool.json().as_str().len() + params.len(), tool.clone(), arguments.clone());
                Some(sized(bytes, move || param_headers::for_arguments(&tool, &arguments)).await?)
            }
            None => None,
        };
        self.call("tools/call", &params, Some(name), headers.as_ref(), caller).await
    }

    /// Any request that the app makes, to its final result.
    pub(crate) async fn call(
        &self,
        method: &'static str,
        params: &str,
        subject: Option<&str>,
        headers: Option<&HeaderMap>,
        caller: &Arc<Caller>,
    ) -> Result<Object> {
        let request = Request { subject, headers, caller: Some(caller), ..self.request_for(method, params) };
        let result = self.link.request(request).await?;
        if matches!(Stage::of(&result), Stage::Complete) {
            return Ok(result);
        }
        // The server has begun, so nothing that fails from here on may be sent again.
        Box::pin(self.continue_call(request, result, caller)).await.map_err(|error| error.with_may_have_run(true))
    }

    async fn continue_call(&self, request: Request<'_>, mut result: Object, caller: &Arc<Caller>) -> Result<Object> {
        let mut rounds = 0;
        loop {
            match Stage::of(&result) {
                Stage::Complete => return Ok(result),
                Stage::Task(task) => return self.follow_task(task, caller).await,
                Stage::Unknown => return Err(Error::protocol("its answer has an unknown `resultType`")),
                Stage::InputRequired => {}
            }
            self.count_round(&mut rounds)?;
            let answers = self.gather_input(&result, &mut HashSet::new(), caller).await?;
            let answers = answers.map(|answers| format!(r#","inputResponses":{answers}"#)).unwrap_or_default();
            let state =
                result.raw("requestState").map(|state| format!(r#","requestState":{state}"#)).unwrap_or_default();
            let params = [request.params, &answers, &state].concat();
            result = self.link.request(Request { params: &params, ..request }).await?;
        }
    }

    fn count_round(&self, rounds: &mut usize) -> Result<()> {
        let limit = self.context().options.max_input_rounds;
        *rounds += 1;
        if *rounds > limit {
            Err(Error::limit("it asked for input too often", "max_input_rounds", limit))
        } else {
            Ok(())
        }
    }

    /// Answers the `inputRequests` whose keys are not yet in `answered`.
    async fn gather_input(
        &self,
        result: &Object,
        answered: &mut HashSet<String>,
        caller: &Arc<Caller>,
    ) -> Result<Option<Json>> {
        check_control_size(result.json().as_str(), "request for input")?;
        let requests = result.get("inputRequests").and_then(|requests| requests.object());
        let requests = requests.iter().flat_map(Object::members).map(|(key, request)| (key.into_owned(), request));
        let mut answers = IndexMap::new();
        for (key, request) in requests.filter(|(key, _)| answered.insert(key.clone())).collect::<Vec<_>>() {
            let method = request.object().and_then(|request| request.string("method")).unwrap_or_default();
            let params = request.get("params").and_then(|params| params.object());
            let asking = vec![Candidate { id: None, caller: caller.clone() }];
            let answer = input::answer(&self.link.exchange, &method, params.as_ref(), asking).await;
            answers.insert(
                key,
                answer.map_err(|refusal| {
                    let cause = format!("it needs `{}`, but {}", self.context().excerpt(&method), refusal.message);
                    Error::new(ErrorKind::Protocol, cause).with_hint(
                        "An app can provide forms and roots when it opens the host; sampling is never offered.",
                    )
                })?,
            );
        }
        Ok((!answers.is_empty()).then(|| Json::of(&answers)))
    }

    async fn follow_task(&self, mut task: Object, caller: &Arc<Caller>) -> Result<Object> {
        check_control_size(task.raw("taskId").unwrap_or_default(), "task")?;
        let id = task.string("taskId").ok_or_else(|| Error::protocol("its task has no `taskId`"))?;
        let params = members(&json!({ "taskId": id }));
        let about = |method| Request { subject: Some(&id), ..self.request_for(method, &params) };
        let mut unfinished = CancelOnDrop(Some((self, about("tasks/cancel"))));
        let (mut answered, mut rounds) = (HashSet::new(), 0);
        for polls in 1.. {
            check_control_size(task.raw("status").unwrap_or_default(), "task")?;
            let status = task.string("status").unwrap_or_default();
            let outcome = match (status.as_str(), task.get("result"), task.get("error")) {
                ("working", ..) => None,
                // In 2025 the result has a request of its own, which also carries the server's questions.
                _ if self.era != Era::Modern => {
                    Some(self.link.request(Request { caller: Some(caller), ..about("tasks/result") }).await)
                }
                ("completed", Some(result), _) => {
                    let result = sized(result.as_str().len(), move || result.result_object()).await?;
                    Some(result.ok_or_else(|| Error::protocol("its task's result is no object")))
                }
                ("failed", _, Some(error)) => {
                    let context = self.context().clone();
                    Some(Err(sized(error.as_str().len(), move || server_error(&context, &error)).await?))
                }
                ("cancelled", ..) => Some(Err(Error::new(ErrorKind::Server, "it cancelled the task"))),
                // A task that is over when it is announced has its outcome in the first poll.
                ("completed" | "failed", ..) if polls == 1 => None,
                ("input_required", ..) => {
                    if let Some(answers) = self.gather_input(&task, &mut answered, caller).await? {
                        self.count_round(&mut rounds)?;
                        let params = format!(r#"{params},"inputResponses":{answers}"#);
                        self.link.request(Request { params: &params, ..about("tasks/update") }).await?;
                    }
                    None
                }
                _ => Some(Err(Error::protocol("its task ended without a result or an error"))),
            };
            if let Some(outcome) = outcome {
                unfinished.0 = None;
                return outcome;
            }
            check_control_size(task.json().as_str(), "task")?;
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

enum Stage {
    Complete,
    InputRequired,
    Task(Object),
    Unknown,
}

impl Stage {
    fn of(result: &Object) -> Self {
        match result.raw("resultType") {
            Some("\"complete\"") => Self::Complete,
            Some("\"input_required\"") => Self::InputRequired,
            Some("\"task\"") => Self::Task(result.clone()),
            Some(_) => Self::Unknown,
            None => {
                let task = result.get("task").filter(|task| task.as_str().len() <= MAX_CONTROL_BYTES);
                let task = task.and_then(|task| task.object());
                task.filter(|task| task.raw("taskId").is_some()).map_or(Self::Complete, Self::Task)
            }
        }
    }
}

struct CancelOnDrop<'a>(Option<(&'a Connection, Request<'a>)>);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        if let Some((connection, cancellation)) = self.0 {
            connection.link.request_and_forget(cancellation);
        }
    }
}
