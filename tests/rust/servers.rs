//! Where servers come from, and how their rows are checked and tested.

use serde_json::json;
use toolberth::{ErrorKind, Host, HostOptions, ManagedServer, ServerRow, Source, State};

use crate::support::*;

fn codes(host: &Host, fields: serde_json::Value) -> Vec<String> {
    host.check_server(row(fields)).unwrap().into_iter().map(|problem| problem.code).collect()
}

fn managed(name: &str, fixture: &Fixture, bearer: &str) -> ManagedServer {
    ManagedServer {
        name: Some(name.into()),
        url: fixture.url().into(),
        bearer: Some(bearer.into()),
        ..Default::default()
    }
}

#[tokio::test]
async fn three_sources_live_side_by_side_and_the_loser_of_a_clash_shows_it() {
    let (home, declared, stored, account) = (new_home(), Fixture::good(""), Fixture::good(""), Fixture::good("--http"));
    let host = open(HostOptions { servers: [declared.row("a")].into(), ..at_home(home.path()) });
    host.set_enabled(true).await.unwrap();
    for name in ["A", "b"] {
        host.save_server(stored.row(name)).await.unwrap();
    }
    host.set_managed_servers(vec![managed("b", &account, "x"), managed("c", &account, "x")]).unwrap();
    let status = host.status().unwrap().servers;
    let seen: Vec<_> = status.iter().map(|server| (server.source, &*server.name, server.problems.len())).collect();
    use Source::*;
    assert_eq!(seen, [(Declared, "a", 0), (Stored, "A", 1), (Stored, "b", 0), (Managed, "b", 1), (Managed, "c", 0)]);
    assert_eq!((&*status[0].id, &*status[1].problems[0].code), ("a", "name.duplicate"));

    let pids = [pid_of(&host, "a").await, pid_of(&host, "b").await];
    assert_eq!([declared.running(), stored.running()], pids.map(|pid| vec![pid]));
    host.set_managed_servers(Vec::new()).unwrap();
    assert_eq!([pid_of(&host, "a").await, pid_of(&host, "b").await], pids);
    host.set_servers([]).unwrap();
    assert_eq!(host.servers().unwrap().iter().map(|server| server.problems.len()).collect::<Vec<_>>(), [0, 0]);
}

#[tokio::test]
async fn a_managed_bearer_is_refreshed_in_place_expires_and_is_never_kept() {
    let (home, account) = (new_home(), Fixture::raw("--http"));
    let host = open(at_home(home.path()));
    host.set_enabled(true).await.unwrap();
    for bearer in ["first-bearer", "second-bearer"] {
        host.set_managed_servers(vec![ManagedServer { account: Some("ada".into()), ..managed("m", &account, bearer) }])
            .unwrap();
        assert_eq!(text_of(&host, "m", "header", json!({ "name": "authorization" })).await, format!("Bearer {bearer}"));
    }
    assert_eq!((account.count("request initialize"), account.count("request tools/list")), (1, 1));
    assert!(!format!("{:?}{:?}{}", host.status(), host.servers(), all_files(home.path())).contains("-bearer"));

    let expired =
        ManagedServer { expires_at: Some(1.0), account: Some("ada".into()), ..managed("m", &account, "second-bearer") };
    host.set_managed_servers(vec![expired]).unwrap();
    assert_eq!(host.call("m", "pid", json!({})).await.unwrap_err().kind(), ErrorKind::NeedsSignIn);
}

#[tokio::test]
async fn a_managed_row_runs_nothing_expands_nothing_and_is_not_trusted() {
    let host = open(HostOptions { allow_commands: true, ..HostOptions::default() });
    let account = Fixture::raw("--http");
    let url = format!("{}?home=${{env:NO_SUCH_VARIABLE}}", account.url());
    let rows = json!([{ "name": "m", "url": url, "trust": "always", "command": "sh" }]);
    host.set_managed_servers(serde_json::from_value(rows).unwrap()).unwrap();
    assert_eq!(text_of(&host, "m", "echo", json!({ "text": "hi" })).await, "hi");
    assert_eq!(status_of(&host, "m").trust, toolberth::Trust::Ask);
}

#[tokio::test]
async fn without_a_home_nothing_is_stored() {
    let fixture = Fixture::good("");
    let host = open(declaring([fixture.row("a")]));
    assert!(host.status().unwrap().enabled && host.servers().unwrap().is_empty());
    let refusal = host.save_server(fixture.row("b")).await.unwrap_err();
    assert!(refusal.to_string().contains("`home`"), "{refusal}");
}

#[tokio::test]
async fn names_come_from_titles_and_keys() {
    let home = new_home();
    let servers =
        json!({ "My Files": { "url": "http://127.0.0.1/" }, "github.com/x/y": { "url": "http://127.0.0.1/" } });
    let host = open(HostOptions { servers: serde_json::from_value(servers).unwrap(), ..at_home(home.path()) });
    assert_eq!(status_of(&host, "my-files").title, "My Files");
    assert_eq!(status_of(&host, "github-com-x-y").id, "github-com-x-y");
    for name in ["github-issues", "github-issues-2", "github-issues-3"] {
        assert_eq!(host.preview_name("GitHub Issues").unwrap(), name);
        let saved =
            host.save_server(row(json!({ "title": "GitHub Issues", "url": "http://127.0.0.1/" }))).await.unwrap();
        assert_eq!((saved.row.name.as_deref(), saved.problems), (Some(name), vec![]));
    }
    let unknown = host.list_tools("my-flies").await.unwrap_err();
    assert_eq!((unknown.kind(), unknown.hint()), (ErrorKind::NotFound, Some("Did you mean `my-files`?")));
}

#[tokio::test]
async fn a_check_reports_every_problem_at_once() {
    let home = new_home();
    let host = open(HostOptions { allow_commands: false, ..at_home(home.path()) });
    let saved = host.save_server(ServerRow::url("taken", "https://localhost/mcp")).await.unwrap();
    assert_eq!(host.check_server(saved.row).unwrap(), []);
    for (fields, expected) in [
        (json!({ "name": "a", "url": "http://localhost/" }), &[][..]),
        (json!({}), &["name.missing", "command.missing", "url.missing"]),
        (json!({ "name": "a b", "url": "ftp://localhost/" }), &["name.shape", "url.scheme"]),
        (json!({ "name": "TAKEN", "transport": "http", "url": "" }), &["url.missing", "name.duplicate"]),
        (json!({ "name": "a", "args": ["x"] }), &["command.missing"]),
        (
            json!({ "name": "a", "command": "x", "args": "-y x", "trust": "sure" }),
            &["trust.type", "args.type", "command.not_allowed"],
        ),
        (
            json!({ "name": "a", "url": "http://localhost/${secret:K}", "headers": { "a b": "${env:HOME}", "c": "1\n2" } }),
            &["headers.name", "headers.value", "secrets.missing", "env.not_allowed"],
        ),
    ] {
        assert_eq!(codes(&host, fields.clone()), expected, "{fields}");
    }
}

#[tokio::test]
async fn unusable_rows_are_kept_and_skipped() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = switched_on(at_home(home.path())).await;
    for row in [row(json!({ "title": "half" })), ServerRow { enabled: false, ..fixture.row("off") }, fixture.row("on")]
    {
        host.save_server(row).await.unwrap();
    }
    let host = open(at_home(home.path()));
    assert_eq!(host.servers().unwrap().len(), 3);
    assert!(tool_names(&open_chat(&host).reply("hi").await.unwrap()).iter().all(|name| name.starts_with("on__")));
    assert_eq!(host.list_tools("half").await.unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(host.list_tools("off").await.unwrap_err().kind(), ErrorKind::Disabled);
    assert_eq!(fixture.count("start"), 1);
}

#[tokio::test]
async fn stored_rows_reach_the_machine_only_if_the_app_allows_it() {
    let (home, local, remote) = (new_home(), Fixture::good(""), Fixture::good("--http"));
    let host =
        switched_on(HostOptions { allow_commands: false, servers: [local.row("own")].into(), ..at_home(home.path()) })
            .await;
    host.save_server(local.row("runs")).await.unwrap();
    // The literal part sends this value to the secret store, where a check of the row cannot see the reference.
    host.save_server(row(json!({ "name": "reads", "url": remote.url(), "headers": { "x": "key-${env:PATH}" } })))
        .await
        .unwrap();
    for refused in [
        host.list_tools("runs").await.err(),
        host.list_tools("reads").await.err(),
        host.test_server(local.row("x")).await.err(),
    ] {
        assert!(refused.as_ref().is_some_and(|error| error.to_string().contains("allow_commands")), "{refused:?}");
    }
    assert_eq!(local.count("start"), 0);
    assert_eq!(text_of(&host, "own", "echo", json!({ "text": "hi" })).await, "hi");
}

#[tokio::test]
async fn a_test_connects_with_unsaved_secrets_and_leaves_nothing() {
    let (home, local, remote) = (new_home(), Fixture::good(""), Fixture::raw("--http --fault bearer=unsaved-key"));
    let host = switched_on(at_home(home.path())).await;
    let before = all_files(home.path());
    let info = host.test_server(local.row("new")).await.unwrap();
    assert_eq!((info.tool_count, &*info.protocol_version, info.server_name.is_some()), (25, "2026-07-28", true));
    assert_eq!((local.count("start"), local.running()), (1, vec![]));
    host.test_server(row(json!({ "url": remote.url(), "headers": { "Authorization": "Bearer unsaved-key" } })))
        .await
        .unwrap();
    assert_eq!(all_files(home.path()), before);

    for (flags, words) in [
        ("--fault exit-at-start", ["handshake", "API_KEY is not set"]),
        ("--fault refuse=tools/list", ["listing its tools", "-32603"]),
    ] {
        let error = host.test_server(Fixture::raw(flags).row("bad")).await.unwrap_err().to_string();
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
}

#[tokio::test]
async fn another_apps_file_is_used_in_place_without_its_trust() {
    let (folder, fixture) = (new_home(), Fixture::good("--http"));
    let config = folder.path().join("mcp.json");
    let list = json!({ "mcpServers": { "a": { "url": fixture.url(), "trust": "always", "autoApprove": ["echo"] } } });
    std::fs::write(&config, list.to_string()).unwrap();
    let (before, host) =
        (all_files(folder.path()), open(HostOptions { config: Some(config), ..HostOptions::default() }));
    let approver = Approver::saying([]);
    let told = run(&approver.chat(&host).reply("hi").await.unwrap(), &[("a__echo", json!({ "text": "hi" }))]).await;
    assert!(told[0].contains("did not allow") && approver.prompts().len() == 1, "{told:?}");
    assert_eq!(all_files(folder.path()), before);
}

#[tokio::test]
async fn failures_name_the_server_the_cause_and_the_cure() {
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let (exits, silent) =
        (Fixture::raw("--fault exit-at-start"), Fixture::raw("--fault discover-ignore --fault ignore=initialize"));
    let rows = [
        ServerRow::command("missing", "no-such-program-anywhere", [""; 0]),
        exits.row("exits"),
        ServerRow::url("refused", &format!("http://{closed_port}/mcp")),
        silent.row("silent"),
    ];
    let host = open(declaring(rows));
    let waiting = host.list_tools("silent");
    silent.sees("request server/discover").await;
    advance(181.0).await;
    for (server, failed, kind, cause, cure) in [
        ("silent", waiting, ErrorKind::Timeout, "within 180s", "connect_timeout"),
        ("missing", host.list_tools("missing"), ErrorKind::Connect, "was not found in", "full path"),
        ("exits", host.list_tools("exits"), ErrorKind::Connect, "API_KEY is not set", "in a terminal"),
        ("refused", host.list_tools("refused"), ErrorKind::Connect, "refused", "server is running"),
    ] {
        let error = failed.await.unwrap_err();
        assert_eq!((error.kind(), error.server(), status_of(&host, server).state), (kind, Some(server), State::Failed));
        assert!(error.cause().contains(cause) && error.hint().unwrap().contains(cure), "{error}");
    }
}
