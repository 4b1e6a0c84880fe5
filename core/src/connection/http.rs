//! The Streamable HTTP transport under a link: one POST for each message, with the session and the credentials.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder, Method, Request, Response, StatusCode};
use tokio::sync::{OnceCell, Semaphore};
use url::Url;

use super::envelope::too_large;
use super::http_body::holds_events;
use super::http_cookies::Cookies;
use super::http_failures::{Failures, quote};
use super::http_refusals::HeldRefusal;
use super::http_route::Route;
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
    /// Whether there is a token or a password in `url` or `headers`.
    pub(crate) holds_credentials: bool,
    pub(crate) credentials: Credentials,
    pub(crate) security: net::Security,
    pub(crate) sse_first: bool,
}

pub(super) struct Http {
    pub(super) address: Address,
    pub(super) router: Arc<Router>,
    client: Client,
    /// For requests that carry credentials over plain `http:`.
    private_client: OnceCell<Client>,
    pub(super) route: Mutex<Route>,
    cookies: Cookies,
    pub(super) held_refusal: Mutex<HeldRefusal>,
    pub(super) call_turns: SocketTurns,
    note_turns: Semaphore,
    pub(super) failures: Mutex<Failures>,
    /// What every request carries after an `initialize`.
    pub(super) session_headers: OnceLock<HeaderMap>,
    offered_session: OnceLock<HeaderValue>,
}

impl Address {
    /// Redirects are followed by `send`, which sees their cookies and knows whether a call is at stake.
    async fn client_builder(&self) -> Result<ClientBuilder> {
        Ok(net::client_for(&self.url, &self.security).await?.pool_idle_timeout(KEEP_IDLE).redirect(Policy::none()))
    }
}

impl Http {
    pub(super) async fn new(address: &Address, router: &Arc<Router>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            address: address.clone(),
            router: router.clone(),
            client: net::build(address.client_builder().await?).await?,
            private_client: OnceCell::new(),
            route: Mutex::new(Route::new(&address.url)),
            cookies: Cookies::default(),
            held_refusal: Mutex::default(),
            call_turns: SocketTurns::new(),
            note_turns: Semaphore::new(MOST_OPEN_NOTES),
            failures: Mutex::default(),
            session_headers: OnceLock::new(),
            offered_session: OnceLock::new(),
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

    pub(super) fn is_sse(&self) -> bool {
        self.route.lock().sse_endpoint.is_some()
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
        let (Some(id), false) = (id, self.is_sse()) else {
            self.drain(response);
            return Ok(());
        };
        let mut start = Vec::new();
        if holds_events(&mut response, &mut start).await.map_err(|error| self.broken(error))? {
            return self.follow_answer(id, response, start).await.map_err(|error| error.with_may_have_run(true));
        }
        let limit = self.router.context.options.max_message_bytes;
        let body = shared(net::read_rest(start, &mut response, limit).await.map_err(|error| self.broken(error))?);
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

    /// A successful response. A request is sent again only after a redirect, and once with renewed credentials.
    pub(super) async fn send(&self, method: Method, headers: HeaderMap, body: Option<Bytes>) -> Result<Response> {
        let context = &self.router.context;
        let mut redirected_to = None;
        let mut redirects = 0;
        let mut renewed = false;
        loop {
            let authorization = self.address.credentials.authorization().await?;
            let client = self.client(authorization.is_some()).await?;
            let url = redirected_to.take().unwrap_or_else(|| self.route.lock().url_for(&method).clone());
            let fresh_headers = context.fresh_headers.lock().clone();
            let mut all_headers = self.all_headers(&fresh_headers, &headers, authorization.as_ref());
            self.cookies.add_to(&mut all_headers, &url);
            let mut request = Request::new(method.clone(), url);
            *request.headers_mut() = all_headers;
            if let Some(body) = &body {
                wire_trace::sent(context, body);
                *request.body_mut() = Some(body.clone().into());
            }

            let response = client.execute(request).await.map_err(|error| self.broken(error))?;
            let status = response.status();
            wire_trace::http_response(context, &method, status);
            self.cookies.keep(response.headers(), response.url());
            if status.is_success() {
                return Ok(response);
            }
            if redirects < net::MAX_REDIRECTS {
                redirected_to = self.route.lock().follow(&method, &response);
            }
            if redirected_to.is_some() {
                redirects += 1;
                self.drain(response);
            } else {
                let refusal = Box::pin(self.refusal(response, authorization, fresh_headers)).await?;
                Box::pin(self.renew(refusal, renewed)).await?;
                renewed = true;
            }
        }
    }

    /// The client for one request. A token can come at any time, as when the person signs in.
    async fn client(&self, has_token: bool) -> Result<&Client> {
        let address = &self.address;
        if !(has_token || address.holds_credentials) || !address.security.restricts(&address.url) {
            return Ok(&self.client);
        }
        if let Some(client) = self.private_client.get() {
            return Ok(client);
        }
        let make =
            || async { net::build(net::private_only(address.client_builder().await?, &address.url).await?).await };
        Box::pin(self.private_client.get_or_try_init(make)).await
    }

    /// The row's headers, its `fresh` ones, the session's, the request's `own` and the authorization. The later wins.
    fn all_headers(&self, fresh: &HeaderMap, own: &HeaderMap, authorization: Option<&HeaderValue>) -> HeaderMap {
        let layers = [Some(&self.address.headers), Some(fresh), self.session_headers.get(), Some(own)];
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
