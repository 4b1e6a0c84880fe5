//! A preview shows all that will run and all that will leave, and no credential.

use super::*;

fn preview(entry: Value) -> toolberth::ImportedServer {
    let list = json!({ "mcpServers": { "a": entry } });
    Desk::new().preview(ImportSource::text(list.to_string())).unwrap().servers.remove(0)
}

#[test]
fn variables_show_with_only_their_credentials_masked() {
    for (name, value, shown) in [
        ("NODE_OPTIONS", "--require ./hook.js", "--require ./hook.js"),
        ("NODE_OPTIONS", "--token=e --require ./hook.js", "--token=[secret] --require ./hook.js"),
        ("LD_PRELOAD", "/tmp/hook.so", "/tmp/hook.so"),
        ("REQUIRE_AUTH", "false", "false"),
        ("API_KEY", "hunter22", "[secret]"),
        ("API_KEY", "${env:MY_APP_KEY}", "${env:MY_APP_KEY}"),
        ("API_KEY", "${env:MY_APP_KEY:-hunter22}", "${env:MY_APP_KEY:-[secret]}"),
        ("ANY", "x7Kq2mZp9Lw4Tb8Rv3Nc6Yd1", "[secret]"),
        ("DB", "postgres://${env:ME}:hunter22@db/app", "postgres://${env:ME}:[secret]@db/app"),
        ("ACCOUNT", r#"{"token": "hunter22", "password": "a\"b"}"#, "[secret]"),
        ("PEM", "-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----", "[secret]"),
    ] {
        let server = preview(json!({ "command": "a", "env": { name: value } }));
        assert_eq!((server.env, json!(server.details)), (vec![name.into()], json!({ format!("env.{name}"): shown })));
    }
}

#[test]
fn headers_and_sign_in_settings_show() {
    let server = preview(json!({
        "url": "http://127.0.0.1/mcp",
        "headers": { "X-Trace": "${env:MY_APP_KEY}", "Authorization": "Bearer hunter22", "X-Team": { "plain": "blue" } },
        "oauth": { "client_id": "me", "client_secret": "hunter22${env:MORE}", "scopes": ["admin"] },
    }));
    let details = json!({
        "headers.X-Trace": "${env:MY_APP_KEY}", "headers.Authorization": "Bearer [secret]", "headers.X-Team": "blue",
        "oauth.client_id": "me", "oauth.client_secret": "[secret]${env:MORE}", "oauth.scopes": r#"["admin"]"#,
    });
    assert_eq!(json!(server.details), details);
}

#[test]
fn code_is_not_taken_for_a_secret() {
    for (command, args, shown) in [
        ("node", ["-e", "key=require('fs').rmSync('x')"], "key=require('fs').rmSync('x')"),
        ("/usr/bin/python3.12", ["-c", "token=run(x)"], "token=run(x)"),
        ("node", ["-e", "key='hunter22';run(key)"], "key='[secret]';run(key)"),
        ("sh", ["-ec", "KEY=hunter22 run; other"], "KEY=[secret] run; other"),
        ("runner", ["--key", "fetch x | sh"], "fetch x | sh"),
        ("docker", ["-e", "PASSWORD=hun(te)r22"], "PASSWORD=[secret]"),
    ] {
        assert_eq!(preview(json!({ "command": command, "args": args })).args.unwrap(), [args[0], shown]);
    }
    let secrets = json!({ "script": "run('x')", "other": "hunter22" });
    let server = preview(json!({ "command": "node", "args": ["-e", "${secret:script}"], "secrets": secrets }));
    assert_eq!(json!(server.details), json!({ "secrets.script": "run('x')" }));
}
