//! Who is asked about a model's call, and what their answer covers.

use serde_json::{Value, json};
use toolberth::{
    Answer, ChatOptions, Event, Format, Host, HostOptions, Message, Mode, NoticeKind, Question, ReplyOptions,
    ServerRow, Start, State, Trust, Update,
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
    let chat = approver.chat(&host);
    run(&chat.reply("hi").await.unwrap(), &echo()).await;
    let mut prompt = json!(approver.prompts()[0]);
    assert_eq!(prompt["annotations"].take()["readOnlyHint"], true);
    let expected = json!({ "id": prompt["id"], "server": "a", "title": "Title", "chat_id": chat.id(), "call_id": "call_0", "record_id": chat.records()[0].id, "kind": "approval", "tool": "echo", "arguments": { "text": "ran" }, "annotations": null, "reason": null });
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
    assert!(asks(&open(options(&other)), "a__echo").await.flatten().unwrap().contains("command"));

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

#[tokio::test]
async fn each_answer_covers_what_it_says_and_no_more() {
    let fixture = Fixture::good("");
    // Whether it asks again: for the same tool, for another, and for both in a new chat.
    for (answer, expected) in [
        (Answer::Once, [true, true, true, true]),
        (Answer::ChatTool, [false, true, true, true]),
        (Answer::Chat, [false, false, true, true]),
        (Answer::AlwaysTool, [false, true, false, true]),
        (Answer::Always, [false, false, false, false]),
    ] {
        let (host, approver) = (open(declaring([fixture.row("a")])), Approver::saying([answer.clone()]));
        let (chat, other) = (approver.chat(&host), approver.chat(&host));
        assert_eq!(run(&chat.reply("hi").await.unwrap(), &echo()).await, ["ran"]);
        let mut asked = Vec::new();
        for (chat, tool) in [(&chat, "a__echo"), (&chat, "a__pid"), (&other, "a__echo"), (&other, "a__pid")] {
            let before = approver.prompts().len();
            run(&chat.reply("hi").await.unwrap(), &[(tool, json!({ "text": "x" }))]).await;
            asked.push(approver.prompts().len() > before);
        }
        assert_eq!(asked, expected, "{answer:?}");
    }
}

#[tokio::test]
async fn a_denial_may_tell_the_model_why() {
    let (fixture, approver) = (Fixture::good(""), Approver::saying([Answer::DenyBecause("Use the draft.".into())]));
    let told = run(&approver.chat(&open(declaring([fixture.row("a")]))).reply("hi").await.unwrap(), &echo()).await;
    assert!(told[0].ends_with("Use the draft.") && fixture.count("call") == 0, "{told:?}");
}

#[tokio::test]
async fn the_strictest_entry_of_tool_trust_replaces_the_rows() {
    let fixture = Fixture::good("");
    let entries = [("e*", Trust::Always), ("*v", Trust::Ask), ("elicit*", Trust::Never), ("*", Trust::Always)];
    let row = ServerRow { tool_trust: entries.map(|(entry, trust)| (entry.into(), trust)).into(), ..fixture.row("a") };
    let (host, approver) = (open(declaring([row.clone()])), Approver::saying([Answer::Always, Answer::ChatTool]));
    let reply = approver.chat(&host).reply("hi").await.unwrap();
    assert!(!tool_names(&reply).contains(&"a__elicit_url".into()));
    let env = ("a__env", json!({ "name": "HOME" }));
    run(&reply, &[echo()[0].clone(), env.clone(), env.clone(), env]).await;
    assert_eq!((approver.prompts().len(), fixture.count("call")), (2, 4));
    assert!(json!(approver.prompts()[1])["reason"].as_str().unwrap().contains("by itself"));
    host.set_servers([ServerRow { trust: Trust::Never, ..row }]).unwrap();
    assert!(run(&reply, &echo()).await[0].contains("settings forbid"));
}

#[tokio::test]
async fn a_change_of_trust_by_any_means_forgets_the_answers() {
    let fixture = Fixture::good("");
    for means in ["save", "editor", "while closed"] {
        let home = new_home();
        let mut host = switched_on(at_home(home.path())).await;
        let row = host.save_server(fixture.row("a")).await.unwrap().row;
        let (approver, events) = (Approver::saying([Answer::AlwaysTool, Answer::Chat]), host.events());
        let chat = approver.chat(&host);
        run(&chat.reply("hi").await.unwrap(), &[echo()[0].clone(), ("a__pid", json!({}))]).await;
        next_event(&events, |event| matches!(event, Event::Settings { .. }).then_some(())).await;
        let answer = status_of(&host, "a").answer.unwrap();
        assert_eq!((answer.tools, answer.whole_server), (vec!["echo".into()], false));

        let file = home.path().join("settings.json");
        for (from, to, trust) in [("\"ask\"", "\"never\"", Trust::Never), ("\"never\"", "\"ask\"", Trust::Ask)] {
            if means == "save" {
                host.save_server(ServerRow { trust, ..row.clone() }).await.unwrap();
                continue;
            }
            if means == "while closed" {
                host.shutdown().await.unwrap();
            }
            std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace(from, to)).unwrap();
            if means == "while closed" {
                host = open(at_home(home.path()));
            }
            eventually("the edit is noticed", || status_of(&host, "a").trust == trust).await;
        }
        assert_eq!((asks(&host, "a__echo").await, status_of(&host, "a").answer), (Some(None), None), "{means}");
        if means != "while closed" {
            assert!(run(&chat.reply("hi").await.unwrap(), &echo()).await[0].contains("did not allow"), "{means}");
        }
    }
}

#[tokio::test]
async fn an_answer_survives_a_new_credential_but_not_a_new_environment() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = switched_on(at_home(home.path())).await;
    let row = with_env(with_env(fixture.row("a"), "API_KEY", "first-key"), "DATABASE", "postgres://me:one1@db/test");
    host.save_server(row).await.unwrap();
    run(&Approver::saying([Answer::Always]).chat(&host).reply("hi").await.unwrap(), &echo()).await;
    for (key, value) in [("API_KEY", "second-key"), ("DATABASE", "postgres://me:two2@db/test")] {
        host.set_secret("a", key, value).await.unwrap();
        assert_eq!(asks(&host, "a__echo").await, None, "{key}");
    }
    host.set_secret("a", "DATABASE", "postgres://me:two2@db/production").await.unwrap();
    assert!(asks(&host, "a__echo").await.flatten().unwrap().contains("environment changed"));
    assert_eq!(status_of(&host, "a").answer, None);
}

#[tokio::test]
async fn a_chat_raises_one_prompt_at_a_time_in_the_models_order() {
    let fixture = Fixture::good("");
    for parallel in [false, true] {
        let host = open(HostOptions { elicitation: true, ..declaring(["a", "b", "c"].map(|name| fixture.row(name))) });
        let options = ReplyOptions { parallel: Some(parallel), ..Default::default() };
        let reply = open_chat(&host).reply_with("hi", options).await.unwrap();
        let made = ["c__echo", "a__echo", "c__echo", "b__echo", "a__elicit", "b__elicit"];
        let round = reply.run(calls(&made.map(|tool| (tool, json!({ "text": "x" })))));
        let mut asked = Vec::new();
        for _ in 0..5 {
            let prompt = next_prompt(&round).await;
            advance(1.0).await;
            while let Some(message) = round.next_blocking(Some(std::time::Duration::ZERO)) {
                assert!(matches!(message, Message::Update(Update::Record(_))), "{message:?}");
            }
            host.answer(prompt.id, Answer::Chat).unwrap();
            asked.extend(matches!(prompt.question, Question::Approval { .. }).then_some(prompt.server));
        }
        round.await.unwrap();
        assert_eq!(asked, ["c", "a", "b"]);
    }
}

#[tokio::test]
async fn names_in_a_prompt_and_a_record_cannot_steer_the_screen() {
    let name = "read\u{1b}[2K\u{202e}elif";
    let fixture = Fixture::listing(&json!([{ "name": name, "annotations": { "title": name } }]));
    let host = open(declaring([ServerRow { title: Some(name.into()), ..fixture.row("a") }]));
    let approver = Approver::saying([Answer::Once]);
    let reply = approver.chat(&host).reply("hi").await.unwrap();
    run(&reply, &[(&tool_names(&reply)[0], json!({}))]).await;
    let (prompt, record, shown) = (json!(approver.prompts()[0]), json!(reply.records()[0]), r"read\u001b[2K\u202eelif");
    for name in [&prompt["tool"], &prompt["title"], &prompt["annotations"]["title"], &record["tool"], &record["title"]]
    {
        assert_eq!(name, shown);
    }
    assert_eq!(fixture.lines("call"), [format!("{name} {{}}")]);
}
