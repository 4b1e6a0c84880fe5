//! What an earlier release stored opens whole. The files under `tests/stored/` never change.

use std::path::{Path, PathBuf};

use serde_json::json;
use toolberth::{Answer, CallState, ChatOptions, Host, Json, Mode, ServerRow, Trust};

use crate::support::*;

fn home_of_format_1() -> (tempfile::TempDir, PathBuf) {
    let (home, stored) = (new_home(), Path::new(env!("CARGO_MANIFEST_DIR")).join("stored/format-1"));
    for file in ["settings.json", "secrets.json", "answers.json"] {
        std::fs::copy(stored.join(file), home.path().join(file)).unwrap();
    }
    (home, stored)
}

#[tokio::test]
async fn format_1_opens_whole() {
    let (home, stored) = home_of_format_1();
    let host = open(at_home(home.path()));
    let mut rows = serde_json::from_slice::<serde_json::Value>(&std::fs::read(stored.join("settings.json")).unwrap())
        .unwrap()["servers"]
        .take();
    rows[0].as_object_mut().unwrap().remove("secrets_revision");
    assert_eq!(json!(host.servers().unwrap().into_iter().map(|server| server.row).collect::<Vec<_>>()), rows);
    assert_eq!((status_of(&host, "issues").trust, status_of(&host, "issues").enabled), (Trust::Always, false));
    let assistants: Vec<_> =
        host.assistants().unwrap().into_iter().map(|assistant| (assistant.mode, assistant.servers.len())).collect();
    assert_eq!(assistants, [(None, 1), (Some(Mode::Auto), 0)]);

    let state = Json::parse(std::fs::read_to_string(stored.join("chat.json")).unwrap()).unwrap();
    let pinned = state.get("pinned").unwrap().get("list").unwrap();
    let chat = host
        .chat(ChatOptions { state: Some(state), ..ChatOptions::default() }.approve(|_| async { Answer::Deny }))
        .unwrap();
    assert_eq!(chat.records().iter().map(|record| record.state).collect::<Vec<_>>(), [CallState::Done]);
    let reply = chat.reply("hi").await.unwrap();
    assert_eq!(reply.tools().as_str(), pinned.string().unwrap());
    // The stored `always` lets these through, and the stored secret reaches the server.
    let made = ["KEY", "MODE", "HERE"].map(|name| ("files__env", json!({ "name": name })));
    assert_eq!(run(&reply, &made).await, ["[credential-hidden-by-toolberth]", "shown", "fallback"]);
    assert_eq!(reply.result("call_0").unwrap().text(), "stored-key");
}

#[tokio::test]
async fn an_always_of_format_1_outlasts_restarts_and_is_then_bound_to_the_environment() {
    for is_used_first in [false, true] {
        let (home, _) = home_of_format_1();
        let runs_unasked = async |host: &Host| {
            let approver = Approver::saying([]);
            run(&approver.chat(host).reply("hi").await.unwrap(), &[("files__pid", json!({}))]).await;
            approver.prompts().is_empty()
        };
        for _ in 0..2 {
            let host = open(at_home(home.path()));
            assert!(!is_used_first || runs_unasked(&host).await);
            host.shutdown().await.unwrap();
        }
        let host = open(at_home(home.path()));
        if is_used_first {
            host.set_secret("files", "KEY", "rotated-key").await.unwrap();
            assert!(runs_unasked(&host).await);
        }
        host.set_secret("files", "env.API_URL", "https://example.com/production").await.unwrap();
        assert!(!runs_unasked(&host).await);
    }
}

#[tokio::test]
async fn a_row_of_format_1_shows_that_its_secrets_have_moved() {
    let (home, _) = home_of_format_1();
    let host = open(at_home(home.path()));
    let moved = ServerRow { cwd: Some("/".into()), ..host.server("files").unwrap().row };
    assert_eq!(host.check_server(moved.clone()).unwrap()[0].code, "secrets.moved");
    assert_eq!(host.save_server(moved).await.unwrap().problems[0].code, "secrets.moved");
}
