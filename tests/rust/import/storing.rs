//! What an import stores, and what it leaves alone.

use super::*;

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
