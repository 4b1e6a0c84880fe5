//! When a chat keeps its list of tools, and how what the list lacks stays within reach.

use serde_json::{Value, json};
use toolberth::{Chat, ChatOptions, Format, Host, Mode, NoticeKind, Reply, ServerRow, Trust};

use crate::support::*;

const SEARCH_TOOLS: [&str; 2] = ["mcp_search_tools", "mcp_call_tool"];

fn one_tool(name: &str) -> Fixture {
    Fixture::listing(&json!([{ "name": name }]))
}

fn anthropic(host: &Host) -> Chat {
    host.chat(ChatOptions::new(Format::Anthropic).mode(Mode::Auto)).unwrap()
}

fn reopened(host: &Host, chat: &Chat) -> Chat {
    host.chat(ChatOptions { state: Some(chat.state()), ..ChatOptions::default() }).unwrap()
}

async fn finish(reply: &Reply, block: &str) {
    reply.run(json!({ "content": [{ "type": block }], "stop_reason": "end_turn" })).await.unwrap();
}

async fn told(reply: &Reply, name: &str, input: Value) -> String {
    let turn = json!({ "content": [{ "type": "tool_use", "id": "1", "name": name, "input": input }] });
    reply.run(turn).await.unwrap()[1].decode::<Value>().unwrap()["content"][0]["content"][0]["text"]
        .as_str()
        .unwrap()
        .into()
}

#[tokio::test]
async fn an_anthropic_chat_is_pinned_from_the_first_answer_that_may_hold_reasoning() {
    let (old, new) = (one_tool("old"), one_tool("new"));
    for (what, is_pinned) in
        [("text", false), ("thinking", true), ("redacted_thinking", true), ("run_calls", true), ("left", true)]
    {
        let host = open(declaring([old.row("a")]));
        let chat = anthropic(&host);
        let first = chat.reply("hi").await.unwrap();
        match what {
            "run_calls" => drop(first.run_calls(vec![]).await.unwrap()),
            "left" => {}
            block => finish(&first, block).await,
        }
        host.set_servers([old.row("a"), new.row("b")]).unwrap();
        for chat in [reopened(&host, &chat), chat] {
            let later = chat.reply("again").await.unwrap();
            let is_waiting = later.notices().iter().any(|notice| notice.kind == NoticeKind::Pinned);
            assert_eq!((later.tools() == first.tools(), is_waiting), (is_pinned, is_pinned), "{what}");
        }
    }
}

#[tokio::test]
async fn saving_in_the_middle_of_a_reply_pins_only_the_saved_chat() {
    let (old, new) = (one_tool("old"), one_tool("new"));
    let host = open(declaring([old.row("a")]));
    let chat = anthropic(&host);
    let first = chat.reply("hi").await.unwrap();
    let copy = reopened(&host, &chat);
    finish(&first, "text").await;
    host.set_servers([new.row("a")]).unwrap();
    assert_eq!(tool_names(&copy.reply("hi").await.unwrap()), ["a__old"]);
    assert_eq!(tool_names(&chat.reply("hi").await.unwrap()), ["a__new"]);
}

#[tokio::test]
async fn a_late_servers_tools_stay_within_reach_of_a_pinned_chat() {
    let (late, ready) = (Fixture::raw("--fault ignore=tools/list"), one_tool("forecast"));
    let host = open(declaring([trusted(late.row("a"))]));
    let chat = anthropic(&host);
    let first = chat.reply("hi");
    late.sees("request tools/list").await;
    advance(11.0).await;
    let first = first.await.unwrap();
    assert_eq!(tool_names(&first), SEARCH_TOOLS);
    finish(&first, "thinking").await;

    host.set_servers([trusted(ready.row("a"))]).unwrap();
    for chat in [reopened(&host, &chat), chat] {
        let later = chat.reply("again").await.unwrap();
        assert_eq!(later.tools(), first.tools());
        assert!(told(&later, "mcp_search_tools", json!({ "query": "forecast" })).await.contains("a__forecast"));
        let call = json!({ "name": "a__forecast", "arguments": { "day": 1 } });
        assert_eq!(told(&later, "mcp_call_tool", call).await, r#"{"day":1}"#);
    }
}

#[tokio::test]
async fn a_handle_and_never_narrow_the_list_until_it_is_pinned_and_the_search_after_that() {
    let fixture = one_tool("read");
    let rows = |trust| [trusted(fixture.row("a")), ServerRow { trust, ..fixture.row("b") }];
    let host = open(declaring(rows(Trust::Never)));
    let chat = anthropic(&host);
    let without_b = chat.reply("hi").await.unwrap();
    assert_eq!(tool_names(&without_b), ["a__read"]);
    finish(&without_b, "text").await;

    host.set_servers(rows(Trust::Always)).unwrap();
    let narrowed = chat.reply("@a hi").await.unwrap();
    assert_eq!(
        (narrowed.message(), tool_names(&narrowed)),
        ("hi", ["a__read", SEARCH_TOOLS[0], SEARCH_TOOLS[1]].map(String::from).into())
    );
    finish(&narrowed, "thinking").await;
    let found = async |message| {
        let reply = chat.reply(message).await.unwrap();
        assert_eq!((reply.tools(), reply.message()), (narrowed.tools(), message));
        let found = told(&reply, "mcp_search_tools", json!({ "query": "read" })).await;
        let ran = told(&reply, "mcp_call_tool", json!({ "name": "b__read" })).await == "{}";
        (found.contains("a__read"), found.contains("b__read"), ran)
    };
    assert_eq!(found("hi").await, (true, true, true));
    assert_eq!(found("@a hi").await, (true, false, false));
    assert_eq!(found("@b hi").await, (false, true, true));
    host.set_servers(rows(Trust::Never)).unwrap();
    assert_eq!(found("hi").await, (true, false, false));
}

#[tokio::test]
async fn a_chat_that_never_pins_needs_no_search_tools() {
    let fixture = one_tool("read");
    let host = open(declaring([fixture.row("a"), fixture.row("b")]));
    let chat = host
        .chat(ChatOptions { pin_tools: Some(false), ..ChatOptions::new(Format::Anthropic).mode(Mode::Auto) })
        .unwrap();
    for (message, tool) in [("@a hi", "a__read"), ("@b hi", "b__read")] {
        let reply = chat.reply(message).await.unwrap();
        assert_eq!(tool_names(&reply), [tool]);
        finish(&reply, "thinking").await;
    }
}

#[tokio::test]
async fn a_row_that_is_repaired_later_stays_within_reach_of_a_pinned_chat() {
    let (home, fixture) = (new_home(), one_tool("read"));
    let host = switched_on(at_home(home.path())).await;
    let broken = host.save_server(toolberth::ServerRow { command: None, ..fixture.row("a") }).await.unwrap().row;
    let chat = anthropic(&host);
    finish(&chat.reply("hi").await.unwrap(), "thinking").await;
    host.save_server(toolberth::ServerRow { id: broken.id, ..fixture.row("a") }).await.unwrap();
    let reply = chat.reply("hi").await.unwrap();
    assert!(told(&reply, &tool_names(&reply)[0], json!({ "query": "read" })).await.contains("a__read"));
}

#[tokio::test]
async fn a_reply_while_the_switch_is_off_pins_nothing_that_the_provider_does_not_bind() {
    let (home, fixture) = (new_home(), one_tool("read"));
    let host = open(toolberth::HostOptions { servers: [fixture.row("a")].into(), ..at_home(home.path()) });
    let options = ChatOptions { pin_tools: Some(true), ..ChatOptions::new(Format::OpenAi).mode(Mode::Auto) };
    let chat = host.chat(options).unwrap();
    chat.reply("hi").await.unwrap().run_calls(Vec::new()).await.unwrap();
    host.set_enabled(true).await.unwrap();
    assert_eq!(tool_names(&chat.reply("hi").await.unwrap()), ["a__read"]);
}
