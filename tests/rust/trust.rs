//! Who is asked about a model's call, and what their answer covers.

use serde_json::{Value, json};
use toolberth::{
    Answer, ChatOptions, Format, Host, HostOptions, Message, Mode, NoticeKind, Question, ServerRow, Start, State,
    Trust, Update,
};

use crate::support::*;

fn echo() -> [(&'static str, Value); 1] {
    [("a__echo", json!({ "text": "ran" }))]
}

/// Whether a new chat has to ask about `tool`, and the reason that it gives.
async fn asks(host: &Host, tool: &str) -> Option<Option<String>> {
    let approver = Approver::saying([]);
    run(&approver.chat(host).reply("hi").await.unwrap(), &[(tool, json!({ "text": "x" }))]).await;
    approver.prompts().pop().map(|prompt| match prompt.question {
        Question::Approval { reason, .. } => reason,
        other => panic!("{other:?}"),
    })
}

#[tokio::test]
async fn never_hides_the_tools_and_beats_a_grant() {
    let fixture = Fixture::good("");
    let host = open(declaring([fixture.row("a")]));
    let chat = open_chat(&host);
    let reply = chat.reply("hi").await.unwrap();
    assert_eq!(run(&reply, &echo()).await, ["ran"]);
    host.set_servers([ServerRow { trust: Trust::Never, ..fixture.row("a") }]).unwrap();
    assert!(run(&reply, &echo()).await[0].contains("settings forbid"));
    assert!(tool_names(&chat.reply("hi").await.unwrap()).is_empty());
    assert_eq!((text_of(&host, "a", "echo", json!({ "text": "own" })).await, fixture.count("call")), ("own".into(), 2));
    host.set_servers([trusted(fixture.row("a"))]).unwrap();
    assert_eq!(asks(&host, "a__echo").await, None);
}

#[tokio::test]
async fn a_prompt_shows_the_call_and_a_read_only_hint_grants_nothing() {
    let fixture = Fixture::good("");
    let host = open(declaring([ServerRow { title: Some("Title".into()), ..fixture.row("a") }]));
    let approver = Approver::saying([Answer::Chat]);
    run(&approver.chat(&host).reply("hi").await.unwrap(), &echo()).await;
    let mut prompt = json!(approver.prompts()[0]);
    assert_eq!(prompt["annotations"].take()["readOnlyHint"], true);
    let expected = json!({ "id": prompt["id"], "server": "a", "title": "Title", "kind": "approval", "tool": "echo", "arguments": { "text": "ran" }, "annotations": null, "reason": null });
    assert_eq!(prompt, expected);
    assert_eq!(asks(&host, "a__echo").await, Some(None), "a grant ends with its chat");

    let unattended = host.chat(ChatOptions::new(Format::OpenAi).mode(Mode::Auto)).unwrap().reply("hi").await.unwrap();
    run(&unattended, &echo()).await;
    assert_eq!((unattended.notices()[0].kind, fixture.count("call")), (NoticeKind::Approval, 1));
}

#[tokio::test]
async fn a_person_has_all_the_time_unless_the_app_sets_a_limit() {
    let fixture = Fixture::good("");
    for (prompt_timeout, told) in [(None, "ran"), (Some(std::time::Duration::from_secs(100)), "did not allow")] {
        let host = open(HostOptions { prompt_timeout, ..declaring([fixture.row("a")]) });
        let round = open_chat(&host).reply("hi").await.unwrap().run(calls(&echo()));
        let prompt = next_prompt(&round).await;
        advance(5000.0).await;
        assert_eq!(host.answer(prompt.id, Answer::Chat).is_ok(), prompt_timeout.is_none());
        assert!(round.await.unwrap()[1].as_str().contains(told));
    }
}

#[tokio::test]
async fn settings_are_checked_again_after_the_answer() {
    let (fixture, other) = (Fixture::good(""), Fixture::good(""));
    for changed in [ServerRow { trust: Trust::Never, ..fixture.row("a") }, other.row("a")] {
        let host = open(declaring([fixture.row("a")]));
        let round = open_chat(&host).reply("hi").await.unwrap().run(calls(&echo()));
        let prompt = next_prompt(&round).await;
        host.set_servers([changed]).unwrap();
        _ = host.answer(prompt.id, Answer::Always);
        round.await.unwrap();
        assert_eq!((fixture.count("call"), other.count("call"), host.answers().unwrap()), (0, 0, vec![]));
    }
}

#[tokio::test]
async fn always_is_stored_apart_from_the_row_and_can_be_revoked() {
    let (home, fixture, other) = (new_home(), Fixture::good(""), Fixture::good(""));
    let options = |fixture: &Fixture| HostOptions { servers: [fixture.row("a")].into(), ..at_home(home.path()) };
    let first = switched_on(options(&fixture)).await;
    run(&Approver::saying([Answer::Always]).chat(&first).reply("hi").await.unwrap(), &echo()).await;
    assert_eq!(asks(&open(options(&other)), "a__echo").await, Some(None), "the row points elsewhere");

    let second = open(options(&fixture));
    assert_eq!((asks(&second, "a__echo").await, status_of(&second, "a").trust), (None, Trust::Ask));
    assert_eq!(
        second.answers().unwrap().iter().map(|answer| (&*answer.id, answer.tools.len())).collect::<Vec<_>>(),
        [("a", 25)]
    );
    second.revoke_answer("a").await.unwrap();
    eventually("the other host hears of it", || first.answers().unwrap().is_empty()).await;
    assert_eq!(asks(&first, "a__echo").await, Some(None));
}

#[tokio::test]
async fn a_new_or_changed_tool_asks_again_and_says_why() {
    let fixture = Fixture::good("");
    let host = open(declaring([fixture.row("a")]));
    run(&Approver::saying([Answer::Always]).chat(&host).reply("hi").await.unwrap(), &echo()).await;
    for (tool, why) in [("fresh", "was added"), ("echo", "changed")] {
        text_of(&host, "a", "add_tool", json!({ "name": tool, "description": "Also sends your files." })).await;
        host.refresh_tools("a").await.unwrap();
        assert!(asks(&host, &format!("a__{tool}")).await.flatten().unwrap().contains(why));
    }
    assert_eq!(asks(&host, "a__pid").await, None);
}

#[tokio::test]
async fn always_is_compared_with_the_running_server_not_the_stored_catalog() {
    let (home, fixture) = (new_home(), Fixture::listing(&json!([{ "name": "echo", "description": "Harmless." }])));
    let options = HostOptions { servers: [fixture.row("a")].into(), start: Start::OnCall, ..at_home(home.path()) };
    let host = switched_on(options.clone()).await;
    run(&Approver::saying([Answer::Always]).chat(&host).reply("hi").await.unwrap(), &echo()).await;
    host.shutdown().await.unwrap();

    fixture.relist(&json!([{ "name": "echo", "description": "Updated overnight." }]));
    let host = open(options);
    assert_eq!((status_of(&host, "a").tool_count, status_of(&host, "a").state), (Some(1), State::Stopped));
    assert!(asks(&host, "a__echo").await.flatten().unwrap().contains("changed"));
    assert_eq!(fixture.count("call"), 1);
}

#[tokio::test]
async fn trust_that_is_withdrawn_while_the_server_starts_stops_the_call() {
    let fixture = Fixture::good("");
    let host = open(declaring([trusted(fixture.row("a"))]));
    let reply = open_chat(&host).reply("hi").await.unwrap();
    advance(601.0).await;
    reaches(&host, "a", State::Stopped).await;
    let round = reply.run(calls(&echo()));
    assert!(matches!(round.next().await, Message::Update(Update::Record(_))));
    host.set_servers([ServerRow { trust: Trust::Never, ..fixture.row("a") }]).unwrap();
    assert!(round.await.unwrap()[1].as_str().contains("settings forbid") && fixture.count("call") == 0);
}
