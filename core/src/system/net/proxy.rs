//! Whether an address is reached through a proxy. hyper-util finds the proxy, but it does not read macOS's bypass
//! list, and understands only some of the patterns in that of Windows.

use std::net::IpAddr;

use hyper_util::client::proxy::matcher::Matcher;
use ipnet::IpNet;
use url::{Host, Url};
use wildmatch::WildMatch;

/// The entry that stands for every name without a dot.
const SIMPLE_NAMES: &str = "<local>";

/// The proxy's address, without its password. Blocks.
pub(super) fn for_url(url: &Url) -> Option<Url> {
    // Servers print `0.0.0.0` as their address, and it reaches this machine too.
    if super::is_loopback(url) || url.host_str() == Some("0.0.0.0") {
        return None;
    }
    let target = url.origin().ascii_serialization().parse().ok()?;
    let proxy = Matcher::from_system().intercept(&target)?;
    // The system's list belongs to the system's proxy. One from the environment has `NO_PROXY`.
    let is_from_system = Matcher::from_env().intercept(&target).is_none_or(|named| named.uri() != proxy.uri());
    if is_from_system && bypass_list().iter().any(|entry| covers(entry, url)) {
        return None;
    }
    Url::parse(&proxy.uri().to_string()).ok()
}

fn covers(entry: &str, url: &Url) -> bool {
    let entry = entry.trim().to_ascii_lowercase();
    let entry = entry.strip_prefix(&format!("{}://", url.scheme())).unwrap_or(&entry);
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    if entry == SIMPLE_NAMES {
        return matches!(url.host(), Some(Host::Domain(_))) && !host.contains('.');
    }
    if let (Some(network), Some(address)) = (network(entry), super::literal_address(url)) {
        return network.contains(&address);
    }
    let pattern = WildMatch::new(&if entry.starts_with('.') { format!("*{entry}") } else { entry.to_owned() });
    pattern.matches(host) || url.port_or_known_default().is_some_and(|port| pattern.matches(&format!("{host}:{port}")))
}

/// An address, or a range. macOS leaves out trailing zeros, as in `169.254/16`.
fn network(entry: &str) -> Option<IpNet> {
    let Some((start, bits)) = entry.split_once('/') else { return entry.parse::<IpAddr>().ok().map(IpNet::from) };
    let zeros = if start.contains(':') { 0 } else { 4usize.saturating_sub(start.split('.').count()) };
    format!("{start}{}/{bits}", ".0".repeat(zeros)).parse().ok()
}

#[cfg(target_os = "macos")]
fn bypass_list() -> Vec<String> {
    use system_configuration::core_foundation::array::CFArray;
    use system_configuration::core_foundation::base::{CFType, TCFType};
    use system_configuration::core_foundation::number::CFNumber;
    use system_configuration::core_foundation::string::CFString;
    use system_configuration::dynamic_store::SCDynamicStoreBuilder;

    let Some(settings) = SCDynamicStoreBuilder::new("toolberth").build().and_then(|store| store.get_proxies()) else {
        return Vec::new();
    };
    let setting = |key| settings.find(CFString::from_static_string(key));
    let mut list = Vec::new();
    if let Some(entries) = setting("ExceptionsList").and_then(|entries| entries.downcast::<CFArray>()) {
        for entry in entries.get_all_values() {
            // SAFETY: a property list's array holds Core Foundation objects, and `entries` keeps them alive.
            let entry = unsafe { CFType::wrap_under_get_rule(entry) };
            list.extend(entry.downcast::<CFString>().map(|entry| entry.to_string()));
        }
    }
    if setting("ExcludeSimpleHostnames").and_then(|flag| flag.downcast::<CFNumber>()?.to_i32()) == Some(1) {
        list.push(SIMPLE_NAMES.into());
    }
    list
}

#[cfg(windows)]
fn bypass_list() -> Vec<String> {
    let settings = windows_registry::CURRENT_USER.open(r"Software\Microsoft\Windows\CurrentVersion\Internet Settings");
    let list = settings.and_then(|settings| settings.get_string("ProxyOverride")).unwrap_or_default();
    list.split(';').map(String::from).collect()
}

#[cfg(not(any(target_os = "macos", windows)))]
fn bypass_list() -> Vec<String> {
    Vec::new()
}

#[test]
fn a_bypass_list_is_read_as_the_systems_write_it() {
    for (entry, url, expected) in [
        ("*.local", "http://printer.local", true),
        ("*.local", "http://printer.local.example", false),
        (" .Corp.Example", "https://mcp.corp.example.", true),
        ("corp.example", "https://evilcorp.example", false),
        ("mcp.example:8443", "https://mcp.example:8443", true),
        ("mcp.example:8443", "https://mcp.example", false),
        ("http://mcp.example", "https://mcp.example", false),
        ("169.254/16", "http://169.254.3.4", true),
        ("10.0.0.0/8", "http://11.0.0.1", false),
        ("192.168.*", "http://192.168.1.2", true),
        ("fd00::/8", "http://[fd00::1]", true),
        ("<local>", "http://wiki", true),
        ("<local>", "http://wiki.example", false),
        ("<local>", "http://[2001:db8::1]", false),
        ("", "http://wiki", false),
    ] {
        assert_eq!(covers(entry, &url.parse().unwrap()), expected, "{entry} and {url}");
    }
}
