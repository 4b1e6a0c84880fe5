//! Keeps credentials that travel over plain `http:` on this machine or inside a private network.

use std::net::{IpAddr, SocketAddr};

use reqwest::ClientBuilder;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::Url;

use super::{Security, literal_address, proxy};
use crate::Result;
use crate::operation::blocking;
use crate::words::system as words;

fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        // 100.64.0.0/10 is where Tailscale and its like put their machines.
        IpAddr::V4(address) if matches!(address.octets(), [100, 64..128, ..]) => true,
        IpAddr::V4(address) => {
            address.is_loopback() || address.is_unspecified() || address.is_private() || address.is_link_local()
        }
        IpAddr::V6(address) => address.is_loopback() || address.is_unique_local() || address.is_unicast_link_local(),
    }
}

impl Security {
    /// Whether credentials for `url` need one of the two guards below.
    pub(crate) fn restricts(&self, url: &Url) -> bool {
        url.scheme() == "http" && !self.allow_http
    }
}

/// Makes a client for `url` that can connect only to private addresses. A name is judged each time that it is looked
/// up, by the very answer that is connected to.
pub(crate) async fn private_only(builder: ClientBuilder, url: &Url) -> Result<ClientBuilder> {
    check_route(url).await?;
    Ok(builder.dns_resolver(PrivateOnly))
}

/// The same for a client that is tied to `addresses`.
#[cfg(feature = "sign-in")]
pub(crate) async fn check_private(url: &Url, addresses: &[IpAddr], security: &Security) -> Result<()> {
    if !security.restricts(url) {
        return Ok(());
    }
    check_route(url).await?;
    if addresses.iter().copied().all(is_private) { Ok(()) } else { Err(refusal(url)) }
}

/// Judges what no lookup of ours will show: an address that is written out, and the way through a proxy.
async fn check_route(url: &Url) -> Result<()> {
    let url = url.clone();
    blocking(move || {
        let literal = literal_address(&url);
        if literal.is_some_and(|address| !is_private(address)) {
            return Err(refusal(&url));
        }
        let Some(proxy) = proxy::for_url(&url) else { return Ok(()) };
        // A proxy looks a name up by itself, so nobody here knows where that leads. It also reads all that it carries.
        let is_near = super::is_loopback(&proxy) || literal_address(&proxy).is_some_and(is_private);
        if literal.is_some() && is_near {
            return Ok(());
        }
        Err(words::credentials_through_proxy(url.origin().ascii_serialization()))
    })
    .await
}

pub(super) fn refusal(url: &Url) -> crate::Error {
    words::credentials_in_the_clear(url.origin().ascii_serialization())
}

/// How [`PrivateOnly`] refuses a name.
#[derive(Debug)]
pub(super) struct NotPrivate;

impl std::fmt::Display for NotPrivate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the name has no private address")
    }
}

impl std::error::Error for NotPrivate {}

struct PrivateOnly;

impl Resolve for PrivateOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            // A machine at home often has a public IPv6 address beside its private one, which is then the one to use.
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let private: Vec<SocketAddr> = found.filter(|address| is_private(address.ip())).collect();
            if private.is_empty() { Err(NotPrivate.into()) } else { Ok(Box::new(private.into_iter()) as Addrs) }
        })
    }
}

#[tokio::test]
async fn a_lookup_gives_only_private_addresses() {
    // Written out, so that nothing is asked of the network.
    let look_up = |name: &str| PrivateOnly.resolve(name.parse().unwrap());
    assert!(look_up("192.0.2.1").await.is_err_and(|error| error.is::<NotPrivate>()));
    assert!(look_up("127.0.0.1").await.is_ok());
}

#[test]
fn private_networks_end_where_they_should() {
    for address in "127.0.0.2 0.0.0.0 10.1.2.3 172.31.0.1 192.168.0.1 100.64.0.1 100.127.9.9 ::1 fd7a::1".split(' ') {
        assert!(is_private(address.parse().unwrap()), "{address}");
    }
    for address in "172.32.0.1 100.63.0.1 100.128.0.1 198.18.0.1 192.0.2.1 2001:db8::1 ::ffff:192.0.2.1".split(' ') {
        assert!(!is_private(address.parse().unwrap()), "{address}");
    }
}
