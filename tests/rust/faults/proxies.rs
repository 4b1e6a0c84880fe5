//! Proxy variables.

use std::io::Read;
use std::net::TcpListener;

use serde_json::json;
use toolberth::{ErrorKind, ServerRow};

use super::{assert_works, failure};
use crate::support::apart::with_environment;
use crate::support::{Fixture, declaring, open};

/// Only the proxy ever sees this name.
const REMOTE: &str = "http://remote.invalid/mcp";

#[test]
fn loopback_is_reached_directly() {
    let proxy = Fixture::raw("--http --fault status=502");
    with_environment(&[("HTTP_PROXY", proxy.url()), ("ALL_PROXY", proxy.url())], async || {
        for way in ["--http", "--sse"] {
            let server = Fixture::raw(way);
            for name in ["127.0.0.1", "localhost", "0.0.0.0"] {
                assert_works(&open(declaring([ServerRow::url("s", &server.url().replace("127.0.0.1", name))]))).await;
            }
        }
    });
    assert_eq!(proxy.count("connect"), 0);
}

#[test]
fn other_hosts_are_reached_through_the_proxy() {
    // It answers for any address, as a proxy with the server behind it would.
    let proxy = Fixture::raw("--http");
    with_environment(&[("HTTP_PROXY", proxy.url())], async || {
        assert_works(&open(declaring([ServerRow::url("s", REMOTE)]))).await;
    });
}

#[test]
fn a_socks_proxy_is_spoken_to_in_socks() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("socks5h://{}", proxy.local_addr().unwrap());
    let greeting = std::thread::spawn(move || {
        let mut version = [0];
        proxy.accept().unwrap().0.read_exact(&mut version).map(|()| version).unwrap()
    });
    let mut is_the_app = false;
    with_environment(&[("ALL_PROXY", &address)], async || {
        is_the_app = true;
        let error = failure(&open(declaring([ServerRow::url("s", REMOTE)])), "echo", json!({})).await;
        assert!(error.kind() == ErrorKind::Connect && error.cause().to_lowercase().contains("socks"), "{error}");
    });
    assert!(is_the_app || greeting.join().unwrap() == [5]);
}
