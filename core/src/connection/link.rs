//! JSON-RPC over either transport, for a connection and its handshake: sends requests and waits for their answers,
//! cancels those that are dropped, and answers the server's own requests.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::{AbortHandle, FutureExt, abortable};
use futures_util::stream::{FuturesUnordered, StreamExt};
use reqwest::header::HeaderMap;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout};

use super::ServerContext;
use super::http::Http;
use super::input::{self, Refusal};
use super::outgoing::{self, Request};
use super::router::{FromServer, LISTEN, MAX_SERVER_REQUESTS, Router};
use super::stdio::Stdio;
use crate::words::connection as words;
use crate::{Error, Object, Result};

/// How often one call is sent again after a 429.
const MOST_REPEATS: usize = 5;

#[derive(Clone)]
pub(super) enum OpenTransport {
    Stdio(Arc<Stdio>),
    Http(Arc<Http>),
}

/// An open transport. Dropping it closes the transport.
pub(super) struct Link {
    pub(super) router: Arc<Router>,
    pub(super) transport: OpenTransport,
}

impl Drop for Link {
    fn drop(&mut self) {
        self.router.close(words::closed());
    }
}

impl Link {
    pub(super) fn new(router: Arc<Router>, transport: OpenTransport, from_server: mpsc::Receiver<FromServer>) -> Self {
        router.context.tasks.spawn(serve(router.clone(), transport.clone(), from_server));
        Self { router, transport }
    }

    /// Dropping the future cancels the request at the server.
    pub(super) async fn request(&self, request: Request<'_>) -> Result<Object> {
        let (id, mut answer) = self.router.open(request.method, request.caller)?;
        let mut open = OpenRequest { link: self, id, request, tell_server: false, queued: None };
        let lost = |_| Error::closed();
        if let Some(caller) = request.caller {
            caller.mark_sent();
        }
        match &self.transport {
            OpenTransport::Stdio(stdio) => {
                let offset = stdio.send(&request.text(id))?;
                open.tell_server = true;
                open.queued = Some(Queued { offset, at: Instant::now(), heard: self.router.messages_heard() });
                let unread =
                    |error: Error| if stdio.never_read(offset) { error.with_may_have_run(false) } else { error };
                answer.await.map_err(lost)?.map_err(unread)
            }
            OpenTransport::Http(http) => {
                let turn_and_pause = async {
                    let turn = if needs_turn(request.method) { Some(http.call_turns.take().await) } else { None };
                    if let Some(until) = self.pause_before(&request) {
                        sleep_until(until).await;
                    }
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
                    answer = &mut answer => {
                        let outcome = answer.map_err(lost)?;
                        http.note_success();
                        return outcome;
                    }
                };
                if let Err(error) = posted {
                    open.tell_server = false;
                    return Err(error);
                }
                http.note_success();
                answer.await.map_err(lost)?
            }
        }
    }

    /// Until when the server has asked to be left alone, if the call has the time to wait for that.
    fn pause_before(&self, request: &Request) -> Option<Instant> {
        self.router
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
                    tracing::debug!(server = %self.router.context.name, "a call waits to be sent again after a 429");
                    sleep_until(until).await;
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
        self.transport.send(outgoing::notification(method)).await
    }

    /// Sends a request whose answer nobody needs, from where nothing can be awaited.
    pub(super) fn request_and_forget(&self, request: Request<'_>) {
        if let Ok((id, _)) = self.router.open(request.method, None) {
            self.router.abandon(id);
            self.send_and_forget(request.text(id), request.http_headers());
        }
    }

    fn send_and_forget(&self, message: String, headers: HeaderMap) {
        let context = &self.router.context;
        match (&self.transport, tokio::runtime::Handle::try_current()) {
            (OpenTransport::Stdio(stdio), _) => report_unsent(context, stdio.send(&message).map(drop)),
            (OpenTransport::Http(http), Ok(runtime)) => {
                let http = http.clone();
                let post = async move { report_unsent(&http.router.context, http.post(None, message, headers).await) };
                let patience = context.options.close_timeout;
                context.tasks.spawn_on(async move { timeout(patience, post).await }, &runtime);
            }
            (OpenTransport::Http(_), Err(_)) => {}
        }
    }
}

/// The connection makes one of each of these at a time for itself, and they must not wait behind calls.
fn needs_turn(method: &str) -> bool {
    !matches!(method, "initialize" | "server/discover" | "tools/list" | LISTEN)
}

fn report_unsent(context: &ServerContext, outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!(server = %context.name, %error, "a cancellation or an answer could not be sent");
    }
}

impl OpenTransport {
    async fn send(&self, message: String) -> Result<()> {
        match self {
            Self::Stdio(stdio) => stdio.send(&message).map(drop),
            Self::Http(http) => http.post(None, message, HeaderMap::new()).await,
        }
    }
}

/// A request under way. Dropping it before its answer cancels it.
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
        let OpenTransport::Stdio(stdio) = &self.transport else { return };
        let limit = self.router.context.timeouts().call;
        let mut left_busy_at = stdio.left_busy_at.lock();
        if stdio.bytes_read() > queued.offset {
            *left_busy_at = Some(Instant::now());
        } else if self.router.messages_heard() == queued.heard
            && queued.at.elapsed() >= limit / 2
            && !self.router.has_call_before(id)
            && left_busy_at.is_none_or(|since| since.elapsed() / 2 >= limit)
        {
            self.router.retire(words::stopped_reading());
        }
    }
}

impl Drop for OpenRequest<'_> {
    fn drop(&mut self) {
        let Self { link, id, request, tell_server, queued } = *self;
        let opening = matches!(request.method, "initialize" | "server/discover");
        // Over HTTP in the 2026 protocol, closing the stream is the cancellation.
        let closed_stream = request.stamp.is_some() && matches!(link.transport, OpenTransport::Http(_));
        if link.router.abandon(id) && tell_server && !opening && !closed_stream {
            link.send_and_forget(outgoing::cancellation(id), HeaderMap::new());
            if let Some(queued) = queued {
                link.retire_if_stuck(id, queued);
            }
        }
    }
}

/// Answers the server's requests until the connection closes, then ends the HTTP session if there is one.
async fn serve(router: Arc<Router>, transport: OpenTransport, mut from_server: mpsc::Receiver<FromServer>) {
    let (router, context, transport) = (&*router, &router.context, &transport);
    let mut answering = FuturesUnordered::new();
    let mut aborts = HashMap::<_, AbortHandle>::new();
    loop {
        tokio::select! {
            () = router.closed.cancelled() => break,
            Some(id) = answering.next() => drop(aborts.remove(&id)),
            Some(message) = from_server.recv(), if answering.len() < MAX_SERVER_REQUESTS => match message {
                FromServer::Cancellation { id } => if let Some(work) = aborts.remove(&id) {
                    work.abort();
                },
                FromServer::Request { id, method, params, candidates } => {
                    let key = id.clone();
                    let (work, abort) = abortable(async move {
                        let outcome = input::answer(router, &method, params.as_ref(), candidates).await;
                        let answer = outgoing::answer(&id, outcome.map_err(Refusal::for_server));
                        report_unsent(context, transport.send(answer).await);
                    });
                    aborts.insert(key.clone(), abort);
                    answering.push(work.map(move |_| key));
                }
            },
        }
    }
    drop(answering);
    router.close(Error::closed());
    if let OpenTransport::Http(http) = transport {
        _ = timeout(context.options.close_timeout / 2, http.end_session()).await;
    }
}
