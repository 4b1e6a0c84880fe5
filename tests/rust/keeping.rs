//! Secrets stay for as long as a row may need them, where its other users look for them, and no longer.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use toolberth::{Answer, ErrorKind, Host, HostOptions, SecretStore, ServerRow};

use crate::support::*;

fn with_two_secrets(fixture: &Fixture) -> ServerRow {
    with_env(with_env(fixture.row("a"), "A", "planted-a"), "B", "planted-b")
}

async fn value_of(host: &Host, name: &str) -> String {
    text_of(host, "a", "env", json!({ "name": name })).await
}

/// As if the time for which things are kept were over.
fn let_time_pass(home: &Path) {
    let path = home.join("secret-store.json");
    let mut register: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    for list in ["revisions", "rows"] {
        let entries = register[list].as_object_mut().unwrap().values_mut();
        entries.filter_map(|kept| kept.get_mut("delete_at")).for_each(|time| *time = json!(1));
    }
    // Whole, as toolberth writes it: a sweep in the background would take an empty one for a damaged one.
    fs::write(home.join("later"), register.to_string()).unwrap();
    fs::rename(home.join("later"), path).unwrap();
}

/// Any write also sweeps.
async fn swept(options: &HostOptions) -> Host {
    switched_on(options.clone()).await
}

async fn older_buffers_lose_no_secret(options: HostOptions) {
    let (home, fixture) = (options.home.clone().unwrap(), Fixture::good(""));
    let (host, path) = (swept(&options).await, home.join("settings.json"));
    let without_row = fs::read(&path).unwrap();
    host.save_server(with_two_secrets(&fixture)).await.unwrap();
    let buffer = fs::read(&path).unwrap();
    for round in 0..8 {
        host.set_secret("a", "B", &format!("planted-{round}")).await.unwrap();
    }
    for text in [&buffer, &without_row, &buffer] {
        fs::write(&path, text).unwrap();
        host.set_enabled(true).await.unwrap();
    }
    let_time_pass(&home);
    host.set_enabled(true).await.unwrap();
    assert_eq!(value_of(&host, "A").await, "planted-a");
    host.set_secret("a", "B", "planted-last").await.unwrap();
    assert_eq!([value_of(&host, "A").await, value_of(&host, "B").await], ["planted-a", "planted-last"]);

    host.remove_server("a").await.unwrap();
    assert!(!all_files(&home).contains("planted"));
    fs::write(&path, &buffer).unwrap();
    host.set_enabled(true).await.unwrap();
    assert_eq!(host.refresh_tools("a").await.unwrap_err().kind(), ErrorKind::Secret);
    host.remove_server("a").await.unwrap();
}

#[tokio::test]
async fn an_older_buffer_loses_no_secret() {
    for store in [SecretStore::File, SecretStore::Memory] {
        let home = new_home();
        older_buffers_lose_no_secret(HostOptions { secret_store: Some(store), ..at_home(home.path()) }).await;
    }
}

#[tokio::test]
async fn undoing_an_edit_brings_its_secrets_back_though_the_row_was_written_in_between() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let (host, path) = (swept(&at_home(home.path())).await, home.path().join("settings.json"));
    host.save_server(with_two_secrets(&fixture)).await.unwrap();
    let buffer = fs::read_to_string(&path).unwrap();
    for (right, wrong) in [("\"env\"", "\"Env\""), ("\"B\"", "\"b\"")] {
        fs::write(&path, buffer.replace(right, wrong)).unwrap();
        host.set_secret("a", "env.C", "other").await.unwrap();
        fs::write(&path, &buffer).unwrap();
        host.set_enabled(true).await.unwrap();
        assert_eq!(value_of(&host, "B").await, "planted-b");
    }
    let moved = ServerRow { cwd: Some("/".into()), keep_secrets: true, ..host.server("a").unwrap().row };
    host.save_server(moved).await.unwrap();
    fs::write(&path, &buffer).unwrap();
    host.set_enabled(true).await.unwrap();
    assert_eq!(value_of(&host, "B").await, "planted-b");
}

#[tokio::test]
async fn a_removal_that_cannot_reach_the_secrets_says_so_and_leaves_them_to_the_next_host() {
    for has_record in [true, false] {
        let (home, fixture) = (new_home(), Fixture::good(""));
        let first = swept(&at_home(home.path())).await;
        first.save_server(with_two_secrets(&fixture)).await.unwrap();
        first.shutdown().await.unwrap();
        if !has_record {
            fs::remove_file(home.path().join("secret-store.json")).unwrap();
        }
        let other = open(HostOptions { secret_store: Some(SecretStore::System), ..at_home(home.path()) });
        assert!(other.remove_server("a").await.unwrap_err().cause().contains("was saved, but"));
        swept(&at_home(home.path())).await;
        assert!(!all_files(home.path()).contains("planted"));
    }
}

#[tokio::test]
async fn a_row_deleted_in_an_editor_loses_its_answer_at_once_and_its_secrets_in_time() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = swept(&at_home(home.path())).await;
    host.save_server(with_two_secrets(&fixture)).await.unwrap();
    run(&Approver::saying([Answer::Always]).chat(&host).reply("hi").await.unwrap(), &[("a__pid", json!({}))]).await;
    assert_eq!(host.answers().unwrap().len(), 1);

    fs::write(home.path().join("settings.json"), "{}").unwrap();
    eventually("the answer is forgotten", || host.answers().unwrap().is_empty()).await;
    host.shutdown().await.unwrap();
    assert!(all_files(home.path()).contains("planted-a"));
    let_time_pass(home.path());
    let _opened = open(at_home(home.path()));
    eventually("the secrets are gone", || !all_files(home.path()).contains("planted")).await;
}

#[tokio::test]
async fn a_host_follows_the_homes_store_and_writes_to_no_other() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let apps = HostOptions { app_name: "app".into(), ..at_home(home.path()) };
    swept(&apps).await.save_server(with_two_secrets(&fixture)).await.unwrap();
    let before = all_files(home.path());
    for store in [SecretStore::Memory, SecretStore::System] {
        let host = open(HostOptions { secret_store: Some(store), ..at_home(home.path()) });
        // A machine without a keychain has that reason to refuse.
        let error = host.set_secret("a", "B", "lost").await.unwrap_err();
        assert!(
            error.cause().contains("the `file` store") || error.cause().contains("system's secret store"),
            "{error}"
        );
        assert_eq!(all_files(home.path()), before);
    }
    open(HostOptions { secret_store: None, ..at_home(home.path()) }).set_secret("a", "B", "new").await.unwrap();
    let host = open(apps);
    assert_eq!([value_of(&host, "A").await, value_of(&host, "B").await], ["planted-a", "new"]);
}

#[tokio::test]
async fn without_a_record_a_write_that_would_drop_unread_secrets_is_refused() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let row =
        json!({ "id": "a", "env": { "A": { "secret": true }, "B": { "secret": true } }, "secrets_revision": "a/1" });
    let mut typed = json!(fixture.row("a"));
    typed.as_object_mut().unwrap().extend(row.as_object().unwrap().clone());
    fs::write(home.path().join("settings.json"), json!({ "servers": [typed] }).to_string()).unwrap();
    let host = swept(&at_home(home.path())).await;
    let error = host.set_secret("a", "B", "new").await.unwrap_err();
    assert!(error.kind() == ErrorKind::Secret && error.hint().unwrap().contains("secrets_revision"), "{error}");
    assert_eq!(host.save_server(with_env(fixture.row("b"), "B", "new")).await.unwrap_err().kind(), ErrorKind::Secret);

    let path = home.path().join("settings.json");
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("secrets_revision", "lost")).unwrap();
    for key in ["A", "B"] {
        host.set_secret("a", key, "planted-a").await.unwrap();
    }
    assert_eq!(value_of(&host, "A").await, "planted-a");
}

#[tokio::test]
async fn a_secret_past_the_limit_is_refused_and_harms_no_other() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = swept(&HostOptions { max_settings_bytes: 10_000, ..at_home(home.path()) }).await;
    host.save_server(with_two_secrets(&fixture)).await.unwrap();
    for size in [9_600, 20_000] {
        assert_eq!(host.set_secret("a", "B", &"x".repeat(size)).await.unwrap_err().kind(), ErrorKind::Limit);
    }
    assert_eq!(value_of(&host, "B").await, "planted-b");
}

fn in_keyring(home: &Path) -> HostOptions {
    HostOptions { secret_store: None, app_name: "toolberth-keeping".into(), ..at_home(home) }
}

#[tokio::test]
#[ignore = "needs an unlocked system store"]
async fn keyring_secrets_outlast_older_buffers() {
    let home = new_home();
    older_buffers_lose_no_secret(in_keyring(home.path())).await;
}

#[tokio::test]
#[ignore = "needs an unlocked system store"]
async fn keyring_secrets_outlast_a_copy_of_the_home_and_a_tool_without_the_apps_name() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let options = in_keyring(home.path());
    swept(&options).await.save_server(with_two_secrets(&fixture)).await.unwrap();
    for copied in [&["settings.json"][..], &["settings.json", "secret-store.json"]] {
        let copy = new_home();
        copied.iter().for_each(|file| _ = fs::copy(home.path().join(file), copy.path().join(file)).unwrap());
        let host = swept(&in_keyring(copy.path())).await;
        host.set_secret("a", "B", "the copy's").await.unwrap();
        host.remove_server("a").await.unwrap();
    }
    let other_app = open(HostOptions { app_name: "another-app".into(), ..options.clone() });
    assert!(other_app.set_secret("a", "B", "lost").await.unwrap_err().cause().contains("`toolberth-keeping`"));
    open(HostOptions { app_name: "toolberth".into(), ..options.clone() }).set_secret("a", "B", "new").await.unwrap();

    let host = open(options);
    assert_eq!([value_of(&host, "A").await, value_of(&host, "B").await], ["planted-a", "new"]);
    host.remove_server("a").await.unwrap();
}
