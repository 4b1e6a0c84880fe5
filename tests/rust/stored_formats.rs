//! What an earlier release stored opens whole. The files under `tests/stored/` never change.

use std::path::Path;

use serde_json::json;
use toolberth::{Answer, CallState, ChatOptions, Json, Mode, Trust};

use crate::support::*;

#[tokio::test]
async fn format_1_opens_whole() {
    let (home, stored) = (new_home(), Path::new(env!("CARGO_MANIFEST_DIR")).join("stored/format-1"));
    for file in ["settings.json", "secrets.json", "answers.json"] {
        std::fs::copy(stored.join(file), home.path().join(file)).unwrap();
    }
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
    let chat = host
        .chat(ChatOptions { state: Some(state), ..ChatOptions::default() }.approve(|_| async { Answer::Deny }))
        .unwrap();
    assert_eq!(chat.records().iter().map(|record| record.state).collect::<Vec<_>>(), [CallState::Done]);
    let reply = chat.reply("hi").await.unwrap();
    assert_eq!(tool_names(&reply), ["files__env"]);
    // The stored `always` lets these through, and the stored secret reaches the server.
    let made = ["KEY", "MODE", "HERE"].map(|name| ("files__env", json!({ "name": name })));
    assert_eq!(run(&reply, &made).await, ["stored-key", "shown", "fallback"]);
}
