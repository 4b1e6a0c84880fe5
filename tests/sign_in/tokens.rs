//! What becomes of the tokens afterwards.

use std::fs;
use std::net::TcpListener;

use serde_json::json;
use toolberth::{ErrorKind, Json};

use crate::support::*;

#[test]
#[ignore = "needs FastMCP"]
fn a_sign_in_survives_a_restart_and_is_refreshed_as_it_was_made() {
    let site = Site::start();
    site.signed_in_host().close();
    let host = site.host();
    assert_eq!(call(&host).unwrap(), "read");
    assert!(site.refreshes().is_empty());
    host.close();

    site.control(json!({ "do": "expire", "metadata": { "token_endpoint": format!("{}/moved", site.origin) } }));
    assert_eq!(call(&site.host()).unwrap(), "read");
    let refreshes = site.refreshes();
    assert_eq!(refreshes.len(), 1);
    assert_eq!((&refreshes[0]["path"], &refreshes[0]["resource"]), (&json!("/token"), &json!(site.url())));
    assert_eq!(site.requests("path", "/authorize").len(), 1);
}

#[test]
#[ignore = "needs FastMCP"]
fn a_token_is_refreshed_before_the_server_refuses_it() {
    let site = Site::start();
    site.control(json!({ "expires_in": 1 }));
    let host = site.signed_in_host();
    let before = site.refreshes().len();
    eventually(|| call(&host).unwrap() == "read" && site.refreshes().len() > before);
}

#[test]
#[ignore = "needs FastMCP"]
fn four_processes_spend_a_single_use_refresh_token_once() {
    let site = Site::start();
    site.signed_in_host().close();
    let mut apps: Vec<_> = (0..4).map(|_| site.app(json!({}), |_| {})).collect();
    for round in 1..=5 {
        site.act("hold_refresh");
        site.act("expire");
        let expired = site.secrets().into_iter().rfind(|secret| secret.contains("access")).unwrap();
        let refusals = || site.requests("authorization", &format!("Bearer {expired}")).len();
        let before = refusals();
        apps.iter_mut().for_each(|app| app.send("scopes"));
        // In the first round they are still connecting, and those that come late wait before they send anything.
        eventually(|| refusals() >= before + if round == 1 { 1 } else { 4 });
        site.act("await_refresh");
        site.act("release_refresh");
        apps.iter_mut().for_each(|app| assert_eq!(app.receive(), "read"));
        assert_eq!(site.refreshes().len(), round);
    }
    assert_eq!(site.seen("reuses"), 0);
}

#[test]
#[ignore = "needs FastMCP"]
fn parallel_calls_share_one_refresh() {
    let site = Site::start();
    let host = site.signed_in_host();
    site.act("expire");
    let calls: Vec<_> = (0..16).map(|_| host.call(NOTES, "scopes", Json::NULL)).collect();
    calls.into_iter().for_each(|call| assert_eq!(call.wait().unwrap().text(), "read"));
    assert_eq!(site.refreshes().len(), 1);
}

#[test]
#[ignore = "needs FastMCP"]
fn a_cancelled_call_does_not_lose_the_refresh() {
    let site = Site::start();
    let host = site.signed_in_host();
    site.act("hold_refresh");
    site.act("expire");
    let cancelled = host.call(NOTES, "scopes", Json::NULL);
    site.act("await_refresh");
    cancelled.cancel();
    assert_eq!(cancelled.wait().unwrap_err().kind(), ErrorKind::Cancelled);
    site.act("release_refresh");
    assert_eq!(call(&host).unwrap(), "read");
    assert_eq!(site.refreshes().len(), 1);
}

#[test]
#[ignore = "needs FastMCP"]
fn a_closing_host_waits_for_the_refresh() {
    let site = Site::start();
    site.signed_in_host().close();
    let host = site.host_with(json!({ "close_timeout": 60 }));
    site.act("hold_refresh");
    site.act("expire");
    let _call = host.call(NOTES, "scopes", Json::NULL);
    site.act("await_refresh");
    drop(host.shutdown());
    site.act("release_refresh");
    host.close();
    assert_eq!(call(&site.host()).unwrap(), "read");
    assert_eq!(site.refreshes().len(), 1);
}

#[test]
#[ignore = "needs FastMCP"]
fn the_refresh_token_is_kept_when_no_new_one_comes() {
    let site = Site::start();
    let host = site.signed_in_host();
    for _ in 0..2 {
        site.control(json!({ "do": "expire", "rotate": false }));
        assert_eq!(call(&host).unwrap(), "read");
    }
    let refreshes = site.refreshes();
    assert_eq!(refreshes[0]["refresh_token"], refreshes[1]["refresh_token"]);
}

#[test]
#[ignore = "needs FastMCP"]
fn an_outage_keeps_the_sign_in_and_a_revocation_ends_it() {
    let site = Site::start();
    let host = site.signed_in_host();
    site.control(json!({ "do": "expire", "outage": true }));
    assert_eq!(call(&host).unwrap_err().kind(), ErrorKind::Connect);
    site.control(json!({ "outage": false }));
    assert_eq!(call(&host).unwrap(), "read");

    site.act("revoke");
    for _ in 0..2 {
        assert_eq!(call(&host).unwrap_err().kind(), ErrorKind::NeedsSignIn);
    }
    assert_eq!(site.seen("reuses"), 1);
}

#[test]
#[ignore = "needs FastMCP"]
fn a_failed_save_is_reported_and_loses_no_token() {
    let site = Site::start();
    let host = site.signed_in_host();
    let lock = site.home.path().join("secrets.lock");
    fs::remove_file(&lock).unwrap();
    fs::create_dir(&lock).unwrap();
    site.act("expire");
    let error = call(&host).unwrap_err();
    assert!(error.cause().contains("secrets.lock"), "{error}");

    fs::remove_dir(&lock).unwrap();
    assert_eq!(call(&host).unwrap(), "read");
    site.act("expire");
    assert_eq!(call(&site.host()).unwrap(), "read");
    assert_eq!(site.seen("reuses"), 0);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs FastMCP and gnome-keyring"]
fn a_large_token_survives_in_the_systems_store() {
    let (site, folder) = (Site::start(), tempfile::tempdir().unwrap());
    let (_service, bus) = Site::secret_service(folder.path());
    site.control(json!({ "padding": 12_000 }));
    site.host().close();
    let open = || site.app(json!({ "secret_store": "system" }), |app| _ = app.env("DBUS_SESSION_BUS_ADDRESS", &bus));
    let mut app = open();
    app.send("login");
    assert_eq!(browse(&app.receive()).0, 200);
    assert_eq!(app.receive(), "signed in");
    for refreshes in 0..2 {
        app = open();
        app.send("scopes");
        assert_eq!(app.receive(), "read");
        assert_eq!(site.refreshes().len(), refreshes);
        site.act("expire");
    }
    assert_eq!(site.files_with_secrets(), [""; 0]);
}

#[test]
#[ignore = "needs FastMCP"]
fn a_refresh_on_loopback_bypasses_the_proxy() {
    let site = Site::start();
    site.signed_in_host().close();
    site.act("expire");
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", proxy.local_addr().unwrap());
    let variables = [("HTTP_PROXY", &*address), ("http_proxy", &address), ("NO_PROXY", ""), ("no_proxy", "")];
    let mut app = site.app(json!({}), |app| _ = app.envs(variables));
    app.send("scopes");
    assert_eq!(app.receive(), "read");
}

#[test]
#[ignore = "needs FastMCP"]
fn logout_forgets_the_tokens_and_the_tools_in_every_process() {
    let site = Site::start();
    let host = site.signed_in_host();
    let mut app = site.app(json!({}), |_| {});
    app.send("scopes");
    assert_eq!(app.receive(), "read");

    host.logout(NOTES).wait().unwrap();
    assert_eq!(site.files_with_secrets(), [""; 0]);
    assert_eq!(call(&host).unwrap_err().kind(), ErrorKind::NeedsSignIn);
    assert_eq!(host.list_tools(NOTES).wait().unwrap_err().kind(), ErrorKind::NeedsSignIn);
    assert_eq!(site.host().list_tools(NOTES).wait().unwrap_err().kind(), ErrorKind::NeedsSignIn);
    eventually(|| {
        app.send("scopes");
        app.receive().starts_with("NeedsSignIn")
    });
}

#[test]
#[ignore = "needs FastMCP"]
fn another_hosts_logout_takes_the_tools_from_a_running_one() {
    let site = Site::start();
    let running = site.signed_in_host();
    site.host().logout(NOTES).wait().unwrap();
    eventually(|| call(&running).is_err());
    assert_eq!(running.list_tools(NOTES).wait().unwrap_err().kind(), ErrorKind::NeedsSignIn);
}

#[test]
#[ignore = "needs FastMCP"]
fn a_marker_that_cannot_be_read_is_no_sign_out() {
    let site = Site::start();
    site.signed_in_host().close();
    let (markers, aside) = (site.home.path().join("sign-in"), site.home.path().join("aside"));
    fs::rename(&markers, &aside).unwrap();
    fs::write(&markers, "").unwrap();
    assert_eq!(site.host().logout(NOTES).wait().unwrap_err().kind(), ErrorKind::Settings);
    fs::remove_file(&markers).unwrap();
    fs::rename(&aside, &markers).unwrap();
    assert_eq!(call(&site.host()).unwrap(), "read");
}

#[test]
#[ignore = "needs FastMCP"]
fn a_row_that_points_elsewhere_sends_no_old_token() {
    let (site, other) = (Site::start(), Site::start());
    site.signed_in_host().close();
    let host = site.host_with(json!({ "servers": other.row(json!({})) }));
    assert_eq!(call(&host).unwrap_err().kind(), ErrorKind::NeedsSignIn);
    assert_eq!(other.requests("authorization", ""), *other.seen("requests").as_array().unwrap());
    assert!(site.refreshes().is_empty());
}

#[test]
#[ignore = "needs FastMCP"]
fn no_credential_follows_a_redirect_to_another_origin() {
    let site = Site::start();
    let host = site.signed_in_host();
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    elsewhere.set_nonblocking(true).unwrap();
    let address = format!("http://{}/", elsewhere.local_addr().unwrap());
    for path in ["/mcp", "/token"] {
        site.control(json!({ "do": "expire", "redirect": { path: address } }));
        let error = call(&host).unwrap_err();
        assert!(error.cause().contains("307"), "{error}");
        assert!(elsewhere.accept().is_err(), "{path}");
    }
    site.control(json!({ "redirect": {} }));
    assert_eq!(call(&host).unwrap(), "read");
}

#[test]
#[ignore = "needs FastMCP"]
fn tokens_are_in_the_secret_store_and_nowhere_else() {
    let site = Site::start();
    let host = site.signed_in_host();
    site.act("expire");
    assert_eq!(call(&host).unwrap(), "read");
    let error = host.read_resource(NOTES, &format!("notes://{}", site.secrets().pop().unwrap())).wait().unwrap_err();
    assert!(error.cause().contains("[secret]"), "{error}");

    let shown =
        format!("{error} {error:?} {host:?} {:?} {:?} {:?}", host.status(), host.logs(NOTES), host.export_backup());
    assert!(!site.secrets().iter().any(|secret| shown.contains(secret)), "{shown}");
    host.close();
    assert_eq!(site.files_with_secrets(), ["secrets.json"]);
}
