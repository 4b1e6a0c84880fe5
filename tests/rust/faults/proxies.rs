//! Proxy variables, and credentials over plain HTTP.

use std::io::Read;
use std::net::TcpListener;

use serde_json::json;
use toolberth::{ErrorKind, ManagedServer, ServerRow};

use super::{assert_error, assert_works, failure};
use crate::support::apart::with_environment;
use crate::support::{Fixture, declaring, open, row};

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

/// Every address here is reached through the test's own proxy, which answers for all of them.
#[test]
fn credentials_over_plain_http_stay_in_private_networks_unless_allowed() {
    let proxy = Fixture::raw("--http");
    with_environment(&[("HTTP_PROXY", proxy.url())], async || {
        let host = |fields| open(declaring([row(fields)]));
        let key = json!({ "X-Api-Key": "key-12345" });
        for (url, headers, words) in [
            ("http://192.0.2.1/mcp", &key, "outside this machine"),
            ("http://192.0.2.1/mcp", &json!({ "Authorization": "x" }), "outside this machine"),
            ("http://192.0.2.1/mcp?token=abc12345", &json!({}), "outside this machine"),
            ("http://me:hunter2@192.0.2.1/mcp", &json!({}), "outside this machine"),
            (REMOTE, &key, "`NO_PROXY`"),
        ] {
            let error = failure(&host(json!({ "name": "s", "url": url, "headers": headers })), "echo", json!({})).await;
            assert_error(&error, ErrorKind::Connect, words);
            assert!(error.hint().unwrap().contains("`allow_http`") && !error.may_have_run());
            assert_works(&host(json!({ "name": "s", "url": url, "headers": headers, "allow_http": true }))).await;
        }
        assert_works(&host(json!({ "name": "s", "url": REMOTE, "headers": { "X-Team": "blue" } }))).await;
        let local = Fixture::raw("--http");
        for url in ["http://10.0.0.1/mcp", "http://100.64.0.1/mcp", &local.url().replace("127.0.0.1", "localhost")] {
            assert_works(&host(json!({ "name": "s", "url": url, "headers": key }))).await;
        }
    });
}

#[test]
fn a_bearer_and_a_sign_in_are_credentials_too() {
    let proxy = Fixture::raw("--http");
    let url = "http://192.0.2.1/mcp";
    with_environment(&[("HTTP_PROXY", proxy.url())], async || {
        let host = open(declaring([ServerRow::url("other", url)]));
        assert_error(&host.login("other").await.unwrap_err(), ErrorKind::Connect, "`allow_http`");
        let managed = |bearer: Option<&str>, allow_http| {
            let (name, bearer) = (Some("s".into()), bearer.map(Into::into));
            let server = ManagedServer { name, url: url.into(), bearer, allow_http, ..Default::default() };
            host.set_managed_servers(vec![server]).unwrap();
        };
        managed(None, false);
        assert_works(&host).await;
        managed(Some("token-123"), false);
        assert_error(&failure(&host, "echo", json!({})).await, ErrorKind::Connect, "`allow_http`");
        managed(Some("token-123"), true);
        assert_works(&host).await;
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
