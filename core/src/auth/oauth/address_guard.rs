//! Where a server may send sign-in requests: never further inside the network than it is itself.
//! `Web` asks before each request.

use std::net::IpAddr;

use rmcp::transport::OAuthAddressPolicy;
use url::{Host, Url};

use crate::words::{self, Phrase};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Zone {
    Public,
    /// 198.18.0.0/15, which tunnelling proxies give out in place of every public address.
    Tunnelled,
    Private,
    Loopback,
}

/// `None` for link-local, multicast and reserved addresses.
fn zone(address: IpAddr) -> Option<Zone> {
    let remote = OAuthAddressPolicy::new(&Url::parse("https://remote.invalid").expect("the address is valid"));
    match address.to_canonical() {
        address if address.is_loopback() => Some(Zone::Loopback),
        IpAddr::V4(address) if matches!(address.octets(), [198, 18 | 19, ..]) => Some(Zone::Tunnelled),
        address if remote.allows_resolved_ip(address) => Some(Zone::Public),
        address => remote.allowing_private_addresses().allows_resolved_ip(address).then_some(Zone::Private),
    }
}

pub(super) struct AddressGuard {
    server: Url,
    zone: Zone,
}

impl AddressGuard {
    /// `addresses` are the server's own. The outermost one counts.
    pub(super) fn new(server: &Url, addresses: &[IpAddr]) -> Self {
        let zones = addresses.iter().map(|address| zone(*address).unwrap_or(Zone::Public));
        Self { server: server.clone(), zone: zones.min().unwrap_or(Zone::Public) }
    }

    pub(super) fn server_is_inside(&self) -> bool {
        self.zone >= Zone::Private
    }

    /// Whether only DNS says that the server is inside. A hostile one can answer differently each time.
    pub(super) fn rests_on_dns(&self) -> bool {
        self.server_is_inside()
            && matches!(self.server.host(), Some(Host::Domain(_)))
            && !crate::system::net::is_loopback(&self.server)
    }

    /// Why `url`, which has `addresses`, must not be used. It has none if only a proxy can look it up.
    pub(super) fn objection(&self, url: &Url, addresses: &[IpAddr]) -> Option<Phrase> {
        let zones = || addresses.iter().map(|address| zone(*address));
        let is_own_host = url.host() == self.server.host();
        let is_inside = !addresses.is_empty() && zones().all(|zone| zone >= Some(Zone::Private));
        if !matches!(url.scheme(), "http" | "https") {
            Some(words::auth::address_not_http(url))
        } else if url.origin() == self.server.origin() {
            None
        } else if zones().any(|zone| zone.is_none_or(|zone| zone > self.zone)) {
            Some(words::auth::address_private(url))
        } else if url.scheme() == "http" && !is_inside && !(is_own_host && self.server.scheme() == "http") {
            Some(words::auth::address_not_https(url))
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_cannot_steer_further_inside_than_it_is() {
        let remote = ("https://mcp.example/mcp", "93.184.216.34");
        let office = ("https://mcp.corp/mcp", "10.0.0.5");
        let local = ("http://localhost:3000/mcp", "127.0.0.1 ::1");
        let tunnelled = ("https://mcp.example/mcp", "198.18.0.7");
        let two_faced = ("https://mcp.example/mcp", "10.0.0.5 93.184.216.34");
        for (server, target, addresses, allowed) in [
            (remote, "https://id.example", "93.184.216.35", true),
            (remote, "https://behind-a-proxy.example", "", true),
            (remote, "http://id.example", "93.184.216.35", false),
            (remote, "http://mcp.example", "93.184.216.34", false),
            (remote, "https://id.example", "127.0.0.1", false),
            (remote, "https://id.example", "::ffff:127.0.0.1", false),
            (remote, "https://id.example", "93.184.216.35 192.168.1.1", false),
            (remote, "https://id.example", "fd00::1", false),
            (remote, "https://id.example", "0.0.0.0", false),
            (remote, "file:///etc/passwd", "", false),
            (two_faced, "https://id.corp", "10.0.0.6", false),
            (office, "https://id.corp", "10.0.0.6", true),
            (office, "https://id.example", "93.184.216.35", true),
            (office, "http://localhost", "127.0.0.1", false),
            (local, "http://127.0.0.1:9000", "127.0.0.1", true),
            (local, "http://172.17.0.2", "172.17.0.2", true),
            (local, "http://id.example", "93.184.216.35", false),
            (local, "http://169.254.169.254", "169.254.169.254", false),
            (local, "javascript:alert(1)", "", false),
            (tunnelled, "https://id.example", "198.18.0.8", true),
            (tunnelled, "https://id.example", "10.0.0.6", false),
        ] {
            let parse = |list: &str| list.split_whitespace().map(|one| one.parse().unwrap()).collect::<Vec<_>>();
            let guard = AddressGuard::new(&server.0.parse().unwrap(), &parse(server.1));
            let objection = guard.objection(&target.parse().unwrap(), &parse(addresses));
            assert_eq!(objection.is_none(), allowed, "{server:?} to {target} at {addresses}: {objection:?}");
        }
    }
}
