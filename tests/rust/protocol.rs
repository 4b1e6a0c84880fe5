//! Every feature of MCP, in both eras and over both transports.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use toolberth::{
    Answer, CallOptions, CompletionRequest, ErrorKind, Event, HostOptions, Json, Message, Question, Update,
};

use crate::support::*;

fn every_way() -> impl Iterator<Item = (Fixture, bool)> {
    let flags = ["--era modern", "--era legacy", "--era modern --http", "--era legacy --http"];
    flags
        .into_iter()
        .inspect(|flags| println!("{flags}"))
        .map(|flags| (Fixture::good(&format!("{flags} --page-size 7")), flags.contains("modern")))
}

fn decoded(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[tokio::test]
async fn tools_are_paged_called_side_by_side_and_cancelled() {
    for (fixture, modern) in every_way() {
        let host = open(declaring([fixture.row("a")]));
        let info = host.server_info("a").await.unwrap();
        assert_eq!((info.tool_count, &*info.protocol_version), (25, if modern { "2026-07-28" } else { "2025-11-25" }));
        assert_eq!(info.instructions.as_deref(), Some("Use echo to repeat a text."));
        let barrier: Vec<_> = (0..40).map(|_| host.call("a", "barrier", json!({ "parties": 40 }))).collect();
        for call in barrier {
            assert_eq!(call.await.unwrap().text(), "released");
        }
        let pretty = Json::parse("{\r\n  \"text\": \"two\\nlines\"\n}").unwrap();
        assert_eq!(host.call("a", "echo", pretty).await.unwrap().text(), "two\nlines");

        let hang = host.call("a", "hang", json!({}));
        assert!(matches!(hang.next().await, Message::Update(Update::Progress(_))));
        hang.cancel();
        assert_eq!(hang.await.unwrap_err().kind(), ErrorKind::Cancelled);
        fixture.sees("cancelled hang").await;
    }
}

#[tokio::test]
async fn resources_prompts_and_completion() {
    for (fixture, _) in every_way() {
        let host = open(declaring([fixture.row("a")]));
        let counts = [host.list_resources("a"), host.list_resource_templates("a"), host.list_prompts("a")];
        for (listing, count) in counts.into_iter().zip([2, 1, 2]) {
            assert_eq!(listing.await.unwrap().len(), count);
        }
        assert_eq!(json!(host.read_resource("a", "fixture://notes/é").await.unwrap())["contents"][0]["text"], "note é");
        let prompt = host.get_prompt("a", "greet", &BTreeMap::from([("name".into(), "Ada".into())])).await.unwrap();
        assert_eq!(json!(prompt)["messages"][0]["content"]["text"], "Say hello to Ada.");
        let request = CompletionRequest {
            prompt: Some("greet".into()),
            argument: "name".into(),
            value: "al".into(),
            ..Default::default()
        };
        assert_eq!(
            json!(host.complete("a", request).await.unwrap())["completion"]["values"],
            json!(["alpha", "alpine"])
        );
        assert_eq!(host.read_resource("a", "fixture://none").await.unwrap_err().kind(), ErrorKind::Server);
    }
}

#[tokio::test]
async fn changes_and_log_messages_are_events() {
    for (fixture, _) in every_way() {
        let host = open(declaring([fixture.row("a")]));
        host.subscribe("a", "fixture://greeting").await.unwrap();
        let events = host.events();
        text_of(&host, "a", "touch", json!({ "uri": "fixture://greeting" })).await;
        let uri = next_event(&events, |event| if let Event::Resource { uri, .. } = event { Some(uri) } else { None });
        assert_eq!(uri.await, "fixture://greeting");
        text_of(&host, "a", "add_tool", json!({ "name": "fresh" })).await;
        next_event(&events, |event| (event == Event::Tools { server: "a".into(), tool_count: 26 }).then_some(())).await;
        text_of(&host, "a", "log", json!({ "text": "hello" })).await;
        next_event(&events, |event| matches!(event, Event::Log { line, .. } if line == "[info] hello").then_some(()))
            .await;
        host.unsubscribe("a", "fixture://greeting").await.unwrap();
    }
}

#[tokio::test]
async fn by_default_servers_are_offered_nothing() {
    let raw = Fixture::raw("");
    let host = open(declaring([raw.row("a")]));
    assert_eq!(decoded(&text_of(&host, "a", "ping", json!({})).await)["result"], json!({}));
    for method in ["sampling/createMessage", "roots/list", "elicitation/create", "novel/thing"] {
        assert_eq!(decoded(&text_of(&host, "a", "ask", json!({ "method": method })).await)["error"]["code"], -32601);
    }
    for (fixture, modern) in every_way() {
        let host = open(declaring([fixture.row("a")]));
        // Tasks ask nothing of the app, and are declared only to a server that has them.
        let declared =
            if modern { json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } }) } else { json!({}) };
        assert_eq!(decoded(&text_of(&host, "a", "capabilities", json!({})).await), declared);
        assert!(host.call("a", "sample", json!({})).await.map_or(modern, |result| result.is_error()));
    }
}

#[tokio::test]
async fn forms_pages_and_roots_when_the_app_provides_them() {
    for (fixture, _) in every_way() {
        let root = new_home();
        let host = open(HostOptions {
            elicitation: true,
            roots: Some(vec![root.path().into()]),
            ..declaring([fixture.row("a")])
        });
        let form = host.call("a", "elicit", json!({}));
        let Message::Update(Update::Prompt(prompt)) = form.next().await else { panic!("no prompt") };
        assert!(matches!(&prompt.question, Question::Form { message, .. } if message == "What is your name?"));
        advance(300.0).await;
        host.answer(prompt.id, Answer::Accept(Some(json!({ "name": "Ada" }).into()))).unwrap();
        assert_eq!(decoded(&form.await.unwrap().text())["content"], json!({ "name": "Ada", "age": 30 }));

        let page = host.call("a", "elicit_url", json!({})).on_prompt(|prompt| async move {
            if json!(prompt)["url"] == "https://example.com/confirm" { Answer::Decline } else { Answer::Dismiss }
        });
        assert_eq!(decoded(&page.await.unwrap().text())["action"], "decline");
        assert_eq!(decoded(&text_of(&host, "a", "elicit", json!({})).await)["action"], "cancel");
        let roots = decoded(&text_of(&host, "a", "roots", json!({})).await);
        assert_eq!(roots["roots"][0]["name"], root.path().file_name().unwrap().to_str().unwrap());
    }
}

#[tokio::test]
async fn a_task_is_polled_to_its_end_behind_the_same_call() {
    for (fixture, _) in every_way().filter(|(_, modern)| *modern) {
        let host = open(HostOptions { elicitation: true, ..declaring([fixture.row("a")]) });
        assert_eq!(text_of(&host, "a", "task", json!({ "polls": 3 })).await, "task done");
        let failed = host.call("a", "task", json!({ "polls": 1, "then": "fail" })).await.unwrap_err();
        assert_eq!((failed.kind(), failed.may_have_run()), (ErrorKind::Server, true));
        let asking = host.call("a", "task", json!({ "polls": 1, "then": "elicit" }));
        let answered = asking.on_prompt(|_| async { Answer::Accept(Some(json!({ "name": "Ada" }).into())) }).await;
        assert!(answered.unwrap().text().contains("Ada"));

        let endless = host.call("a", "task", json!({ "polls": 1_000_000 }));
        assert!(matches!(endless.next().await, Message::Update(Update::Progress(_))));
        drop(endless);
        fixture.sees("cancelled task").await;
    }
}

#[tokio::test]
async fn arguments_are_mirrored_into_headers_as_text() {
    let fixture = Fixture::good("--era modern --http");
    let host = open(declaring([fixture.row("a")]));
    for (region, header) in [("west", "west"), ("a\r\nx: y", "=?base64?YQ0KeDogeQ==?=")] {
        assert_eq!(text_of(&host, "a", "route", json!({ "region": region })).await, header);
    }
}

#[tokio::test]
async fn structured_output_is_checked_on_request() {
    let schema = json!({ "type": "object", "properties": { "n": { "type": "integer" } } });

    let fixture = Fixture::listing(&json!([{ "name": "reply", "outputSchema": schema }]));
    let host = open(declaring([fixture.row("a")]));
    let call = |check_output| {
        host.call_with(
            "a",
            "reply",
            json!({ "raw": r#"{"content":[],"structuredContent":{"n":"x"}}"# }),
            CallOptions { check_output, timeout: None },
        )
    };
    assert!(call(None).await.is_ok());
    assert!(call(Some(true)).await.unwrap_err().cause().contains("outputSchema"));

    let good = Fixture::good("");
    let host = open(HostOptions { check_output: true, ..declaring([good.row("a")]) });
    assert_eq!(json!(host.call("a", "add", json!({ "a": 1, "b": 2 })).await.unwrap().structured())["sum"], 3);
}

#[tokio::test]
async fn values_that_are_not_the_forms_never_count_as_consent() {
    let fixture = Fixture::good("");
    let host = open(HostOptions { elicitation: true, ..declaring([fixture.row("a")]) });
    for values in [json!(false), json!([]), json!({ "action": "decline" })] {
        let form = host.call("a", "elicit", json!({}));
        host.answer(next_prompt(&form).await.id, Answer::Accept(Some(values.into()))).unwrap();
        assert_eq!(decoded(&form.await.unwrap().text()), json!({ "action": "cancel" }));
    }
}

#[test]
fn a_handler_can_wait_for_another_call() {
    let fixture = Fixture::good("");
    let host = toolberth::Host::open(HostOptions { elicitation: true, ..declaring([fixture.row("a")]) }).unwrap();
    let inner = host.clone();
    let form = host.call("a", "elicit", json!({})).on_prompt(move |_| {
        let name = inner.call("a", "echo", json!({ "text": "Ada" })).wait().unwrap().text();
        std::future::ready(Answer::Accept(Some(json!({ "name": name }).into())))
    });
    assert_eq!(decoded(&form.wait().unwrap().text())["content"]["name"], "Ada");
}

#[tokio::test]
async fn a_subscribed_address_comes_back_whole_though_it_quotes_a_variable() {
    let (fixture, uri) = (Fixture::good(""), "fixture://notes/shared-folder");
    let host = open(declaring([with_env(fixture.row("a"), "ROOT", "shared-folder")]));
    host.subscribe("a", uri).await.unwrap();
    let events = host.events();
    text_of(&host, "a", "touch", json!({ "uri": uri })).await;
    let heard = next_event(&events, |event| if let Event::Resource { uri, .. } = event { Some(uri) } else { None });
    assert_eq!(heard.await, uri);
}

#[tokio::test]
async fn a_tool_with_more_headers_than_a_request_can_carry_is_left_out() {
    let tool = |count: usize| {
        let property =
            |number| (format!("p{number}"), json!({ "type": "string", "x-mcp-header": format!("h{number}") }));
        let properties: serde_json::Map<_, _> = (0..count).map(property).collect();
        json!({ "name": format!("with_{count}"), "inputSchema": { "type": "object", "properties": properties } })
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!([tool(64), tool(65)]).to_string()).unwrap();
    let fixture = Fixture::raw(&format!("--http --modern --tools {}", file.path().display()));
    let host = open(declaring([fixture.row("a")]));
    let tools = host.list_tools("a").await.unwrap();
    assert_eq!(tools.iter().map(|tool| tool.name()).collect::<Vec<_>>(), ["with_64"]);
}

#[tokio::test]
async fn without_pairs_a_tools_schema_is_not_read() {
    let deep = (0..150).fold(json!({}), |inner, _| json!({ "not": inner }));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!(r#"[{{"name":"deep","inputSchema":{deep}}}]"#)).unwrap();
    let fixture = Fixture::raw(&format!("--tools {}", file.path().display()));
    let host = open(declaring([fixture.row("a")]));
    assert_eq!(host.arguments_from("a", "deep", vec![]).await.unwrap(), Json::EMPTY_OBJECT);
    assert_eq!(host.arguments_from("a", "depe", vec![]).await.unwrap_err().kind(), ErrorKind::NotFound);
}
