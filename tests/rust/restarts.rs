//! What a chat is told of servers that start slowly, stop and start again.

use serde_json::json;
use toolberth::{Answer, CallState, ChatOptions, HostOptions, NoticeKind, Reply, Start, State};

use crate::support::*;

fn kinds(reply: &Reply) -> Vec<NoticeKind> {
    reply.notices().iter().map(|notice| notice.kind).collect()
}

#[tokio::test]
async fn the_wait_for_a_hanging_server_is_spent_once() {
    let hanging = Fixture::raw("--fault ignore=tools/list");
    let host = open(declaring([hanging.row("a")]));
    let chat = open_chat(&host);
    let first = chat.reply("hi");
    hanging.sees("request tools/list").await;
    advance(10.1).await;
    assert_eq!(kinds(&first.await.unwrap()), [NoticeKind::Late]);
    for chat in [&chat, &open_chat(&host)] {
        assert_eq!(kinds(&at_once(chat.reply("again"))), [NoticeKind::Late]);
    }
    advance(180.0).await;
    reaches(&host, "a", State::Failed).await;
    for _ in 0..2 {
        assert_eq!(kinds(&at_once(chat.reply("again"))), [NoticeKind::Failed]);
    }
}

#[tokio::test]
async fn a_failed_server_that_recovers_reaches_a_later_reply() {
    let fixture = Fixture::listing(&json!("not a list"));
    let host = open(declaring([fixture.row("a")]));
    let chat = open_chat(&host);
    reaches(&host, "a", State::Failed).await;
    fixture.relist(&json!([{ "name": "back" }]));
    assert_eq!(kinds(&at_once(chat.reply("hi"))), [NoticeKind::Failed]);
    reaches(&host, "a", State::Ready).await;
    assert_eq!(tool_names(&at_once(chat.reply("hi"))), ["a__back"]);
}

#[tokio::test]
async fn a_chat_that_had_used_a_server_is_told_once_that_it_began_anew() {
    let fixture = Fixture::good("");
    let host = open(declaring([trusted(fixture.row("a"))]));
    let (chat, stranger, echo) = (open_chat(&host), open_chat(&host), ("a__echo", json!({ "text": "ran" })));
    assert_eq!(run(&chat.reply("hi").await.unwrap(), std::slice::from_ref(&echo)).await, ["ran"]);
    let reopened = host.chat(ChatOptions { state: Some(chat.state()), ..ChatOptions::default() }).unwrap();
    advance(601.0).await;
    reaches(&host, "a", State::Stopped).await;

    for chat in [chat, reopened] {
        let reply = chat.reply("again").await.unwrap();
        let told = run(&reply, &[echo.clone(), echo.clone()]).await;
        assert!(told[0].contains("started anew") && told[0].ends_with("\nran") && told[1] == "ran", "{told:?}");
        assert_eq!(kinds(&reply), [NoticeKind::Restarted]);
    }
    assert_eq!(run(&stranger.reply("hi").await.unwrap(), &[echo]).await, ["ran"]);
}

#[tokio::test]
async fn a_server_does_not_stop_idle_during_a_prompt() {
    let fixture = Fixture::good("");
    let host = open(declaring([fixture.row("a"), fixture.row("b")]));
    let round = open_chat(&host).reply("hi").await.unwrap().run(calls(&[("a__pid", json!({})), ("b__pid", json!({}))]));
    for _ in 0..2 {
        let prompt = next_prompt(&round).await;
        advance(590.0).await;
        host.answer(prompt.id, Answer::Once).unwrap();
    }
    round.await.unwrap();
    assert_eq!((fixture.count("start"), fixture.count("call")), (2, 2));
}

#[tokio::test]
async fn a_call_that_is_cancelled_while_its_server_starts_did_not_run() {
    let (home, fixture) = (new_home(), Fixture::raw("--fault slow-start=300"));
    let options =
        HostOptions { servers: [trusted(fixture.row("a"))].into(), start: Start::OnCall, ..at_home(home.path()) };
    let first = switched_on(options.clone()).await;
    first.list_tools("a").await.unwrap();
    first.shutdown().await.unwrap();

    let host = open(options);
    let reply = open_chat(&host).reply("hi").await.unwrap();
    let round = reply.run(calls(&[("a__pid", json!({}))]));
    round.next().await;
    assert_eq!(reply.records()[0].state, CallState::Running);
    reply.cancel();
    assert!(round.await.unwrap()[1].as_str().contains("before it ran"));
    reaches(&host, "a", State::Ready).await;
    assert_eq!(fixture.count("call"), 0);
}
