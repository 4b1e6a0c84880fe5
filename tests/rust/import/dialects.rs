//! One case for each app. Those that keep switches in the user's home folder get an empty one.

use super::*;

#[test]
fn claude_desktop_expands_nothing() {
    let desk = Desk::new();
    let value = "pa$word ${HOME} ${env:HOME} ${secret:x}";
    let report = desk.import(
        "claude_desktop_config.json",
        json!({ "globalShortcut": "", "mcpServers": { "notes": { "command": FIXTURE, "env": { "VALUE": value } } } }),
    );
    assert_eq!(report.dialect, "claude-desktop");
    assert_noted(&report, &["`notes`", "env.VALUE", "stays as written"]);
    assert_eq!(desk.call("notes", "env", json!({ "name": "VALUE" })), value);
}

#[cfg(unix)]
#[test]
fn claude_code_expands_braces_and_keeps_its_switches_beside_the_list() {
    crate::support::apart::with_environment(&[], async || {
        let desk = Desk::new();
        let settings = json!({ "disabledMcpjsonServers": ["web"], "permissions": { "deny": ["mcp__local__wipe"] } });
        desk.write(".claude/settings.local.json", settings.to_string());
        let report = desk.import(
            ".mcp.json",
            r#"{"mcpServers": {
            "local": {"type": "stdio", "command": "${CLAUDE_PLUGIN_ROOT}/run", "args": ["${MODE:-fast}", "$HOME"]},
            "web": {"type": "http", "url": "http://127.0.0.1/a", "headers": {"Authorization": "Bearer ${WEB_TOKEN}"}}
        }}"#,
        );
        assert_eq!(lines(&report)[1], "web (off): Http http://127.0.0.1/a");
        let local = desk.row("local");
        assert_eq!(local["command"], format!("{}/run", desk.project().display()));
        assert_eq!(local["args"], json!(["${env:MODE:-fast}", "$HOME"]));
        assert_eq!(local["disabled_tools"], json!(["wipe"]));
        assert_eq!(desk.row("web")["headers"]["Authorization"], "Bearer ${env:WEB_TOKEN}");
    });
}

#[cfg(unix)]
#[test]
fn claude_code_keeps_servers_for_each_project() {
    crate::support::apart::with_environment(&[], async || {
        let desk = Desk::new();
        let report = desk.import(
            ".claude.json",
            r#"{"mcpServers": {"db": {"command": "everywhere"}}, "projects": {
            "/code/a": {"mcpServers": {"db": {"command": "first"}}, "disabledMcpServers": ["db"]},
            "/code/b": {"mcpServers": {"db": {"command": "second"}}}
        }}"#,
        );
        assert_eq!(lines(&report), ["db: everywhere []", "db (off): first []", "db: second []"]);
        assert_eq!([&desk.row("db")["cwd"], &desk.row("db-3")["cwd"]], [&Value::Null, &json!("/code/b")]);
    });
}

#[test]
fn cursor_servers_run_in_their_project() {
    let desk = Desk::new();
    let report = desk.import(
        ".cursor/mcp.json",
        json!({ "mcpServers": {
            "here": { "command": FIXTURE, "env": { "WHERE": "${workspaceFolderBasename}${/}src" }, "envFile": ".env" },
            "web": { "url": "http://127.0.0.1/sse?x=1", "auth": { "CLIENT_ID": "me", "CLIENT_SECRET": "hunter22" } },
        }}),
    );
    assert_eq!(lines(&report)[1], "web: Sse http://127.0.0.1/sse?x=1");
    assert_noted(&report, &["Cursor", "switches"]);
    assert_noted(&report, &["`here`", "`envFile` is not carried over"]);
    assert_eq!(desk.row("web")["oauth"], json!({ "client_id": "me", "client_secret": { "secret": true } }));
    assert_eq!(Path::new(&desk.call("here", "cwd", json!({}))), desk.project().canonicalize().unwrap());
    assert_eq!(Path::new(&desk.call("here", "env", json!({ "name": "WHERE" }))), Path::new("project").join("src"));
}

#[test]
fn vs_code_inputs_wait_for_an_answer_even_inside_an_address() {
    let desk = Desk::new();
    let report = desk.import(
        ".vscode/mcp.json",
        r#"{
            "inputs": [{"id": "tenant", "type": "promptString"}],
            "servers": {
                // One for each customer.
                "api": {"type": "http", "url": "https://${input:tenant}.example.invalid/mcp"},
                "boxed": {"command": "run", "sandboxEnabled": true},
                "socket": {"type": "http", "url": "unix:///run/mcp.sock"},
            },
        }"#,
    );
    assert_eq!(lines(&report), ["api: Http https://${input:tenant}.example.invalid/mcp", "boxed (off): run []"]);
    assert_eq!(desk.row("api")["url"], "https://${secret:tenant}.example.invalid/mcp");
    assert_eq!(desk.problems("api"), ["secrets.missing"]);
    assert_noted(&report, &["`boxed`", "`sandboxEnabled` is not carried over"]);
    assert_noted(&report, &["`socket` is skipped", "unix:"]);

    let report = desk.import(".vscode/settings.json", r#"{"mcp": {"servers": {"old": {"command": "old"}}}}"#);
    assert_eq!(lines(&report), ["old: old []"]);
}

#[test]
fn windsurf_files_are_not_read_into_a_header() {
    let desk = Desk::new();
    let private = desk.write("private", "the private text");
    let headers = json!({ "X-Key": format!("${{file:{}}}", private.display()) });
    let report = desk.import(
        ".codeium/windsurf/mcp_config.json",
        json!({ "mcpServers": { "web": { "serverUrl": "http://127.0.0.1/mcp", "headers": headers } } }),
    );
    assert_eq!(lines(&report), ["web: Http http://127.0.0.1/mcp"]);
    assert_noted(&report, &["`web`", "is not read"]);
    assert_eq!(desk.problems("web"), ["secrets.missing"]);
}

#[test]
fn cline_approvals_are_reported_and_left_behind() {
    let desk = Desk::new();
    let report = desk.import(
        "cline_mcp_settings.json",
        r#"{"mcpServers": {
            "a": {"type": "streamableHttp", "url": "http://127.0.0.1/sse", "autoApprove": ["wipe"], "timeout": 60},
            "b": {"transportType": "sse", "url": "http://127.0.0.1/b", "disabled": true, "autoApprove": []}
        }}"#,
    );
    assert_eq!(lines(&report), ["a: Http http://127.0.0.1/sse", "b (off): Sse http://127.0.0.1/b"]);
    assert_eq!(report.notes, ["`a`: `autoApprove` is not carried over; calls need approval here."]);
    assert_eq!([&desk.row("a")["trust"], &desk.row("a")["enabled_tools"]], [&json!("ask"), &Value::Null]);
}

#[test]
fn roo_keeps_its_deny_list_and_a_form_that_it_ignores() {
    let desk = Desk::new();
    let report = desk.import(
        ".roo/mcp.json",
        r#"{"mcpServers": {"a": {"command": "a", "args": ["${ORG}", "${env:TOOLBERTH_UNSET}", "YOUR_TEAM"],
            "cwd": "./tools", "disabledTools": ["wipe"], "alwaysAllow": ["read"]}}}"#,
    );
    let row = desk.row("a");
    assert_eq!(row["args"], json!(["${ORG}", "${env:TOOLBERTH_UNSET}", "YOUR_TEAM"]));
    assert_eq!(row["disabled_tools"], json!(["wipe"]));
    assert_eq!(row["cwd"], text_of(&desk.project().join("tools")));
    assert_eq!(desk.problems("a"), ["env.unset"]);
    assert_noted(&report, &["`args`", "does not expand"]);
    assert_noted(&report, &["`args`", "placeholder"]);
}

#[cfg(unix)]
#[test]
fn gemini_expands_bare_names_and_has_three_ways_to_be_off() {
    crate::support::apart::with_environment(&[("CARGO_PKG_NAME", env!("CARGO_PKG_NAME"))], async || {
        let desk = Desk::new();
        desk.write(".gemini/mcp-server-enablement.json", r#"{"third": {"enabled": false}}"#);
        let report = desk.import(
            ".gemini/settings.json",
            json!({
                "mcp": { "excluded": ["FIRST"], "allowed": ["on", "first", "third"] },
                "mcpServers": {
                    "on": {
                        "command": FIXTURE, "trust": true, "includeTools": ["env", "echo"], "excludeTools": ["echo"],
                        "env": { "VALUE": "5$$CARGO_PKG_NAME ${env:${CARGO_PKG_NAME} ${process.env.X}" },
                    },
                    "first": { "httpUrl": "http://127.0.0.1/sse" },
                    "second": { "command": "b" },
                    "Third": { "command": "c" },
                },
            }),
        );
        assert_eq!(
            lines(&report)[1..],
            ["first (off): Http http://127.0.0.1/sse", "second (off): b []", "Third (off): c []"]
        );
        let row = desk.row("on");
        assert_eq!([&row["enabled_tools"], &row["disabled_tools"]], [&json!(["env", "echo"]), &json!(["echo"])]);
        assert_eq!(row["trust"], "ask");
        let package = env!("CARGO_PKG_NAME");
        let expanded = format!("5${package} ${{env:{package} ${{process.env.X}}");
        assert_eq!(desk.call("on", "env", json!({ "name": "VALUE" })), expanded);
    });
}

#[test]
fn codex_names_variables_in_keys_of_their_own() {
    let desk = Desk::new();
    let report = desk.import(
        ".codex/config.toml",
        r#"
        model = "any"
        [mcp_servers.local]
        command = 'C:\Program Files\run.exe'
        env_vars = ["PASSED"]
        enabled = false
        enabled_tools = []
        [mcp_servers.web]
        url = "http://127.0.0.1/mcp"
        bearer_token_env_var = "TOKEN"
        env_http_headers = { X-Team = "TEAM" }
        http_headers = { X-Key = "hunter22" }
        "#,
    );
    assert_eq!(lines(&report), [r"local (off): C:\Program Files\run.exe []", "web: Http http://127.0.0.1/mcp"]);
    assert_eq!(desk.row("local")["env"], json!({ "PASSED": "${env:PASSED?}" }));
    assert_eq!(desk.row("local")["enabled_tools"], json!([]));
    let headers =
        json!({ "X-Key": { "secret": true }, "X-Team": "${env:TEAM?}", "Authorization": "Bearer ${env:TOKEN}" });
    assert_eq!(desk.row("web")["headers"], headers);
}

#[test]
fn zed_has_two_shapes_of_command_and_entries_that_are_only_settings() {
    let report = Desk::new().import(
        ".zed/settings.json",
        r#"// Zed settings
        {"theme": "One", "context_servers": {
            "new": {"command": "new", "args": ["a"], "enabled": false},
            "old": {"command": {"path": "old", "args": ["b"], "env": null}},
            "extension": {"settings": {"token": "hunter22"}}
        }}"#,
    );
    assert_eq!(lines(&report), [r#"new (off): new ["a"]"#, r#"old: old ["b"]"#]);
    assert_eq!(report.notes, ["`extension` is skipped: it has neither a command nor an address."]);
}

#[test]
fn goose_scalars_stay_as_typed_and_its_built_ins_are_skipped() {
    let desk = Desk::new();
    let report = desk.import(
        ".config/goose/config.yaml",
        "
extensions:
  developer: {type: builtin, name: developer, enabled: true}
  tool:
    type: stdio
    name: tool
    enabled: no
    cmd: uvx
    args: [é, --python, &version 3.10, 007, no, 1e3, 0x1F, *version, $HOME]
    env_keys: [KEPT]
    available_tools: []
  web:
    type: streamable_http
    uri: http://127.0.0.1/mcp
    envs: {TOKEN: hunter22}
    headers: {Authorization: Bearer $TOKEN}
",
    );
    let args = r#"["é", "--python", "3.10", "007", "no", "1e3", "0x1F", "3.10", "$HOME"]"#;
    assert_eq!(lines(&report), [&*format!("tool (off): uvx {args}"), "web: Http http://127.0.0.1/mcp"]);
    assert_noted(&report, &["`developer` is skipped", "builtin"]);
    assert_eq!(desk.row("tool")["env"], json!({ "KEPT": "${secret:KEPT}" }));
    assert_eq!(desk.row("tool")["enabled_tools"], Value::Null);
    assert_eq!(desk.row("web")["headers"]["Authorization"], "Bearer ${secret:TOKEN}");
    assert_eq!(desk.row("web")["secrets"], json!({ "TOKEN": { "secret": true } }));
}

#[test]
fn opencode_has_one_list_for_the_command_and_two_versions() {
    let desk = Desk::new();
    let report = desk.import(
        "opencode.jsonc",
        r#"{"tools": {"shell_wipe": false, "shell_del*": false, "web*": false}, "mcp": {
            "shell": {"type": "local", "command": ["sh", "-c", "a && b"], "environment": {"A": "{env:B}"}},
            "web": {"type": "remote", "url": "http://127.0.0.1/mcp", "oauth": false}
        }}"#,
    );
    assert_eq!(lines(&report), [r#"shell: sh ["-c", "a && b"]"#, "web (off): Http http://127.0.0.1/mcp"]);
    assert_eq!(desk.row("shell")["env"], json!({ "A": "${env:B}" }));
    assert_eq!(desk.row("shell")["disabled_tools"], json!(["wipe", "del*"]));

    let second = r#"{"mcp": {"servers": {"two": {"type": "local", "command": ["two"], "disabled": true}}}}"#;
    let report = desk.preview(ImportSource::text(second)).unwrap();
    assert_eq!((&*report.dialect, lines(&report)), ("opencode", vec!["two (off): two []".into()]));
}

#[test]
fn continue_lists_its_servers() {
    let desk = Desk::new();
    let report = desk.import(
        ".continue/mcpServers/team.yaml",
        "
name: Team
mcpServers:
  - name: Team Wiki
    type: streamable-http
    url: http://127.0.0.1/mcp
    requestOptions:
      headers: {Authorization: 'Bearer ${{ secrets.WIKI }}'}
      verifySsl: false
  - uses: someone/block
",
    );
    assert_eq!(lines(&report), ["Team Wiki: Http http://127.0.0.1/mcp"]);
    assert_eq!(desk.row("team-wiki")["headers"]["Authorization"], "Bearer ${secret:WIKI}");
    assert_noted(&report, &["`requestOptions.verifySsl` is not carried over"]);
    assert_noted(&report, &["is skipped"]);
}

#[test]
fn lm_studio_is_known_by_its_path() {
    let report = Desk::new().import(".lmstudio/mcp.json", r#"{"mcpServers": {"a": {"url": "http://127.0.0.1/mcp"}}}"#);
    assert_eq!((&*report.dialect, lines(&report)), ("lm-studio", vec!["a: Http http://127.0.0.1/mcp".into()]));
}

#[test]
fn cherry_studio_is_guessed_and_the_guess_is_reported() {
    let text = r#"{"mcpServers": {
        "x7Kq": {"name": "Search", "isActive": false, "baseUrl": "http://127.0.0.1/a", "url": "http://127.0.0.1/b"},
        "p2Lm": {"name": "Memory", "type": "inMemory", "command": "memory", "isActive": true}
    }}"#;
    let desk = Desk::new();
    let report = desk.preview(ImportSource::text(text)).unwrap();
    assert_eq!(lines(&report), ["Search (off): Http http://127.0.0.1/a"]);
    assert_noted(&report, &["Cherry Studio", "going by its keys"]);
    assert_noted(&report, &["`Memory` is skipped"]);

    let named =
        |dialect: &str| desk.preview(ImportSource { dialect: Some(dialect.into()), ..ImportSource::text(text) });
    assert_eq!(named("cline").unwrap().servers[0].title, "x7Kq");
    assert!(named("clime").unwrap_err().to_string().contains("cline"));
}

#[test]
fn kiro_servers_run_in_their_project() {
    let desk = Desk::new();
    let web = json!({ "url": "http://127.0.0.1/mcp", "oauth": { "clientId": "me", "oauthScopes": ["read"] } });
    let here = json!({ "command": FIXTURE, "env": { "NAME": "${CARGO_PKG_NAME}" } });
    let report = desk.import(".kiro/settings/mcp.json", json!({ "mcpServers": { "here": here, "web": web } }));
    assert_eq!(report.dialect, "kiro");
    assert_eq!(Path::new(&desk.call("here", "cwd", json!({}))), desk.project().canonicalize().unwrap());
    assert_eq!(desk.call("here", "env", json!({ "name": "NAME" })), env!("CARGO_PKG_NAME"));
    assert_eq!(desk.row("web")["oauth"], json!({ "client_id": "me", "scopes": ["read"] }));
}

#[test]
fn librechat_takes_values_from_the_environment_and_from_each_user() {
    let desk = Desk::new();
    let report = desk.import(
        "librechat.yaml",
        "
version: 1.2.8
mcpServers:
  web:
    type: streamable-http
    url: http://127.0.0.1/mcp
    headers: {X-Team: '${TEAM}', X-Pin: '{{PIN}}'}
    apiKey: {source: admin, key: hunter22, authorization_type: custom, custom_header: X-Door}
    oauth: {client_id: me, scope: read write, skip_code_challenge_check: true}
",
    );
    let row = desk.row("web");
    let headers = json!({ "X-Team": "${env:TEAM}", "X-Pin": "${secret:PIN}", "X-Door": "${secret:apiKey}" });
    assert_eq!((&*report.dialect, &row["headers"]), ("librechat", &headers));
    assert_eq!(row["oauth"], json!({ "client_id": "me", "scopes": ["read", "write"], "assume_pkce": true }));
    assert!(!format!("{report:?}{}", desk.settings()).contains("hunter22"));
}
