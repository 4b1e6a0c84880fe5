//! HTTP's event streams: a request's own, the standing one of older servers, and the HTTP+SSE transport.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Method, Response};
use serde::de::IgnoredAny;
use tokio::time::{Instant, sleep, timeout};

use super::ServerContext;
use super::envelope::too_large;
use super::event_stream::{EventStream, Resumption, ServerEvent};
use super::http::Http;
use super::http_body::{holds_events, is_labelled_as_events};
use super::pace::Pace;
use crate::model::error::chain;
use crate::operation::sized;
use crate::timing::backoff::Backoff;
use crate::words::connection as words;
use crate::{Error, ErrorKind, Result};

/// A server that leaves a stream open after its answer costs a connection for no longer than this.
const DRAIN_TIME: Duration = Duration::from_secs(1);
/// An HTTP+SSE server names its endpoint at once. A newer one may hold the same stream open and say nothing.
const ENDPOINT_PATIENCE: Duration = Duration::from_secs(10);
const SHORTEST_RESUME_PAUSE: Duration = Duration::from_millis(10);

struct OpenStream {
    response: Response,
    events: EventStream,
    pace: Pace,
    has_ended: bool,
}

impl OpenStream {
    /// `start` is what has been read of the body.
    fn new(response: Response, start: Vec<u8>, resumption: Resumption) -> Self {
        let mut events = EventStream::default();
        events.resumption = resumption;
        events.push(&start);
        Self { response, events, pace: Pace::default(), has_ended: false }
    }

    /// `None` when the stream ends or is cut.
    /// A stream that `is_shared` by several calls goes on past an event that is too large.
    async fn next(&mut self, context: &ServerContext, is_shared: bool) -> Result<Option<ServerEvent>> {
        let max_bytes = context.options.max_message_bytes;
        while !self.has_ended {
            if let Some(event) = self.events.next(max_bytes)? {
                return Ok(Some(event));
            }
            if self.events.is_overflowing() && !is_shared {
                return Err(too_large(max_bytes));
            }
            let chunk = self.response.chunk().await.unwrap_or_else(|error| {
                let error = error.without_url();
                tracing::debug!(server = %context.name, error = %context.excerpt(&chain(&error)), "a stream was cut");
                None
            });
            let Some(chunk) = chunk else { return Box::pin(self.last_event(max_bytes)).await };
            self.events.push(&chunk);
            self.pace.after_reading(chunk.len()).await;
        }
        Ok(None)
    }

    /// An event without its blank line counts if its message is whole. Half of one must not move the point to resume
    /// from, or its other half would be lost.
    async fn last_event(&mut self, max_bytes: usize) -> Result<Option<ServerEvent>> {
        self.has_ended = true;
        let before = self.events.resumption.clone();
        if let Some(event) = self.events.unfinished(max_bytes)? {
            let data = event.data.clone();
            if sized(data.len(), move || serde_json::from_slice::<IgnoredAny>(&data).is_ok()).await? {
                return Ok(Some(event));
            }
        }
        self.events.resumption = before;
        Ok(None)
    }
}

impl Http {
    /// Hands messages to the router until the stream ends, or until request `within` has its answer.
    async fn pump(&self, stream: &mut OpenStream, within: Option<u64>) -> Result<()> {
        while within.is_none_or(|id| self.router.is_waiting(id))
            && let Some(event) = stream.next(&self.router.context, within.is_none()).await?
        {
            if let Some(overflow) = &event.overflow {
                self.router.receive_overflow(overflow);
            } else if matches!(&event.name[..], b"" | b"message") {
                self.router.receive(event.data, within).await;
            }
            stream.pace.after_message().await;
        }
        Ok(())
    }

    async fn get(&self, resumption: Resumption) -> Result<OpenStream> {
        let mut headers = HeaderMap::from_iter([(header::ACCEPT, HeaderValue::from_static("text/event-stream"))]);
        if let Some(id) = resumption.last_id.as_ref().and_then(|id| HeaderValue::from_bytes(id).ok()) {
            headers.insert("last-event-id", id);
        }
        let mut response = self.send(Method::GET, headers, None).await?;
        let mut start = Vec::new();
        // A stream may rightly be silent for long, so only one with another label has to show what it is.
        if is_labelled_as_events(&response)
            || matches!(
                timeout(self.first_event_patience(), holds_events(&mut response, &mut start)).await,
                Ok(Ok(true))
            )
        {
            Ok(OpenStream::new(response, start, resumption))
        } else {
            Err(words::no_event_stream())
        }
    }

    fn first_event_patience(&self) -> Duration {
        ENDPOINT_PATIENCE.min(self.router.context.timeouts().connect / 4)
    }

    /// Reads a request's stream to its answer. Before 2026, a stream that is cut can be taken up again.
    pub(super) async fn follow_answer(&self, id: u64, response: Response, start: Vec<u8>) -> Result<()> {
        let mut stream = OpenStream::new(response, start, Resumption::default());
        loop {
            self.pump(&mut stream, Some(id)).await?;
            if !self.router.is_waiting(id) {
                self.drain(stream.response);
                return Ok(());
            }
            let resumption = stream.events.resumption;
            if resumption.last_id.is_none() || self.session_headers.get().is_none() {
                return Err(words::event_stream_cut());
            }
            sleep(resumption.pause.unwrap_or(self.router.context.options.min_backoff).max(SHORTEST_RESUME_PAUSE)).await;
            stream = Box::pin(self.get(resumption)).await.map_err(|error| {
                tracing::debug!(server = %self.router.context.name, %error, "a cut event stream could not be resumed");
                words::event_stream_cut()
            })?;
        }
    }

    /// Reads a body to its end, because only then can its connection serve the next request.
    pub(super) fn drain(&self, mut response: Response) {
        if !matches!(response.chunk().now_or_never(), Some(Ok(None))) {
            tokio::spawn(timeout(DRAIN_TIME, async move { while let Ok(Some(_)) = response.chunk().await {} }));
        }
    }

    /// Keeps open the stream on which an older server sends what belongs to no request.
    pub(super) async fn keep_standing_stream(&self) {
        let context = &self.router.context;
        let mut resumption = Resumption::default();
        let mut backoff = Backoff::new(&context.options);
        let mut was_open = false;
        loop {
            let opened = Instant::now();
            match self.get(resumption.clone()).await {
                Ok(mut stream) => {
                    // Without an event to resume from, a change that was announced in the gap is lost.
                    if was_open && resumption.last_id.is_none() {
                        context.mark_tools_stale();
                    }
                    was_open = true;
                    if let Err(error) = self.pump(&mut stream, None).await {
                        tracing::warn!(server = %context.name, %error, "the standing stream failed");
                    }
                    resumption = stream.events.resumption;
                }
                Err(error) if may_pass(&error) => {
                    tracing::warn!(server = %context.name, %error, "the standing stream could not be opened for now");
                }
                // It had a stream, so it has lost the session, and with that our subscriptions.
                Err(error) if was_open && error.kind() == ErrorKind::Disconnected => {
                    return self.router.retire(error);
                }
                Err(error) => {
                    tracing::debug!(server = %context.name, %error, "the standing stream was refused");
                    // It may only have forgotten the event to resume from. If not, it lacks this optional stream.
                    if resumption.last_id.take().is_none() {
                        return;
                    }
                }
            }
            let pause = backoff.after_stream(opened.elapsed());
            sleep(pause.max(resumption.pause.unwrap_or_default())).await;
            context.keep_quiet().await;
        }
    }

    /// Opens the HTTP+SSE transport: one stream for all answers, whose first event says where to post.
    pub(super) async fn open_sse(self: &Arc<Self>) -> Result<()> {
        let mut stream = self.get(Resumption::default()).await?;
        let patience = self.first_event_patience();
        let first = timeout(patience, stream.next(&self.router.context, false)).await.unwrap_or(Ok(None))?;
        let endpoint = first.filter(|event| event.name == "endpoint").and_then(|event| {
            let endpoint = stream.response.url().join(std::str::from_utf8(&event.data).ok()?).ok()?;
            (endpoint.origin() == self.address.url.origin()).then_some(endpoint)
        });
        let missing = || Error::server_bug(words::no_sse_endpoint());
        self.route.lock().sse_endpoint = Some(endpoint.ok_or_else(missing)?);
        let http = self.clone();
        tokio::spawn(self.router.closed.clone().run_until_cancelled_owned(async move {
            let outcome = http.pump(&mut stream, None).await;
            http.router.close(outcome.err().unwrap_or_else(words::event_stream_ended));
        }));
        Ok(())
    }
}

/// Whether the server is unreachable, failing or busy, or has not yet noticed that the last stream was cut (409).
pub(super) fn may_pass(error: &Error) -> bool {
    error.kind() == ErrorKind::Connect || error.may_have_run() || matches!(error.code(), Some(408 | 409 | 429))
}
