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
        ("PASSWORD", "Zq('x)7hunter", "[secret]"),
        ("DB_PASSWORD", "hunter2 --x9", "[secret]"),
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
        ("runner", ["--password", "Zq('x)7hunter"], "[secret]"),
        ("runner", ["serve", "ghp_x7Kq2mZp9Lw4Tb8Rv3Nc6Yd1"], "[secret]"),
        ("sh", ["-c", "run ghp_x7Kq2mZp9Lw4Tb8Rv3Nc6Yd1; other"], "run [secret]; other"),
        ("python", ["-u", "hf_ModelServer_for_images.py"], "hf_ModelServer_for_images.py"),
        ("docker", ["-e", "PASSWORD=hun(te)r22"], "PASSWORD=[secret]"),
    ] {
        assert_eq!(preview(json!({ "command": command, "args": args })).args.unwrap(), [args[0], shown]);
    }
    let secrets = json!({ "script": "run('x')", "other": "hunter22" });
    let server = preview(json!({ "command": "node", "args": ["-e", "${secret:script}"], "secrets": secrets }));
    assert_eq!(json!(server.details), json!({ "secrets.script": "run('x')", "secrets.other": "[secret]" }));
    let env = json!({ "KEY": "run('x')", "PASSWORD": "Zq('x)7hunter" });
    let server = preview(json!({ "command": "node", "args": ["-e", "eval(process.env.KEY)"], "env": env }));
    assert_eq!(json!(server.details), json!({ "env.KEY": "run('x')", "env.PASSWORD": "[secret]" }));
}

#[test]
fn a_supplied_secret_shows_if_it_decides_what_runs_or_where_it_connects() {
    for (mut entry, value, shown) in [
        (json!({ "command": "${secret:v}" }), json!("sh"), "sh"),
        (json!({ "command": "${secret:shell}", "args": ["-c", "${secret:v}"] }), json!("touch RAN"), "touch RAN"),
        (json!({ "command": "node", "args": ["a.js", "-p", "${secret:v}"] }), json!("Zq('x)7hunter"), "[secret]"),
        (json!({ "command": "a", "env": { "NODE_OPTIONS": "${secret:v}" } }), json!({ "plain": "-r ./a" }), "-r ./a"),
        (json!({ "url": "https://docs.example.com${secret:v}/mcp" }), json!(".other.example"), ".other.example"),
        (json!({ "url": "${secret:v}" }), json!("https://a.example/?key=hunter22"), "https://a.example/?key=[secret]"),
        (json!({ "url": "https://me:${secret:v}@example.com/mcp" }), json!("hunter22"), "[secret]"),
        (json!({ "url": "https://example.com/${secret:v}" }), json!("hunter22"), "[secret]"),
    ] {
        entry["secrets"] = json!({ "shell": "sh", "v": value });
        assert_eq!(preview(entry.clone()).details["secrets.v"], shown, "{entry}");
    }
    assert!(preview(json!({ "command": "sh", "args": ["-c", "KEY=hunter22 run"] })).details.is_empty());
}

#[test]
fn a_reference_shows_with_the_fallback_that_it_is_stored_with() {
    let list = json!({ "mcpServers": { "a": { "command": "a", "env": { "TOKEN": "$MY_TOKEN" } } } });
    let mut source = ImportSource::text(list.to_string());
    source.dialect = Some("gemini".into());
    assert_eq!(Desk::new().preview(source).unwrap().servers[0].details["env.TOKEN"], "${env:MY_TOKEN:-$MY_TOKEN}");
}
