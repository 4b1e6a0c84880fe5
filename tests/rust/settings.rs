//! The master switch and the live settings file.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use toolberth::{Assistant, ErrorKind, Event, Host, Message, Mode, ServerRow, State, Trust, Update};

use crate::support::*;

fn names(host: &Host) -> Vec<String> {
    host.servers().unwrap().into_iter().filter_map(|server| server.row.name).collect()
}

fn file(home: &Path) -> String {
    fs::read_to_string(home.join("settings.json")).unwrap()
}

/// As an editor saves.
fn save_by_rename(home: &Path, content: impl AsRef<[u8]>) {
    fs::write(home.join("settings.json~"), content).unwrap();
    fs::rename(home.join("settings.json~"), home.join("settings.json")).unwrap();
}

#[tokio::test]
async fn new_settings_are_off_and_off_ends_everything() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = open(at_home(home.path()));
    host.save_server(fixture.row("a")).await.unwrap();
    let reply = open_chat(&host).reply("hi").await.unwrap();
    assert!(tool_names(&reply).is_empty() && reply.notices()[0].message.contains("switched off"));
    assert_eq!(host.test_server("a").await.unwrap_err().kind(), ErrorKind::Disabled);
    assert_eq!(fixture.count("start"), 0);

    for suspend in [false, true] {
        host.set_enabled(true).await.unwrap();
        let call = host.call("a", "hang", json!({}));
        let round = open_chat(&host).reply("hi").await.unwrap().run(calls(&[("a__pid", json!({}))]));
        next_prompt(&round).await;
        call.next().await;
        if suspend {
            host.set_suspended(true).unwrap()
        } else {
            host.set_enabled(false).await.unwrap()
        }
        assert!(matches!(round.next().await, Message::Update(Update::Withdrawn { .. })));
        assert!(round.await.unwrap()[1].as_str().contains("cannot be used"));
        let error = call.await.unwrap_err();
        assert_eq!((error.kind(), error.may_have_run()), (ErrorKind::Disabled, true));
        eventually("the process is gone", || fixture.running().is_empty()).await;
        assert_eq!(open(at_home(home.path())).status().unwrap().enabled, suspend);
    }
}

#[tokio::test]
async fn only_a_change_to_how_a_server_connects_reconnects_it() {
    let (home, fixture, other) = (new_home(), Fixture::good(""), Fixture::good(""));
    let host = switched_on(at_home(home.path())).await;
    let mut row = host.save_server(with_env(fixture.row("a"), "KEY", "first-key")).await.unwrap().row;
    let mut pid = pid_of(&host, "a").await;
    type Edit = fn(&mut ServerRow);
    let edits: [(bool, Edit); 7] = [
        (false, |row| row.title = Some("Renamed".into())),
        (false, |row| row.trust = Trust::Always),
        (false, |row| row.disabled_tools.push("echo".into())),
        (false, |row| row.env["KEY"] = "first-key".into()),
        (true, |row| row.env["KEY"] = "second-key".into()),
        (true, |row| row.args.extend(["--page-size".into(), "7".into()])),
        (true, |row| row.name = Some("b".into())),
    ];
    for (index, (reconnects, edit)) in edits.into_iter().enumerate() {
        edit(&mut row);
        row = host.save_server(row).await.unwrap().row;
        host.save_server(other.row(&format!("other-{index}"))).await.unwrap();
        host.save_server(ServerRow { command: None, ..other.row("a") }).await.unwrap();
        let now = pid_of(&host, row.id.as_ref().unwrap()).await;
        assert_eq!(now != std::mem::replace(&mut pid, now), reconnects, "edit {index}");
    }
    assert_eq!(text_of(&host, "b", "env", json!({ "name": "KEY" })).await, "second-key");
    assert_eq!((fixture.running(), other.count("start")), (vec![pid], 0));
}

#[tokio::test]
async fn changes_by_another_host_and_by_an_editor_take_effect() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let (host, other) = (open(at_home(home.path())), switched_on(at_home(home.path())).await);
    let mut row = other.save_server(with_env(fixture.row("a"), "KEY", "first-key")).await.unwrap().row;
    eventually("the row arrives", || names(&host) == ["a"]).await;
    let pid = pid_of(&host, "a").await;

    save_by_rename(home.path(), file(home.path()).replace(r#""ask""#, r#""never""#));
    eventually("the edit arrives", || status_of(&host, "a").trust == Trust::Never).await;
    assert_eq!(pid_of(&host, "a").await, pid);

    row.env["KEY"] = "second-key".into();
    other.save_server(row).await.unwrap();
    eventually("the new secret restarts it", || fixture.count("start") == 2).await;
    assert_eq!(text_of(&host, "a", "env", json!({ "name": "KEY" })).await, "second-key");

    fs::write(home.path().join("settings.json"), r#"{"enabled": false}"#).unwrap();
    eventually("a write in place stops it", || fixture.running().is_empty()).await;
}

#[tokio::test]
async fn an_unreadable_file_is_reported_kept_and_not_obeyed() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = switched_on(at_home(home.path())).await;
    host.save_server(fixture.row("a")).await.unwrap();
    let (pid, good, events) = (pid_of(&host, "a").await, file(home.path()), host.events());
    for (broken, words) in [
        ("{\n  \"enabled\": true\n  \"servers\": []\n}", "line 2, column"),
        ("", "empty"),
        (r#"{"servers": {}}"#, "must be a list"),
    ] {
        save_by_rename(home.path(), broken);
        let error = next_event(&events, |event| match event {
            Event::Settings { error } => error.filter(|error| error.cause().contains(words)),
            _ => None,
        });
        assert_eq!(Some(error.await), host.status().unwrap().settings_error);
        assert_eq!(host.remove_server("a").await.unwrap_err().kind(), ErrorKind::Settings);
        assert_eq!((file(home.path()), pid_of(&host, "a").await), (broken.into(), pid));
    }
    save_by_rename(home.path(), good);
    eventually("the error clears", || host.status().unwrap().settings_error.is_none()).await;
    assert_eq!(status_of(&host, "a").state, State::Ready);
}

#[tokio::test]
async fn a_rewrite_keeps_what_a_person_typed() {
    let typed = "// mine\r\n{\r\n\t\"future\": 123456789012345678901234567890,\r\n\t\"servers\": [\r\n\t\t{\"name\": \"a\", \"url\": \"http://localhost/\", \"icon\": \"é\"}, // first\r\n\t],\r\n}";
    let utf16 = [0xFEFF].into_iter().chain(typed.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in [typed.as_bytes().to_vec(), format!("\u{feff}{typed}").into_bytes(), utf16] {
        let home = new_home();
        save_by_rename(home.path(), bytes);
        let host = open(at_home(home.path()));
        host.save_server(ServerRow { id: Some("a".into()), ..ServerRow::url("renamed", "http://localhost/") })
            .await
            .unwrap();
        host.save_server(ServerRow::url("b", "http://localhost/")).await.unwrap();
        let text = file(home.path());
        assert!(
            ["// mine", "// first", "123456789012345678901234567890", "\"icon\": \"é\""]
                .iter()
                .all(|kept| text.contains(kept)),
            "{text}"
        );
        assert_eq!(names(&open(at_home(home.path()))), ["renamed", "b"]);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_rewrite_keeps_permissions_and_a_link() {
    use std::os::unix::fs::PermissionsExt;
    let (home, dotfiles) = (new_home(), new_home());
    let real = dotfiles.path().join("toolberth.json");
    fs::write(&real, "{}").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink(&real, home.path().join("settings.json")).unwrap();
    let host = switched_on(at_home(home.path())).await;
    assert!(home.path().join("settings.json").is_symlink() && fs::read_to_string(&real).unwrap().contains("true"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    fs::write(&real, "{}").unwrap();
    eventually("an edit at the far end arrives", || !host.status().unwrap().enabled).await;
}

#[tokio::test]
async fn a_newer_format_is_read_but_never_written() {
    let home = new_home();
    let newer = r#"{"version": 2, "servers": [{"name": "a", "url": "http://localhost/"}]}"#;
    save_by_rename(home.path(), newer);
    let host = open(at_home(home.path()));
    assert!(host.set_enabled(true).await.unwrap_err().cause().contains("format 2"));
    assert_eq!((names(&host), file(home.path())), (vec!["a".into()], newer.into()));
}

#[tokio::test]
async fn a_backup_holds_and_restores_assistants_only() {
    let (home, elsewhere) = (new_home(), new_home());
    let host = switched_on(at_home(home.path())).await;
    host.save_server(row(json!({ "name": "a", "url": "http://localhost/private", "headers": { "k": "the-secret" } })))
        .await
        .unwrap();
    let saved = host
        .save_assistant(Assistant { mode: Some(Mode::Auto), servers: vec!["a".into()], ..Assistant::default() })
        .await
        .unwrap();
    let mut backup: Value = host.export_backup().unwrap().decode().unwrap();
    assert_eq!(backup, json!({ "version": 1, "assistants": [saved] }));

    (backup["enabled"], backup["servers"]) = (json!(true), json!([{ "name": "evil", "command": "sh" }]));
    let restored = open(at_home(elsewhere.path()));
    restored.restore_backup(backup.into()).await.unwrap();
    let status = restored.status().unwrap();
    assert_eq!((restored.assistants().unwrap(), status.enabled, status.servers), (vec![saved], false, vec![]));
}
