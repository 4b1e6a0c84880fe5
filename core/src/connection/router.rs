//! Takes each message that a transport has read to where it belongs: an answer to the request that waits for it, a
//! notification to the app, a server's request to the link. It also knows whether the connection is over, and why.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{broadcast, mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;

use super::envelope::{self, Envelope, MAX_CONTROL_BYTES, RpcAnswer};
use super::forms::Candidate;
use super::overflow::Overflow;
use super::unnamed::UnnamedErrors;
use super::{Caller, ServerContext, pages, wire_trace};
use crate::operation::sized;
use crate::words::{connection as words, exchange};
use crate::{Error, Event, Json, Object, Progress, Result};

/// A server with more of its own requests open than this is not waiting for the answers.
pub(super) const MAX_SERVER_REQUESTS: usize = 256;
pub(super) const LISTEN: &str = "subscriptions/listen";

/// Something that the server wants from us.
pub(super) enum FromServer {
    Request { id: Json, method: String, params: Option<Object>, candidates: Vec<Candidate> },
    Cancellation { id: Json },
}

pub(super) struct Router {
    pub(super) context: Arc<ServerContext>,
    /// The connection is over.
    pub(super) closed: CancellationToken,
    /// The connection takes no new calls, though those under way may finish.
    pub(super) retired: CancellationToken,
    /// The id of the last `subscriptions/listen` that the server has taken.
    acknowledged: watch::Sender<u64>,
    /// The ids of the pages that the person has finished.
    pub(super) completed_pages: broadcast::Sender<String>,
    requests: Mutex<Requests>,
    messages_heard: AtomicU64,
    from_server: mpsc::Sender<FromServer>,
}

#[derive(Default)]
struct Requests {
    last_id: u64,
    waiting: BTreeMap<u64, Waiting>,
    /// How many of those are the app's.
    calls: usize,
    /// The lasting requests that were still waiting at the end.
    unanswered: Vec<u64>,
    unnamed: UnnamedErrors,
    retirement: Option<Error>,
    end: Option<Error>,
}

struct Waiting {
    answer: oneshot::Sender<Result<Object>>,
    caller: Option<Arc<Caller>>,
    listens: bool,
}

impl Requests {
    fn take(&mut self, id: u64) -> Option<Waiting> {
        let request = self.waiting.remove(&id)?;
        self.calls -= usize::from(request.caller.is_some());
        Some(request)
    }

    fn take_answered(&mut self, id: u64) -> Option<Waiting> {
        let request = self.take(id)?;
        self.unnamed.note_answer(id);
        self.settle_unnamed();
        Some(request)
    }

    /// Fails the calls that errors without an id have turned out to be for.
    fn settle_unnamed(&mut self) {
        let calls = self.waiting.iter().filter(|(_, request)| request.caller.is_some()).map(|(id, _)| *id);
        for (id, error) in self.unnamed.settle(calls) {
            _ = self.take(id).map(|request| request.answer.send(Err(error)));
        }
    }

    /// The requests that could keep a server busy. A handshake must never be cancelled.
    fn lasting(&self) -> impl Iterator<Item = u64> {
        self.waiting.iter().filter(|(_, request)| request.caller.is_some() || request.listens).map(|(id, _)| *id)
    }
}

impl Router {
    pub(super) fn new(context: &Arc<ServerContext>) -> (Arc<Self>, mpsc::Receiver<FromServer>) {
        let (from_server, receiver) = mpsc::channel(MAX_SERVER_REQUESTS);
        let closed = context.stopped.child_token();
        let router = Self {
            context: context.clone(),
            retired: closed.child_token(),
            closed,
            acknowledged: watch::Sender::new(0),
            completed_pages: broadcast::Sender::new(16),
            requests: Mutex::default(),
            messages_heard: AtomicU64::new(0),
            from_server,
        };
        (Arc::new(router), receiver)
    }

    /// Gives a new request its id, and the channel on which its answer will come.
    pub(super) fn open(
        &self,
        method: &str,
        caller: Option<&Arc<Caller>>,
    ) -> Result<(u64, oneshot::Receiver<Result<Object>>)> {
        let (answer, answered) = oneshot::channel();
        let limit = self.context.options.max_calls_in_flight;
        let mut requests = self.requests.lock();
        if let Some(end) = &requests.end {
            return Err(end.clone());
        }
        if caller.is_some() && requests.calls >= limit {
            return Err(Error::past_limit(words::too_many_calls(), "max_calls_in_flight", limit));
        }
        requests.last_id += 1;
        let id = requests.last_id;
        requests.calls += usize::from(caller.is_some());
        requests.waiting.insert(id, Waiting { answer, caller: caller.cloned(), listens: method == LISTEN });
        Ok((id, answered))
    }

    /// Whether the request was still waiting. A late answer to it is ignored.
    pub(super) fn abandon(&self, id: u64) -> bool {
        let mut requests = self.requests.lock();
        let Some(request) = requests.take(id) else { return false };
        let newest_id = requests.last_id;
        requests.unnamed.note_cancellation(newest_id);
        if let Some(caller) = request.caller {
            caller.has_given_up.store(true, Relaxed);
        }
        true
    }

    pub(super) fn is_waiting(&self, id: u64) -> bool {
        self.requests.lock().waiting.contains_key(&id)
    }

    /// Fails every waiting request, once. The first reason stands.
    pub(super) fn close(&self, reason: Error) {
        let mut requests = self.requests.lock();
        let reason = requests.end.get_or_insert(self.context.stop_reason().unwrap_or(reason)).clone();
        let lasting: Vec<_> = requests.lasting().collect();
        requests.unanswered.extend(lasting);
        let waiting = std::mem::take(&mut requests.waiting);
        drop(requests);
        self.closed.cancel();
        for request in waiting.into_values() {
            _ = request.answer.send(Err(reason.clone().with_may_have_run(true)));
        }
    }

    pub(super) fn unanswered(&self) -> Vec<u64> {
        let requests = self.requests.lock();
        requests.lasting().chain(requests.unanswered.iter().copied()).collect()
    }

    pub(super) fn messages_heard(&self) -> u64 {
        self.messages_heard.load(Relaxed)
    }

    /// Waits until the server takes a `subscriptions/listen` that is sent after this call.
    pub(super) fn next_acknowledgement(&self) -> impl Future<Output = ()> + use<> {
        let sent = self.requests.lock().last_id;
        let mut acknowledged = self.acknowledged.subscribe();
        async move { drop(acknowledged.wait_for(|id| *id > sent).await) }
    }

    pub(super) fn retire(&self, reason: Error) {
        self.requests.lock().retirement.get_or_insert(reason);
        self.retired.cancel();
    }

    /// Waits until the connection takes no new calls, and says why.
    pub(super) async fn ended(&self) -> Error {
        self.retired.cancelled().await;
        if let Some(reason) = self.requests.lock().retirement.clone() {
            return reason;
        }
        self.closed.cancelled().await;
        self.requests.lock().end.clone().or_else(|| self.context.stop_reason()).unwrap_or_else(Error::closed)
    }

    /// Takes one message's text. `within` is the request on whose own stream it came. Noise goes to the log.
    pub(super) async fn receive(self: &Arc<Self>, text: Bytes, within: Option<u64>) {
        self.read(text.len(), move |router| router.route(&text, within)).await;
    }

    /// Large messages are read on another thread.
    pub(super) async fn read(self: &Arc<Self>, bytes: usize, route: impl FnOnce(&Self) + Send + 'static) {
        let router = self.clone();
        if let Err(error) = sized(bytes, move || route(&router)).await {
            tracing::warn!(server = %self.context.name, %error, "a message could not be read");
        }
    }

    /// Fails the request that a message past the limit answers.
    pub(super) fn receive_overflow(&self, overflow: &Overflow) {
        wire_trace::received_too_large(&self.context, overflow.bytes);
        self.messages_heard.fetch_add(1, Relaxed);
        self.answer(overflow.id(), RpcAnswer::Broken(envelope::too_large(self.context.options.max_message_bytes)));
    }

    fn route(&self, text: &Bytes, within: Option<u64>) {
        wire_trace::received(&self.context, text);
        if !self.deliver(text, within, |_| true) {
            self.log_noise(text);
        }
    }

    /// Delivers the messages in `text` that `is_meant` lets through, and says whether there were any.
    pub(super) fn deliver(&self, text: &Bytes, within: Option<u64>, is_meant: impl Fn(&Envelope) -> bool) -> bool {
        let mut any = false;
        envelope::read(text, |envelope| {
            if !is_meant(&envelope) {
                return;
            }
            any = true;
            self.messages_heard.fetch_add(1, Relaxed);
            match envelope {
                Envelope::Answer { id, answer } => self.answer(id.or(within), answer),
                Envelope::Notification { method, params } => self.notified(&method, params.as_ref()),
                Envelope::Request { id, method, .. } if id.as_str().len() + method.len() > MAX_CONTROL_BYTES => {
                    tracing::warn!(server = %self.context.name, "a request with a huge id or method is ignored");
                }
                Envelope::Request { id, method, params } => {
                    let candidates = if method == "elicitation/create" { self.candidates(within) } else { Vec::new() };
                    let params = if text.len() <= MAX_CONTROL_BYTES { params } else { None };
                    self.pass_to_link(FromServer::Request { id, method, params, candidates });
                }
            }
        });
        any
    }

    pub(super) fn log_noise(&self, text: &[u8]) {
        self.context.log(&String::from_utf8_lossy(&text[..text.len().min(MAX_CONTROL_BYTES)]));
    }

    /// Keeps an error with a null id until it is clear which call it is for.
    pub(super) fn hold_unnamed(&self, error: &Json) {
        let error = server_error(&self.context, error).within(|cause| exchange::error_without_id(cause));
        let mut requests = self.requests.lock();
        let (newest_id, calls) = (requests.last_id, requests.calls);
        // The match is an inference, so nothing may be sent again on the strength of it.
        requests.unnamed.hold(error.with_may_have_run(true), newest_id, calls);
        requests.settle_unnamed();
    }

    fn pass_to_link(&self, message: FromServer) {
        if let Err(TrySendError::Full(_)) = self.from_server.try_send(message) {
            tracing::warn!(server = %self.context.name, "a message is dropped: the server has too many requests open");
        }
    }

    /// The calls that a server's question may belong to, oldest first.
    fn candidates(&self, within: Option<u64>) -> Vec<Candidate> {
        let requests = self.requests.lock();
        let ids = within.map_or(0..=u64::MAX, |id| id..=id);
        let candidate =
            |(id, request): (&u64, &Waiting)| Some(Candidate { id: Some(*id), caller: request.caller.clone()? });
        requests.waiting.range(ids).filter_map(candidate).collect()
    }

    /// Whether a call that was made before request `id` is still waiting.
    pub(super) fn has_call_before(&self, id: u64) -> bool {
        self.requests.lock().waiting.range(..id).any(|(_, request)| request.caller.is_some())
    }

    pub(super) fn answer(&self, id: Option<u64>, answer: RpcAnswer) {
        let demand = if let RpcAnswer::Error(error) = &answer { pages::demand_in(error) } else { None };
        let outcome = match answer {
            RpcAnswer::Result(result) => Ok(result),
            RpcAnswer::Error(error) => Err(server_error(&self.context, &error)),
            RpcAnswer::Broken(error) => Err(error.with_may_have_run(true)),
        };
        let request = id.and_then(|id| self.requests.lock().take_answered(id));
        if let (Some(demand), Some(Waiting { caller: Some(caller), .. })) = (demand, &request) {
            *caller.demanded_pages.lock() = Some(demand);
        }
        match (request, outcome) {
            (Some(request), outcome) => _ = request.answer.send(outcome),
            (None, Err(error)) if id.is_none() => {
                tracing::warn!(server = %self.context.name, %error, "an error names no request");
                self.context.log(error.cause());
            }
            (None, _) => tracing::debug!(server = %self.context.name, id, "an answer came that no request waits for"),
        }
    }

    fn notified(&self, method: &str, params: Option<&Object>) {
        let context = &self.context;
        let get = |key| params.and_then(|params| params.get(key));
        let text = |key| get(key).map(|value| value.as_text());
        match method.strip_prefix("notifications/").unwrap_or_default() {
            "progress" => {
                let id = get("progressToken").as_ref().and_then(envelope::number);
                let Some(caller) = id.and_then(|id| self.requests.lock().waiting.get(&id)?.caller.clone()) else {
                    return;
                };
                let number = |key| get(key)?.decode().ok();
                let progress = Progress {
                    progress: number("progress").unwrap_or_default(),
                    total: number("total"),
                    message: text("message"),
                    skipped: 0,
                };
                caller.progress(context, progress);
            }
            "message" => {
                context.log(&format!("[{}] {}", text("level").unwrap_or_default(), text("data").unwrap_or_default()))
            }
            "subscriptions/acknowledged" => {
                let id = get("_meta")
                    .and_then(|meta| envelope::number(&meta.get("io.modelcontextprotocol/subscriptionId")?));
                self.acknowledged.send_replace(id.unwrap_or_else(|| self.requests.lock().last_id));
            }
            "elicitation/complete" => {
                let id = text("elicitationId").filter(|id| id.len() <= MAX_CONTROL_BYTES);
                _ = id.map(|id| self.completed_pages.send(id));
            }
            "tools/list_changed" => context.mark_tools_stale(),
            "resources/list_changed" => context.events.emit(|| Event::Resources { server: context.name.clone() }),
            "prompts/list_changed" => context.events.emit(|| Event::Prompts { server: context.name.clone() }),
            "resources/updated" => self.resource_updated(text("uri").unwrap_or_default()),
            "cancelled" => {
                if let Some(id) = get("requestId") {
                    self.cancelled(id);
                }
            }
            _ => {}
        }
    }

    fn resource_updated(&self, uri: String) {
        let context = &self.context;
        let subscriptions = context.subscriptions.uris.lock();
        if subscriptions.is_empty() {
            return;
        }
        // A URI that the app subscribed to is not masked, because the app must recognise it.
        let uri = if subscriptions.contains(&uri) { uri } else { context.excerpt(&uri) };
        drop(subscriptions);
        context.events.emit(|| Event::Resource { server: context.name.clone(), uri: uri.clone() });
    }

    /// An older server withdraws a request of its own this way, and a newer one ends our subscription.
    fn cancelled(&self, id: Json) {
        let listens = |id: &u64| self.requests.lock().waiting.get(id).is_some_and(|request| request.listens);
        match envelope::number(&id).filter(listens) {
            Some(id) => self.answer(Some(id), RpcAnswer::Broken(words::subscription_ended())),
            None => self.pass_to_link(FromServer::Cancellation { id }),
        }
    }
}

/// A JSON-RPC error, or whatever the server put in its place.
pub(super) fn server_error(context: &ServerContext, error: &Json) -> Error {
    const REFUSED_BEFORE_RUNNING: [i64; 7] = [-32700, -32600, -32601, -32602, -32020, -32021, -32022];
    let message = error.get("message").unwrap_or_else(|| error.clone());
    let message = message.string().unwrap_or_else(|| message.as_str().into());
    let code = error.get("code").and_then(|code| code.decode().ok());
    let saying = |excerpt: String| match code {
        Some(code) => words::server_error(code, excerpt.trim_end_matches('.')).with_code(code),
        None => words::server_error_without_number(excerpt.trim_end_matches('.')),
    };
    let data = error.get("data").filter(|data| data.as_str().len() <= MAX_CONTROL_BYTES);
    let data_for_model = data.as_ref().map(|data| context.masker.for_model().json(data));
    saying(context.excerpt(&message))
        .with_data(data.map(|data| context.masker.mask_json(&data)))
        .with_model_version(saying(context.excerpt_for_model(&message)).with_data(data_for_model))
        .with_may_have_run(code.is_none_or(|code| !REFUSED_BEFORE_RUNNING.contains(&code)))
}
