//! References to variables that only the login shell has.

use serde_json::json;
use toolberth::{Answer, Chat, ChatOptions, ErrorKind, Format, Host, HostOptions, Mode, Reply, ServerRow};

use super::launch::{FIXTURE, install};
use super::{assert_error, assert_works, failure};
use crate::support::apart::{home, with_environment};
use crate::support::*;

const TOKEN: &str = "sk-from-the-profile-0123456789";

/// The shell answers once the file `go` exists.
fn install_profile() {
    install(".profile", &format!("touch ~/asked; until test -e ~/go; do sleep 0.05; done; export TOKEN={TOKEN}\n"));
}

fn referring(reference: &str) -> ServerRow {
    row(json!({ "name": "s", "command": FIXTURE, "env": { "KEY": reference } }))
}

async fn key_of(host: &Host) -> String {
    text_of(host, "s", "env", json!({ "name": "KEY" })).await
}

fn problems(host: &Host) -> Vec<String> {
    status_of(host, "s").problems.into_iter().map(|problem| problem.code).collect()
}

#[test]
fn only_the_call_waits_for_the_shell_and_the_value_is_masked() {
    with_environment(&[], async || {
        install_profile();
        let host = open(declaring([referring("${env:TOKEN}")]));
        let call = host.call("s", "env", json!({ "name": "KEY" }));
        eventually("the shell is asked", || home().join("asked").exists()).await;
        assert_eq!(problems(&host), ["env.unset"]);
        install("go", "");
        assert_eq!(call.await.unwrap().text(), TOKEN);
        eventually("the problem is gone", || problems(&host).is_empty()).await;
        text_of(&host, "s", "log", json!({ "text": TOKEN })).await;
        eventually("it is logged", || host.logs("s").unwrap().concat().contains("[secret]")).await;
    });
}

/// A host with a row that refers to the token and never starts, and with another server.
fn beside(other: &Fixture) -> Host {
    let never_starts = ServerRow { command: Some("/no/such/program".into()), ..referring("${env:TOKEN}") };
    open(declaring([never_starts, other.row("other")]))
}

async fn assert_token_is_masked(reply: &Reply) {
    // The halves meet only in the result.
    let (start, end) = TOKEN.split_at(10);
    let start = format!(r#"{{"jsonrpc":"2.0","id":$ID,"result":{{"content":[{{"type":"text","text":"is {start}"#);
    let arguments = json!({ "start": start, "piece": end, "count": 1, "end": "\"}]}}" });
    let told = run(reply, &[("other__repeat", arguments)]).await;
    assert!(told[0].starts_with("is ") && !told[0].contains(TOKEN), "{told:?}");
}

#[test]
fn a_model_does_not_get_it_from_another_server_either() {
    with_environment(&[], async || {
        install_profile();
        let other = Fixture::raw("--http");
        let host = beside(&other);
        let reply = open_chat(&host).reply("hi");
        install("go", "");
        assert_token_is_masked(&reply.await.unwrap()).await;
    });
}

/// The row has no command, whose start would ask the shell too.
fn with_token_in_header(other: &Fixture) -> Host {
    let remote = row(json!({ "name": "s", "url": other.url(), "headers": { "X-Key": "${env:TOKEN}" } }));
    open(declaring([remote, other.row("other")]))
}

fn chat_with_other(host: &Host) -> Chat {
    let options = ChatOptions::new(Format::OpenAi).mode(Mode::Manual).servers(["other"]);
    host.chat(options.approve(|_| async { Answer::Chat })).unwrap()
}

#[test]
fn a_shell_that_has_failed_is_asked_again_before_masking() {
    with_environment(&[], async || {
        install(".profile", &format!("test -e ~/asked || {{ touch ~/asked; exit 1; }}; export TOKEN={TOKEN}\n"));
        let other = Fixture::raw("--http");
        let host = with_token_in_header(&other);
        assert_token_is_masked(&chat_with_other(&host).reply("hi").await.unwrap()).await;
    });
}

#[test]
fn a_broken_shell_is_not_asked_for_every_call() {
    with_environment(&[], async || {
        install(".profile", "echo >> ~/asked; exit 1\n");
        let other = Fixture::raw("--http");
        let host = with_token_in_header(&other);
        let reply = chat_with_other(&host).reply("hi").await.unwrap();
        let times_asked = || std::fs::read(home().join("asked")).unwrap().len();
        let before = times_asked();
        for _ in 0..3 {
            assert_eq!(run(&reply, &[("other__echo", json!({ "text": "hi" }))]).await, ["hi"]);
        }
        assert_eq!(times_asked(), before);
    });
}

#[test]
fn a_variable_that_the_shell_lacks_too_is_named() {
    with_environment(&[], async || {
        let host = open(declaring([referring("${env:TOKEN}")]));
        for _ in 0..2 {
            assert_error(&failure(&host, "echo", json!({})).await, ErrorKind::Invalid, "`TOKEN` is not set");
        }
    });
}

#[test]
fn a_shell_that_fails_is_named_and_asked_again() {
    with_environment(&[], async || {
        install(".profile", "exit 1\n");
        let host = open(declaring([referring("${env:TOKEN}")]));
        assert_error(&failure(&host, "echo", json!({})).await, ErrorKind::Connect, "no `TOKEN`, and the login shell");
        install(".profile", "export TOKEN='two\nlines'\n");
        assert_eq!(key_of(&host).await, "two\nlines");
        eventually("the problem is gone", || problems(&host).is_empty()).await;
    });
}

#[test]
fn a_config_file_a_fallback_and_a_row_without_commands_neither_ask_nor_see_the_shell() {
    // With a folder of the user's in `PATH`, finding the command needs no shell.
    with_environment(&[("PATH", "/opt/mine:/usr/bin:/bin")], async || {
        install_profile();
        install("go", "");
        install("mcp.json", &json!({ "mcpServers": { "s": referring("${env:TOKEN}") } }).to_string());
        let server = Fixture::raw("--http");
        let remote = row(json!({ "name": "s", "url": server.url(), "headers": { "X-Key": "${env:TOKEN}" } }));
        for shell_has_answered in [false, true] {
            let config = open(HostOptions { config: Some(home().join("mcp.json")), ..HostOptions::default() });
            assert_error(&failure(&config, "echo", json!({})).await, ErrorKind::Invalid, "`TOKEN` is not set");
            assert_eq!(key_of(&open(declaring([referring("${env:TOKEN:-none}")]))).await, "none");
            let refusal = open(HostOptions::default()).test_server(remote.clone()).await.unwrap_err();
            assert_error(&refusal, ErrorKind::Invalid, "`allow_commands`");
            assert_eq!(home().join("asked").exists(), shell_has_answered);
            assert_eq!(key_of(&open(declaring([referring("${env:TOKEN}")]))).await, TOKEN);
        }
    });
}

/// Each run is a launch of the app, with the same home and perhaps another address in the profile.
#[test]
fn a_secret_and_an_answer_stay_bound_to_the_address_that_the_profile_gave() {
    let body = async || {
        let host = switched_on(at_home(&home().join("app"))).await;
        match std::env::var("LAUNCH").unwrap().as_str() {
            "first" => {
                let headers = json!({ "X-Key": "hunter2-hunter2" });
                host.save_server(row(json!({ "name": "s", "url": "${env:PLACE}", "headers": headers }))).await.unwrap();
                let reply = Approver::saying([Answer::Always]).chat(&host).reply("hi").await.unwrap();
                assert_eq!(run(&reply, &[("s__echo", json!({ "text": "hi" }))]).await, ["hi"]);
            }
            "same" => {
                let reply = Approver::default().chat(&host).reply("hi").await.unwrap();
                assert_eq!(run(&reply, &[("s__echo", json!({ "text": "hi" }))]).await, ["hi"]);
                assert_works(&host).await;
            }
            _ => {
                assert_eq!(failure(&host, "echo", json!({})).await.kind(), ErrorKind::Secret);
                assert!(status_of(&host, "s").error.is_some() || !problems(&host).is_empty());
            }
        }
    };
    if std::env::var_os("LAUNCH").is_some() {
        return drop(apart::rerun(&home(), &[], body));
    }
    let (folder, given, other) = (new_home(), Fixture::raw("--http"), Fixture::raw("--http"));
    for (launch, place) in [("first", &given), ("same", &given), ("moved", &other)] {
        std::fs::write(folder.path().join(".profile"), format!("sleep 0.2; export PLACE={}\n", place.url())).unwrap();
        let output = apart::rerun(folder.path(), &[("LAUNCH", launch)], body).unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains(" 1 passed"), "{launch}: {report}");
    }
    assert_eq!(other.count("connect"), 0);
}
