//! The sign-in itself.

use std::net::{TcpListener, TcpStream};

use serde_json::json;
use toolberth::{Answer, ErrorKind, Json, ServerRow, State};
use url::Url;

use crate::support::*;

#[test]
#[ignore = "needs FastMCP"]
fn a_server_needs_a_sign_in_until_the_browser_has_come_back() {
    let site = Site::start();
    let host = site.host();
    assert_eq!(call(&host).unwrap_err().kind(), ErrorKind::NeedsSignIn);
    assert_eq!(host.status().unwrap().servers[0].state, State::NeedsSignIn);
    assert!(site.requests("path", "/register").is_empty());

    let login = Login::begin(&host, NOTES).unwrap();
    assert_eq!(login.parameter("code_challenge_method"), "S256");
    assert_eq!(login.parameter("resource"), site.url());
    login.operation.answer(login.prompt, Answer::Accept(None)).unwrap();
    login.finish().unwrap();
    assert_eq!(call(&host).unwrap(), "read");
    assert_eq!(host.status().unwrap().servers[0].state, State::Ready);
}

#[test]
#[ignore = "needs FastMCP"]
fn stray_visitors_do_not_end_the_wait() {
    let site = Site::start();
    let host = site.host();
    let login = Login::begin(&host, NOTES).unwrap();
    let callback = Url::parse(&login.parameter("redirect_uri")).unwrap();
    let _idle = TcpStream::connect(("127.0.0.1", callback.port().unwrap())).unwrap();
    for stray in ["/favicon.ico", "?code=stale&state=other", "?error=access_denied"] {
        assert_eq!(browse(callback.join(stray).unwrap().as_str()).0, 404);
    }
    login.finish().unwrap();
    assert_eq!(call(&host).unwrap(), "read");
}

#[test]
#[ignore = "needs FastMCP"]
fn a_refusal_reaches_the_app_and_none_of_its_text_reaches_the_page() {
    let site = Site::start();
    let host = site.host();
    for (issuer, believed) in [(format!("{}/", site.origin), true), ("https://other.example".into(), false)] {
        let login = Login::begin(&host, NOTES).unwrap();
        let state = login.parameter("state");
        let fields =
            [("state", &*state), ("iss", &issuer), ("error", "access_denied"), ("error_description", "<b>\x1b")];
        let (_, page) = browse(Url::parse_with_params(&login.parameter("redirect_uri"), fields).unwrap().as_str());
        assert!(!page.contains("<b>") && !page.contains("access_denied"), "{page}");
        let error = login.operation.wait().unwrap_err();
        assert_eq!((error.kind(), error.cause().contains("access_denied")), (ErrorKind::SignIn, believed), "{error}");
        assert!(!error.cause().contains('\x1b'));
    }
}

#[test]
#[ignore = "needs FastMCP"]
fn the_app_hands_back_a_callback_on_its_own_scheme() {
    let site = Site::start();
    let oauth = json!({ "client_id": CLIENT_ID, "client_secret": CLIENT_SECRET, "redirect_uri": "myapp://signed-in" });
    let host = site.host_with(json!({ "servers": site.row(oauth) }));
    let earlier = Login::begin(&host, NOTES).unwrap();
    let stale = redirect_of(&earlier.url);
    assert_eq!(earlier.answer(Answer::Accept(None)).unwrap_err().kind(), ErrorKind::Invalid);
    let error = Login::begin(&host, NOTES).unwrap().answer(Answer::Callback(stale)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::SignIn);

    let login = Login::begin(&host, NOTES).unwrap();
    let callback = redirect_of(&login.url);
    assert!(callback.starts_with("myapp://signed-in"), "{callback}");
    login.answer(Answer::Callback(callback)).unwrap();
    site.act("expire");
    assert_eq!(call(&host).unwrap(), "read");
    assert!(site.requests("path", "/register").is_empty());
}

#[test]
#[ignore = "needs FastMCP"]
fn a_sign_in_can_be_declined_or_cancelled() {
    let site = Site::start();
    let host = site.host();
    assert_eq!(Login::begin(&host, NOTES).unwrap().answer(Answer::Decline).unwrap_err().kind(), ErrorKind::Cancelled);

    let login = Login::begin(&host, NOTES).unwrap();
    let port = Url::parse(&login.parameter("redirect_uri")).unwrap().port().unwrap();
    login.operation.cancel();
    assert_eq!(login.operation.wait().unwrap_err().kind(), ErrorKind::Cancelled);
    eventually(|| TcpListener::bind(("127.0.0.1", port)).is_ok());
    assert_eq!(call(&host).unwrap_err().kind(), ErrorKind::NeedsSignIn);
}

#[test]
#[ignore = "needs FastMCP"]
fn a_sign_in_has_a_deadline() {
    let site = Site::start();
    let host = site.host_with(json!({ "login_timeout": 1 }));
    let error = host.login(NOTES).on_prompt(|_| async { Answer::Accept(None) }).wait().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    assert!(error.cause().contains("login_timeout"), "{error}");
}

#[test]
#[ignore = "needs FastMCP"]
fn an_unsafe_issuer_is_refused_before_any_address_is_offered() {
    let site = Site::start();
    let host = site.host();
    for (metadata, cause) in [
        (json!({ "code_challenge_methods_supported": null }), "PKCE"),
        (json!({ "code_challenge_methods_supported": ["plain"] }), "PKCE"),
        (json!({ "issuer": "https://other.example" }), "issuer mismatch"),
        (json!({ "authorization_endpoint": "file:///notes.txt" }), "not an http"),
    ] {
        site.control(json!({ "metadata": metadata }));
        let error = refusal(&host);
        assert!(error.kind() == ErrorKind::SignIn && error.cause().contains(cause), "{metadata}: {error}");
    }
}

#[test]
#[ignore = "needs FastMCP"]
fn a_registration_is_reused_with_its_port_or_else_replaced() {
    let site = Site::start();
    let client = |login: &Login| (login.parameter("client_id"), login.parameter("redirect_uri"));
    let sign_in_after_restart = || {
        let host = site.host();
        let login = Login::begin(&host, NOTES).unwrap();
        let used = client(&login);
        login.finish().unwrap();
        host.close();
        used
    };
    let first = sign_in_after_restart();
    assert_eq!(sign_in_after_restart(), first);

    let _taken = TcpListener::bind(("127.0.0.1", Url::parse(&first.1).unwrap().port().unwrap())).unwrap();
    let moved = sign_in_after_restart();
    assert!(moved.0 != first.0 && moved.1 != first.1);
}

#[test]
#[ignore = "needs FastMCP"]
fn a_client_that_the_issuer_forgot_is_registered_again() {
    let site = Site::start();
    let host = site.signed_in_host();
    // Only the browser sees the error, so the person gives up and tries again.
    site.act("forget_clients");
    let login = Login::begin(&host, NOTES).unwrap();
    assert_eq!(browse(&login.url).0, 400);
    login.answer(Answer::Dismiss).unwrap_err();
    sign_in(&host, NOTES).unwrap();

    // A refresh learns of it directly.
    site.act("forget_clients");
    site.act("expire");
    assert_eq!(call(&host).unwrap_err().kind(), ErrorKind::NeedsSignIn);
    sign_in(&host, NOTES).unwrap();
    assert_eq!(call(&host).unwrap(), "read");
}

#[test]
#[ignore = "needs FastMCP"]
fn scopes_that_one_process_lacked_are_asked_for_by_another() {
    let site = Site::start();
    let host = site.signed_in_host();
    let mut app = site.app(json!({}), |_| {});
    app.send("write");
    let refusal = app.receive();
    assert!(refusal.starts_with("NeedsSignIn") && refusal.contains("`write`"), "{refusal}");

    sign_in(&host, NOTES).unwrap();
    assert_eq!(call(&host).unwrap(), "read write");
    app.send("write");
    assert_eq!(app.receive(), "written");
    assert!(site.refreshes().is_empty());
}

#[test]
#[ignore = "needs FastMCP"]
fn an_unsaved_row_keeps_its_sign_in_until_it_is_removed() {
    let site = Site::start();
    let host = site.host_with(json!({ "servers": {} }));
    let row = ServerRow::url(NOTES, &site.url());
    sign_in(&host, row.clone()).unwrap();
    assert_eq!(host.test_server(row.clone()).wait().unwrap().tool_count, 2);
    host.save_server(row).wait().unwrap();
    host.close();

    let host = site.host_with(json!({ "servers": {} }));
    assert_eq!(call(&host).unwrap(), "read");
    host.remove_server(NOTES).wait().unwrap();
    assert_eq!(site.files_with_secrets(), [""; 0]);
}

#[test]
#[ignore = "needs FastMCP"]
fn a_host_without_a_home_signs_in_and_refreshes_in_memory() {
    let site = Site::start();
    let host = site.host_with(json!({ "home": null, "secret_store": null }));
    sign_in(&host, NOTES).unwrap();
    site.act("expire");
    assert_eq!(call(&host).unwrap(), "read");
    host.logout(NOTES).wait().unwrap();
    assert_eq!(call(&host).unwrap_err().kind(), ErrorKind::NeedsSignIn);
}

#[test]
#[ignore = "needs FastMCP"]
fn client_credentials_need_no_person_and_no_store() {
    let site = Site::start();
    let open = |secret: &str| {
        let oauth = json!({ "client_id": CLIENT_ID, "client_secret": secret, "client_credentials": true });
        site.host_with(json!({ "servers": site.row(oauth) }))
    };
    let host = open(CLIENT_SECRET);
    assert_eq!(call(&host).unwrap(), "read");
    site.act("expire");
    assert_eq!(call(&host).unwrap(), "read");
    assert_eq!(host.call(NOTES, "write", Json::NULL).wait().unwrap().text(), "written");
    assert_eq!(call(&host).unwrap(), "read write");
    assert!(site.requests("path", "/token").iter().all(|request| request["resource"] == site.url()));
    assert!(!site.home.path().join("secrets.json").exists());

    let error = call(&open("mistyped-secret")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::SignIn);
    assert!(error.cause().contains("[secret] is wrong"), "{error}");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs FastMCP"]
fn a_server_that_nobody_signed_in_to_needs_no_secret_store() {
    let site = Site::start();
    site.host().close();
    let no_bus = format!("unix:path={}/no-bus", site.home.path().display());
    let mut app = site.app(json!({ "secret_store": "system" }), |app| _ = app.env("DBUS_SESSION_BUS_ADDRESS", no_bus));
    app.send("scopes");
    let outcome = app.receive();
    assert!(outcome.starts_with("NeedsSignIn"), "{outcome}");

    // Signing in does need one, and says so before the browser opens.
    app.send("login");
    let outcome = app.receive();
    assert!(outcome.starts_with("Secret") && outcome.contains("secret_store"), "{outcome}");
}
