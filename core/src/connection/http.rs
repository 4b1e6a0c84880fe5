//! Streamable HTTP: one POST for each message.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, Request, Response, StatusCode};
use tokio::sync::Semaphore;
use url::Url;

use super::Credentials;
use super::envelope::too_large;
use super::exchange::Exchange;
use super::http_failures::Failures;
use super::lines::shared;
use crate::system::descriptors::SocketTurns;
use crate::system::net;
use crate::{Error, ErrorKind, Result};

const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
pub(super) const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
/// Node and uvicorn close a connection after five idle seconds. A call that crossed that closing would be lost.
const KEEP_IDLE: Duration = Duration::from_secs(4);
/// Notifications and answers to the server, which come in bursts when many calls are cancelled.
const MOST_OPEN_NOTES: usize = 8;

/// Where to connect, with every reference expanded.
#[derive(Clone)]
pub(crate) struct Address {
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) credentials: Credentials,
    pub(crate) sse_first: bool,
}

pub(super) struct Http {
    pub(super) address: Address,
    pub(super) exchange: Arc<Exchange>,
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
    pub(super) async fn new(address: &Address, exchange: &Arc<Exchange>) -> Result<Arc<Self>> {
        let mut builder = net::client_for(&address.url).pool_idle_timeout(KEEP_IDLE);
        if address.url.scheme() == "http" && net::is_loopback(&address.url) {
            // Nothing here can use TLS, and loading the system's certificates takes longer than many calls.
            builder = builder.tls_certs_only([]);
        }
        Ok(Arc::new(Self {
            address: address.clone(),
            exchange: exchange.clone(),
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
        if self.has_session() {
            _ = self.send(Method::DELETE, HeaderMap::new(), None).await;
        }
    }

    /// Sends a message. For a request with an `id`, also hands what comes back to the exchange.
    pub(super) async fn post(&self, id: Option<u64>, message: String, mut headers: HeaderMap) -> Result<()> {
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        // Some older servers open a session for the probe too, and that one is never initialised.
        let is_modern = headers.contains_key(VERSION);
        let _turn = if id.is_none() { self.note_turns.acquire().await.ok() } else { None };
        let mut response = self.send(Method::POST, headers, Some(message.into())).await?;
        if let Some(session) = response.headers().get(SESSION).filter(|_| !is_modern) {
            self.offered_session.get_or_init(|| session.clone());
        }
        let Some(id) = id.filter(|_| self.sse_endpoint.get().is_none()) else {
            self.drain(response);
            return Ok(());
        };
        if is_event_stream(&response) {
            return self.follow_answer(id, response).await.map_err(|error| error.with_may_have_run(true));
        }
        let limit = self.exchange.context.options.max_message_bytes;
        let body = shared(net::read_body(&mut response, limit).await.map_err(|error| self.broken(error))?);
        if body.len() > limit {
            return Err(too_large(limit).with_may_have_run(true));
        }
        self.exchange.receive(body.clone(), Some(id)).await;
        // Some older servers accept a request here and answer on the standing stream.
        if self.exchange.is_waiting(id) && !(response.status() == StatusCode::ACCEPTED && self.has_session()) {
            let cause = format!("it sent no MCP answer, but HTTP {}{}", response.status(), self.quote(&body));
            let error = Error::new(ErrorKind::Protocol, cause).with_hint("Check that the address is the MCP endpoint.");
            return Err(error.with_may_have_run(true));
        }
        Ok(())
    }

    /// A successful response. A refusal of the credentials is the one thing that is sent again, once.
    pub(super) async fn send(&self, method: Method, headers: HeaderMap, body: Option<Bytes>) -> Result<Response> {
        let Address { url, credentials, .. } = &self.address;
        let url = self.sse_endpoint.get().filter(|_| method == Method::POST).unwrap_or(url);
        let mut renewed = false;
        loop {
            let authorization = credentials.authorization().await?;
            let mut request = Request::new(method.clone(), url.clone());
            *request.body_mut() = body.clone().map(Into::into);
            let all = request.headers_mut();
            let layers = [Some(&self.address.headers), self.session_headers.get(), Some(&headers)];
            all.reserve(layers.iter().flatten().map(|layer| layer.len()).sum::<usize>() + 2);
            layers.into_iter().flatten().flatten().for_each(|(name, value)| _ = all.insert(name, value.clone()));
            authorization.iter().for_each(|value| _ = all.insert(header::AUTHORIZATION, value.clone()));

            let response = self.client.execute(request).await.map_err(|error| self.broken(error))?;
            let status = response.status();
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
                Ok(()) if !std::mem::replace(&mut renewed, true) => continue,
                Ok(()) => {
                    Error::new(ErrorKind::NeedsSignIn, "it refused fresh credentials").with_hint("Sign in again.")
                }
                Err(error) if authorization.is_none() && self.address.headers.contains_key(header::AUTHORIZATION) => {
                    error.with_hint("Check its `Authorization` header, or remove that and sign in with `login`.")
                }
                Err(error) => error,
            };
            return Err(error
                .map_cause(|cause| format!("{cause} ({})", failure.cause()))
                .with_code(status.as_u16().into()));
        }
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
