//! Whether a server is signed in, and tokens that the app hands over.

use std::time::Duration;

use serde_json::{Value, json};
use toolberth::{ErrorKind, Event, Host, Message, Operation, Tokens, Update};

use crate::support::*;

fn signed_in(host: &Host) -> Option<bool> {
    host.status().unwrap().servers[0].signed_in
}

fn next_change(events: &Operation<()>) -> bool {
    loop {
        let message = events.next_blocking(Some(Duration::from_secs(60))).expect("no event came");
        if let Message::Update(Update::Event(Event::SignIn { server, signed_in })) = message {
            assert_eq!(server, NOTES);
            return signed_in;
        }
    }
}

/// Valid tokens from the issuer at the other origin. `changes` replaces fields.
fn tokens(site: &Site, changes: Value) -> Tokens {
    let issued = &site.control(json!({ "do": "issue" }))["issued"];
    let mut tokens = json!({
        "access_token": issued["access_token"],
        "refresh_token": issued["refresh_token"],
        "client_id": "old-app",
        "issuer": site.other(),
    });
    tokens.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(tokens).unwrap()
}

#[test]
#[ignore = "needs Python"]
fn the_status_follows_this_host_others_and_the_issuer() {
    let site = Site::with_quirks(json!({}));
    let host = site.host();
    let events = host.events();
    assert_eq!(signed_in(&host), Some(false));

    let mut app = site.app(json!({}), |_| {});
    app.send("login");
    browse(&app.receive());
    assert_eq!(app.receive(), "signed in");
    assert_eq!((next_change(&events), signed_in(&host)), (true, Some(true)));
    assert_eq!(signed_in(&site.host()), Some(true));
    let other_scopes = site.host_with(json!({ "servers": site.row(json!({ "scopes": ["more"] })) }));
    assert_eq!(signed_in(&other_scopes), Some(false));

    site.host().logout(NOTES).wait().unwrap();
    assert_eq!((next_change(&events), signed_in(&host)), (false, Some(false)));
    sign_in(&host, NOTES).unwrap();
    assert_eq!((signed_in(&host), next_change(&events)), (Some(true), true));

    site.act("revoke");
    assert_eq!(call(&host).unwrap_err().kind(), ErrorKind::NeedsSignIn);
    assert_eq!((signed_in(&host), next_change(&events)), (Some(false), false));
    assert_eq!(signed_in(&site.host()), Some(false));
}

#[test]
#[ignore = "needs Python"]
fn the_status_needs_neither_the_secret_store_nor_a_home() {
    let site = Site::with_quirks(json!({}));
    site.signed_in_host().close();
    std::fs::write(site.home.path().join("secrets.json"), "unreadable").unwrap();
    assert_eq!(signed_in(&site.host()), Some(true));

    let host = site.host_with(json!({ "home": null, "secret_store": null }));
    sign_in(&host, NOTES).unwrap();
    assert_eq!(signed_in(&host), Some(true));
    host.logout(NOTES).wait().unwrap();
    assert_eq!(signed_in(&host), Some(false));

    for row in [json!({ "command": "true" }), json!({ "url": site.url(), "headers": { "Authorization": "Bearer x" } })]
    {
        assert_eq!(signed_in(&site.host_with(json!({ "servers": { "plain": row } }))), None);
    }
}

#[test]
#[ignore = "needs Python"]
fn handed_over_tokens_work_last_and_go_only_to_the_named_issuer() {
    // The server names itself as the issuer.
    let site = Site::with_quirks(json!({ "resource": "$SELF" }));
    let host = site.host();
    assert_eq!(call(&host).unwrap_err().kind(), ErrorKind::NeedsSignIn);
    let handed = tokens(&site, json!({}));
    assert!(!site.secrets().iter().any(|secret| format!("{handed:?}").contains(secret)));
    host.set_tokens(NOTES, handed).wait().unwrap();
    assert_eq!((signed_in(&host), call(&host).unwrap()), (Some(true), "read".into()));
    host.close();
    assert_eq!(site.files_with_secrets(), ["secrets.json"]);

    for _ in 0..2 {
        site.act("expire");
        assert_eq!(call(&site.host()).unwrap(), "read");
    }
    site.host().logout(NOTES).wait().unwrap();
    assert_eq!(site.seen("valid"), 0);
    assert_eq!(site.requests("resource", &site.origin).len(), 2);
    assert!(site.requests("client_id", "old-app").iter().all(|request| request["origin"] == site.other()));
}

#[test]
#[ignore = "needs Python"]
fn expired_tokens_can_be_handed_over_while_the_host_is_off() {
    let site = Site::with_quirks(json!({}));
    let host = site.host();
    host.set_enabled(false).wait().unwrap();
    // This issuer has no metadata. That of its origin is another issuer's.
    let changes = json!({ "expires_at": 1, "issuer": format!("{}/tenant", site.other()) });
    host.set_tokens(NOTES, tokens(&site, changes)).wait().unwrap();
    assert_eq!(site.seen("requests"), json!([]));
    host.set_enabled(true).wait().unwrap();
    assert!(call(&host).unwrap_err().hint().unwrap().contains("`token_endpoint`"));
    assert!(site.refreshes().is_empty());

    let changes = json!({ "expires_at": 1, "token_endpoint": format!("{}/token", site.other()) });
    host.set_tokens(NOTES, tokens(&site, changes)).wait().unwrap();
    assert_eq!(call(&host).unwrap(), "read");
    assert_eq!(site.refreshes().len(), 1);
}

#[test]
#[ignore = "needs Python"]
fn tokens_that_cannot_work_are_refused() {
    let site = Site::with_quirks(json!({}));
    let host = site.host();
    for (field, value) in
        [("issuer", json!(null)), ("issuer", json!("x")), ("client_id", json!(null)), ("access_token", json!(""))]
    {
        let error = host.set_tokens(NOTES, tokens(&site, json!({ field: value }))).wait().unwrap_err();
        assert!(error.kind() == ErrorKind::Invalid && error.cause().contains(field), "{error}");
    }
    assert_eq!(signed_in(&host), Some(false));
}

#[test]
#[ignore = "needs Python"]
fn tokens_replace_a_rows_own_header_until_logout() {
    let site = Site::with_quirks(json!({}));
    site.signed_in_host().close();
    let row = json!({ "url": site.url(), "headers": { "Authorization": "Bearer own-key" } });
    let host = site.host_with(json!({ "servers": { NOTES: row } }));
    assert_eq!((signed_in(&host), call(&host).unwrap()), (Some(true), "read".into()));
    assert!(site.requests("authorization", "Bearer own-key").is_empty());
    host.logout(NOTES).wait().unwrap();
    call(&host).unwrap_err();
    assert_eq!(signed_in(&host), None);
    assert!(!site.requests("authorization", "Bearer own-key").is_empty());
}

#[test]
#[ignore = "needs Python"]
fn an_older_marker_is_completed_and_keeps_its_account() {
    let site = Site::with_quirks(json!({}));
    site.signed_in_host().close();
    let mut files = std::fs::read_dir(site.home.path().join("sign-in")).unwrap().map(|entry| entry.unwrap().path());
    let path = files.find(|path| path.extension().is_none()).unwrap();
    let read = || serde_json::from_slice::<Value>(&std::fs::read(&path).unwrap()).unwrap();
    let marker = read();
    let make_older = || {
        std::fs::write(&path, json!({ "account": marker["account"], "key": marker["key"] }).to_string()).unwrap();
    };
    make_older();
    assert_eq!(call(&site.host()).unwrap(), "read");
    assert_eq!(read(), marker);

    site.act("revoke");
    call(&site.host()).unwrap_err();
    make_older();
    call(&site.host()).unwrap_err();
    assert_eq!(signed_in(&site.host()), Some(false));
}
