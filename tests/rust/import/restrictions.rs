//! What a list keeps from the model or from a server stays kept.

use super::*;

fn tool_lists(desk: &Desk, name: &str) -> Value {
    let row = desk.row(name);
    json!([row["enabled"], row["enabled_tools"], row["disabled_tools"], row["tool_trust"]])
}

#[cfg(unix)]
#[test]
fn opencode_permissions_are_read_in_order() {
    crate::support::apart::with_environment(&[], async || {
        let desk = Desk::new();
        let report = desk.import(
            "opencode.json",
            r#"{"permission": {
                "bash": {"rm *": "deny"}, "gh_*": "deny", "db_*": "deny", "db_read": "allow", "db_write": "ask",
                "my_files_del?te*": "deny", "my_files_delete_draft": "allow", "web_wipe": {"*": "deny"}
            }, "mcp": {
                "gh": {"type": "local", "command": ["a"]}, "db": {"type": "local", "command": ["a"]},
                "my.files": {"type": "local", "command": ["a"]}, "web": {"type": "local", "command": ["a"]}
            }}"#,
        );
        assert_eq!(tool_lists(&desk, "gh"), json!([false, null, null, null]));
        assert_eq!(tool_lists(&desk, "db"), json!([true, ["read", "write"], null, { "write": "ask" }]));
        assert_eq!(tool_lists(&desk, &report.servers[2].name), json!([true, null, ["del*te*"], null]));
        assert_eq!(tool_lists(&desk, "web"), json!([true, null, ["wipe"], null]));
        assert_noted(&report, &["`my.files`", "`my_files_delete_draft`", "stays denied"]);
    });
}

#[test]
fn gemini_excludes_tools_by_their_own_or_their_full_names() {
    let desk = Desk::new();
    let exclude = ["wipe", "db__drop", "mcp_db_alter", "web__read", "run_shell_command(rm)"];
    let list = json!({ "tools": { "exclude": exclude }, "mcpServers": { "db": { "command": "a" } } });
    desk.host.import_servers(ImportSource::text(list.to_string())).wait().unwrap();
    assert_eq!(desk.row("db")["disabled_tools"], json!(["wipe", "drop", "alter"]));
}

#[test]
fn a_pattern_may_begin_with_a_star() {
    let desk = Desk::new();
    let list = r#"{"permission": {"*_wipe": "deny"}, "mcp": {"db": {"type": "local", "command": ["a"]}}}"#;
    desk.host.import_servers(ImportSource::text(list)).wait().unwrap();
    assert_eq!(desk.row("db")["disabled_tools"], json!(["wipe", "*_wipe"]));
}

#[cfg(unix)]
#[test]
fn copilot_lists_the_tools_that_it_allows() {
    crate::support::apart::with_environment(&[], async || {
        let desk = Desk::new();
        let entry = |tools: Value| json!({ "type": "local", "command": "a", "tools": tools });
        let servers = json!({ "some": entry(json!(["read"])), "all": entry(json!(["*"])), "none": entry(json!([])) });
        let report = desk.import(".copilot/mcp-config.json", json!({ "mcpServers": servers }));
        assert_eq!((&*report.dialect, report.notes), ("copilot-cli", vec![]));
        let allowed = ["some", "all", "none"].map(|name| desk.row(name)["enabled_tools"].clone());
        assert_eq!(allowed, [json!(["read"]), Value::Null, json!([])]);

        desk.import(".mcp.json", json!({ "mcpServers": { "shared": entry(json!(["read"])) } }));
        assert_eq!(desk.row("shared")["enabled_tools"], json!(["read"]));
    });
}

#[test]
fn amp_rejects_servers_and_tools_by_the_first_match() {
    let desk = Desk::new();
    let list = r#"{
        "amp.mcpServers": {
            "good": {"command": "npx", "args": ["-y", "good"], "env": {"A": "${B}"}},
            "bad": {"command": "npx", "args": ["-y", "bad"]},
            "web": {"url": "http://127.0.0.1/mcp"}
        },
        "amp.mcpPermissions": [
            {"matches": {"command": "npx", "args": "* good"}, "action": "allow"},
            {"matches": {"command": "*"}, "action": "reject"}
        ],
        "amp.permissions": [{"tool": "mcp__web__read", "action": "allow"}, {"tool": "mcp__web__*", "action": "reject"}],
        "amp.tools.disable": ["builtin:Bash", "mcp__good__wipe"]
    }"#;
    let report = desk.host.import_servers(ImportSource::text(list)).wait().unwrap();
    assert_eq!((&*report.dialect, &desk.row("good")["env"]), ("amp", &json!({ "A": "${env:B}" })));
    assert_eq!(tool_lists(&desk, "good"), json!([true, null, ["wipe"], null]));
    assert_eq!(tool_lists(&desk, "bad"), json!([false, null, null, null]));
    assert_eq!(tool_lists(&desk, "web"), json!([true, ["read"], null, null]));
}

#[test]
fn an_entry_keeps_its_limits_or_comes_in_off() {
    for (keys, expected) in [
        (json!({ "includeTools": ["read(x)", "list"] }), json!([true, ["read", "list"], null, null])),
        (json!({ "disabledAutoApproveTools": ["wipe"] }), json!([true, null, null, { "wipe": "ask" }])),
        (
            json!({ "tools": { "wipe": { "approval_mode": "prompt" }, "read": { "approval_mode": "approve" } } }),
            json!([true, null, null, { "wipe": "ask" }]),
        ),
        (json!({ "sandboxEnabled": false, "experimental_environment": "local" }), json!([true, null, null, null])),
        (json!({ "sandboxEnabled": true }), json!([false, null, null, null])),
        (json!({ "experimental_environment": "remote" }), json!([false, null, null, null])),
        (json!({ "isTrusted": false }), json!([false, null, null, null])),
    ] {
        let desk = Desk::new();
        let mut entry = keys.clone();
        entry["command"] = "a".into();
        desk.import("list.json", json!({ "a": entry }));
        assert_eq!(tool_lists(&desk, "a"), expected, "{keys}");
    }
}
