//! Streamable HTTP: one POST for each message.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, Request, Response, StatusCode};
use tokio::sync::Semaphore;
use url::Url;

use super::Credentials;
use super::envelope::too_large;
use super::exchange::{Exchange, server_error};
use crate::error::chain;
use crate::{Error, ErrorKind, Json, Result, net};

const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
pub(super) const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
const MAX_ERROR_BODY_BYTES: usize = 64 * 1024;
const ERROR_EXCERPT_BYTES: usize = 300;
/// Node and uvicorn close a connection after five idle seconds. A call that crossed that closing would be lost.
const KEEP_IDLE: Duration = Duration::from_secs(4);
/// Each open call takes a socket, and the app needs descriptors too. Further calls wait their turn.
const MAX_OPEN_CALLS: usize = 256;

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
    pub(super) call_turns: Semaphore,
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
            call_turns: Semaphore::new(MAX_OPEN_CALLS),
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

    fn has_session(&self) -> bool {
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
        let body = Bytes::from(net::read_body(&mut response, limit).await.map_err(|error| self.broken(error))?);
        if body.len() > limit {
            return Err(too_large(limit).with_may_have_run(true));
        }
        self.exchange.receive(&body, Some(id));
        // Some older servers accept a request here and answer on the standing stream.
        if self.exchange.is_waiting(id) && !(response.status() == StatusCode::ACCEPTED && self.has_session()) {
            let cause = format!("it sent no MCP answer, but HTTP {}{}", response.status(), self.quote(&body));
            let error = Error::new(ErrorKind::Protocol, cause).with_hint("Check that the address is the MCP endpoint.");
            return Err(error.with_may_have_run(true));
        }
        Ok(())
    }

    /// The next call starts from a new handshake if the server is gone or may have lost our session.
    pub(super) fn retire_after(&self, error: &Error) {
        let about_this_request = matches!(error.code(), Some(403 | 408 | 413 | 429));
        let lost = match error.kind() {
            ErrorKind::Connect | ErrorKind::NeedsSignIn => true,
            ErrorKind::Disconnected => !error.may_have_run(),
            ErrorKind::Http | ErrorKind::Server => self.has_session() && !about_this_request,
            _ => false,
        };
        if lost && !(error.kind() == ErrorKind::NeedsSignIn && error.code() == Some(403)) {
            self.exchange.retire(error.clone().with_may_have_run(false));
        }
    }

    /// Without a session to lose, a server that was replaced by one of another era just refuses every call.
    pub(super) fn retire_if_replaced(&self, error: &Error) {
        let is_unfit = match error.kind() {
            ErrorKind::Http => matches!(error.code(), Some(400 | 404..=406)),
            ErrorKind::Server => !error.may_have_run() && matches!(error.code(), Some(-32000 | -32022 | -32600)),
            _ => false,
        };
        if is_unfit {
            self.exchange.retire(error.clone());
        }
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

    async fn failure(&self, mut response: Response) -> Error {
        let status = response.status();
        let patience = self.exchange.context.options.close_timeout;
        let body = tokio::time::timeout(patience, net::read_body(&mut response, MAX_ERROR_BODY_BYTES)).await;
        let body = body.ok().and_then(Result::ok).unwrap_or_default();
        let may_have_run = status.is_server_error();
        if status == StatusCode::NOT_FOUND && (self.has_session() || self.sse_endpoint.get().is_some()) {
            return Error::new(ErrorKind::Disconnected, format!("it has forgotten the session (HTTP {status})"));
        }
        let message = Json::parse(String::from_utf8_lossy(&body)).ok().filter(|body| body.get("jsonrpc").is_some());
        if let Some(error) =
            message.and_then(|message| message.get("error")).filter(|_| self.session_headers.get().is_none())
        {
            let error = server_error(&self.exchange.context, &error).with_may_have_run(may_have_run);
            return error.map_cause(|cause| format!("HTTP {status}: {cause}"));
        }
        let page = String::from_utf8_lossy(&body);
        let for_model = self.exchange.context.masker.for_model().excerpt(&page, ERROR_EXCERPT_BYTES);
        Error::new(ErrorKind::Http, format!("HTTP {status}{}", self.quote(&body)))
            .with_version_for_model(format!("HTTP {status}{}", on_one_line(&for_model)), None)
            .with_code(status.as_u16().into())
            .with_may_have_run(may_have_run)
            .with_hint(match status.as_u16() {
                300..400 => {
                    "It redirects elsewhere, where credentials must not follow. Set `url` to the final address."
                }
                403 => "Check its credentials and what they allow.",
                429 | 500.. => "Try again later.",
                _ => "Check that the address is the MCP endpoint.",
            })
    }

    fn quote(&self, body: &[u8]) -> String {
        on_one_line(&self.exchange.context.masker.excerpt(&String::from_utf8_lossy(body), ERROR_EXCERPT_BYTES))
    }

    /// Names only the origin: the rest of an address often holds a key.
    pub(super) fn broken(&self, error: reqwest::Error) -> Error {
        let origin = self.address.url.origin().ascii_serialization();
        let unsent = error.is_connect() || error.is_builder();
        let reason = chain(&error.without_url());
        let reason = reason.rsplit_once("(Connect): ").map_or(&*reason, |(_, reason)| reason);
        let mask = |cause: String| self.exchange.context.masker.mask(&cause);
        match unsent {
            true => Error::new(ErrorKind::Connect, mask(format!("could not reach {origin}: {reason}")))
                .with_hint("Check that the server is running, and check the address, the network and any proxy."),
            false => Error::new(ErrorKind::Disconnected, mask(format!("the connection to {origin} broke: {reason}")))
                .with_may_have_run(true),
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

/// A page's words after a colon, or nothing if it has none.
fn on_one_line(page: &str) -> String {
    let words: Vec<_> = page.split_whitespace().collect();
    if words.is_empty() { String::new() } else { format!(": {}", words.join(" ")) }
}
