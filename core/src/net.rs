//! The HTTP client that servers and sign-in share the rules of.

use reqwest::redirect::Policy;
use url::{Host, Url};

use crate::error::chain;
use crate::{Error, ErrorKind, Result};

const MAX_REDIRECTS: usize = 5;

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
        match keeps_request && attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS {
            true => attempt.follow(),
            false => attempt.stop(),
        }
    });
    let builder =
        reqwest::Client::builder().user_agent(concat!("toolberth/", env!("CARGO_PKG_VERSION"))).redirect(redirects);
    if is_loopback(url) { builder.no_proxy() } else { builder }
}

pub(crate) fn build(builder: reqwest::ClientBuilder) -> Result<reqwest::Client> {
    builder.build().map_err(|error| {
        Error::new(ErrorKind::Connect, format!("could not set up HTTP: {}", chain(&error)))
            .with_hint("Check the proxy and certificate settings.")
    })
}
