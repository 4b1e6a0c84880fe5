//! A reply's rounds: results, limits and records.

use serde_json::{Value, json};
use toolberth::{
    Answer, AppResult, Call, CallState, ChatOptions, ErrorKind, Event, Format, Host, Message, Mode, Reply,
    ReplyOptions, Update,
};

use crate::support::*;

fn host_with(fixture: &Fixture) -> Host {
    open(declaring([trusted(fixture.row("a"))]))
}

async fn reply_with(host: &Host, options: ReplyOptions) -> Reply {
    open_chat(host).reply_with("hi", options).await.unwrap()
}

fn states(reply: &Reply) -> Vec<CallState> {
    reply.records().iter().map(|record| record.state).collect()
}

#[tokio::test]
async fn every_call_gets_one_result_in_order_whatever_became_of_it() {
    let (fixture, doomed) = (Fixture::good(""), Fixture::good(""));
    let host = open(declaring([trusted(fixture.row("a")), trusted(doomed.row("b"))]));
    let reply = open_chat(&host).reply("hi").await.unwrap();
    let (made, expected): (Vec<_>, Vec<_>) = [
        (("a__barrier", json!({ "parties": 2 })), "released"),
        (("a__ecko", json!({})), "Did you mean `a__echo`?"),
        (("a__barrier", json!({ "parties": 2 })), "released"),
        (("a__echo", json!("{\"text\": ")), "JSON"),
        (("a__echo", json!({ "text": [5] })), "string"),
        (("a__fail", json!("")), "Error: the tool failed"),
        (("b__crash", json!({})), "it may have run"),
    ]
    .into_iter()
    .unzip();
    let told = run(&reply, &made).await;
    assert!(
        told.len() == expected.len() && told.iter().zip(expected).all(|(told, piece)| told.contains(piece)),
        "{told:#?}"
    );
    use CallState::{Done, Failed};
    assert_eq!((states(&reply), reply.is_done()), (vec![Done, Failed, Done, Failed, Failed, Failed, Failed], false));
    let errors: Vec<_> =
        reply.records().into_iter().filter_map(|record| record.error).map(|error| error.kind()).collect();
    assert_eq!((errors, fixture.count("call echo"), doomed.count("call")), (vec![ErrorKind::Disconnected], 0, 1));
}

#[tokio::test]
async fn broken_arguments_are_turned_away_before_anyone_is_asked() {
    let (fixture, approver) = (Fixture::good(""), Approver::saying([Answer::Chat]));
    let host = open(declaring([fixture.row("a")]));
    let told = run(&approver.chat(&host).reply("hi").await.unwrap(), &[("a__add", json!({ "a": "one" }))]).await;
    assert!(told[0].contains("\"b\"") && approver.prompts().is_empty(), "{told:?}");
}

#[tokio::test]
async fn calls_run_only_from_an_answer_that_ended_normally() {
    let fixture = Fixture::good("");
    let host = host_with(&fixture);
    let openai = |reason: &str| {
        let mut response = calls(&[("a__pid", json!({}))]);
        response["choices"][0]["finish_reason"] = reason.into();
        response
    };
    let tool_use = json!({ "type": "tool_use", "id": "1", "name": "a__pid", "input": {} });
    let parts = json!({ "parts": [{ "functionCall": { "name": "a__pid" } }] });
    for (format, response, why) in [
        (Format::OpenAi, openai("length"), "token limit"),
        (Format::OpenAi, openai("content_filter"), "filter"),
        (Format::Anthropic, json!({ "content": [tool_use], "stop_reason": "refusal" }), "refusal"),
        (Format::Gemini, json!({ "candidates": [{ "content": parts, "finishReason": "SAFETY" }] }), "SAFETY"),
    ] {
        let reply = host.chat(ChatOptions::new(format).mode(Mode::Auto)).unwrap().reply("hi").await.unwrap();
        assert!(reply.run(response).await.unwrap()[1].as_str().contains("did not run"));
        assert!(reply.is_done() && reply.stopped().unwrap().contains(why), "{:?}", reply.stopped());
    }
    assert_eq!(fixture.count("call"), 0);
}

#[tokio::test]
async fn a_paused_answer_is_not_done_but_counts_as_a_round() {
    let chat = host_with(&Fixture::good("")).chat(ChatOptions::new(Format::Anthropic)).unwrap();
    let reply = chat.reply_with("hi", ReplyOptions { max_rounds: Some(2), ..Default::default() }).await.unwrap();
    let paused = json!({ "content": [{ "type": "server_tool_use", "id": "1" }], "stop_reason": "pause_turn" });
    for is_done in [false, false, true] {
        assert_eq!((reply.run(paused.clone()).await.unwrap().len(), reply.is_done()), (1, is_done));
    }
    assert!(reply.stopped().unwrap().contains("2 rounds"));
}

#[tokio::test]
async fn a_custom_call_is_the_apps_whatever_its_name() {
    let fixture = Fixture::good("");
    let chat = host_with(&fixture).chat(ChatOptions::new(Format::OpenAiResponses).mode(Mode::Auto)).unwrap();
    let reply = chat.reply("hi").await.unwrap();
    let custom = json!({ "type": "custom_tool_call", "call_id": "1", "name": "a__pid", "input": "42" });
    reply.run(json!({ "output": [custom, { "type": "computer_call", "call_id": "2", "action": {} }] })).await.unwrap();
    assert_eq!(json!(reply.app_calls()[0]), json!({ "id": "1", "name": "a__pid", "arguments": "42" }));
    let item = json!({ "type": "computer_call_output", "call_id": "2" });
    let messages = reply.complete(vec![AppResult::Text("ran".into()), AppResult::Item { item: item.clone() }]).unwrap();
    assert_eq!(
        json!(messages[2..]),
        json!([{ "type": "custom_tool_call_output", "call_id": "1", "output": "ran" }, item])
    );
    assert_eq!((reply.is_done(), fixture.count("call")), (false, 0));
}

#[tokio::test]
async fn a_name_without_its_server_gets_a_suggestion_and_a_number_in_quotes_is_mended() {
    let fixture =
        Fixture::listing(&json!([{ "name": "set", "inputSchema": { "properties": { "n": { "type": "integer" } } } }]));
    let reply = reply_with(&host_with(&fixture), ReplyOptions::default()).await;
    let told = run(&reply, &[("set", json!({})), ("a__set", json!({ "n": "5812" }))]).await;
    assert_eq!(told, ["Error: There is no tool `set`. Did you mean `a__set`?", r#"{"n":5812}"#]);
    assert_eq!(reply.records()[1].arguments.as_str(), r#"{"n":5812}"#);
}

#[tokio::test]
async fn a_state_always_reopens_and_a_record_stays_small() {
    let fixture = Fixture::raw("");
    let host = host_with(&fixture);
    let chat = open_chat(&host);
    let error = |data: &str| json!({ "raw": format!(r#"{{"jsonrpc":"2.0","id":$ID,"error":{{"code":1,"message":"no","data":{data}}}}}"#) });
    let deep = "[".repeat(197) + &"]".repeat(197);
    let made = [
        ("a__arguments", json!(r#"{"n": 1e999}"#)),
        ("a__arguments", json!(format!(r#"{{"n": {deep}}}"#))),
        ("a__send", error(&format!("\"{}\"", "x".repeat(2_000_000)))),
        ("a__send", error(&deep)),
        ("a__send", error("1e999")),
        (&"x".repeat(1_000_000), json!({})),
    ];
    run(&chat.reply("hi").await.unwrap(), &made).await;
    let state = chat.state();
    assert!(state.as_str().len() < 100_000 && fixture.count("call arguments") == 0, "{}", state.as_str().len());
    // Through another parser and back, as an app would save it.
    let saved = Some(state.decode::<Value>().unwrap().into());
    let reopened = host.chat(ChatOptions { state: saved, ..ChatOptions::default() }).unwrap();
    assert_eq!(json!(reopened.records()), json!(chat.records()));
}

#[tokio::test]
async fn a_reply_stops_after_its_rounds() {
    let fixture = Fixture::good("");
    let host = host_with(&fixture);
    for (max_rounds, rounds) in [(None, 10), (Some(2), 2)] {
        let (reply, before) =
            (reply_with(&host, ReplyOptions { max_rounds, ..Default::default() }).await, fixture.count("call"));
        let mut told = Vec::new();
        while !reply.is_done() {
            told = run(&reply, &[("a__pid", json!({}))]).await;
        }
        assert!(
            told[0].contains("did not run") && reply.stopped().unwrap().contains(&format!("{rounds} rounds")),
            "{told:?}"
        );
        assert_eq!(fixture.count("call") - before, rounds);
    }
}

#[tokio::test]
async fn results_are_cut_to_fair_shares_and_the_app_keeps_them_whole() {
    let fixture = Fixture::good("");
    let host = host_with(&fixture);
    let reply = reply_with(&host, ReplyOptions::default()).await;
    let text = "é".repeat(50_000);
    let told = run(&reply, &[("a__echo", json!({ "text": text }))]).await;
    assert!((32_000..=32 * 1024).contains(&told[0].len()) && told[0].contains("bytes"), "{}", told[0].len());
    assert_eq!(reply.result("call_0").unwrap().text(), text);

    let mut made = vec![("a__big", json!({ "bytes": 40_000 })); 5];
    made.push(("a__echo", json!({ "text": "small" })));
    let shares: Vec<_> = run(&reply, &made).await.iter().map(String::len).collect();
    assert!(shares[..5].iter().all(|share| *share == shares[0]) && shares[5] == 5, "{shares:?}");
    assert!((127 * 1024..=128 * 1024).contains(&(shares.iter().sum::<usize>() + told[0].len())));
    assert!(run(&reply, &[("a__pid", json!({}))]).await[0].contains("did not run"));
    assert_eq!(fixture.count("call pid"), 0);

    let tight = reply_with(
        &host,
        ReplyOptions { max_result_bytes: Some(500), max_reply_bytes: Some(700), ..Default::default() },
    )
    .await;
    assert!(run(&tight, &made[..1]).await[0].len() <= 500 && run(&tight, &made[..1]).await[0].len() <= 250);
}

#[tokio::test]
async fn the_model_gets_text_structure_and_images_each_in_its_place() {
    let (raw, good) = (Fixture::raw(""), Fixture::good(""));
    let host = open(declaring([trusted(raw.row("r")), trusted(good.row("g"))]));
    let reply = open_chat(&host).reply("hi").await.unwrap();
    let text = |text: &str| json!({ "type": "text", "text": text });
    for (result, told) in [
        (json!({ "content": [text("a"), text("b")] }), "a\nb"),
        (json!({ "content": [text("2 items")], "structuredContent": { "n": 2 } }), "2 items\n{\"n\":2}"),
        (json!({ "content": [text("{\"n\": 2}")], "structuredContent": { "n": 2 } }), "{\"n\": 2}"),
    ] {
        assert_eq!(
            run(&reply, &[("r__reply", json!({ "raw": result.to_string() }))]).await[0].replace("\n\n", "\n"),
            told
        );
    }
    assert!(run(&reply, &[("r__reply", json!({ "raw": r#"{"content":[]}"# }))]).await[0].contains("empty"));
    let messages = reply.run(calls(&[("g__image", json!({})), ("g__pid", json!({}))])).await.unwrap();
    let with_data: Vec<_> =
        messages.iter().map(|message| message.as_str().contains("data:image/png;base64,")).collect();
    assert_eq!(with_data, [false, false, false, true]);
}

#[tokio::test]
async fn records_arrive_as_events_and_outlive_the_chat() {
    let fixture = Fixture::good("");
    let host = open(declaring([toolberth::ServerRow { title: Some("Title".into()), ..fixture.row("a") }]));
    let (chat, events) = (open_chat(&host), host.events());
    let reply = chat.reply("hi").await.unwrap();
    run(&reply, &[("a__progress", json!({ "steps": 2 }))]).await;
    let mut seen = Vec::new();
    while seen.last().is_none_or(|(state, _): &(CallState, _)| !state.is_final()) {
        let record =
            next_event(&events, |event| if let Event::Record { record } = event { Some(record) } else { None }).await;
        seen.push((record.state, record.progress.map(|progress| progress.progress)));
    }
    use CallState::*;
    assert_eq!(seen, [(Waiting, None), (Running, None), (Running, Some(1.0)), (Running, Some(2.0)), (Done, Some(2.0))]);
    let record = &reply.records()[0];
    assert_eq!((&*record.call_id, &*record.reply_id, &*record.chat_id), ("call_0", reply.id(), chat.id()));
    assert_eq!(
        (record.title.as_deref(), &*record.tool, record.outcome.as_deref()),
        (Some("Title"), "progress", Some("done"))
    );
    assert!(record.duration.is_some() && record.arguments.as_str() == r#"{"steps":2}"#);

    let _running = reply.run(calls(&[("a__hang", json!({}))]));
    fixture.sees("call hang").await;
    let approver =
        ChatOptions { state: Some(chat.state()), ..ChatOptions::default() }.approve(|_| async { Answer::Deny });
    let reopened = host.chat(approver).unwrap();
    assert_eq!((reopened.id(), &reopened.records()[0], reopened.records()[1].state), (chat.id(), record, Cancelled));
    assert!(run(&reopened.reply("hi").await.unwrap(), &[("a__pid", json!({}))]).await[0].contains("did not allow"));
}

#[tokio::test]
async fn a_slow_reader_misses_progress_but_never_a_final_state() {
    let fixture = Fixture::good("");
    let host = host_with(&fixture);
    let (reply, events) = (reply_with(&host, ReplyOptions::default()).await, host.events());
    run(&reply, &vec![("a__progress", json!({ "steps": 200 })); 5]).await;
    events.cancel();
    let mut states = Vec::new();
    while let Message::Update(Update::Event(event)) = events.next().await {
        states.extend(if let Event::Record { record } = event { Some(record.state) } else { None });
    }
    assert!(states.len() < 300, "{}", states.len());
    assert_eq!(states.iter().filter(|state| state.is_final()).count(), 5);
}

#[tokio::test]
async fn a_call_times_out_after_a_minute_unless_the_reply_says_otherwise() {
    for (timeout, seconds) in [(None, 60.0), (Some(std::time::Duration::from_secs(200)), 200.0)] {
        let fixture = Fixture::good("");
        let reply = reply_with(&host_with(&fixture), ReplyOptions { timeout, ..Default::default() }).await;
        let round = reply.run(calls(&[("a__hang", json!({}))]));
        eventually("it reports progress", || reply.records().first().is_some_and(|record| record.progress.is_some()))
            .await;
        advance(seconds - 10.0).await;
        assert_eq!(states(&reply), [CallState::Running]);
        advance(11.0).await;
        assert_eq!(states(&reply), [CallState::Failed]);
        assert!(round.await.unwrap()[1].as_str().contains("it may have run"));
        fixture.sees("cancelled hang").await;
        assert_eq!(fixture.count("call"), 1);
    }
}

#[tokio::test]
async fn dropping_a_round_cancels_the_reply_so_that_nothing_runs_twice() {
    let fixture = Fixture::good("");
    let reply = reply_with(&host_with(&fixture), ReplyOptions::default()).await;
    let round = reply.run(calls(&[("a__hang", json!({}))]));
    fixture.sees("call hang").await;
    drop(round);
    fixture.sees("cancelled hang").await;
    assert!(run(&reply, &[("a__hang", json!({}))]).await[0].contains("cancelled"));
    assert_eq!((fixture.count("call"), reply.is_done()), (1, true));
}

#[tokio::test]
async fn a_failed_server_is_a_notice_or_with_strict_an_error() {
    let broken = Fixture::raw("--fault exit-at-start");
    let host = host_with(&broken);
    assert!(reply_with(&host, ReplyOptions::default()).await.notices()[0].to_string().starts_with("Server `a`: "));
    let strict = open_chat(&host).reply_with("hi", ReplyOptions { strict: true, ..Default::default() }).await;
    assert_eq!(strict.unwrap_err().kind(), ErrorKind::Connect);
}

#[tokio::test]
async fn the_apps_own_calls_are_left_to_it_and_merged_in_order() {
    let fixture = Fixture::good("");
    let chat = host_with(&fixture).chat(ChatOptions::new(Format::Anthropic).mode(Mode::Auto)).unwrap();
    let reply =
        chat.reply_with("hi", ReplyOptions { app_tools: vec!["clock".into()], ..Default::default() }).await.unwrap();
    let call = |id, name, input: Value| json!({ "type": "tool_use", "id": id, "name": name, "input": input });
    reply.run(json!({ "content": [call("2", "a__echo", json!({ "text": "ours" })), call("1", "clock", json!({ "zone": "UTC" }))] })).await.unwrap();
    assert_eq!(json!(reply.app_calls()), json!([{ "id": "1", "name": "clock", "arguments": { "zone": "UTC" } }]));
    assert_eq!(reply.complete(vec![]).unwrap_err().kind(), ErrorKind::Invalid);
    let messages = reply.complete(vec![AppResult::Text("noon".into())]).unwrap();
    let results = messages[1].get("content").unwrap().elements();
    assert!(
        messages.len() == 2 && results[0].as_str().contains("ours") && results[1].as_str().contains("noon"),
        "{messages:?}"
    );
}

#[tokio::test]
async fn neutral_calls_and_a_frameworks_calls_are_under_the_same_trust_and_limits() {
    let (fixture, approver) = (Fixture::good(""), Approver::saying([Answer::Deny, Answer::Deny, Answer::Chat]));
    let chat = approver.chat(&open(declaring([fixture.row("a")])));
    let call =
        Call { id: Some("7".into()), name: "a__echo".into(), arguments: Some(json!("{\"text\":\"streamed\"}").into()) };
    let reply = chat.reply("hi").await.unwrap();
    assert!(reply.run_calls(vec![call.clone()]).await.unwrap()[0].as_str().contains("did not allow"));

    assert!(
        chat.tools()
            .await
            .unwrap()
            .iter()
            .any(|tool| tool.name == "a__big" && tool.input_schema.get("properties").is_some())
    );
    assert!(chat.call_tool("a__big", json!({ "bytes": 1 })).await.unwrap().is_error());
    let result = chat.call_tool("a__big", json!({ "bytes": 100_000 })).await.unwrap();
    assert!(!result.is_error() && (32_000..=32 * 1024).contains(&result.text().len()));
    let messages = reply.run_calls(vec![call]).await.unwrap();
    assert_eq!(messages, [json!({ "role": "tool", "tool_call_id": "7", "content": "streamed" }).into()]);
}
