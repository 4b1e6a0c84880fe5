//! Time limits, variables, sign-in and certificates, each as the list's own app means them.

use super::*;

/// Imports pasted text in this dialect.
fn import_as(desk: &Desk, dialect: &str, list: impl ToString) -> ImportReport {
    let source = ImportSource { dialect: Some(dialect.into()), ..ImportSource::text(list.to_string()) };
    desk.host.import_servers(source).wait().unwrap()
}

#[test]
fn timeouts_are_read_in_each_apps_unit() {
    for (dialect, keys, expected) in [
        ("cline", json!({ "timeout": 7200 }), json!([7200, null, null])),
        ("roo", json!({ "timeout": 1800 }), json!([1800, null, null])),
        ("cherry-studio", json!({ "timeout": 90 }), json!([90, null, null])),
        ("goose", json!({ "timeout": "300" }), json!([300, null, null])),
        ("claude-code", json!({ "timeout": 600000 }), json!([600, null, null])),
        ("claude-code", json!({ "timeout": 60 }), json!([null, null, null])),
        ("copilot-cli", json!({ "timeout": 1500 }), json!([1.5, null, null])),
        ("gemini", json!({ "timeout": 600000 }), json!([600, 600, null])),
        ("opencode", json!({ "timeout": 30000 }), json!([30, 30, null])),
        ("codex", json!({ "tool_timeout_sec": 0.5, "startup_timeout_ms": 20000 }), json!([0.5, 20, null])),
        ("continue", json!({ "connectionTimeout": 5000 }), json!([null, 5, null])),
        ("librechat", json!({ "timeout": 90000, "initTimeout": 15000 }), json!([90, 15, null])),
        ("generic", json!({ "timeout": 600000 }), json!([600, null, null])),
        ("generic", json!({ "timeout": 600 }), json!([600, null, null])),
        ("generic", json!({ "call_timeout": 1, "connect_timeout": 2, "idle_timeout": 3 }), json!([1, 2, 3])),
        ("generic", json!({ "timeout": 0, "call_timeout": "NaN", "idle_timeout": -1 }), json!([null, null, null])),
    ] {
        let desk = Desk::new();
        let mut entry = keys.clone();
        entry["command"] = "a".into();
        let report = import_as(&desk, dialect, json!({ "mcpServers": { "a": entry } }));
        let row = desk.row("a");
        let limits = json!([row["call_timeout"], row["connect_timeout"], row["idle_timeout"]]);
        assert_eq!((&limits, desk.problems("a")), (&expected, vec![]), "{dialect}: {keys}");
        if limits == json!([null, null, null]) {
            assert_noted(&report, &["`timeout` is not carried over"]);
        }
    }
}

#[cfg(unix)]
#[test]
fn codex_leaves_out_a_variable_that_is_not_set() {
    let desk = Desk::new();
    let passed = json!(["TOOLBERTH_UNSET", { "name": "CARGO_PKG_NAME" }, { "name": "FAR", "source": "remote" }]);
    let args = ["-c", r#"STATE="${TOOLBERTH_UNSET-absent}" exec "$0""#, FIXTURE];
    let entry = json!({ "command": "sh", "args": args, "env_vars": passed });
    let report = import_as(&desk, "codex", json!({ "mcp_servers": { "a": entry } }));
    assert_noted(&report, &["`FAR`", "not carried over"]);
    assert_eq!(desk.call("a", "env", json!({ "name": "STATE" })), "absent");
    assert_eq!(desk.call("a", "env", json!({ "name": "CARGO_PKG_NAME" })), env!("CARGO_PKG_NAME"));
}

#[test]
fn gemini_keeps_a_name_that_is_not_set() {
    let desk = Desk::new();
    let env = json!({ "PASSWORD": "pa$word", "PRICE": "5$TOOLBERTH_UNSET", "NAME": "$CARGO_PKG_NAME" });
    let report = import_as(&desk, "gemini", json!({ "mcpServers": { "a": { "command": FIXTURE, "env": env } } }));
    assert_eq!(report.servers[0].details["env.PASSWORD"], "[secret]");
    let values = ["PASSWORD", "PRICE", "NAME"].map(|name| desk.call("a", "env", json!({ "name": name })));
    assert_eq!(values, ["pa$word", "5$TOOLBERTH_UNSET", env!("CARGO_PKG_NAME")]);
}

#[test]
fn roo_and_continue_expand_only_what_their_apps_do() {
    let desk = Desk::new();
    let entry = json!({ "command": "a", "args": ["${userHome}"], "env": { "KEY": "${KEY}" } });
    import_as(&desk, "roo", json!({ "mcpServers": { "roo": entry } }));
    import_as(&desk, "continue", json!({ "mcpServers": { "json": entry } }));
    assert_eq!([&desk.row("roo")["args"], &desk.row("json")["args"]], [&json!(["${userHome}"]); 2]);
    assert_eq!(desk.row("json")["env"], json!({ "KEY": "${secret:KEY}" }));
}

#[test]
fn sign_in_settings_are_carried_over() {
    let url = "http://127.0.0.1/mcp";
    for (dialect, list, expected) in [
        (
            "codex",
            json!({ "mcp_oauth_callback_url": "http://localhost:7/back", "mcp_servers": { "a": { "url": url } } }),
            json!({ "redirect_uri": "http://localhost:7/back" }),
        ),
        (
            "codex",
            json!({ "mcp_oauth_callback_port": 7, "mcp_servers": { "a": { "url": url, "scopes": ["read"] } } }),
            json!({ "redirect_uri": "http://127.0.0.1:7/callback", "scopes": ["read"] }),
        ),
        (
            "goose",
            json!({ "extensions": { "a": { "uri": url, "client_id": "me", "client_secret_key": "KEPT" } } }),
            json!({ "client_id": "me", "client_secret": "${secret:KEPT}" }),
        ),
        (
            "copilot-cli",
            json!({ "a": { "url": url, "oauthClientId": "me", "oauthGrantType": "client_credentials" } }),
            json!({ "client_id": "me", "client_credentials": true }),
        ),
        (
            "gemini",
            json!({ "a": { "url": url, "oauth": { "issuer": "http://127.0.0.1/i", "audiences": ["x", "y"] } } }),
            json!({ "issuer": "http://127.0.0.1/i", "params": { "audience": "x y" } }),
        ),
    ] {
        let desk = Desk::new();
        import_as(&desk, dialect, list);
        assert_eq!([&desk.row("a")["oauth"], &desk.row("a")["enabled"]], [&expected, &json!(true)], "{dialect}");
    }
}

#[test]
fn a_client_secret_that_was_bound_to_one_endpoint_is_not_set_loose() {
    let oauth = json!({ "clientId": "me", "clientSecret": "hunter22", "tokenUrl": "http://127.0.0.1/token" });
    let report = import_as(&Desk::new(), "gemini", json!({ "a": { "url": "http://127.0.0.1/mcp", "oauth": oauth } }));
    assert!(!report.servers[0].enabled);
    assert_noted(&report, &["`oauth.issuer`"]);
}

#[test]
fn continue_names_certificates_from_its_project() {
    let desk = Desk::new();
    let report = desk.import(
        ".continue/mcpServers/a.yaml",
        "
mcpServers:
  - name: a
    url: https://127.0.0.1/mcp
    requestOptions:
      caBundlePath: ca.pem
      clientCertificate: {cert: me.pem, key: me.key, passphrase: hunter22}
",
    );
    let row = desk.row("a");
    let path = |name| json!(desk.project().join(name));
    assert_eq!([&row["ca_file"], &row["client_cert"]], [&path("ca.pem"), &path("me.pem")]);
    assert_eq!(json!(report.servers[0].details["client_key"]), path("me.key"));
    assert!(report.servers[0].enabled && !format!("{report:?}{}", desk.settings()).contains("hunter22"));
}

#[test]
fn a_list_loosens_no_check_that_its_app_would_not() {
    let oauth =
        json!({ "issuer": "http://127.0.0.1/i", "assume_pkce": true, "omit_resource": true, "params": { "a": "b" } });
    let key = "-----BEGIN PRIVATE KEY-----\nhunter22\n-----END PRIVATE KEY-----";
    let list = json!({ "mcpServers": { "a": {
        "url": "http://127.0.0.1/mcp", "oauth": oauth, "allow_http": true,
        "ca_file": "/ca.pem", "client_cert": "/me.pem", "client_key": key,
    }}});
    let fields = ["ca_file", "client_cert", "client_key", "allow_http", "oauth"];

    let desk = Desk::new();
    let report = desk.import(".cursor/mcp.json", &list);
    for field in fields {
        assert_eq!(desk.row("a")[field], Value::Null);
        assert_noted(&report, &[field, "is not carried over"]);
    }

    let desk = Desk::new();
    let report = desk.import("list.json", &list);
    assert_eq!([&desk.row("a")["oauth"], &desk.row("a")["enabled"]], [&oauth, &json!(false)]);
    assert_noted(&report, &["`ca_file`", "switched off"]);
    let details = json!({
        "oauth.issuer": "http://127.0.0.1/i", "oauth.assume_pkce": "true", "oauth.omit_resource": "true",
        "oauth.params.a": "b", "ca_file": "/ca.pem", "client_cert": "/me.pem", "client_key": "[secret]",
        "allow_http": "true",
    });
    assert_eq!(json!(report.servers[0].details), details);
    assert!(!format!("{report:?}{}", desk.settings()).contains("hunter22"));
}
