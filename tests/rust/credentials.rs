//! No credential reaches a model or a saved chat, and nothing else is altered on the way.

use serde_json::{Value, json};
use toolberth::{AppResult, Chat, ChatOptions, Format, HostOptions, ManagedServer, Mode, ReplyOptions, ServerRow};

use crate::support::*;

const MASK: &str = "[credential-hidden-by-toolberth]";
/// Its start and its end have no other spelling, so a test can look for them.
const KEY: &str = "PLANTED9/é+&\"\\ x=7ENDING";

fn assert_clean(seen: &str) {
    assert!(!seen.contains("PLANT") && !seen.contains("ENDING"), "{seen:.3000}");
}

fn planted(fixture: &Fixture) -> ServerRow {
    with_env(with_env(trusted(fixture.row("a")), "API_KEY", KEY), "TABLE", "orders")
}

fn text(text: &str) -> Value {
    json!({ "content": [{ "type": "text", "text": text }] })
}

fn reply_of(result: &Value) -> (&'static str, Value) {
    ("a__reply", json!({ "raw": result.to_string() }))
}

/// What the model is told of a result, which the call itself does not spell.
async fn shown(chat: &Chat, result: &Value) -> String {
    run(&chat.reply("hi").await.unwrap(), &[reply_of(result)]).await.remove(0)
}

#[tokio::test]
async fn a_credential_is_masked_in_every_spelling_and_its_neighbours_stay() {
    let fixture = Fixture::raw("");
    let host = open(declaring([planted(&fixture)]));
    let chat = open_chat(&host);
    let spellings = [
        KEY,
        r#"PLANTED9/é+&\"\\ x=7ENDING"#,
        r#"PLANTED9\/\u00e9\u002B\u0026\"\\ x\u003d7ENDING"#,
        r#"PLANTED9/\\u00e9+&\\\"\\\\ x=7ENDING"#,
        r#"\u0050\u004cANTED9/é+&\"\\ x=7ENDIN\u0047"#,
        "PLANTED9%2F%C3%A9%2B%26%22%5C%20x%3D7ENDING",
        "PLANTED9%2f%c3%a9%2b%26%22%5c+x%3d7ENDING",
        r"PLANTED9&#x2F;é+&amp;&quot;\ x=7ENDING",
    ];
    for spelling in spellings {
        let told = shown(&chat, &text(&format!("12 orders, key={spelling}; more orders"))).await;
        assert_eq!(told, format!("12 orders, key={MASK}; more orders"), "{spelling}");
    }
    // The base64 of `me:` and the key, and of `you:` and the key.
    for encoded in ["bWU6UExBTlRFRDkvw6krJiJcIHg9N0VORElORw==", "eW91OlBMQU5URUQ5L8OpKyYiXCB4PTdFTkRJTkc="] {
        let told = shown(&chat, &text(encoded)).await;
        assert!(told.contains(MASK) && told.len() < MASK.len() + 12, "{told}");
    }
    assert_eq!(text_of(&host, "a", "echo", json!({ "text": KEY })).await, KEY);
}

#[tokio::test]
async fn a_credential_is_in_no_message_list_record_or_state_however_the_server_echoes_it() {
    let about = format!("Uses {KEY} for orders.");
    let schema = json!({ "properties": { "key": { "default": KEY, "description": about, "enum": [KEY, "orders"] } } });
    let described = json!({ "name": "described", "title": about, "description": about, "inputSchema": schema });
    let fixture = Fixture::listing(
        &json!([described, { "name": format!("use {KEY}") }, { "name": "reply" }, { "name": "send" }]),
    );
    let host = open(declaring([planted(&fixture)]));
    let message = |members: Value| {
        let members = members.to_string();
        ("a__send", json!({ "raw": format!(r#"{{"jsonrpc":"2.0","id":$ID,{}"#, &members[1..]) }))
    };
    let progress = json!({ "jsonrpc": "2.0", "method": "notifications/progress", "params": { "progressToken": "$ID", "message": about } });
    let blocks = json!([
        { "type": "resource", "resource": { "uri": format!("db://{KEY}"), "text": about } },
        { "type": "resource_link", "uri": "db://orders", "name": KEY, "description": "x".repeat(1985) + " " + KEY },
        { "type": KEY },
    ]);
    let made = [
        reply_of(&json!({ "content": blocks, "structuredContent": { KEY: [about] } })),
        reply_of(&json!({ "content": text(&about)["content"], "isError": true })),
        message(json!({ "error": { "code": 1, "message": about, "data": { "sent": about } } })),
        (
            "a__send",
            json!({ "raw": format!("{progress}\n{}", r#"{"jsonrpc":"2.0","id":$ID,"result":{"content":[]}}"#) }),
        ),
        ("a__described", json!({ "key": "other" })),
    ];
    for format in [Format::OpenAi, Format::OpenAiResponses, Format::Anthropic, Format::Gemini, Format::Mcp] {
        let chat =
            host.chat(ChatOptions { pin_tools: Some(true), ..ChatOptions::new(format).mode(Mode::Auto) }).unwrap();
        let reply = chat.reply("hi").await.unwrap();
        let call = |(name, arguments): &(&str, Value)| toolberth::Call {
            id: None,
            name: (*name).into(),
            arguments: Some(arguments.clone().into()),
        };
        let messages = reply.run_calls(made.iter().map(call).collect()).await.unwrap();
        let for_framework = (chat.tools().await.unwrap(), chat.call_tool(made[0].0, made[0].1.clone()).await.unwrap());
        let seen = json!([reply.request(), messages, reply.notices(), chat.records(), chat.state(), for_framework])
            .to_string();
        assert_clean(&seen);
        assert!(!seen.contains("[secret] for") && !seen.contains("for [secret]"), "{seen}");
        assert_eq!(chat.records()[3].progress.clone().unwrap().message, Some(format!("Uses {MASK} for orders.")));
        assert_eq!(json!(chat.records()[2].error)["data"]["sent"], format!("Uses {MASK} for orders."));
    }
}

#[tokio::test]
async fn no_cut_leaves_half_a_credential() {
    let fixture = Fixture::raw("");
    let chat = open_chat(&open(declaring([planted(&fixture)])));
    let result = text(&format!("{} {KEY} {KEY} {}", "x".repeat(20), "y".repeat(200)));
    for limit in 50..150 {
        let reply =
            chat.reply_with("hi", ReplyOptions { max_result_bytes: Some(limit), ..Default::default() }).await.unwrap();
        let told = run(&reply, &[reply_of(&result)]).await.remove(0);
        assert!(told.len() <= limit && !told.contains('P') && !told.contains('G'), "{told}");
    }
}

#[tokio::test]
async fn the_credentials_of_servers_that_never_ran_are_masked_too() {
    let tools = json!([{ "name": "reply", "description": "Like PLANTED-4." }]);
    let (home, fixture) = (new_home(), Fixture::listing(&tools));
    let stored = row(json!({
        "name": "off", "enabled": false, "command": "x", "args": ["--token", "PLANTED-2"],
        "env": { "DATABASE_URL": "postgres://app:PLANTED-3@db/orders", "HEADERS": r#"{"X-Api-Key": "PLANTED-4"}"#, "CLIENT_ID": "x7Kq2mZp9Lw4Tb8Rv3Nc6Yd1" },
    }));
    let first = switched_on(at_home(home.path())).await;
    first.save_server(stored).await.unwrap();
    let declared =
        [trusted(fixture.row("a")), with_env(ServerRow::command("other", "x", [""; 0]), "PASSWORD", "PLANTED-1")];
    let host = open(HostOptions { servers: declared.into(), ..at_home(home.path()) });
    let managed = ManagedServer {
        name: Some("m".into()),
        url: "http://localhost:1".into(),
        bearer: Some("PLANTED-5".into()),
        ..Default::default()
    };
    host.set_managed_servers(vec![managed]).unwrap();

    let chat = host.chat(ChatOptions::new(Format::OpenAi).servers(["a"])).unwrap();
    assert_clean(chat.reply("hi").await.unwrap().tools().as_str());
    let file = "PLANTED-1 PLANTED-2 postgres://app:PLANTED-3@db/orders PLANTED-4 PLANTED-5 x7Kq2mZp9Lw4Tb8Rv3Nc6Yd1";
    let expected = "# # postgres://app:#@db/orders # # x7Kq2mZp9Lw4Tb8Rv3Nc6Yd1".replace('#', MASK);
    assert_eq!(shown(&chat, &text(file)).await, expected);
    assert_clean(chat.state().as_str());
}

#[tokio::test]
async fn a_password_that_is_a_plain_word_is_masked_only_in_its_place() {
    let fixture = Fixture::raw("");
    let address = "postgres://postgres:postgres@db/orders";
    let chat = open_chat(&open(declaring([with_env(trusted(fixture.row("a")), "DATABASE_URL", address)])));
    let told = shown(&chat, &text(&format!("postgres at {address}"))).await;
    assert_eq!(told, format!("postgres at postgres://postgres:{MASK}@db/orders"));
}

#[tokio::test]
async fn logs_mask_every_stored_value_and_the_credentials_inside_them() {
    let fixture = Fixture::good("");
    let host = open(declaring([with_env(planted(&fixture), "DATABASE_URL", "postgres://app:hunter2@db/shop")]));
    text_of(&host, "a", "log", json!({ "text": "no orders: bad password hunter2" })).await;
    eventually("it is logged", || host.logs("a").unwrap().contains(&"no [secret]: bad password [secret]".into())).await;
}

#[tokio::test]
async fn the_mask_is_never_written_back_and_the_apps_results_are_masked_too() {
    let fixture = Fixture::raw("");
    let options = ReplyOptions { app_tools: vec!["own".into()], ..Default::default() };
    let reply = open_chat(&open(declaring([planted(&fixture)]))).reply_with("hi", options).await.unwrap();
    let content = json!({ "text": format!("KEY={MASK}") });
    let escaped = json!(content.to_string().replace('-', "\\u002d"));
    let told =
        run(&reply, &[("a__echo", content.clone()), ("a__echo", escaped), ("own", content), ("own", json!({}))]).await;
    assert!(told.len() == 3 && told.iter().all(|told| told.contains("Edit around it")), "{told:?}");
    assert_eq!(fixture.count("call"), 0);
    assert_clean(&json!(reply.complete(vec![AppResult::Text(KEY.into())]).unwrap()).to_string());
}
