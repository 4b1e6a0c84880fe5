//! The ways in which real files mislead.

use super::*;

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
