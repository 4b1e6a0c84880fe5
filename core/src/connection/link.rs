//! JSON-RPC over either transport: requests, notifications, and answers to the server's own requests.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use futures_util::future::{FutureExt, OptionFuture, abortable};
use futures_util::stream::{FuturesUnordered, StreamExt};
use reqwest::header::{HeaderMap, HeaderValue};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout};

use super::envelope::cancellation;
use super::exchange::{Exchange, FromServer, LISTEN, MAX_SERVER_REQUESTS};
use super::http::{Http, VERSION};
use super::stdio::Pipe;
use super::{Caller, input, param_headers};
use crate::{Error, ErrorKind, Object, Result};

/// Of one call, after 429.
const MOST_REPEATS: usize = 5;

#[derive(Clone)]
pub(super) enum Transport {
    Stdio(Arc<Pipe>),
    Http(Arc<Http>),
}

/// What the 2026 protocol sends with every request, in place of a session.
pub(super) struct Stamp {
    pub(super) version: &'static str,
    /// The members of `_meta`.
    pub(super) meta: String,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Request<'a> {
    pub(super) method: &'static str,
    /// The members of `params`, without its braces.
    pub(super) params: &'a str,
    /// The tool, prompt, resource or task concerned.
    pub(super) subject: Option<&'a str>,
    pub(super) headers: Option<&'a HeaderMap>,
    pub(super) stamp: Option<&'a Stamp>,
    pub(super) caller: Option<&'a Arc<Caller>>,
    /// A refusal is expected, and says nothing about the connection.
    pub(super) is_tentative: bool,
}

impl Request<'_> {
    fn text(&self, id: u64) -> String {
        let meta = self.stamp.map_or("", |stamp| &stamp.meta);
        let mut text = String::with_capacity(self.params.len() + meta.len() + 160);
        _ = write!(text, r#"{{"jsonrpc":"2.0","id":{id},"method":"{}","params":{{{}"#, self.method, self.params);
        if self.caller.is_some() || self.stamp.is_some() {
            text.extend([if self.params.is_empty() { "" } else { "," }, r#""_meta":{"#, meta]);
            if self.caller.is_some() {
                _ = write!(text, r#"{}"progressToken":{id}"#, if meta.is_empty() { "" } else { "," });
            }
            text.push('}');
        }
        text + "}}"
    }

    /// The connection makes one of each of these at a time for itself, and they must not wait behind calls.
    fn needs_turn(&self) -> bool {
        !matches!(self.method, "initialize" | "server/discover" | "tools/list" | LISTEN)
    }

    fn http_headers(&self) -> HeaderMap {
        let mut headers = self.headers.cloned().unwrap_or_default();
        if let Some(stamp) = self.stamp {
            headers.insert(VERSION, HeaderValue::from_static(stamp.version));
            headers.insert("mcp-method", HeaderValue::from_static(self.method));
            self.subject.map(|subject| headers.insert("mcp-name", param_headers::encode(subject)));
        }
        headers
    }
}

/// An open transport. Dropping it closes the transport.
pub(super) struct Link {
    pub(super) exchange: Arc<Exchange>,
    pub(super) transport: Transport,
}

impl Drop for Link {
    fn drop(&mut self) {
        self.exchange.close(Error::new(ErrorKind::Disconnected, "the connection was closed"));
    }
}

impl Link {
    pub(super) fn new(exchange: Arc<Exchange>, transport: Transport, from_server: mpsc::Receiver<FromServer>) -> Self {
        exchange.context.tasks.spawn(serve(exchange.clone(), transport.clone(), from_server));
        Self { exchange, transport }
    }

    /// Dropping the future cancels the request at the server.
    pub(super) async fn request(&self, request: Request<'_>) -> Result<Object> {
        let (id, mut answer) = self.exchange.open(request.method, request.caller)?;
        let mut open = OpenRequest { link: self, id, request, tell_server: false, queued: None };
        let lost = |_| Error::closed();
        request.caller.inspect(|caller| caller.mark_sent());
        match &self.transport {
            Transport::Stdio(pipe) => {
                let offset = pipe.send(&request.text(id))?;
                open.tell_server = true;
                open.queued = Some(Queued { offset, at: Instant::now(), heard: self.exchange.messages_heard() });
                let unread =
                    |error: Error| if pipe.never_read(offset) { error.with_may_have_run(false) } else { error };
                answer.await.map_err(lost)?.map_err(unread)
            }
            Transport::Http(http) => {
                let turn_and_pause = async {
                    let turn = OptionFuture::from(request.needs_turn().then(|| http.call_turns.take())).await;
                    OptionFuture::from(self.pause_before(&request).map(sleep_until)).await;
                    turn
                };
                let _turn = tokio::select! {
                    biased;
                    // The connection ended while the call waited, so it was never sent.
                    answer = &mut answer => return answer.map_err(lost)?.map_err(|error| error.with_may_have_run(false)),
                    turn = turn_and_pause => turn,
                };
                open.tell_server = true;
                // The post comes first, so that it can put its connection back in the pool before we return.
                let posted = tokio::select! {
                    biased;
                    posted = Box::pin(self.post(http, id, &request)) => posted,
                    answer = &mut answer => return answer.map_err(lost).inspect(|_| http.note_success())?,
                };
                posted.inspect_err(|_| open.tell_server = false)?;
                http.note_success();
                answer.await.map_err(lost)?
            }
        }
    }

    /// Until when the server has asked to be left alone, if the call has the time to wait for that.
    fn pause_before(&self, request: &Request) -> Option<Instant> {
        self.exchange
            .context
            .quiet_until()
            .filter(|until| request.caller.is_some_and(|caller| caller.deadline.lasts_past(*until)))
    }

    /// A request that was refused with 429 has not run, so it is sent again when the server has said.
    async fn post(&self, http: &Http, id: u64, request: &Request<'_>) -> Result<()> {
        let mut repeats = 0;
        loop {
            let sent_at = Instant::now();
            let Err(error) = http.post(Some(id), request.text(id), request.http_headers()).await else { return Ok(()) };
            match self.pause_before(request) {
                Some(until) if error.code() == Some(429) && !error.may_have_run() && repeats < MOST_REPEATS => {
                    sleep_until(until).await
                }
                _ if request.is_tentative => return Err(error),
                _ => {
                    http.note_failure(&error, sent_at, request.caller.is_some());
                    return Err(error);
                }
            }
            repeats += 1;
        }
    }

    pub(super) async fn notify(&self, method: &str) -> Result<()> {
        self.transport.send(format!(r#"{{"jsonrpc":"2.0","method":"{method}"}}"#)).await
    }

    /// Sends a request whose answer nobody needs, from where nothing can be awaited.
    pub(super) fn request_and_forget(&self, request: Request<'_>) {
        if let Ok((id, _)) = self.exchange.open(request.method, None) {
            self.exchange.abandon(id);
            self.send_and_forget(request.text(id), request.http_headers());
        }
    }

    fn send_and_forget(&self, message: String, headers: HeaderMap) {
        let context = &self.exchange.context;
        match (&self.transport, tokio::runtime::Handle::try_current()) {
            (Transport::Stdio(pipe), _) => _ = pipe.send(&message),
            (Transport::Http(http), Ok(runtime)) => {
                let (http, patience) = (http.clone(), context.options.close_timeout);
                context
                    .tasks
                    .spawn_on(async move { timeout(patience, http.post(None, message, headers)).await }, &runtime);
            }
            (Transport::Http(_), Err(_)) => {}
        }
    }
}

impl Transport {
    async fn send(&self, message: String) -> Result<()> {
        match self {
            Self::Stdio(pipe) => pipe.send(&message).map(drop),
            Self::Http(http) => http.post(None, message, HeaderMap::new()).await,
        }
    }
}

struct OpenRequest<'a> {
    link: &'a Link,
    id: u64,
    request: Request<'a>,
    tell_server: bool,
    queued: Option<Queued>,
}

/// How things stood when a request was queued for a process.
#[derive(Clone, Copy)]
struct Queued {
    offset: u64,
    at: Instant,
    heard: u64,
}

impl Link {
    /// A process that has neither read nor said anything for long would let every later call time out too. But one
    /// that does a call at a time is just as silent while it works on an earlier one.
    fn retire_if_stuck(&self, id: u64, queued: Queued) {
        let (Transport::Stdio(pipe), limit) = (&self.transport, self.exchange.context.options.call_timeout) else {
            return;
        };
        let mut left_busy_at = pipe.left_busy_at.lock();
        if pipe.bytes_read() > queued.offset {
            *left_busy_at = Some(Instant::now());
        } else if self.exchange.messages_heard() == queued.heard
            && queued.at.elapsed() >= limit / 2
            && !self.exchange.has_call_before(id)
            && left_busy_at.is_none_or(|since| since.elapsed() / 2 >= limit)
        {
            self.exchange.retire(Error::new(ErrorKind::Disconnected, "it has stopped reading its input"));
        }
    }
}

impl Drop for OpenRequest<'_> {
    fn drop(&mut self) {
        let Self { link, id, request, tell_server, queued } = *self;
        let opening = matches!(request.method, "initialize" | "server/discover");
        // Over HTTP in the 2026 protocol, closing the stream is the cancellation.
        let closed_stream = request.stamp.is_some() && matches!(link.transport, Transport::Http(_));
        if link.exchange.abandon(id) && tell_server && !opening && !closed_stream {
            link.send_and_forget(cancellation(id), HeaderMap::new());
            queued.into_iter().for_each(|queued| link.retire_if_stuck(id, queued));
        }
    }
}

/// Answers the server's requests until the connection closes, then takes leave.
async fn serve(exchange: Arc<Exchange>, transport: Transport, mut from_server: mpsc::Receiver<FromServer>) {
    let (exchange, context, transport) = (&*exchange, &exchange.context, &transport);
    let mut answering = FuturesUnordered::new();
    let mut aborts = HashMap::new();
    loop {
        tokio::select! {
            () = exchange.closed.cancelled() => break,
            Some(id) = answering.next() => drop(aborts.remove(&id)),
            Some(wish) = from_server.recv(), if answering.len() < MAX_SERVER_REQUESTS => match wish {
                FromServer::Cancellation { id } => aborts.remove(&id).iter().for_each(futures_util::future::AbortHandle::abort),
                FromServer::Request { id, method, params, candidates } => {
                    let key = id.clone();
                    let (work, abort) = abortable(async move {
                        let answer = match input::answer(exchange, &method, params.as_ref(), candidates).await {
                            Ok(result) => format!(r#""result":{result}"#),
                            Err(error) => format!(r#""error":{}"#, serde_json::json!(error)),
                        };
                        transport.send(format!(r#"{{"jsonrpc":"2.0","id":{id},{answer}}}"#)).await
                    });
                    aborts.insert(key.clone(), abort);
                    answering.push(work.map(move |_| key));
                }
            },
        }
    }
    drop(answering);
    exchange.close(Error::closed());
    if let Transport::Http(http) = transport {
        _ = timeout(context.options.close_timeout / 2, http.end_session()).await;
    }
}
