//! Makes HTTP clients, for the HTTP transport and for sign-in, with their rules on TLS, proxies, redirects and sizes.

mod authority;
mod certificate_files;
mod plain_http;
mod proxy;
mod tls;
mod trust;

use std::error::Error as StdError;
use std::net::IpAddr;
use std::path::PathBuf;

#[cfg(feature = "sign-in")]
pub(crate) use plain_http::check_private;
pub(crate) use plain_http::private_only;
use reqwest::Response;
use reqwest::header::HeaderValue;
use reqwest::redirect::Policy;
use url::{Host, Origin, Url};

use crate::model::error::chain;
use crate::operation::blocking;
use crate::{Error, Result, words};

pub(crate) const MAX_REDIRECTS: usize = 5;
/// How much of a body is read before other work gets a turn.
const BYTES_IN_A_TURN: usize = 256 * 1024;

/// A row's say in how its connections are secured, with its references expanded.
#[derive(Clone, Default)]
pub(crate) struct Security {
    pub(crate) ca_file: Option<PathBuf>,
    pub(crate) client_cert: Option<PathBuf>,
    /// PEM text, or the path of a file.
    pub(crate) client_key: Option<String>,
    pub(crate) allow_http: bool,
    /// Those that the row itself names, which alone are shown the client certificate. A server chooses its issuer, and
    /// could otherwise have requests made in the person's name to any service that knows the certificate.
    pub(crate) own_origins: Vec<Origin>,
}

impl Security {
    /// The error for a server at `url` that was not content with the client's certificate, or with having none.
    pub(crate) fn refusal_of_client(&self, url: &Url) -> Error {
        let origin = url.origin().ascii_serialization();
        match self.client_cert {
            None => words::system::client_certificate_wanted(origin),
            Some(_) if self.own_origins.contains(&url.origin()) => words::system::client_certificate_refused(origin),
            Some(_) => words::system::client_certificate_withheld(origin),
        }
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

fn literal_address(url: &Url) -> Option<IpAddr> {
    url.host_str()?.trim_matches(['[', ']']).parse().ok()
}

/// For requests to `url`'s origin. Loopback bypasses any proxy, and no redirect leaves the origin or drops a body.
pub(crate) async fn client_for(url: &Url, security: &Security) -> Result<reqwest::ClientBuilder> {
    let (url, security) = (url.clone(), security.clone());
    blocking(move || {
        let proxy = proxy::for_url(&url);
        let needs_tls = url.scheme() == "https" || proxy.as_ref().is_some_and(|proxy| proxy.scheme() == "https");
        let builder = reqwest::Client::builder()
            .user_agent(concat!("toolberth/", env!("CARGO_PKG_VERSION")))
            .redirect(redirects_within(url.origin()))
            .tls_backend_preconfigured(tls::config(&url, &security, needs_tls)?);
        Ok(if proxy.is_some() { builder } else { builder.no_proxy() })
    })
    .await
}

fn redirects_within(origin: Origin) -> Policy {
    Policy::custom(move |attempt| {
        let keeps_request = matches!(attempt.status().as_u16(), 307 | 308);
        if keeps_request && attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS {
            attempt.follow()
        } else {
            attempt.stop()
        }
    })
}

/// Off the runtime's thread, because it reads the system's proxy settings.
pub(crate) async fn build(builder: reqwest::ClientBuilder) -> Result<reqwest::Client> {
    blocking(move || Ok(builder.build())).await?.map_err(|error| words::system::http_setup_failed(chain(&error)))
}

/// The error with its cure, if the request to `url` was stopped by TLS or by a guard here. It has not arrived then.
pub(crate) fn explain(error: &reqwest::Error, url: &Url, security: &Security) -> Option<Error> {
    match cause::<plain_http::NotPrivate>(error) {
        Some(_) => Some(plain_http::refusal(url)),
        None => tls::explain(error, url, security),
    }
}

/// The first cause of type `T`.
fn cause<'a, T: StdError + 'static>(error: &'a (dyn StdError + 'static)) -> Option<&'a T> {
    // An I/O error's `source` skips the error that it wraps.
    let mut causes = std::iter::successors(Some(error), |error| match error.downcast_ref::<std::io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as &(dyn StdError + 'static)),
        None => (*error).source(),
    });
    causes.find_map(|error| error.downcast_ref())
}

/// A header's value that is kept out of logs and of HTTP/2's compression tables.
pub(crate) fn secret_header(value: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::try_from(value.trim()).ok()?;
    value.set_sensitive(true);
    Some(value)
}

pub(crate) fn bearer_header(token: &str) -> Option<HeaderValue> {
    secret_header(&format!("Bearer {}", token.trim()))
}

/// Stops reading once the decoded body is past `limit`.
pub(crate) async fn read_body(response: &mut Response, limit: usize) -> reqwest::Result<Vec<u8>> {
    read_rest(Vec::new(), response, limit).await
}

/// The same for a `body` whose start has been read.
pub(crate) async fn read_rest(mut body: Vec<u8>, response: &mut Response, limit: usize) -> reqwest::Result<Vec<u8>> {
    let expected = response.content_length().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
    body.reserve_exact(expected.unwrap_or_default().min(limit));
    let mut paused_at = 0;
    while body.len() <= limit
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
        // A few compressed bytes can unfold into megabytes without any wait for the socket.
        if body.len() - paused_at >= BYTES_IN_A_TURN {
            paused_at = body.len();
            tokio::task::yield_now().await;
        }
    }
    Ok(body)
}
