//! Importing other apps' lists: one case for each dialect, then one for each way in which real files mislead.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use toolberth::{ErrorKind, Host, HostOptions, ImportAction, ImportReport, ImportSource, Json, SecretStore, Trust};

const FIXTURE: &str = env!("CARGO_BIN_EXE_fixture-server");

/// A host with stored settings, and a project folder to write lists in.
struct Desk {
    host: Host,
    folder: TempDir,
}

impl Desk {
    fn new() -> Self {
        Self::with(HostOptions { allow_commands: true, ..Default::default() })
    }

    fn with(options: HostOptions) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (home, secret_store) = (Some(folder.path().join("home")), Some(SecretStore::File));
        let host = Host::open(HostOptions { home, secret_store, ..options }).unwrap();
        Self { host, folder }
    }

    fn project(&self) -> PathBuf {
        self.folder.path().join("project")
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn import(&self, name: &str, content: impl ToString) -> ImportReport {
        self.host.import_servers(ImportSource::path(self.write(name, content.to_string()))).wait().unwrap()
    }

    fn preview(&self, source: ImportSource) -> toolberth::Result<ImportReport> {
        self.host.preview_import(source).wait()
    }

    /// A stored row as JSON.
    fn row(&self, name: &str) -> Value {
        json!(self.host.server(name).unwrap().row)
    }

    fn problems(&self, name: &str) -> Vec<String> {
        self.host.server(name).unwrap().problems.into_iter().map(|problem| problem.code).collect()
    }

    fn settings(&self) -> String {
        fs::read_to_string(self.folder.path().join("home/settings.json")).unwrap_or_default()
    }

    fn call(&self, server: &str, tool: &str, arguments: Value) -> String {
        self.host.set_enabled(true).wait().unwrap();
        call(&self.host, server, tool, arguments)
    }
}

fn call(host: &Host, server: &str, tool: &str, arguments: Value) -> String {
    host.call(server, tool, Json::encode(&arguments).unwrap()).wait().unwrap().text()
}

/// One line for each server: its title, `(off)`, and its command or its transport and address.
fn lines(report: &ImportReport) -> Vec<String> {
    let line = |server: &toolberth::ImportedServer| {
        let target = match (&server.command, &server.url) {
            (Some(command), _) => format!("{command} {:?}", server.args.as_ref().unwrap()),
            (_, url) => format!("{:?} {}", server.transport, url.as_ref().unwrap()),
        };
        format!("{}{}: {target}", server.title, if server.enabled { "" } else { " (off)" })
    };
    report.servers.iter().map(line).collect()
}

#[track_caller]
fn assert_noted(report: &ImportReport, words: &[&str]) {
    let says_all = |note: &String| words.iter().all(|word| note.contains(word));
    assert!(report.notes.iter().any(says_all), "no note has {words:?}: {:#?}", report.notes);
}

fn text_of(path: &Path) -> &str {
    path.to_str().unwrap()
}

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

#[test]
fn claude_code_expands_braces_and_keeps_its_switches_beside_the_list() {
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
}

#[test]
fn claude_code_keeps_servers_for_each_project() {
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
    assert_eq!(lines(&report), ["api: Http https://${input:tenant}.example.invalid/mcp", "boxed: run []"]);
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
fn cline_approvals_and_timeouts_are_reported_and_left_behind() {
    let desk = Desk::new();
    let report = desk.import(
        "cline_mcp_settings.json",
        r#"{"mcpServers": {
            "a": {"type": "streamableHttp", "url": "http://127.0.0.1/sse", "autoApprove": ["wipe"], "timeout": 60},
            "b": {"transportType": "sse", "url": "http://127.0.0.1/b", "disabled": true, "autoApprove": []}
        }}"#,
    );
    assert_eq!(lines(&report), ["a: Http http://127.0.0.1/sse", "b (off): Sse http://127.0.0.1/b"]);
    assert_eq!(
        report.notes,
        ["`a`: `autoApprove` is not carried over; calls need approval here.", "`a`: `timeout` is not carried over."]
    );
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

#[test]
fn gemini_expands_bare_names_and_has_three_ways_to_be_off() {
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
    assert_eq!(desk.row("local")["env"], json!({ "PASSED": "${env:PASSED}" }));
    assert_eq!(desk.row("local")["enabled_tools"], json!([]));
    let headers =
        json!({ "X-Key": { "secret": true }, "X-Team": "${env:TEAM}", "Authorization": "Bearer ${env:TOKEN}" });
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
    assert_eq!(desk.row("shell")["disabled_tools"], json!(["wipe"]));
    assert_noted(&report, &["`shell`", "`shell_del*`", "not carried over"]);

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
fn snippets_are_read_as_readmes_print_them() {
    let desk = Desk::new();
    for (snippet, title) in [
        ("Add this:\n```json\n{\"mcpServers\": {\"a\": {\"command\": \"x\", \"args\": [\"//y\",],}}}\n```\nDone.", "a"),
        ("{\"a\": {\"command\": \"x\", /* why */ \"args\": [\"//y\"]}}", "a"),
        ("// in your settings\n\"a\": {\"command\": \"x\", \"args\": [\"//y\"]},\n", "a"),
        ("\"mcpServers\": {\"mcp\": {\"command\": \"x\", \"args\": [\"//y\"]}}", "mcp"),
        ("{\"servers\": {\"command\": \"x\", \"args\": [\"//y\"]}}", "servers"),
        ("\u{feff}{\"command\": \"x\", \"args\": [\"//y\"]}", "server"),
        ("[mcp_servers.a]\ncommand = \"x\"\nargs = [\"//y\"]", "a"),
        ("mcpServers:\n  - name: a\n    command: x\n    args: [//y]", "a"),
    ] {
        let report = desk.preview(ImportSource::text(snippet)).unwrap();
        assert_eq!(lines(&report), [format!(r#"{title}: x ["//y"]"#)], "{snippet}");
    }
    assert_eq!(desk.settings(), "", "a preview stores nothing");
}

#[test]
fn files_from_notepad_and_powershell_read_the_same() {
    let desk = Desk::new();
    let text = "\u{feff}{\"mcpServers\": {\r\n\"读取\": {\"command\": \"é\"}}}\r\n";
    let little: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<_> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [text.as_bytes(), &little, &big] {
        for source in [ImportSource::path(desk.write("list.json", bytes)), ImportSource::bytes(bytes).unwrap()] {
            assert_eq!(lines(&desk.preview(source).unwrap()), ["读取: é []"]);
        }
    }
}

#[test]
fn secrets_leave_arguments_and_addresses() {
    let desk = Desk::new();
    let cases = [
        ("--api-key", "--api-key"),
        ("hunter22 a", "[secret]"),
        ("--token=hunter22", "--token=[secret]"),
        ("GITHUB_PAT=hunter22", "GITHUB_PAT=[secret]"),
        ("Authorization: Bearer hunter22", "Authorization: Bearer [secret]"),
        ("postgres://me:hunter22@db:5432/app", "postgres://me:[secret]@db:5432/app"),
        ("Server=db;Password=hunter22;Port=1", "Server=db;Password=[secret];Port=1"),
        (r#"{"apiKey":"hunter22","n":1}"#, r#"{"apiKey":"[secret]","n":1}"#),
        ("-c", "-c"),
        ("TOKEN=hunter22 run --password 'hunter22 b' -v", "TOKEN=[secret] run --password '[secret]' -v"),
        ("--max-tokens", "--max-tokens"),
        ("100", "100"),
        ("--key-file=id.pem", "--key-file=id.pem"),
        ("--password", "--password"),
        ("${env:PASSWORD}", "${env:PASSWORD}"),
        ("images/auth:latest", "images/auth:latest"),
    ];
    let url = "http://127.0.0.1/mcp?team=a&api_key=hunter22&code=hunter22#top";
    let list = json!({ "a": { "command": "a", "args": cases.map(|(given, _)| given) }, "b": { "url": url } });
    let report = desk.import("list.json", list);
    assert_eq!(report.servers[0].args.as_ref().unwrap(), &cases.map(|(_, shown)| shown));
    assert_eq!(report.servers[1].url, Some(url.replace("hunter22", "[secret]")));
    assert!(!format!("{report:?}{}", desk.settings()).contains("hunter22"));
}

#[cfg(unix)]
#[test]
fn a_moved_secret_and_a_number_reach_the_server_unchanged() {
    let desk = Desk::new();
    let args = ["-c", r#"GIVEN="$2" exec "$0""#, FIXTURE, "--api-key", "a$b ${env:HOME}"];
    let entry = json!({ "command": "sh", "args": args, "env": { "PORT": 8080 } });
    desk.import("claude_desktop_config.json", json!({ "mcpServers": { "a": entry } }));
    assert_eq!(desk.row("a")["args"][4], "${secret:api-key}");
    assert_eq!(desk.call("a", "env", json!({ "name": "GIVEN" })), "a$b ${env:HOME}");
    assert_eq!(desk.call("a", "env", json!({ "name": "PORT" })), "8080");
}

#[test]
fn one_bad_entry_never_fails_the_file() {
    let report = Desk::new().import(
        "list.json",
        r#"{"mcpServers": {
            "text": "run",
            "split": {"command": "npx", "args": "-y server"},
            "denied": {"command": "a", "disabledTools": {"wipe": true}},
            "unsure": {"command": "a", "disabled": "maybe"},
            "good": {"command": " a b ", "args": [8080, ""], "env": {"A": ["x"]}}
        }}"#,
    );
    assert_eq!(lines(&report), ["unsure (off): a []", r#"good: a b ["8080", ""]"#]);
    for words in [["`text` is skipped", ""], ["`split`", "list"], ["`denied`", "disabledTools"], ["`good`", "env.A"]] {
        assert_noted(&report, &words);
    }
}

#[test]
fn an_unreadable_file_gives_its_place_and_no_secret() {
    let desk = Desk::new();
    for (name, text, place) in [
        ("a.json", "{\"mcpServers\": {\n  \"token\": \"hunter22\" \"b\": 1}}", "a.json, line 2, column 22: "),
        ("a.md", "Paste:\n```json\n{\n  \"token\": ]\n```", "a.md, line 4, column 12: "),
        ("a.toml", "[mcp_servers.a]\ntoken = hunter22\n", "a.toml, line 2, column 9: "),
        ("a.yaml", "extensions:\n  token: hunter22: b\n", "a.yaml, line 2, column 18: "),
        ("b.toml", "```toml\nmodel\u{a0}= 1\n```", "b.toml, line 2, column "),
        ("empty.yaml", "\n", "empty.yaml is empty"),
        ("b.json", r#"{"theme": "dark"}"#, "there is no server list in"),
        ("c.json", r#"{"mcpServers": "none"}"#, "`mcpServers` is not a map"),
    ] {
        let error = desk.preview(ImportSource::path(desk.write(name, text))).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Settings);
        assert!(error.cause().contains(place) && !error.to_string().contains("hunter22"), "{error}");
    }
    let small = Desk::with(HostOptions { max_settings_bytes: 10, ..Default::default() });
    assert_eq!(small.preview(ImportSource::text(r#"{"command": "a"}"#)).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn names_are_derived_and_importing_twice_adds_nothing() {
    let desk = Desk::new();
    desk.import("first.json", r#"{"git": {"command": "one"}}"#);
    let list = r#"{"Git": {"command": "two"}, "My Files": {"command": "a"}, "my-files": {"command": "a"},
        "读取": {"command": "b", "args": ["--token", "hunter22"]}}"#;
    let names = |report: &ImportReport| report.servers.iter().map(|server| server.name.clone()).collect::<Vec<_>>();
    let first = desk.import("second.json", list);
    assert_eq!(names(&first), ["git-2", "my-files-2", "my-files", "server"]);
    assert_eq!(desk.row("server")["title"], "读取");

    let settings = desk.settings();
    let second = desk.import("second.json", list);
    assert!(second.servers.iter().all(|server| server.action == ImportAction::Present));
    assert_eq!((names(&second), desk.settings()), (names(&first), settings));
}

#[test]
fn only_the_chosen_servers_are_taken() {
    let desk = Desk::new();
    let text = r#"{"My Files": {"command": "a"}, "b": {"command": "b", "timeout": 1}, "c": {"command": "c"}}"#;
    let only = |names: &[&str]| {
        let only = Some(names.iter().map(ToString::to_string).collect());
        desk.preview(ImportSource { only, ..ImportSource::text(text) })
    };
    let report = only(&["c", "my-files"]).unwrap();
    assert_eq!((lines(&report), report.notes), (vec!["My Files: a []".into(), "c: c []".into()], vec![]));
    assert_eq!(only(&["d"]).unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn commands_and_the_environment_need_allow_commands() {
    let desk = Desk::with(HostOptions::default());
    let report = desk.import(
        "list.json",
        r#"{"runs": {"command": "a"}, "reads": {"url": "http://127.0.0.1/${env:HOME}"}, "web": {"url": "http://127.0.0.1"}}"#,
    );
    let actions: Vec<_> = report.servers.iter().map(|server| server.action).collect();
    assert_eq!(actions, [ImportAction::NotAllowed, ImportAction::NotAllowed, ImportAction::Add]);
    assert_noted(&report, &["`runs` is skipped", "allow_commands"]);
    assert_eq!(desk.host.servers().unwrap().len(), 1);
}

#[test]
fn importing_starts_nothing_and_leaves_the_source_alone() {
    let desk = Desk::new();
    desk.host.set_enabled(true).wait().unwrap();
    let journal = desk.folder.path().join("journal");
    let list = json!({ "a": { "command": FIXTURE, "args": ["--journal", journal], "env": { "KEY": "hunter22" } } });
    desk.import("list.json", &list);
    desk.host.close();
    assert!(!journal.exists());
    assert_eq!(fs::read_to_string(desk.project().join("list.json")).unwrap(), list.to_string());
}

#[test]
fn an_import_is_stored_whole_or_not_at_all() {
    let desk = Desk::new();
    fs::create_dir_all(desk.folder.path().join("home/secrets.json")).unwrap();
    let list = r#"{"a": {"command": "a"}, "b": {"command": "b", "env": {"KEY": "hunter22"}}}"#;
    desk.host.import_servers(ImportSource::text(list)).wait().unwrap_err();
    assert_eq!((desk.host.servers().unwrap(), desk.settings()), (vec![], String::new()));
}

#[test]
fn a_config_file_is_used_in_place_with_our_own_fields_and_without_its_trust() {
    let desk = Desk::new();
    let env = json!({ "A": "${env:CARGO_PKG_NAME}", "B": "$${env:CARGO_PKG_NAME}", "C": "${secret:c}" });
    let list = json!({ "mcpServers": {
        "My Tools": { "command": FIXTURE, "cwd": ".", "env": env, "secrets": { "c": "see" }, "trust": "always" },
        "off": { "command": FIXTURE, "enabled": false },
    }});
    let config = Some(desk.write("servers.json", list.to_string()));
    let host = Host::open(HostOptions { config, ..Default::default() }).unwrap();
    let servers = host.status().unwrap().servers;
    assert_eq!((servers[0].trust, servers[1].enabled), (Trust::Ask, false));
    let values = ["A", "B", "C"].map(|name| call(&host, "my-tools", "env", json!({ "name": name })));
    assert_eq!(values, [env!("CARGO_PKG_NAME"), "${env:CARGO_PKG_NAME}", "see"]);
    assert_eq!(Path::new(&call(&host, "my-tools", "cwd", json!({}))), desk.project().canonicalize().unwrap());
    assert_eq!(fs::read_dir(desk.project()).unwrap().count(), 1);
}
