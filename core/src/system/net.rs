//! The HTTP client's rules on proxies, redirects and sizes, for the HTTP transport and for sign-in.

use std::path::PathBuf;

use reqwest::Response;
use reqwest::header::HeaderValue;
use reqwest::redirect::Policy;
use url::{Host, Url};

use crate::model::error::chain;
use crate::operation::blocking;
use crate::{Result, words};

const MAX_REDIRECTS: usize = 5;

/// A row's say in how its connections are secured, with its references expanded.
#[derive(Clone, Default)]
pub(crate) struct Security {
    pub(crate) ca_file: Option<PathBuf>,
    pub(crate) client_cert: Option<PathBuf>,
    /// PEM text, or the path of a file.
    pub(crate) client_key: Option<String>,
    pub(crate) allow_http: bool,
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// For requests to `url`'s origin. Loopback bypasses any proxy, and no redirect leaves the origin or drops a body.
pub(crate) fn client_for(url: &Url) -> reqwest::ClientBuilder {
    let origin = url.origin();
    let redirects = Policy::custom(move |attempt| {
        let keeps_request = matches!(attempt.status().as_u16(), 307 | 308);
        if keeps_request && attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    let builder =
        reqwest::Client::builder().user_agent(concat!("toolberth/", env!("CARGO_PKG_VERSION"))).redirect(redirects);
    // Servers print `0.0.0.0` as their address, and it reaches this machine too.
    if is_loopback(url) || url.host_str() == Some("0.0.0.0") { builder.no_proxy() } else { builder }
}

/// Off the runtime's thread, because it reads the system's certificates.
pub(crate) async fn build(builder: reqwest::ClientBuilder) -> Result<reqwest::Client> {
    blocking(move || Ok(builder.build())).await?.map_err(|error| words::system::http_setup_failed(chain(&error)))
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

/// Stops reading once the body is past `limit`.
pub(crate) async fn read_body(response: &mut Response, limit: usize) -> reqwest::Result<Vec<u8>> {
    let expected = response.content_length().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
    let mut body = Vec::with_capacity(expected.unwrap_or_default().min(limit));
    while body.len() <= limit
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
