//! Settings as people really edit them lose nothing, and mix nothing up.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use toolberth::{Answer, Assistant, Entry, ErrorKind, Host, HostOptions, SecretStore, ServerRow};

use crate::support::*;

fn type_rows(home: &Path, rows: Value) {
    fs::write(home.join("settings.json"), json!({ "enabled": true, "servers": rows }).to_string()).unwrap();
}

fn text(home: &Path) -> String {
    fs::read_to_string(home.join("settings.json")).unwrap()
}

async fn key_of(host: &Host, server: &str) -> String {
    text_of(host, server, "env", json!({ "name": "KEY" })).await
}

#[tokio::test]
async fn a_copied_row_is_a_server_of_its_own() {
    for copy_first in [false, true] {
        let (home, fixture) = (new_home(), Fixture::good(""));
        open(at_home(home.path())).save_server(with_env(fixture.row("a"), "KEY", "original")).await.unwrap();
        let original = serde_json::from_str::<Value>(&text(home.path())).unwrap()["servers"][0].take();
        let mut copy = original.clone();
        (copy["name"], copy["env"]["KEY"]) = (json!("b"), json!("copied"));
        type_rows(home.path(), if copy_first { json!([copy, original]) } else { json!([original, copy]) });

        let host = switched_on(at_home(home.path())).await;
        assert_eq!(key_of(&host, "b").await, "copied");
        host.remove_server("b").await.unwrap();
        assert_eq!((key_of(&host, "a").await, host.servers().unwrap().len()), ("original".into(), 1));
    }
}

#[tokio::test]
async fn a_key_that_could_mean_two_servers_changes_neither() {
    let home = new_home();
    type_rows(
        home.path(),
        json!([{ "id": "git", "name": "old", "command": "x" }, { "id": "2", "name": "git", "command": "x" }]),
    );
    let host = open(at_home(home.path()));
    let linking = host.save_assistant(Assistant { servers: vec!["git".into()], ..Assistant::default() }).await;
    for error in [host.remove_server("git").await.unwrap_err(), linking.unwrap_err()] {
        assert_eq!(error.hint(), Some("Say `old` for the first or `2` for the second."));
    }
}

#[tokio::test]
async fn saving_a_row_keeps_its_malformed_secrets_and_finds_it_without_a_proper_id() {
    for id in [json!(""), json!(null), json!(1)] {
        let home = new_home();
        type_rows(
            home.path(),
            json!([{ "id": id, "name": "a", "command": "x", "env": { "KEY": "typed", "LIST": ["x"] } }]),
        );
        let host = open(at_home(home.path()));
        let saved = host.save_server(ServerRow { enabled: false, ..host.server("a").unwrap().row }).await.unwrap();
        assert_eq!((&*saved.problems[0].code, host.servers().unwrap()), ("env.type", vec![saved.clone()]));
        assert!(text(home.path()).contains("typed") && !format!("{}", json!(saved)).contains("typed"));
    }
}

#[tokio::test]
async fn a_typed_secret_is_not_moved_into_memory() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    type_rows(home.path(), json!([with_env(fixture.row("a"), "KEY", "typed")]));
    let options = HostOptions { secret_store: Some(SecretStore::Memory), ..at_home(home.path()) };
    let host = switched_on(options.clone()).await;
    host.save_server(trusted(host.server("a").unwrap().row)).await.unwrap();
    assert_eq!(key_of(&open(options), "a").await, "typed");
}

#[tokio::test]
async fn a_secret_may_be_entered_before_the_command() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = switched_on(at_home(home.path())).await;
    let half = host.save_server(row(json!({ "name": "a", "env": { "KEY": "early" } }))).await.unwrap().row;
    host.save_server(ServerRow { id: half.id, env: half.env, ..fixture.row("a") }).await.unwrap();
    assert_eq!(key_of(&host, "a").await, "early");
}

#[tokio::test]
async fn a_reference_or_a_folder_that_leads_elsewhere_takes_no_secret_along() {
    let (home, first, second, local) = (new_home(), Fixture::good("--http"), Fixture::raw("--http"), Fixture::good(""));
    let host = switched_on(at_home(home.path())).await;
    let fields = json!({ "name": "r", "url": "${secret:URL}", "secrets": { "URL": first.url() }, "headers": { "key": "for-the-first" } });
    let mut remote = host.save_server(row(fields)).await.unwrap().row;
    assert_eq!(text_of(&host, "r", "header", json!({ "name": "key" })).await, "for-the-first");
    for elsewhere in [Entry::Plain(second.url().into()), second.url().into()] {
        remote.secrets["URL"] = elsewhere;
        host.save_server(remote.clone()).await.unwrap();
        assert_eq!(
            (host.refresh_tools("r").await.unwrap_err().kind(), second.count("connect")),
            (ErrorKind::Secret, 0)
        );
    }
    let saved = host.save_server(with_env(local.row("l"), "KEY", "for-here")).await.unwrap().row;
    host.save_server(ServerRow { cwd: home.path().to_str().map(Into::into), ..saved }).await.unwrap();
    assert_eq!(host.list_tools("l").await.unwrap_err().kind(), ErrorKind::Secret);
}

#[tokio::test]
async fn removing_the_loser_of_a_clash_spares_the_winners_answer_and_links() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    type_rows(home.path(), json!([fixture.row("a")]));
    let host = open(HostOptions { servers: [fixture.row("a")].into(), ..at_home(home.path()) });
    let assistant = host.save_assistant(Assistant { servers: vec!["a".into()], ..Assistant::default() }).await.unwrap();
    run(&Approver::saying([Answer::Always]).chat(&host).reply("hi").await.unwrap(), &[("a__pid", json!({}))]).await;
    host.remove_server("a").await.unwrap();
    assert_eq!((host.answers().unwrap().len(), host.assistants().unwrap()), (1, vec![assistant]));
}

#[tokio::test]
async fn comments_stay_with_their_rows() {
    let home = new_home();
    let typed = "{\"servers\": [\n  {\"name\": \"a\"}, // about a\n  {\"name\": \"b\"} // about b\n]}";
    fs::write(home.path().join("settings.json"), typed).unwrap();
    open(at_home(home.path())).remove_server("b").await.unwrap();
    assert!(text(home.path()).contains("about a") && !text(home.path()).contains("about b"), "{}", text(home.path()));
}

#[tokio::test]
async fn the_switch_goes_off_even_if_that_cannot_be_saved() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = switched_on(HostOptions { servers: [fixture.row("a")].into(), ..at_home(home.path()) }).await;
    pid_of(&host, "a").await;
    fs::write(home.path().join("settings.json"), "{ stray").unwrap();
    assert!(host.set_enabled(false).await.unwrap_err().cause().contains("not saved"));
    eventually("it stops", || fixture.running().is_empty() && !host.status().unwrap().enabled).await;
    type_rows(home.path(), json!([]));
    host.set_enabled(true).await.unwrap();
    pid_of(&host, "a").await;
}

#[tokio::test]
async fn setting_one_field_keeps_an_edit_that_the_host_has_not_seen_and_mends_a_mistyped_value() {
    let home = new_home();
    let host = open(HostOptions { watch: false, ..at_home(home.path()) });
    host.save_server(ServerRow::url("a", "http://localhost/")).await.unwrap();
    let typed = json!({ "servers": [{ "name": "a", "url": "http://localhost/", "trust": "never", "enabled": "no" }] });
    fs::write(home.path().join("settings.json"), typed.to_string()).unwrap();
    let saved = host.set_server_enabled("a", false).await.unwrap();
    assert_eq!((saved.row.enabled, saved.row.trust, saved.problems), (false, toolberth::Trust::Never, vec![]));
}
