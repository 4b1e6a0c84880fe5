//! Secrets stay in the secret store, and go only where they were meant to.

use std::fs;

use serde_json::json;
use toolberth::{Entry, ErrorKind, Host, HostOptions, Message, SecretStore, ServerRow, State};

use crate::support::*;

async fn env(host: &Host, name: &str) -> String {
    text_of(host, "a", "env", json!({ "name": name })).await
}

#[tokio::test]
async fn a_marker_keeps_a_secret_a_string_sets_it_and_null_deletes_it() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = switched_on(at_home(home.path())).await;
    let entries = json!({ "A": "value-of-a", "B": "value-of-b", "C": "value-of-c", "P": { "plain": "shown" }, "R": "${env:PATH}", "S": "${secret:N}" });
    let typed = ServerRow {
        env: serde_json::from_value(entries).unwrap(),
        secrets: [("N".into(), "value-of-n".into())].into(),
        ..fixture.row("a")
    };
    let mut row = host.save_server(typed).await.unwrap().row;
    let marker = json!({ "secret": true });
    assert_eq!(
        json!(row.env),
        json!({ "A": marker, "B": marker, "C": marker, "P": { "plain": "shown" }, "R": "${env:PATH}", "S": "${secret:N}" })
    );
    assert!(!fs::read_to_string(home.path().join("settings.json")).unwrap().contains("value-of"));

    (row.env["B"], row.env["C"]) = ("changed-b".into(), Entry::Deleted);
    host.test_server(row.clone()).await.unwrap();
    host.save_server(row).await.unwrap();
    let host = open(at_home(home.path()));
    let path = std::env::var("PATH").unwrap();
    for (name, value) in
        [("A", "value-of-a"), ("B", "changed-b"), ("C", "not set"), ("P", "shown"), ("R", &path), ("S", "value-of-n")]
    {
        assert_eq!(env(&host, name).await, value);
    }
    assert!(!all_files(home.path()).contains("value-of-b") && !all_files(home.path()).contains("value-of-c"));
    host.remove_server("a").await.unwrap();
    assert!(!all_files(home.path()).contains("value-of"));
}

#[tokio::test]
async fn a_typed_secret_works_and_moves_out_without_a_reconnection() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let path = home.path().join("settings.json");
    fs::write(
        &path,
        json!({ "enabled": true, "servers": [with_env(fixture.row("a"), "KEY", "typed-by-hand")] }).to_string(),
    )
    .unwrap();
    let host = open(at_home(home.path()));
    assert_eq!(host.servers().unwrap()[0].row.env["KEY"], Entry::Secret);
    assert_eq!(env(&host, "KEY").await, "typed-by-hand");
    host.save_server(ServerRow::url("other", "http://localhost/")).await.unwrap();
    assert!(!fs::read_to_string(&path).unwrap().contains("typed-by-hand"));
    assert_eq!((env(&host, "KEY").await, fixture.count("start")), ("typed-by-hand".into(), 1));
    assert_eq!(env(&open(at_home(home.path())), "KEY").await, "typed-by-hand");
}

#[tokio::test]
async fn a_key_that_is_pasted_with_an_address_stays_out_of_the_file() {
    let (home, fixture) = (new_home(), Fixture::good("--http"));
    let host = switched_on(at_home(home.path())).await;
    let pasted = ServerRow::url("a", &format!("{}?api_key=hunter2-hunter2", fixture.url()));
    let saved = host.save_server(pasted.clone()).await.unwrap().row;
    assert_eq!(saved.url, Some(format!("{}?api_key=${{secret:api_key}}", fixture.url())));
    assert_eq!(host.save_server(saved.clone()).await.unwrap().row, saved);
    assert!(!fs::read_to_string(home.path().join("settings.json")).unwrap().contains("hunter2"));
    pid_of(&host, "a").await;
    assert_eq!(status_of(&open(declaring([pasted])), "a").target, [format!("{}?api_key=[secret]", fixture.url())]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_key_that_is_typed_over_its_reference_replaces_it() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = switched_on(at_home(home.path())).await;
    // The shell takes the flag, which the fixture would refuse.
    let launch =
        ["-c", "exec \"$0\"", fixture.row("a").command.as_deref().unwrap(), "--api-key", "old-key"].map(String::from);
    let mut row = host.save_server(with_env(ServerRow::command("a", "sh", launch), "K", "kept")).await.unwrap().row;
    row.args[4] = "new-key".into();
    host.test_server(row.clone()).await.unwrap();
    assert_eq!(host.save_server(row).await.unwrap().row.args[4], "${secret:api-key}");
    assert_eq!(env(&host, "K").await, "kept");
    assert!(all_files(home.path()).contains("new-key") && !all_files(home.path()).contains("old-key"));
}

#[tokio::test]
async fn no_secret_is_set_in_a_field_that_is_malformed() {
    let home = new_home();
    let typed = json!({ "servers": [{ "name": "a", "command": "x", "env": { "A": "typed-by-hand", "B": ["x"] } }, 5] });
    fs::write(home.path().join("settings.json"), typed.to_string()).unwrap();
    let host = open(at_home(home.path()));
    assert!(host.set_secret("a", "env.A", "new").await.unwrap_err().cause().contains("`env` must be"));
    assert!(host.set_server_enabled("row.2", false).await.unwrap_err().cause().contains("not an object"));
    host.set_server_enabled("a", false).await.unwrap();
    assert!(all_files(home.path()).contains("typed-by-hand"));
}

#[tokio::test]
async fn one_secret_is_set_and_a_mistyped_key_is_refused() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = switched_on(at_home(home.path())).await;
    host.save_server(with_env(with_env(fixture.row("a"), "TOKEN", "old-token"), "OTHER", "kept")).await.unwrap();
    let refusal = host.set_secret("a", "GITHUB_TOKEN", "new-token").await.unwrap_err();
    assert!(refusal.kind() == ErrorKind::NotFound && refusal.to_string().contains("`env.TOKEN`"), "{refusal}");
    for (key, name) in [("token", "TOKEN"), ("env.FRESH", "FRESH")] {
        host.set_secret("a", key, "new-token").await.unwrap();
        assert_eq!(env(&host, name).await, "new-token");
    }
    assert_eq!(env(&host, "OTHER").await, "kept");
}

#[tokio::test]
async fn a_lost_secret_fails_its_own_server_only() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let options = HostOptions { secret_store: Some(SecretStore::Memory), ..at_home(home.path()) };
    let host = switched_on(options.clone()).await;
    for row in [with_env(fixture.row("a"), "KEY", "forgotten"), fixture.row("b")] {
        host.save_server(row).await.unwrap();
    }
    let host = open(options);
    let error = host.list_tools("a").await.unwrap_err();
    assert_eq!((error.kind(), error.cause()), (ErrorKind::Secret, "the secret `env.KEY` is not in the secret store"));
    assert_eq!((host.list_tools("b").await.unwrap().len(), status_of(&host, "a").state), (25, State::Failed));
}

#[cfg(unix)]
#[tokio::test]
async fn the_file_store_is_for_its_owner_alone() {
    use std::os::unix::fs::PermissionsExt;
    let home = new_home();
    open(at_home(home.path()))
        .save_server(with_env(ServerRow::command("a", "x", [""; 0]), "KEY", "secret"))
        .await
        .unwrap();
    assert_eq!(home.path().join("secrets.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn a_row_that_is_pointed_elsewhere_sends_no_old_secret() {
    let (home, first, second) = (new_home(), Fixture::raw("--http"), Fixture::raw("--http"));
    let (program, other_program) = (Fixture::good(""), Fixture::good(""));
    let host = switched_on(at_home(home.path())).await;
    let remote = host
        .save_server(row(json!({ "name": "r", "url": first.url(), "headers": { "key": "for-the-first" } })))
        .await
        .unwrap()
        .row;
    let local = host.save_server(with_env(program.row("l"), "KEY", "for-the-first")).await.unwrap().row;
    let path = home.path().join("settings.json");
    let original = fs::read_to_string(&path).unwrap();

    let moved = [
        ServerRow { url: Some(second.url().into()), ..remote },
        ServerRow { args: other_program.row("l").args, ..local },
    ];
    for row in moved {
        assert_eq!(host.test_server(row.clone()).await.unwrap_err().kind(), ErrorKind::Secret);
        let name = host.save_server(row).await.unwrap().row.name.unwrap();
        assert!(host.list_tools(&name).await.unwrap_err().to_string().contains("given for another"));
    }
    host.shutdown().await.unwrap();
    fs::write(&path, original.replace(first.url(), second.url())).unwrap();
    assert_eq!(open(at_home(home.path())).list_tools("r").await.unwrap_err().kind(), ErrorKind::Secret);
    assert_eq!((second.count("connect"), other_program.count("start")), (0, 0));

    fs::write(&path, original).unwrap();
    assert_eq!(text_of(&open(at_home(home.path())), "r", "header", json!({ "name": "key" })).await, "for-the-first");
}

/// Has servers echo a secret in every way that they can, and returns all that the app could print or find.
async fn everything_visible(options: HostOptions, secret: &str) -> String {
    let home = options.home.clone().unwrap();
    let host = switched_on(options).await;
    let events = host.events();
    let fixtures = [
        Fixture::raw("--fault leak-env=KEY --fault exit-at-start"),
        Fixture::good(""),
        Fixture::raw("--http --fault leak-header=authorization"),
        Fixture::raw("--http"),
    ];
    let mut seen = String::new();
    for (index, fixture) in fixtures.iter().enumerate() {
        let mut row = fixture.row(&format!("s{index}"));
        match row.url {
            Some(_) => row.headers.insert("Authorization".into(), format!("Bearer {secret}").as_str().into()),
            None => row.env.insert("KEY".into(), secret.into()),
        };
        seen += &format!("{row:?}{:?}{:?}", host.test_server(row.clone()).await, host.save_server(row.clone()).await);
    }
    let reply = open_chat(&host).reply("hi").await.unwrap();
    run(&reply, &[("s1__env", json!({ "name": "KEY" })), ("s3__http_error", json!({ "header": "authorization" }))])
        .await;
    text_of(&host, "s1", "log", json!({ "text": format!("key={secret}") })).await;
    text_of(&host, "s1", "add_tool", json!({ "name": "leaky", "description": secret })).await;
    host.refresh_tools("s1").await.unwrap();
    seen += &format!("{:?}", host.call("s3", "error", json!({ "message": secret })).await);
    for server in ["s0", "s1", "s2", "s3"] {
        seen += &format!("{:?}", host.logs(server));
    }
    seen += &format!(
        "{host:?}{reply:?}{:?}{:?}{:?}",
        reply.records(),
        reply.notices(),
        (host.status(), host.servers(), host.export_backup())
    );
    host.shutdown().await.unwrap();
    while let Message::Update(update) = events.next().await {
        seen += &format!("{update:?}");
    }
    assert!(seen.contains("KEY=[secret]") && seen.contains("key=[secret]"), "{seen}");
    seen + &all_files(&home)
}

#[tokio::test]
async fn a_secret_that_servers_echo_shows_nowhere() {
    let home = new_home();
    let options = HostOptions { secret_store: Some(SecretStore::Memory), ..at_home(home.path()) };
    let seen = everything_visible(options, "planted-7f3a9c").await;
    assert_eq!(seen.find("7f3a9c").map(|at| &seen[at - 200..at]), None);
}

#[tokio::test]
#[ignore = "needs an unlocked system store"]
async fn keyring_holds_the_secrets_and_lets_them_go() {
    let (home, fixture, large) = (new_home(), Fixture::good(""), "é".repeat(5000));
    let options = HostOptions { secret_store: None, app_name: "toolberth-tests".into(), ..at_home(home.path()) };
    assert!(!everything_visible(options.clone(), "planted-7f3a9c").await.contains("7f3a9c"));
    open(options.clone()).save_server(with_env(fixture.row("a"), "KEY", &large)).await.unwrap();
    assert_eq!(env(&open(options.clone()), "KEY").await, large);
    let other_app = HostOptions { app_name: "another-app".into(), ..options.clone() };
    assert_eq!(open(other_app).refresh_tools("a").await.unwrap_err().kind(), ErrorKind::Secret);

    let (host, path) = (open(options.clone()), home.path().join("settings.json"));
    let before = fs::read(&path).unwrap();
    for server in ["a", "s0", "s1", "s2", "s3"] {
        host.remove_server(server).await.unwrap();
    }
    fs::write(&path, before).unwrap();
    assert_eq!(open(options).refresh_tools("a").await.unwrap_err().kind(), ErrorKind::Secret);
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs DBUS_SESSION_BUS_ADDRESS to name a socket that does not exist"]
async fn busless_saving_fails_and_a_stuck_store_stalls_nothing_else() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host =
        switched_on(HostOptions { secret_store: None, servers: [fixture.row("own")].into(), ..at_home(home.path()) })
            .await;
    let row = with_env(fixture.row("a"), "KEY", "nowhere-to-go");
    let error = host.save_server(row.clone()).await.unwrap_err();
    assert!(
        error.kind() == ErrorKind::Secret && error.hint().unwrap().contains("`file` (unencrypted) or `memory`"),
        "{error}"
    );
    assert!(host.servers().unwrap().is_empty() && !all_files(home.path()).contains("nowhere-to-go"));

    // A bus that never answers holds a save just as an unlock dialog does.
    let socket = std::env::var("DBUS_SESSION_BUS_ADDRESS").unwrap().replace("unix:path=", "");
    let bus = tokio::net::UnixListener::bind(&socket).unwrap();
    let saving = host.save_server(row);
    let stuck = bus.accept().await.unwrap();
    assert_eq!(text_of(&host, "own", "echo", json!({ "text": "meanwhile" })).await, "meanwhile");
    assert!(host.status().unwrap().enabled && saving.next_blocking(Some(std::time::Duration::ZERO)).is_none());
    drop((stuck, bus, fs::remove_file(socket)));
    assert_eq!(saving.await.unwrap_err().kind(), ErrorKind::Secret);
}
