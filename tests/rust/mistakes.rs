//! A mistake in the settings never gives a model more without a word.

use serde_json::{Value, json};
use toolberth::{ChatOptions, ErrorKind, Format, HostOptions, Mode, NoticeKind, ServerRow, Trust};

use crate::support::*;

fn with(fixture: &Fixture, fields: Value) -> ServerRow {
    let mut whole = json!(fixture.row("a"));
    whole.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    row(whole)
}

#[tokio::test]
async fn a_near_miss_of_a_key_is_a_problem_and_any_other_key_is_listed() {
    let fixture = Fixture::good("");
    for (key, meant) in [
        ("disable_tools", "disabled_tools"),
        ("disabled-tools", "disabled_tools"),
        ("excludeTools", "disabled_tools"),
        ("enabledTools", "enabled_tools"),
        ("tools_trust", "tool_trust"),
        ("Trust", "trust"),
        ("disable", "disabled"),
    ] {
        let host = open(declaring([with(&fixture, json!({ key: ["crash"] }))]));
        let problem = &status_of(&host, "a").problems[0];
        assert!(problem.code == format!("{meant}.misspelled") && problem.message.contains(key), "{problem:?}");
        assert!(tool_names(&open_chat(&host).reply("hi").await.unwrap()).is_empty());
    }
    let own = ["icon", "tags", "uid", "comment", "timeout", "description", "enabled_at"];
    let status = status_of(&open(declaring([with(&fixture, own.iter().map(|key| (*key, 1)).collect())])), "a");
    assert_eq!((status.problems, status.unknown_keys), (vec![], own.map(String::from).into()));
}

#[tokio::test]
async fn saving_a_row_without_its_misspelled_key_corrects_it() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = switched_on(at_home(home.path())).await;
    let mut row = host.save_server(with(&fixture, json!({ "disable_tools": ["crash"], "icon": 1 }))).await.unwrap().row;
    row.other.clear();
    // An editor that only drops what it does not know has not lifted the restriction.
    assert_eq!(host.save_server(row.clone()).await.unwrap().problems[0].code, "disabled_tools.misspelled");
    let saved = host.save_server(ServerRow { disabled_tools: vec!["crash".into()], ..row }).await.unwrap();
    assert_eq!((saved.problems, json!(saved.row.other)), (vec![], json!({ "icon": 1 })));

    let mut row = host.save_server(with(&fixture, json!({ "name": "b", "allow_tools": [] }))).await.unwrap().row;
    row.other.insert("allow_tools".into(), serde_json::Value::Null);
    assert_eq!(host.save_server(row).await.unwrap().problems, []);
}

#[tokio::test]
async fn another_apps_file_can_restrict_tools_but_not_approve_them() {
    let (folder, fixture) = (new_home(), Fixture::good(""));
    let entry = |fields| json!(ServerRow { name: None, ..with(&fixture, fields) });
    let servers = json!({
        "typo": entry(json!({ "disable_tools": ["crash"] })),
        "rules": entry(json!({ "tool_trust": { "echo": "always", "crash": "never" } })),
    });
    let config = folder.path().join("servers.json");
    std::fs::write(&config, json!({ "mcpServers": servers }).to_string()).unwrap();
    let host = open(HostOptions { config: Some(config), ..HostOptions::default() });
    assert_eq!(status_of(&host, "typo").problems[0].code, "disabled_tools.misspelled");
    let reply = Approver::saying([]).chat(&host).reply("hi").await.unwrap();
    assert_eq!(tool_names(&reply).len(), 24);
    assert!(run(&reply, &[("rules__echo", json!({ "text": "x" }))]).await[0].contains("did not allow"));
}

#[tokio::test]
async fn lists_take_patterns_and_an_entry_that_matches_nothing_is_noticed() {
    let for_view = |name, audience| json!({ "name": name, "_meta": { "ui": { "visibility": audience } } });
    let fixture = Fixture::listing(&json!([
        { "name": "delete_file" }, { "name": "delete_repo" }, { "name": "read_file" }, { "name": "other" },
        for_view("view_file", json!(["app"])), for_view("both_file", json!(["app", "model"])),
    ]));
    let lists = json!({ "enabled_tools": ["*_file", "*_repo"], "disabled_tools": ["delete_*", "a__read_file", "z*"], "trust": "always" });
    let host = open(declaring([with(&fixture, lists)]));
    let reply = open_chat(&host).reply("hi").await.unwrap();
    assert_eq!(tool_names(&reply), ["a__both_file", "a__read_file"]);
    let notices = reply.notices();
    assert!(notices.len() == 2 && notices.iter().all(|notice| notice.kind == NoticeKind::Unmatched), "{notices:?}");
    assert!(notices[0].message.ends_with("Did you mean `read_file`?"));
    run(&reply, &[("a__view_file", json!({})), ("a__delete_repo", json!({}))]).await;
    assert_eq!((fixture.count("call"), text_of(&host, "a", "view_file", json!({})).await), (0, "{}".into()));
}

#[tokio::test]
async fn the_handle_of_a_server_that_cannot_be_used_gives_no_tools() {
    let fixture = Fixture::good("");
    for files in [
        ServerRow { trust: Trust::Never, ..fixture.row("files") },
        ServerRow { enabled: false, ..fixture.row("files") },
    ] {
        let host = open(declaring([files, trusted(fixture.row("shell"))]));
        let reply = open_chat(&host).reply("@files clean up").await.unwrap();
        assert_eq!((reply.request().as_str(), reply.message()), ("{}", "clean up"));
        let notice = &reply.notices()[0];
        assert_eq!((notice.kind, notice.server.as_deref()), (NoticeKind::NoTools, Some("files")));
        run(&reply, &[("shell__pid", json!({}))]).await;
    }
    assert_eq!(fixture.count("call"), 0);
}

#[tokio::test]
async fn a_mistyped_assistant_is_kept_shown_and_backed_up_but_not_used() {
    let (home, other_home) = (new_home(), new_home());
    let assistants = json!([{ "id": "x", "mode": "manaul", "servers": ["a"] }, { "title": "No id" }]);
    std::fs::write(home.path().join("settings.json"), json!({ "assistants": assistants }).to_string()).unwrap();
    let (host, other) = (open(at_home(home.path())), open(at_home(other_home.path())));
    let mut listed = host.assistants().unwrap();
    assert_eq!(listed.iter().map(|one| &*one.problems[0].code).collect::<Vec<_>>(), ["mode.type", "id.missing"]);
    let chat = || host.chat(ChatOptions { assistant: Some("x".into()), ..ChatOptions::new(Format::OpenAi) });
    assert!(chat().unwrap_err().to_string().contains("`mode` must be"));

    other.restore_backup(host.export_backup().unwrap()).await.unwrap();
    assert_eq!(other.assistants().unwrap()[0], listed[0]);
    assert_eq!(host.save_assistant(listed[0].clone()).await.unwrap_err().kind(), ErrorKind::Invalid);
    listed[0].mode = Some(Mode::Manual);
    assert_eq!(host.save_assistant(listed[0].clone()).await.unwrap().problems, []);
    assert!(chat().is_ok());
}

#[tokio::test]
async fn a_moved_row_shows_its_problem_at_once_and_a_person_can_carry_its_secrets_over() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = switched_on(at_home(home.path())).await;
    let saved = host.save_server(with_env(fixture.row("a"), "API_KEY", "the-key")).await.unwrap().row;
    let moved = ServerRow { cwd: Some(home.path().display().to_string()), ..saved };
    let kept = ServerRow { keep_secrets: true, ..moved.clone() };
    assert_eq!(host.check_server(moved.clone()).unwrap()[0].code, "secrets.moved");
    assert_eq!(host.test_server(moved.clone()).await.unwrap_err().kind(), ErrorKind::Secret);
    assert!(host.check_server(kept.clone()).unwrap().is_empty() && host.test_server(kept.clone()).await.is_ok());
    assert_eq!(host.save_server(moved).await.unwrap().problems[0].code, "secrets.moved");
    assert_eq!(host.save_server(kept).await.unwrap().problems, []);
    assert_eq!(text_of(&host, "a", "env", json!({ "name": "API_KEY" })).await, "the-key");

    // The file cannot say yes for the person, not even through a later save.
    let file = home.path().join("settings.json");
    let mut settings: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    settings["servers"][0]["cwd"] = "/".into();
    settings["servers"][0]["keep_secrets"] = true.into();
    std::fs::write(&file, settings.to_string()).unwrap();
    eventually("the edit is noticed", || !status_of(&host, "a").problems.is_empty()).await;
    host.set_server_enabled("a", true).await.unwrap();
    assert_eq!(host.save_server(host.server("a").unwrap().row).await.unwrap().problems[0].code, "secrets.moved");
    assert_eq!(host.set_secret("a", "API_KEY", "retyped").await.unwrap().problems, []);
}
