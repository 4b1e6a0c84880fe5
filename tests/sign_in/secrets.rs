//! Where a row's client secret may go.

use serde_json::{Value, json};
use toolberth::{ErrorKind, Host};

use crate::support::*;

const METADATA: &str = "/.well-known/oauth-authorization-server";

fn host(site: &Site, mut oauth: Value) -> Host {
    (oauth["client_id"], oauth["client_secret"]) = (CLIENT_ID.into(), CLIENT_SECRET.into());
    site.host_with(json!({ "servers": site.row(oauth) }))
}

fn signed_in(host: &Host) -> Option<bool> {
    host.status().unwrap().servers[0].signed_in
}

fn assert_revoked_without_secret(site: &Site) {
    let requests = site.requests("path", "/revoke");
    assert!(requests.iter().all(|request| request["authorization"] == "" && request["client_secret"].is_null()));
    assert_eq!((requests.len(), site.seen("valid")), (2, json!(0)));
}

#[test]
#[ignore = "needs Python"]
fn a_server_cannot_overrule_the_issuer_that_the_row_names() {
    let at_issuer = json!({
        "issuer": "$OTHER/real",
        "authorization_endpoint": "$OTHER/authorize",
        "token_endpoint": "$OTHER/token",
    });
    let site = Site::with_quirks(json!({
        "named_issuer": "$SELF/tenant",
        "issuer_paths": [format!("{METADATA}/tenant")],
    }));
    let issuer = format!("{}/real", site.other());
    for (metadata, forbidden, cause) in [
        (&json!({ "issuer": null }), json!([METADATA]), "403"),
        (&at_issuer, json!([METADATA]), "403"),
        (&json!({ "issuer": null }), json!([]), "publishes no metadata"),
        (&json!({ "issuer": "$OTHER/real" }), json!([]), "sent elsewhere"),
    ] {
        site.control(json!({ "metadata": metadata, "forbidden": forbidden }));
        let error = call(&host(&site, json!({ "issuer": issuer, "client_credentials": true }))).unwrap_err();
        assert!(error.cause().contains(cause), "{error}");
        assert!(site.requests("path", "/token").is_empty());
    }
    site.control(json!({ "metadata": at_issuer }));
    let host = host(&site, json!({ "issuer": issuer }));
    sign_in(&host, NOTES).unwrap();
    host.logout(NOTES).wait().unwrap();
    assert!(site.requests("path", "/revoke").is_empty(), "that endpoint is the server's");
}

#[test]
#[ignore = "needs Python"]
fn a_sign_in_at_another_issuer_than_the_row_names_is_not_used() {
    let site = Site::with_quirks(json!({}));
    sign_in(&host(&site, json!({ "issuer": site.origin })), NOTES).unwrap();
    site.act("expire");
    let edited = host(&site, json!({ "issuer": site.other() }));
    assert_eq!(signed_in(&edited), Some(false));
    assert_eq!(call(&edited).unwrap_err().kind(), ErrorKind::NeedsSignIn);
    assert!(site.refreshes().is_empty());
    edited.logout(NOTES).wait().unwrap();
    assert_revoked_without_secret(&site);
}

#[test]
#[ignore = "needs Python"]
fn a_tenant_that_goes_by_its_origins_name_stays_signed_in_and_cannot_move_revocation() {
    let site = Site::with_quirks(json!({
        "issuer_paths": [format!("{METADATA}/tenant")],
        "metadata": { "revocation_endpoint": "$OTHER/revoke" },
    }));
    let oauth = json!({ "issuer": format!("{}/tenant", site.origin) });
    sign_in(&host(&site, oauth.clone()), NOTES).unwrap();
    assert_eq!(signed_in(&host(&site, json!({ "issuer": format!("{}/next", site.origin) }))), Some(false));
    let host = host(&site, oauth);
    assert_eq!((signed_in(&host), call(&host).unwrap()), (Some(true), "read".into()));
    host.logout(NOTES).wait().unwrap();
    assert!(site.requests("path", "/revoke").is_empty());
}

#[test]
#[ignore = "needs Python"]
fn logout_after_an_edit_revokes_without_the_rows_secret() {
    let site = Site::with_quirks(json!({}));
    sign_in(&host(&site, json!({})), NOTES).unwrap();
    host(&site, json!({ "scopes": ["more"] })).logout(NOTES).wait().unwrap();
    assert_revoked_without_secret(&site);
}
