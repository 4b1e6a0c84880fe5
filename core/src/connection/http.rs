//! The Streamable HTTP transport under a link: one POST for each message, with the session and the credentials.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, Request, Response, StatusCode};
use tokio::sync::Semaphore;
use url::Url;

use super::envelope::too_large;
use super::http_failures::{Failures, quote};
use super::lines::shared;
use super::router::Router;
use super::{Credentials, wire_trace};
use crate::Result;
use crate::system::descriptors::SocketTurns;
use crate::system::net;
use crate::words::connection as words;

const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
pub(super) const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
/// Node and uvicorn close a connection after five idle seconds. A call that crossed that closing would be lost.
const KEEP_IDLE: Duration = Duration::from_secs(4);
/// A note is a message that gets no answer: a notification, or our own answer. Cancelling many calls sends a burst.
const MOST_OPEN_NOTES: usize = 8;

/// Where to connect, with every reference expanded.
#[derive(Clone)]
pub(crate) struct Address {
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) credentials: Credentials,
    pub(crate) security: net::Security,
    pub(crate) sse_first: bool,
}

pub(super) struct Http {
    pub(super) address: Address,
    pub(super) router: Arc<Router>,
    client: Client,
    pub(super) call_turns: SocketTurns,
    note_turns: Semaphore,
    pub(super) failures: Mutex<Failures>,
    /// What every request carries after an `initialize`.
    pub(super) session_headers: OnceLock<HeaderMap>,
    offered_session: OnceLock<HeaderValue>,
    /// Where the HTTP+SSE transport takes its messages.
    pub(super) sse_endpoint: OnceLock<Url>,
}

impl Http {
    pub(super) async fn new(address: &Address, router: &Arc<Router>) -> Result<Arc<Self>> {
        let builder = net::client_for(&address.url, &address.security).await?.pool_idle_timeout(KEEP_IDLE);
        Ok(Arc::new(Self {
            address: address.clone(),
            router: router.clone(),
            client: net::build(builder).await?,
            call_turns: SocketTurns::new(),
            note_turns: Semaphore::new(MOST_OPEN_NOTES),
            failures: Mutex::default(),
            session_headers: OnceLock::new(),
            offered_session: OnceLock::new(),
            sse_endpoint: OnceLock::new(),
        }))
    }

    pub(super) fn begin_session(&self, version: &str) {
        let version = HeaderValue::from_str(version).ok().map(|version| (VERSION, version));
        let session = self.offered_session.get().map(|session| (SESSION, session.clone()));
        _ = self.session_headers.set(version.into_iter().chain(session).collect());
    }

    pub(super) fn has_session(&self) -> bool {
        self.session_headers.get().is_some_and(|headers| headers.contains_key(SESSION))
    }

    pub(super) async fn end_session(&self) {
        if self.has_session()
            && let Err(error) = self.send(Method::DELETE, HeaderMap::new(), None).await
        {
            tracing::debug!(server = %self.router.context.name, %error, "the session could not be ended");
        }
    }

    /// Sends a message. For a request with an `id`, also hands what comes back to the router.
    pub(super) async fn post(&self, id: Option<u64>, message: String, mut headers: HeaderMap) -> Result<()> {
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        // Some older servers open a session for the probe too, and that one is never initialised.
        let is_modern = headers.contains_key(VERSION);
        let _turn = if id.is_none() { self.note_turns.acquire().await.ok() } else { None };
        let mut response = self.send(Method::POST, headers, Some(message.into())).await?;
        if !is_modern && let Some(session) = response.headers().get(SESSION) {
            self.offered_session.get_or_init(|| session.clone());
        }
        // Over HTTP+SSE, every answer comes on the one stream.
        let (Some(id), None) = (id, self.sse_endpoint.get()) else {
            self.drain(response);
            return Ok(());
        };
        if is_event_stream(&response) {
            return self.follow_answer(id, response).await.map_err(|error| error.with_may_have_run(true));
        }
        let limit = self.router.context.options.max_message_bytes;
        let body = shared(net::read_body(&mut response, limit).await.map_err(|error| self.broken(error))?);
        if body.len() > limit {
            wire_trace::received_too_large(&self.router.context, body.len());
            return Err(too_large(limit).with_may_have_run(true));
        }
        self.router.receive(body.clone(), Some(id)).await;
        // Some older servers accept a request here and answer on the standing stream.
        if self.router.is_waiting(id) && !(response.status() == StatusCode::ACCEPTED && self.has_session()) {
            let error = match quote(&body, |text, bytes| self.router.context.masker.excerpt(text, bytes)) {
                Some(page) => words::not_mcp_with_page(response.status(), page),
                None => words::not_mcp(response.status()),
            };
            return Err(error.advise(words::check_endpoint()).with_may_have_run(true));
        }
        Ok(())
    }

    /// A successful response. A refusal of the credentials is the one thing that is sent again, once.
    pub(super) async fn send(&self, method: Method, headers: HeaderMap, body: Option<Bytes>) -> Result<Response> {
        let Address { url, credentials, .. } = &self.address;
        let url = if method == Method::POST { self.sse_endpoint.get().unwrap_or(url) } else { url };
        let context = &self.router.context;
        let mut renewed = false;
        loop {
            let authorization = credentials.authorization().await?;
            let mut request = Request::new(method.clone(), url.clone());
            *request.headers_mut() = self.all_headers(&headers, authorization.as_ref());
            if let Some(body) = &body {
                wire_trace::sent(context, body);
                *request.body_mut() = Some(body.clone().into());
            }

            let response = self.client.execute(request).await.map_err(|error| self.broken(error))?;
            let status = response.status();
            wire_trace::http_response(context, &method, status);
            if status.is_success() {
                return Ok(response);
            }
            let challenge = challenge(&response);
            let failure = Box::pin(self.failure(response)).await;
            let wants_scope = challenge.as_ref().is_some_and(|challenge| challenge.contains("insufficient_scope"));
            if status != StatusCode::UNAUTHORIZED && !(status == StatusCode::FORBIDDEN && wants_scope) {
                return Err(failure);
            }
            let refused =
                Box::pin(credentials.refused(authorization.as_ref(), status.as_u16(), challenge.as_deref())).await;
            let error = match refused {
                Ok(()) if !renewed => {
                    renewed = true;
                    continue;
                }
                Ok(()) => words::fresh_credentials_refused(),
                Err(error) if authorization.is_none() && self.address.headers.contains_key(header::AUTHORIZATION) => {
                    error.advise(words::check_authorization_header())
                }
                Err(error) => error,
            };
            let error = error.within(|cause| words::with_refusal(cause, failure.cause()));
            return Err(error.with_code(status.as_u16().into()));
        }
    }

    /// The row's headers, the session's, the request's `own` and the authorization. A later one replaces an earlier.
    fn all_headers(&self, own: &HeaderMap, authorization: Option<&HeaderValue>) -> HeaderMap {
        let fresh = self.router.context.fresh_headers.lock();
        let layers = [Some(&self.address.headers), Some(&*fresh), self.session_headers.get(), Some(own)];
        let mut all = HeaderMap::with_capacity(layers.iter().flatten().map(|layer| layer.len()).sum::<usize>() + 2);
        for (name, value) in layers.into_iter().flatten().flatten() {
            all.insert(name, value.clone());
        }
        if let Some(value) = authorization {
            all.insert(header::AUTHORIZATION, value.clone());
        }
        all
    }
}

pub(super) fn is_event_stream(response: &Response) -> bool {
    let kind = response.headers().get(header::CONTENT_TYPE).map(HeaderValue::as_bytes).unwrap_or_default();
    kind.get(..17).is_some_and(|kind| kind.eq_ignore_ascii_case(b"text/event-stream"))
}

fn challenge(response: &Response) -> Option<String> {
    let values = response.headers().get_all(header::WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
    values.map(str::to_owned).reduce(|all, next| format!("{all}, {next}"))
}
