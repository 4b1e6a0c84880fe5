//! Finding and starting a server's program.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use toolberth::{ErrorKind, HostOptions, ServerRow, State};

use super::{assert_error, assert_works, failure, serve};
use crate::support::apart::{home, with_environment};
use crate::support::{Fixture, advance, declaring, eventually, open, row, status_of, text_of};

pub const FIXTURE: &str = env!("CARGO_BIN_EXE_fixture-server");

pub fn install(place: &str, script: &str) {
    let path = home().join(place);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, script).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Like `npx`, it looks up its interpreter. That is named `false`, so that the system has a useless one too.
pub fn install_runner(folder: &str, name: &str) {
    install(&format!("{folder}/{name}"), "#!/usr/bin/env false\n");
    install(&format!("{folder}/false"), &format!("#!/bin/sh\nexec '{FIXTURE}'\n"));
}

pub fn running(command: &str) -> toolberth::Host {
    open(declaring([row(json!({ "name": "s", "command": command }))]))
}

#[test]
fn a_runner_in_a_usual_folder_is_found_and_finds_its_own_interpreter() {
    with_environment(&[], async || {
        install_runner(".nvm/versions/node/v22.1.0/bin", "some-npx");
        install(".nvm/versions/node/v8.0.0/bin/some-npx", "#!/bin/sh\nexit 1\n");
        install_runner(".local/bin", "some-uvx");
        install_runner("elsewhere/bin", "some-npx");
        for command in ["some-npx", "some-uvx", "~/elsewhere/bin/some-npx"] {
            assert_works(&running(command)).await;
        }
    });
}

#[test]
fn the_login_shell_is_asked_once_for_its_path_whatever_it_prints() {
    with_environment(&[], async || {
        install_runner("odd/place", "some-npx");
        install(".profile", "echo asked >>~/asked; printf 'Welcome!\\nno line break'; PATH=~/odd/place:$PATH\n");
        assert_works(&running("some-npx")).await;
        assert_works(&running("some-npx")).await;
        assert_eq!(fs::read_to_string(home().join("asked")).unwrap(), "asked\n");
    });
}

#[test]
fn a_login_shell_that_hangs_is_named_left_out_and_asked_again() {
    with_environment(&[], async || {
        install_runner(".local/bin", "some-uvx");
        install_runner("odd/place", "some-npx");
        install(".profile", "test -e ~/quick || sleep 300; PATH=~/odd/place:$PATH\n");
        let (usual, odd) = (running("some-uvx"), running("some-npx"));
        let ((), error) = tokio::join!(assert_works(&usual), failure(&odd, "echo", json!({})));
        assert_error(&error, ErrorKind::Connect, "the login shell /bin/sh did not answer within 10 s");
        install("quick", "");
        assert_works(&odd).await;
    });
}

#[test]
fn what_locates_a_tool_is_passed_unless_it_grants_access() {
    const PASSED: [(&str, &str); 3] = [
        ("DOCKER_HOST", "ssh://me@builder.example"),
        ("npm_config_registry", "https://npm.example/"),
        ("JAVA_HOME", "/opt/openjdk@17"),
    ];
    const WITHHELD: [(&str, &str); 6] = [
        ("PIP_INDEX_URL", "https://me:hunter2@pypi.example/simple"),
        ("UV_INDEX", "https://a.example/simple https://token@b.example/simple"),
        ("GOPROXY", "https://go.example/?key=hunter2"),
        ("CONTAINER_HOST", "ssh://me:hunter2@builder.example"),
        ("NPM_CONFIG__AUTH", "hunter2"),
        ("SSH_AUTH_SOCK", "/no/agent"),
    ];
    with_environment(&[&PASSED[..], &WITHHELD].concat(), async || {
        install(".profile", "export DOCKER_CONTEXT=colima JAVA_HOME=/other PROFILE_KEY=private\n");
        let host = running(FIXTURE);
        let unset = WITHHELD.map(|(name, _)| (name, "not set"));
        let of_profile = [("DOCKER_CONTEXT", "colima"), ("PROFILE_KEY", "not set")];
        for (name, value) in [&PASSED[..], &unset, &of_profile].concat() {
            assert_eq!(text_of(&host, "s", "env", json!({ "name": name })).await, value, "{name}");
        }
        let asking = json!({ "name": "s", "command": FIXTURE, "env": { "SSH_AUTH_SOCK": "${env:SSH_AUTH_SOCK}" } });
        let host = open(declaring([row(asking)]));
        assert_eq!(text_of(&host, "s", "env", json!({ "name": "SSH_AUTH_SOCK" })).await, "/no/agent");
    });
}

#[test]
fn a_missing_command_names_the_folders_that_were_tried() {
    with_environment(&[], async || {
        install(".local/bin/other", "");
        let error = failure(&running("no-such-runner"), "echo", json!({})).await;
        for words in ["`no-such-runner`", "/usr/bin", ".local/bin", "full path"] {
            assert_error(&error, ErrorKind::Connect, words);
        }
        assert_error(&failure(&running("npx -y server"), "echo", json!({})).await, ErrorKind::Connect, "`args`");
    });
}

#[test]
fn a_child_gets_the_base_set_its_own_variables_and_what_the_app_adds() {
    with_environment(&[("APP_KEY", "private"), ("WIDENED", "wide"), ("LANG", "C"), ("TZ", "UTC")], async || {
        let server = row(json!({ "name": "s", "command": FIXTURE, "env": { "OWN": "own", "TZ": "CET" } }));
        let host = open(HostOptions { pass_env: vec!["WIDENED".into()], ..declaring([server]) });
        let expected = [("APP_KEY", "not set"), ("WIDENED", "wide"), ("LANG", "C"), ("OWN", "own"), ("TZ", "CET")];
        for (name, value) in expected {
            assert_eq!(text_of(&host, "s", "env", json!({ "name": name })).await, value);
        }
    });
}

#[test]
fn only_a_leading_tilde_is_the_home_folder_and_a_relative_command_starts_from_cwd() {
    with_environment(&[], async || {
        install("notes/server", &format!("#!/bin/sh\nFIRST=$1 SECOND=$2 exec '{FIXTURE}'\n"));
        let env = json!({ "DATA": "~/data", "USER_DATA": "~other/data" });
        let fields =
            json!({ "name": "s", "command": "./server", "cwd": "~/notes", "args": ["~", "a=~/b"], "env": env });
        let host = open(declaring([row(fields)]));
        let (home, data) = (home().display().to_string(), home().join("data").display().to_string());
        for (name, value) in [("FIRST", &*home), ("SECOND", "a=~/b"), ("DATA", &data), ("USER_DATA", "~other/data")] {
            assert_eq!(text_of(&host, "s", "env", json!({ "name": name })).await, value);
        }
        assert!(text_of(&host, "s", "cwd", json!({})).await.ends_with("/notes"));
    });
}

#[tokio::test]
async fn a_missing_working_folder_is_named() {
    let host = open(declaring([row(json!({ "name": "s", "command": FIXTURE, "cwd": "/no/such/folder" }))]));
    assert_error(&failure(&host, "echo", json!({})).await, ErrorKind::Connect, "/no/such/folder");
}

#[tokio::test]
async fn a_long_download_has_a_limit_of_its_own_delays_nobody_and_can_be_tried_again() {
    let folder = tempfile::tempdir().unwrap();
    let cache = folder.path().join("cache");
    let script = r#"test -e "$1" && exec "$0"; touch "$1"; echo downloading >&2; exec sleep 300"#;
    let slow = ServerRow::command("s", "/bin/sh", ["-c", script, FIXTURE, cache.to_str().unwrap()]);
    let other = Fixture::good("");
    let host = open(declaring([slow, other.row("other")]));
    let call = host.call("s", "echo", json!({ "text": "" }));
    eventually("it downloads", || host.logs("s").unwrap() == ["downloading"]).await;
    assert_eq!(text_of(&host, "other", "echo", json!({ "text": "hi" })).await, "hi");

    advance(100.0).await;
    assert_eq!(status_of(&host, "s").state, State::Connecting);
    advance(81.0).await;
    let error = call.await.unwrap_err();
    assert_error(&error, ErrorKind::Timeout, "`connect_timeout`");
    assert!(error.cause().contains("downloading") && !error.may_have_run());
    assert_works(&host).await;
}

#[tokio::test]
async fn an_exit_at_start_gives_the_step_the_status_and_stderr_without_secrets() {
    let (broken, other) = (Fixture::raw("--fault leak-env=TOKEN --fault exit-at-start"), Fixture::raw(""));
    let mut with_secret = broken.row("s");
    with_secret.env.insert("TOKEN".into(), "hunter2-hunter2".into());
    let host = open(declaring([with_secret, other.row("other")]));
    let error = failure(&host, "echo", json!({})).await;
    for words in ["handshake", "exit status: 1", "API_KEY is not set", "TOKEN=[secret]"] {
        assert_error(&error, ErrorKind::Connect, words);
    }
    assert!(!error.may_have_run());
    assert_eq!(status_of(&host, "s").error, Some(error));
    assert_eq!(text_of(&host, "other", "echo", json!({ "text": "hi" })).await, "hi");
}

#[tokio::test]
async fn a_server_that_never_started_is_not_retried_until_it_is_wanted() {
    let (server, host) = serve("--fault exit-at-start");
    failure(&host, "echo", json!({})).await;
    let launches = server.count("start");
    advance(100.0).await;
    assert_eq!(status_of(&host, "s").state, State::Failed);
    failure(&host, "echo", json!({})).await;
    assert_eq!(server.count("start"), 2 * launches);
}
