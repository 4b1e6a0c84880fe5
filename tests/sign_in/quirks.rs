//! Issuers that depart from the specifications as real ones do. `issuer.py` has a switch for each way.

use serde_json::{Value, json};
use toolberth::{Answer, Error, ErrorKind, Host, Question};

use crate::support::*;

const ISSUER_METADATA: &str = "/.well-known/oauth-authorization-server";
const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";

fn host(site: &Site, oauth: Value) -> Host {
    site.host_with(json!({ "servers": site.row(oauth) }))
}

/// Opens every address that is offered.
fn sign_in_gladly(host: &Host) -> toolberth::Result<()> {
    let person = |prompt: toolberth::Prompt| async move {
        if let Question::SignIn { url } = prompt.question {
            browse(&url);
        }
        Answer::Accept(None)
    };
    host.login(NOTES).on_prompt(person).wait()
}

/// Signs in, calls, and calls again with a refreshed token.
fn works(site: &Site, oauth: Value) -> Host {
    let host = host(site, oauth);
    sign_in_gladly(&host).unwrap();
    assert_eq!(call(&host).unwrap(), "read");
    site.act("expire");
    assert_eq!(call(&host).unwrap(), "read");
    host
}

#[track_caller]
fn assert_hints(error: &Error, setting: &str) {
    assert!(error.hint().is_some_and(|hint| hint.contains(setting)), "{error:?}");
}

#[test]
#[ignore = "needs Python"]
fn discovery_goes_on_after_a_mismatch_or_a_failure() {
    let under_mcp = format!("{ISSUER_METADATA}/mcp");
    let first = format!("{RESOURCE_METADATA}/mcp");
    for quirks in [
        json!({ "resource_paths": [], "issuer_paths": [under_mcp, ISSUER_METADATA] }),
        json!({ "resource_paths": [], "broken": [first, under_mcp] }),
        json!({ "resource_paths": [first, RESOURCE_METADATA], "broken": [first], "named_issuer": "$OTHER" }),
        json!({ "issuer_paths": ["/.well-known/openid-configuration"], "broken": [ISSUER_METADATA] }),
    ] {
        works(&Site::with_quirks(quirks), json!({}));
    }
}

#[test]
#[ignore = "needs Python"]
fn an_outage_of_the_metadata_is_no_reason_to_guess_endpoints() {
    let site = Site::with_quirks(json!({ "resource_paths": [], "broken": [ISSUER_METADATA] }));
    let error = refusal(&site.host());
    assert!(error.kind() == ErrorKind::Connect && error.cause().contains("500"), "{error}");
}

#[test]
#[ignore = "needs Python"]
fn an_issuer_may_name_its_origin_or_any_tenant_and_a_resource_may_end_in_a_slash() {
    for quirks in [
        json!({ "named_issuer": "$OTHER/tenant", "issuer_paths": [format!("{ISSUER_METADATA}/tenant")] }),
        json!({
            "named_issuer": "$OTHER/common/v2.0",
            "issuer_paths": ["/common/v2.0/.well-known/openid-configuration"],
            "metadata": { "issuer": "$OTHER/{tenantid}/v2.0" },
            "iss": "$OTHER/1234/v2.0",
        }),
        json!({ "resource": "$SELF/mcp/" }),
    ] {
        works(&Site::with_quirks(quirks), json!({}));
    }
}

#[test]
#[ignore = "needs Python"]
fn a_tenant_cannot_borrow_the_name_of_its_origin_nor_a_server_another_resource() {
    for quirks in [
        json!({
            "named_issuer": "$OTHER/tenant",
            "issuer_paths": [format!("{ISSUER_METADATA}/tenant")],
            "metadata": { "token_endpoint": "$SELF/token" },
        }),
        json!({ "resource": "$OTHER/mcp" }),
        json!({ "resource": "$SELF/mc" }),
    ] {
        assert_eq!(refusal(&Site::with_quirks(quirks).host()).kind(), ErrorKind::SignIn);
    }
}

#[test]
#[ignore = "needs Python"]
fn a_row_names_an_issuer_that_goes_by_another_name_or_that_the_server_does_not_name() {
    let site = Site::with_quirks(json!({
        "named_issuer": "$SELF/tenant",
        "issuer_paths": [format!("{ISSUER_METADATA}/tenant")],
        "metadata": { "issuer": "$OTHER/real" },
    }));
    assert_hints(&refusal(&site.host()), "`oauth.issuer`");
    works(&site, json!({ "issuer": format!("{}/real", site.other()) }));

    let site = Site::with_quirks(json!({ "resource_paths": [] }));
    works(&site, json!({ "issuer": site.other() }));
    assert!(site.requests("path", "/token").iter().all(|request| request["origin"] == site.other()));
}

#[test]
#[ignore = "needs Python"]
fn unlisted_pkce_is_used_only_if_the_row_says_so() {
    let site = Site::with_quirks(json!({ "metadata": { "code_challenge_methods_supported": null } }));
    assert_hints(&refusal(&site.host()), "`oauth.assume_pkce`");
    works(&site, json!({ "assume_pkce": true }));
    assert_eq!(site.requests("code_challenge_method", "S256").len(), 1);
}

#[test]
#[ignore = "needs Python"]
fn a_server_that_is_its_own_issuer_may_refuse_the_resource() {
    for quirks in [
        json!({ "refuses_resource": ["authorize", "authorization_code", "refresh_token"] }),
        json!({ "refuses_resource": ["authorization_code"] }),
        json!({ "refuses_resource": ["authorization_code"], "burns_code": true }),
        json!({ "refuses_resource": ["refresh_token"] }),
    ] {
        let site = Site::with_quirks(quirks);
        works(&site, json!({})).close();
        let with_resource = site.requests("resource", &site.url()).len();
        site.act("expire");
        let host = site.host();
        assert_eq!(call(&host).unwrap(), "read");
        sign_in(&host, NOTES).unwrap();
        assert_eq!(site.requests("resource", &site.url()).len(), with_resource, "it was not remembered");
    }
}

#[test]
#[ignore = "needs Python"]
fn any_other_issuer_gets_the_resource_unless_the_row_omits_it() {
    let borrowed = json!({ "authorization_endpoint": "$OTHER/authorize" });
    for quirks in [
        json!({ "named_issuer": "$OTHER", "refuses_resource": ["authorize"] }),
        json!({ "named_issuer": "$OTHER", "refuses_resource": ["authorization_code"] }),
        json!({ "metadata": borrowed, "refuses_resource": ["authorize"] }),
    ] {
        let site = Site::with_quirks(quirks);
        assert_hints(&sign_in_gladly(&site.host()).unwrap_err(), "`oauth.omit_resource`");
        assert!(site.secrets().is_empty());
        works(&site, json!({ "omit_resource": true }));
    }

    let site = Site::with_quirks(json!({ "named_issuer": "$OTHER", "refuses_resource": ["refresh_token"] }));
    let signed_in = site.signed_in_host();
    site.act("expire");
    assert_hints(&call(&signed_in).unwrap_err(), "`oauth.omit_resource`");
    assert_eq!(call(&host(&site, json!({ "omit_resource": true }))).unwrap(), "read");
}

#[test]
#[ignore = "needs Python"]
fn offline_access_is_asked_for_in_the_way_that_the_issuer_knows() {
    works(&Site::with_quirks(json!({ "needs_access_type": true })), json!({}));

    let site = Site::with_quirks(json!({ "metadata": { "scopes_supported": ["offline_access"] } }));
    works(&site, json!({ "scopes": ["read"] }));
    assert_eq!(site.requests("scope", "read offline_access")[0]["access_type"], Value::Null);
}

#[test]
#[ignore = "needs Python"]
fn a_row_adds_parameters_but_replaces_none_that_protects() {
    let site = Site::with_quirks(json!({}));
    works(&site, json!({ "params": { "audience": "a&b", "access_type": "online" } }));
    assert_eq!(site.requests("audience", "a&b")[0]["access_type"], "online");
    for name in ["state", "redirect_uri", "code_challenge", "code_challenge_method", "Resource", "client_id"] {
        let error = refusal(&host(&site, json!({ "params": { name: "x" } })));
        assert!(error.kind() == ErrorKind::Invalid && error.cause().contains(name), "{error}");
    }
}

#[test]
#[ignore = "needs Python"]
fn registration_tries_localhost_and_keeps_it() {
    let site = Site::with_quirks(json!({ "only_localhost": true }));
    sign_in(&works(&site, json!({})), NOTES).unwrap();
    assert_eq!(site.requests("path", "/register").len(), 2);
}

#[test]
#[ignore = "needs Python"]
fn a_token_may_be_nested_or_the_same_as_before() {
    works(&Site::with_quirks(json!({ "nested": true })), json!({}));
    works(&Site::with_quirks(json!({ "same_token": true })), json!({}));
}

#[test]
#[ignore = "needs Python"]
fn a_server_that_asks_only_on_calls_is_signed_in_to_once_any_process_has_called() {
    let site = Site::with_quirks(json!({
        "asks_only_on_calls": true,
        "resource_paths": ["/hidden"],
        "named_issuer": "$OTHER/tenant",
        "issuer_paths": [format!("{ISSUER_METADATA}/tenant")],
    }));
    let error = refusal(&site.host());
    assert!(error.cause().contains("has not asked for a sign-in"), "{error}");

    let mut app = site.app(json!({}), |_| {});
    app.send("scopes");
    assert!(app.receive().starts_with("NeedsSignIn"));
    site.signed_in_host();
}

#[test]
#[ignore = "needs Python"]
fn logout_revokes_where_it_can_and_forgets_in_any_case() {
    for (quirks, still_valid) in [
        (json!({}), 0),
        (json!({ "broken": ["/revoke"] }), 2),
        (json!({ "metadata": { "revocation_endpoint": null } }), 2),
    ] {
        let site = Site::with_quirks(quirks);
        site.signed_in_host().close();
        let host = site.host();
        host.logout(NOTES).wait().unwrap();
        assert_eq!(site.seen("valid"), still_valid);
        assert_eq!(site.files_with_secrets(), [""; 0]);
        assert_eq!(call(&host).unwrap_err().kind(), ErrorKind::NeedsSignIn);
    }
}
