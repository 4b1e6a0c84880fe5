//! A model's calls take effect in the model's order.

use std::sync::{Arc, Mutex, OnceLock};

use serde_json::{Value, json};
use toolberth::{Answer, CallState, Chat, ChatOptions, ErrorKind, Format, Host, Mode, Reply, ReplyOptions};

use crate::support::*;

/// Servers whose `hang` and `late` read, and whose other tools write.
fn two_servers() -> (Fixture, Host) {
    let read = |name| json!({ "name": name, "annotations": { "readOnlyHint": true } });
    let fixture =
        Fixture::listing(&json!([read("hang"), read("late"), { "name": "endless_progress" }, { "name": "pid" }]));
    let host = open(declaring(["a", "b"].map(|name| trusted(fixture.row(name)))));
    (fixture, host)
}

fn without_arguments<'a>(tools: &[&'a str]) -> Vec<(&'a str, Value)> {
    tools.iter().map(|tool| (*tool, json!({}))).collect()
}

fn running(reply: &Reply) -> usize {
    reply.records().iter().filter(|record| record.state == CallState::Running).count()
}

#[tokio::test]
async fn only_neighbouring_reads_of_one_tool_or_on_different_servers_overlap() {
    for (tools, parallel, overlapping) in [
        (&["a__hang", "a__hang", "b__late", "a__late"][..], false, 3),
        (&["a__hang", "a__late", "b__hang"], false, 1),
        (&["a__hang", "b__endless_progress", "a__hang"], false, 1),
        (&["a__endless_progress", "b__hang"], false, 1),
        (&["a__endless_progress", "b__endless_progress", "a__hang"], true, 3),
    ] {
        let (fixture, host) = two_servers();
        let options = ReplyOptions { parallel: Some(parallel), ..Default::default() };
        let reply = open_chat(&host).reply_with("hi", options).await.unwrap();
        let round = reply.run(calls(&without_arguments(tools)));
        eventually("the first ones arrive", || fixture.count("call") >= overlapping).await;
        // The app's own call is never held back, and by its end any other would have been sent.
        pid_of(&host, "a").await;
        assert_eq!((running(&reply), fixture.count("call") - 1), (overlapping, overlapping), "{tools:?}");
        reply.cancel();
        let unsent = round.await.unwrap().iter().filter(|message| message.as_str().contains("before it ran")).count();
        assert_eq!(unsent, tools.len() - overlapping);
    }
}

#[tokio::test]
async fn nothing_follows_a_write_whose_outcome_is_unknown_but_a_known_failure_holds_nothing_back() {
    let (fixture, doomed) = (Fixture::raw(""), Fixture::raw(""));
    let host = open(declaring([trusted(fixture.row("a")), trusted(doomed.row("b"))]));
    let options = ReplyOptions { app_tools: vec!["own".into()], ..Default::default() };
    let reply = open_chat(&host).reply_with("hi", options).await.unwrap();
    let told = run(&reply, &without_arguments(&["a__error", "a__nosuch", "a__pid", "b__crash", "a__pid", "own"])).await;
    assert!(
        told[3].contains("unknown") && told[4..].iter().all(|told| told.contains("send this one again")),
        "{told:?}"
    );
    assert_eq!((told.len(), fixture.count("call pid"), reply.app_calls()), (6, 1, vec![]));
    run(&reply, &without_arguments(&["a__pid"])).await;
    assert_eq!(fixture.count("call pid"), 2);
}

#[tokio::test]
async fn nothing_follows_a_call_to_the_apps_own_tools_unless_order_is_off() {
    for (parallel, ran, left_to_the_app) in [(false, 1, 2), (true, 2, 3)] {
        let (fixture, host) = two_servers();
        let options = ReplyOptions { app_tools: vec!["own".into()], parallel: Some(parallel), ..Default::default() };
        let reply = open_chat(&host).reply_with("hi", options).await.unwrap();
        let told = run(&reply, &without_arguments(&["a__pid", "own", "own", "a__pid", "own"])).await;
        assert_eq!((fixture.count("call"), reply.app_calls().len()), (ran, left_to_the_app));
        assert_eq!(told[1].contains("Send it again"), !parallel, "{told:?}");
    }
}

#[tokio::test]
async fn a_frameworks_calls_keep_their_order_of_arrival_when_one_between_is_dropped() {
    let (fixture, host) = two_servers();
    let chat = open_chat(&host);
    chat.tools().await.unwrap();
    let [read, dropped, last] = ["a__hang", "b__pid", "a__pid"].map(|tool| chat.call_tool(tool, json!({})));
    fixture.sees("call hang").await;
    drop(dropped);
    text_of(&host, "a", "echo", json!({ "text": "" })).await;
    assert_eq!(fixture.count("call pid"), 0);
    drop(read);
    assert!(!last.await.unwrap().is_error());

    let [write, behind] = ["a__endless_progress", "b__pid"].map(|tool| chat.call_tool(tool, json!({})));
    fixture.sees("call endless_progress").await;
    drop(write);
    assert!(behind.await.unwrap().text().contains("did not run"));
    assert_eq!(fixture.count("call pid"), 1);
}

#[tokio::test]
async fn a_chats_own_handler_is_told_at_once_to_use_the_hosts_call() {
    let fixture = Fixture::good("");
    let host = open(declaring([fixture.row("a")]));
    let (own, errors) = (Arc::new(OnceLock::<Chat>::new()), Arc::new(Mutex::new(Vec::new())));
    let (chat, seen) = (own.clone(), errors.clone());
    let options = ChatOptions::new(Format::OpenAi).mode(Mode::Auto).approve(move |_| {
        let (chat, seen) = (chat.clone(), seen.clone());
        async move {
            tokio::task::yield_now().await;
            let error = chat.get().unwrap().call_tool("a__pid", json!({})).await.unwrap_err();
            seen.lock().unwrap().push((error.kind(), error.hint().unwrap().contains("`host.call`")));
            Answer::Once
        }
    });
    let chat = own.get_or_init(|| host.chat(options).unwrap());
    chat.tools().await.unwrap();
    assert!(!chat.call_tool("a__cwd", json!({})).await.unwrap().is_error());
    assert_eq!(*errors.lock().unwrap(), [(ErrorKind::Invalid, true)]);
    host.close();
}

#[tokio::test]
async fn after_stop_no_call_is_left_to_the_app() {
    let (fixture, host) = two_servers();
    let options = ReplyOptions { app_tools: vec!["own".into()], ..Default::default() };
    let reply = open_chat(&host).reply_with("hi", options).await.unwrap();
    let round = reply.run(calls(&without_arguments(&["a__hang", "own"])));
    fixture.sees("call").await;
    reply.cancel();
    assert!(round.await.unwrap()[2].as_str().contains("before it ran"));
    assert_eq!(reply.app_calls(), []);
}

#[tokio::test]
async fn a_long_call_id_still_finds_its_result() {
    let (_fixture, host) = two_servers();
    let (reply, id) = (open_chat(&host).reply("hi").await.unwrap(), "s".repeat(5000));
    reply
        .run_calls(vec![toolberth::Call { id: Some(id.clone()), name: "a__pid".into(), arguments: None }])
        .await
        .unwrap();
    assert!(reply.result(&id).is_some());
}
