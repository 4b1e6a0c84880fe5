//! The HTTP requests of one sign-in or refresh. Each goes only to addresses that the guard has seen.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use url::{Origin, Url};

use super::address_guard::AddressGuard;
use super::failed;
use crate::model::error::chain;
use crate::operation::blocking;
use crate::system::net;
use crate::{Error, ErrorKind, Result, words};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BODY_BYTES: usize = 1024 * 1024;

pub(super) type Response = http::Response<Vec<u8>>;

/// The HTTP client for everything that goes to an issuer.
pub(super) struct Web {
    pub(super) guard: AddressGuard,
    /// Each name is looked up once, so that it cannot pass the guard with one answer and connect with another.
    addresses: Mutex<HashMap<String, Vec<IpAddr>>>,
    clients: Mutex<HashMap<Origin, reqwest::Client>>,
    security: net::Security,
}

impl Web {
    pub(super) async fn new(server: &Url, security: &net::Security) -> Result<Self> {
        let own = look_up(server).await?;
        net::check_private(server, &own, security).await?;
        let guard = AddressGuard::new(server, &own);
        let addresses = Mutex::new([(host(server), own)].into());
        Ok(Self { guard, addresses, clients: Mutex::default(), security: security.clone() })
    }

    /// The addresses to connect to, if the guard has no objection.
    pub(super) async fn admit(&self, url: &Url) -> Result<Vec<IpAddr>> {
        let known = self.addresses.lock().get(&host(url)).cloned();
        let addresses = match known {
            Some(addresses) => addresses,
            None => look_up(url).await?,
        };
        self.addresses.lock().insert(host(url), addresses.clone());
        match self.guard.objection(url, &addresses) {
            Some(objection) => Err(failed(objection)),
            None => net::check_private(url, &addresses, &self.security).await.map(|()| addresses),
        }
    }

    pub(super) async fn send(&self, request: http::Request<Vec<u8>>) -> Result<Response> {
        let request =
            reqwest::Request::try_from(request).map_err(|error| failed(words::auth::bad_request(chain(&error))))?;
        let url = request.url().clone();
        let addresses = self.admit(&url).await?;
        // The rest of an address often holds a key.
        let origin = url.origin().ascii_serialization();
        let unreachable = |error: reqwest::Error| {
            if let Some(error) = net::explain(&error, &url, &self.security) {
                return error;
            }
            let reason = chain(&error.without_url());
            let cause = if addresses.is_empty() {
                words::auth::name_not_found(&origin, reason)
            } else {
                words::auth::unreachable(&origin, reason)
            };
            Error::of(ErrorKind::Connect, cause).advise(words::auth::check_network())
        };
        let mut response = self.client(&url, &addresses).await?.execute(request).await.map_err(unreachable)?;
        let mut whole = Response::default();
        *whole.status_mut() = response.status();
        *whole.headers_mut() = response.headers().clone();
        // Discovery probes the server's own address, which may answer with a stream that never ends.
        if whole.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
            return Ok(whole);
        }
        *whole.body_mut() = net::read_body(&mut response, MAX_BODY_BYTES).await.map_err(unreachable)?;
        if whole.body().len() > MAX_BODY_BYTES {
            return Err(failed(words::auth::answer_too_large(&origin, MAX_BODY_BYTES)));
        }
        Ok(whole)
    }

    pub(super) async fn post(&self, request: http::request::Builder, kind: &str, body: String) -> Result<Response> {
        let request = request.method("POST").header(CONTENT_TYPE, kind).header(ACCEPT, "application/json");
        let request = request.body(body.into_bytes());
        self.send(request.map_err(|error| failed(words::auth::bad_issuer_address(error)))?).await
    }

    async fn client(&self, url: &Url, addresses: &[IpAddr]) -> Result<reqwest::Client> {
        if let Some(client) = self.clients.lock().get(&url.origin()) {
            return Ok(client.clone());
        }
        // With no addresses, only a proxy can make the connection.
        let sockets: Vec<_> = addresses.iter().map(|address| SocketAddr::new(*address, 0)).collect();
        let builder = net::client_for(url, &self.security).await?.timeout(REQUEST_TIMEOUT);
        let client = net::build(builder.resolve_to_addrs(&host(url), &sockets)).await?;
        self.clients.lock().insert(url.origin(), client.clone());
        Ok(client)
    }
}

fn host(url: &Url) -> String {
    url.host_str().unwrap_or_default().to_owned()
}

async fn look_up(url: &Url) -> Result<Vec<IpAddr>> {
    let url = url.clone();
    blocking(move || Ok(url.socket_addrs(|| None).unwrap_or_default().iter().map(SocketAddr::ip).collect())).await
}
