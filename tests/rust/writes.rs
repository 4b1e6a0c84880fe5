//! Writes that have to wait: their order, their cancellation, and what holds meanwhile.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use toolberth::{Answer, Assistant, ChatOptions, ErrorKind, Format, Host, HostOptions, Mode, ServerRow, Trust};

use crate::support::*;

/// As another process would hold it. That of the secrets stands for a keychain that waits for its dialog.
fn hold_lock(home: &Path, name: &str) -> fs::File {
    let file = fs::File::create(home.join(name)).unwrap();
    file.lock().unwrap();
    file
}

fn stored(home: &Path) -> Value {
    serde_json::from_slice(&fs::read(home.join("settings.json")).unwrap()).unwrap()
}

fn edit(home: &Path, change: impl FnOnce(&mut Value)) {
    let mut settings = stored(home);
    change(&mut settings);
    fs::write(home.join("typed"), settings.to_string()).unwrap();
    fs::rename(home.join("typed"), home.join("settings.json")).unwrap();
}

/// Until a save has announced its secret, after which it waits for the secret store.
async fn save_is_under_way(home: &Path) {
    let register = || fs::read_to_string(home.join("secret-store.json")).unwrap_or_default();
    eventually("the save has begun", || register().contains("pending")).await;
}

async fn offers_pid(host: &Host) -> bool {
    let chat = host.chat(ChatOptions { assistant: Some("helper".into()), ..ChatOptions::new(Format::OpenAi) }).unwrap();
    tool_names(&chat.reply("hi").await.unwrap()).contains(&"a__pid".into())
}

fn helper(mode: Mode) -> Assistant {
    Assistant { id: Some("helper".into()), mode: Some(mode), ..Assistant::default() }
}

#[tokio::test]
async fn every_restriction_holds_before_it_can_be_written() {
    type Restriction = fn(&Host, ServerRow) -> Box<dyn std::any::Any>;
    let restrictions: [Restriction; 10] = [
        |host, _| Box::new(host.set_enabled(false)),
        |host, _| Box::new(host.set_server_enabled("a", false)),
        |host, _| Box::new(host.set_trust("a", Trust::Never)),
        |host, _| Box::new(host.remove_server("a")),
        |host, row| Box::new(host.save_server(ServerRow { disabled_tools: vec!["p*".into()], ..row })),
        |host, row| Box::new(host.save_server(ServerRow { enabled_tools: Some(vec!["echo".into()]), ..row })),
        |host, row| Box::new(host.save_server(ServerRow { tool_trust: [("pid".into(), Trust::Never)].into(), ..row })),
        |host, _| Box::new(host.restore_backup(json!({ "version": 1, "assistants": [helper(Mode::Disabled)] }).into())),
        |host, _| Box::new(host.save_assistant(helper(Mode::Manual))),
        |host, _| Box::new(host.save_assistant(helper(Mode::Disabled))),
    ];
    let fixture = Fixture::good("");
    for (number, restrict) in restrictions.into_iter().enumerate() {
        let home = new_home();
        let host = switched_on(at_home(home.path())).await;
        let row = host.save_server(fixture.row("a")).await.unwrap().row;
        host.save_assistant(helper(Mode::Auto)).await.unwrap();
        assert!(offers_pid(&host).await);

        let lock = hold_lock(home.path(), "settings.lock");
        // Dropping an operation cancels it, which must not take a restriction back.
        drop(restrict(&host, row));
        assert!(!offers_pid(&host).await, "{number}");
        drop(lock);
        host.save_assistant(Assistant::default()).await.unwrap();
        assert!(!offers_pid(&open(at_home(home.path()))).await, "{number}");
    }
}

#[tokio::test]
async fn a_save_that_waits_for_the_keychain_holds_back_no_restriction_status_or_close() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = switched_on(HostOptions { lock_timeout: Duration::MAX, ..at_home(home.path()) }).await;
    host.save_server(fixture.row("a")).await.unwrap();
    let approver = Approver::saying([Answer::Always]);
    run(&approver.chat(&host).reply("hi").await.unwrap(), &[("a__pid", json!({}))]).await;
    let call = host.call("a", "hang", json!({}));

    let _keychain = hold_lock(home.path(), "secrets.lock");
    let saving = host.save_server(with_env(fixture.row("b"), "KEY", "value"));
    save_is_under_way(home.path()).await;
    let _revoking = host.revoke_answer("a");
    assert_eq!(host.answers().unwrap(), []);
    let _switching = host.set_enabled(false);
    assert!(!host.status().unwrap().enabled);
    assert_eq!(call.await.unwrap_err().kind(), ErrorKind::Disabled);
    host.close();
    assert!(saving.await.unwrap_err().may_have_run() && fixture.running().is_empty());
}

#[tokio::test]
async fn a_wait_for_a_lock_ends_and_the_restriction_stays_until_it_is_lifted() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = switched_on(HostOptions { lock_timeout: Duration::from_millis(50), ..at_home(home.path()) }).await;
    host.save_server(fixture.row("a")).await.unwrap();
    let lock = hold_lock(home.path(), "settings.lock");
    let error = host.set_trust("a", Trust::Never).await.unwrap_err();
    assert!(error.cause().contains("not saved") && error.hint().unwrap().contains("lock_timeout"), "{error}");
    drop(lock);
    host.set_server_enabled("a", true).await.unwrap();
    assert_eq!(
        (status_of(&host, "a").trust, &stored(home.path())["servers"][0]["trust"]),
        (Trust::Never, &json!("ask"))
    );
    assert_eq!(host.set_trust("a", Trust::Always).await.unwrap().row.trust, Trust::Always);
}

#[tokio::test]
async fn writes_land_in_order_and_a_cancelled_one_tells_the_truth() {
    let home = new_home();
    let host = open(at_home(home.path()));
    let titled =
        |title: String| ServerRow { id: Some("a".into()), title: Some(title), ..ServerRow::url("a", "http://x/") };
    let writes: Vec<_> = (0..50).map(|number| host.save_server(titled(number.to_string()))).collect();
    for (number, write) in writes.into_iter().enumerate() {
        assert_eq!(write.await.unwrap().row.title, Some(number.to_string()));
    }

    let keychain = hold_lock(home.path(), "secrets.lock");
    let begun = host.set_secret("a", "headers.key", "value");
    let waiting = host.save_server(titled("never".into()));
    save_is_under_way(home.path()).await;
    _ = (begun.cancel(), waiting.cancel());
    assert!(begun.await.unwrap_err().may_have_run() && !waiting.await.unwrap_err().may_have_run());
    drop(keychain);
    host.set_enabled(true).await.unwrap();
    let row = &stored(home.path())["servers"][0];
    assert_eq!((&row["title"], &row["headers"]["key"]), (&json!("49"), &json!({ "secret": true })));
}

#[tokio::test]
async fn an_edit_during_a_slow_save_holds_at_once_and_is_never_overwritten() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = switched_on(at_home(home.path())).await;
    let row = host.save_server(with_env(fixture.row("a"), "KEY", "old")).await.unwrap().row;
    for (trust, saves_whole_row) in [(Trust::Never, false), (Trust::Always, true)] {
        let keychain = hold_lock(home.path(), "secrets.lock");
        let saving = match saves_whole_row {
            true => host.save_server(with_env(row.clone(), "KEY", "refused")),
            false => host.set_secret("a", "KEY", "new"),
        };
        save_is_under_way(home.path()).await;
        edit(home.path(), |settings| settings["servers"][0]["trust"] = json!(trust));
        if trust == Trust::Never {
            eventually("the edit holds", || status_of(&host, "a").trust == trust).await;
        }
        drop(keychain);
        assert_eq!(saving.await.is_err_and(|error| error.cause().contains("edited in the file")), saves_whole_row);
        assert_eq!(stored(home.path())["servers"][0]["trust"], json!(trust));
        assert_eq!(text_of(&host, "a", "env", json!({ "name": "KEY" })).await, "new");
    }
    assert!(!all_files(home.path()).contains("refused"));
}

#[tokio::test]
async fn a_save_that_waits_for_its_turn_keeps_what_is_typed_meanwhile() {
    let home = new_home();
    let host = switched_on(at_home(home.path())).await;
    let row = host.save_server(trusted(ServerRow::url("a", "http://x/"))).await.unwrap().row;
    let lock = hold_lock(home.path(), "settings.lock");
    let retitling = host.save_server(ServerRow { title: Some("New".into()), ..row.clone() });
    let disagreeing = host.save_server(ServerRow { trust: Trust::Ask, ..row });
    edit(home.path(), |settings| settings["servers"][0]["trust"] = json!("never"));
    drop(lock);
    retitling.await.unwrap();
    assert_eq!(disagreeing.await.unwrap_err().kind(), ErrorKind::Settings);
    let row = host.server("a").unwrap().row;
    assert_eq!((row.title.as_deref(), row.trust), (Some("New"), Trust::Never));
}

#[cfg(unix)]
#[tokio::test]
async fn a_home_that_is_replaced_or_relinked_is_still_followed() {
    let copy = |from: &Path, to: &Path| {
        assert!(std::process::Command::new("cp").arg("-R").args([from, to]).status().unwrap().success())
    };
    for moved in ["app/real", "app", "app/link"] {
        let root = new_home();
        let (real, link, moved) = (root.path().join("app/real"), root.path().join("app/link"), root.path().join(moved));
        fs::create_dir_all(&real).unwrap();
        std::os::unix::fs::symlink("real", &link).unwrap();
        let host = switched_on(at_home(&link)).await;
        let aside = root.path().join("aside");
        fs::rename(&moved, &aside).unwrap();
        if moved == link {
            copy(&real, &root.path().join("other"));
            std::os::unix::fs::symlink("../other", &link).unwrap();
        } else {
            copy(&aside, &moved);
        }
        let other = open(at_home(&link));
        for enabled in [true, false, true] {
            other.set_enabled(enabled).await.unwrap();
            eventually("the switch follows", || host.status().unwrap().enabled == enabled).await;
        }
        assert_eq!(host.status().unwrap().watch_error, None);
    }
}

#[tokio::test]
async fn a_key_with_two_values_is_named_and_the_file_left_alone() {
    let home = new_home();
    let text = "{\"servers\": [{\"name\": \"a\", \"url\": \"http://x/\"}],\n\"enabled\": true,\n\"servers\": []}";
    fs::write(home.path().join("settings.json"), text).unwrap();
    let host = open(at_home(home.path()));
    let error = host.save_assistant(Assistant::default()).await.unwrap_err();
    assert!(error.cause().ends_with("line 3: `servers` is already set in line 1"), "{error}");
    assert_eq!(host.status().unwrap().settings_error, Some(error));
    assert_eq!(fs::read_to_string(home.path().join("settings.json")).unwrap(), text);

    fs::write(home.path().join("settings.json"), r#"{"enabled": true, "enabled": true}"#).unwrap();
    host.save_assistant(Assistant::default()).await.unwrap();
}

#[tokio::test]
async fn a_save_outlasts_a_reader_that_has_the_file_open() {
    let home = new_home();
    let host = switched_on(at_home(home.path())).await;
    let mut options = fs::File::options();
    // As most programs open it there: others may read and write, but not replace.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 3);
    let reader = options.read(true).open(home.path().join("settings.json")).unwrap();
    let saving = host.save_assistant(helper(Mode::Auto));
    let has_written = || all_files(home.path()).contains("helper");
    eventually("the new text is on disk", has_written).await;
    drop(reader);
    saving.await.unwrap();
    assert_eq!(stored(home.path())["assistants"][0]["id"], "helper");
}
