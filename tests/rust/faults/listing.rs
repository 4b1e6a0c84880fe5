//! Lists of tools that are paged badly, hold bad entries or change.

use serde_json::json;
use toolberth::{ErrorKind, Event, Host};

use super::{EVERY_WAY, assert_works, failure, serve};
use crate::support::{Fixture, advance, eventually, next_event, status_of, text_of};

async fn names(host: &Host) -> Vec<String> {
    host.list_tools("s").await.unwrap().iter().map(|tool| tool.name().to_owned()).collect()
}

#[tokio::test]
async fn every_cursor_is_followed_once_and_no_tool_comes_twice() {
    let expected = names(&serve("").1).await;
    let faults = [
        ("empty-cursor", 2),
        ("empty-cursor-loop", 2),
        ("empty-cursor-refused", 2),
        ("null-cursor", 1),
        ("repeated-cursor", 2),
    ];
    for way in EVERY_WAY {
        for (fault, pages) in faults {
            let (server, host) = serve(&format!("{way} --fault {fault}"));
            assert_eq!(names(&host).await, expected);
            assert_eq!(server.count("request tools/list"), pages);
        }
    }
}

#[tokio::test]
async fn a_bad_entry_spares_the_rest() {
    let mut expected = names(&serve("").1).await;
    expected.insert(1, "malformed".into());
    for way in EVERY_WAY {
        let (_server, host) =
            serve(&format!("{way} --fault malformed-tool --fault nameless-tool --fault duplicate-tool"));
        assert_eq!(names(&host).await, expected);
        let tools = host.list_tools("s").await.unwrap();
        assert!(tools.tool("malformed").unwrap().input_schema().is_object());
        assert_eq!(tools.tool("echo").unwrap().description().unwrap(), "Returns the text.");
        assert_works(&host).await;
    }
}

/// Connects, and waits until a modern server has its subscription.
async fn listening(server: &Fixture, host: &Host) -> usize {
    let info = host.server_info("s").await.unwrap();
    if info.protocol_version == "2026-07-28" {
        server.sees("request subscriptions/listen").await;
    }
    info.tool_count
}

#[tokio::test]
async fn a_burst_of_changes_gives_one_new_list_and_an_event() {
    for way in EVERY_WAY {
        let (server, host) = serve(way);
        let before = listening(&server, &host).await;
        let events = host.events();
        let count = |event| if let Event::Tools { tool_count, .. } = event { Some(tool_count) } else { None };
        text_of(&host, "s", "login", json!({})).await;
        assert_eq!(next_event(&events, count).await, before + 10);
        assert!(server.count("request tools/list") < 10);
        assert_eq!(text_of(&host, "s", "unlocked_0", json!({})).await, "{}");

        text_of(&host, "s", "logout", json!({})).await;
        assert_eq!(next_event(&events, count).await, before);
        let error = failure(&host, "unlocked_0", json!({})).await;
        assert!(error.kind() == ErrorKind::Server && error.to_string().contains("lists no tool"), "{error}");
    }
}

#[tokio::test]
async fn a_new_list_that_fails_is_asked_for_again() {
    let (server, host) = serve("--fault second-list-refused");
    let before = listening(&server, &host).await;
    text_of(&host, "s", "flood", json!({ "count": 1, "method": "notifications/tools/list_changed" })).await;
    eventually("it is asked a third time", || server.count("request tools/list") == 3).await;
    assert_eq!(status_of(&host, "s").tool_count, Some(before));
}

#[tokio::test]
async fn a_subscription_is_renewed_however_often_it_is_cut() {
    let (server, host) = serve("--modern");
    listening(&server, &host).await;
    for cuts in 1..=12 {
        // The subscription is journalled just before it takes effect, so one cut may miss it.
        while server.count("request subscriptions/listen") == cuts {
            text_of(&host, "s", "end_listen", json!({})).await;
            advance(if cuts < 5 { 10.0 } else { 20.0 }).await;
            assert!(server.count("call end_listen") < 500, "it gave up after {cuts} cuts");
        }
    }
}

#[tokio::test]
async fn a_subscription_that_the_server_cancels_is_renewed() {
    let (server, host) = serve("--modern");
    listening(&server, &host).await;
    let cancel =
        |id| format!(r#"{{"jsonrpc":"2.0","method":"notifications/cancelled","params":{{"requestId":{id}}}}},"#);
    let raw = format!(r#"[{}{{"jsonrpc":"2.0","id":$ID,"result":{{}}}}]"#, (1..10).map(cancel).collect::<String>());
    text_of(&host, "s", "send", json!({ "raw": raw })).await;
    eventually("it listens again", || server.count("request subscriptions/listen") == 2).await;
}
