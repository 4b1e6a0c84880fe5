//! HTTP's event streams: a request's own, the standing one of older servers, and the HTTP+SSE transport.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Method, Response};
use tokio::time::{Instant, sleep, timeout};

use super::envelope::too_large;
use super::event_stream::{EventStream, Resumption, ServerEvent};
use super::http::{Http, is_event_stream};
use super::lines::Pace;
use crate::timing::backoff::Backoff;
use crate::{Error, ErrorKind, Result};

/// A server that leaves a stream open after its answer costs a connection for no longer than this.
const DRAIN_TIME: Duration = Duration::from_secs(1);
/// An HTTP+SSE server names its endpoint at once. A newer one may hold the same stream open and say nothing.
const ENDPOINT_PATIENCE: Duration = Duration::from_secs(10);
const SHORTEST_RESUME_PAUSE: Duration = Duration::from_millis(10);

struct Stream {
    response: Response,
    events: EventStream,
    pace: Pace,
}

impl Stream {
    fn new(response: Response, resumption: Resumption) -> Self {
        let mut events = EventStream::default();
        events.resumption = resumption;
        Self { response, events, pace: Pace::default() }
    }

    /// `None` when the stream ends or is cut.
    /// A stream that `is_shared` by several calls goes on past an event that is too large.
    async fn next(&mut self, max_bytes: usize, is_shared: bool) -> Result<Option<ServerEvent>> {
        loop {
            if let Some(event) = self.events.next(max_bytes)? {
                return Ok(Some(event));
            }
            if self.events.is_overflowing() && !is_shared {
                return Err(too_large(max_bytes));
            }
            let Ok(Some(chunk)) = self.response.chunk().await else { return Ok(None) };
            self.events.push(&chunk);
            self.pace.after_reading(chunk.len()).await;
        }
    }
}

impl Http {
    /// Hands messages to the exchange until the stream ends, or until request `within` has its answer.
    async fn pump(&self, stream: &mut Stream, within: Option<u64>) -> Result<()> {
        while within.is_none_or(|id| self.exchange.is_waiting(id))
            && let Some(event) = stream.next(self.exchange.context.options.max_message_bytes, within.is_none()).await?
        {
            if let Some(overflow) = &event.overflow {
                self.exchange.receive_overflow(overflow);
            } else if matches!(&event.name[..], b"" | b"message") {
                self.exchange.receive(event.data, within).await;
            }
            stream.pace.after_message().await;
        }
        Ok(())
    }

    async fn get(&self, resumption: Resumption) -> Result<Stream> {
        let mut headers = HeaderMap::from_iter([(header::ACCEPT, HeaderValue::from_static("text/event-stream"))]);
        if let Some(id) = resumption.last_id.as_ref().and_then(|id| HeaderValue::from_bytes(id).ok()) {
            headers.insert("last-event-id", id);
        }
        let response = self.send(Method::GET, headers, None).await?;
        match is_event_stream(&response) {
            true => Ok(Stream::new(response, resumption)),
            false => Err(Error::new(ErrorKind::Http, "it offers no event stream")),
        }
    }

    /// Reads a request's stream to its answer. Before 2026, a stream that is cut can be taken up again.
    pub(super) async fn follow_answer(&self, id: u64, response: Response) -> Result<()> {
        let mut stream = Stream::new(response, Resumption::default());
        loop {
            self.pump(&mut stream, Some(id)).await?;
            if !self.exchange.is_waiting(id) {
                self.drain(stream.response);
                return Ok(());
            }
            let cut = || Error::new(ErrorKind::Disconnected, "its event stream ended before the answer");
            let resumption = stream.events.resumption;
            if resumption.last_id.is_none() || self.session_headers.get().is_none() {
                return Err(cut());
            }
            sleep(resumption.pause.unwrap_or(self.exchange.context.options.min_backoff).max(SHORTEST_RESUME_PAUSE))
                .await;
            stream = Box::pin(self.get(resumption)).await.map_err(|_| cut())?;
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
        let mut resumption = Resumption::default();
        let mut backoff = Backoff::new(&self.exchange.context.options);
        let mut was_open = false;
        loop {
            let opened = Instant::now();
            match self.get(resumption.clone()).await {
                Ok(mut stream) => {
                    if std::mem::replace(&mut was_open, true) && resumption.last_id.is_none() {
                        self.exchange.context.mark_tools_stale();
                    }
                    _ = self.pump(&mut stream, None).await;
                    resumption = stream.events.resumption;
                }
                Err(error) if error.kind() == ErrorKind::Connect || error.may_have_run() => {}
                // It is busy, or has not yet noticed that the last stream was cut.
                Err(error) if matches!(error.code(), Some(408 | 409 | 429)) => {}
                // It had a stream, so it has lost the session, and with that our subscriptions.
                Err(error) if was_open && error.kind() == ErrorKind::Disconnected => {
                    return self.exchange.retire(error);
                }
                // It may only have forgotten that event.
                Err(_) if resumption.last_id.take().is_some() => {}
                // A refusal: the stream is optional.
                Err(_) => return,
            }
            let pause = backoff.after_stream(opened.elapsed());
            sleep(resumption.pause.map_or(pause, |asked| asked.max(pause))).await;
            self.exchange.context.keep_quiet().await;
        }
    }

    /// Opens the HTTP+SSE transport: one stream for all answers, whose first event says where to post.
    pub(super) async fn open_sse(self: &Arc<Self>) -> Result<()> {
        let mut stream = self.get(Resumption::default()).await?;
        let options = &self.exchange.context.options;
        let patience = ENDPOINT_PATIENCE.min(options.connect_timeout / 4);
        let first = timeout(patience, stream.next(options.max_message_bytes, false)).await.unwrap_or(Ok(None))?;
        let endpoint = first.filter(|event| event.name == "endpoint").and_then(|event| {
            let endpoint = self.address.url.join(std::str::from_utf8(&event.data).ok()?).ok()?;
            (endpoint.origin() == self.address.url.origin()).then_some(endpoint)
        });
        let missing = || Error::protocol("its event stream names no endpoint on its own origin");
        _ = self.sse_endpoint.set(endpoint.ok_or_else(missing)?);
        let http = self.clone();
        tokio::spawn(self.exchange.closed.clone().run_until_cancelled_owned(async move {
            let ended = Error::new(ErrorKind::Disconnected, "its event stream ended");
            http.exchange.close(http.pump(&mut stream, None).await.err().unwrap_or(ended));
        }));
        Ok(())
    }
}
