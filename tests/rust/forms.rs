//! Whose question it is, when an older server over stdio asks during several calls, and what counts as its answer.

use serde_json::json;
use toolberth::{Answer, Host, HostOptions};

use crate::support::*;

fn older_server() -> (Fixture, Host) {
    let fixture = Fixture::good("--era legacy");
    let host = open(HostOptions { elicitation: true, ..declaring([trusted(fixture.row("a"))]) });
    (fixture, host)
}

#[tokio::test]
async fn among_the_apps_own_calls_it_passes_over_those_that_have_no_handler_or_end() {
    let (fixture, host) = older_server();
    let asking = host.call("a", "elicit", json!({}));
    let (ending, unhandled) = (host.call("a", "hang", json!({})), host.call("a", "hang", json!({})));
    let _awaited = tokio::spawn(unhandled.into_future());
    next_prompt(&ending).await;
    drop(ending);
    host.answer(next_prompt(&asking).await.id, Answer::Decline).unwrap();
    assert!(asking.await.unwrap().text().contains("decline") && fixture.count("call elicit") == 1);
}

#[tokio::test]
async fn it_reaches_a_chat_only_once_no_other_chats_call_could_be_asking() {
    let (fixture, host) = older_server();
    let (other, own) = (Approver::default(), Approver::saying([Answer::Decline]));
    let (others_reply, reply) =
        (other.chat(&host).reply("hi").await.unwrap(), own.chat(&host).reply("hi").await.unwrap());
    let hanging = tokio::spawn(others_reply.run(calls(&[("a__barrier", json!({ "parties": 2 }))])).into_future());
    fixture.sees("call barrier").await;
    let asking = tokio::spawn(async move { run(&reply, &[("a__elicit", json!({}))]).await });
    fixture.sees("call elicit").await;
    // Its answer comes behind the form.
    pid_of(&host, "a").await;
    text_of(&host, "a", "barrier", json!({ "parties": 2 })).await;
    hanging.await.unwrap().unwrap();
    assert!(asking.await.unwrap()[0].contains("decline"));
    assert!(other.prompts().is_empty() && own.prompts()[0].call_id.is_some());
}

#[tokio::test]
async fn while_that_is_open_it_goes_to_the_hosts_events_or_is_cancelled() {
    for has_subscriber in [true, false] {
        let (fixture, host) = older_server();
        let (events, approver) = (has_subscriber.then(|| host.events()), Approver::default());
        let given_up = host.call("a", "hang", json!({}));
        let reply = approver.chat(&host).reply("hi").await.unwrap();
        let asking = tokio::spawn(async move { run(&reply, &[("a__elicit", json!({}))]).await });
        fixture.sees("call elicit").await;
        pid_of(&host, "a").await;
        drop(given_up);
        advance(0.0).await;
        advance(31.0).await;
        if let Some(events) = events {
            let prompt = next_prompt(&events).await;
            assert_eq!(prompt.chat_id, None);
            host.answer(prompt.id, Answer::Decline).unwrap();
        }
        assert!(asking.await.unwrap()[0].contains(if has_subscriber { "decline" } else { "cancel" }));
        assert_eq!(approver.prompts(), []);
    }
}

#[tokio::test]
async fn an_answer_must_fit_its_form() {
    let fixture = Fixture::raw("");
    let host = open(HostOptions { elicitation: true, ..declaring([fixture.row("a")]) });
    let fields = json!({
        "name": { "type": "string" }, "age": { "type": "integer" }, "size": { "enum": ["S", "M"] },
        "tags": { "type": "array", "items": { "enum": ["a", "b"] } },
        "titled": { "type": "array", "items": { "anyOf": [{ "const": "5", "title": "Five" }] } },
    });
    let schema = json!({ "type": "object", "properties": fields, "required": ["name"] });
    let form = json!({ "method": "elicitation/create", "params": { "message": "Who?", "requestedSchema": schema } });
    for (values, sent) in [
        (json!({ "name": "Ada", "age": "36", "size": "M" }), r#""age":36"#),
        (json!({ "age": 36 }), "cancel"),
        (json!({ "name": 7 }), "cancel"),
        (json!({ "name": "Ada", "age": 1.5 }), "cancel"),
        (json!({ "name": "Ada", "size": "XL" }), "cancel"),
        (json!({ "name": "Ada", "tags": ["b", "a"], "titled": ["5"] }), "accept"),
        (json!({ "name": "Ada", "tags": ["a", "zzz"] }), "cancel"),
        (json!({ "name": "Ada", "titled": [5] }), "cancel"),
    ] {
        let call = host.call("a", "ask", form.clone());
        host.answer(next_prompt(&call).await.id, Answer::Accept(Some(values.into()))).unwrap();
        let answer = call.await.unwrap().text();
        assert!(answer.contains(sent), "{answer}");
    }
    assert!(host.logs("a").unwrap().concat().contains("`name` is required"));
}
