//! Input whose cost a server or a model chooses. The benchmark times what it does to other servers.

use serde_json::{Value, json};
use toolberth::{CallOptions, ErrorKind, HostOptions};

use super::{EVERY_WAY, assert_error, assert_works, failure, serve, under_way};
use crate::support::apart::{cap, with_environment};
use crate::support::{Fixture, declaring, open, open_chat, run, tool_names, trusted};

/// For `repeat`: a result whose member `key` is `open`, `count` times `piece`, and `close`.
fn result_with(key: &str, [open, piece, close]: [&str; 3], count: usize) -> Value {
    let start = format!(r#"{{"jsonrpc":"2.0","id":$ID,"result":{{"content":[],"{key}":{open}"#);
    json!({ "start": start, "piece": piece, "count": count, "end": format!("{close}}}}}") })
}

#[tokio::test]
async fn a_message_past_the_limit_fails_its_own_call_wherever_its_id_stands() {
    for way in EVERY_WAY {
        let server = Fixture::raw(way);
        let host = open(HostOptions { max_message_bytes: 1 << 20, ..declaring([server.row("s")]) });
        let bystander = under_way(&host, "hang", json!({})).await;
        let id_last = json!({
            "start": r#"{"result":{"content":[],"structuredContent":{"id":1,"text":""#,
            "piece": "x", "count": 5 << 20, "end": r#""}},"jsonrpc":"2.0","id":$ID}"#,
        });
        for (tool, arguments) in [("big", json!({ "bytes": 5 << 20 })), ("repeat", id_last)] {
            assert_error(&failure(&host, tool, arguments).await, ErrorKind::Limit, "`max_message_bytes`");
        }
        assert_works(&host).await;
        bystander.cancel();
        assert_eq!(
            (bystander.await.unwrap_err().kind(), server.count("request tools/list")),
            (ErrorKind::Cancelled, 1)
        );
    }
}

#[test]
fn no_shape_of_a_result_takes_many_times_its_size() {
    with_environment(&[], async || {
        let server = Fixture::raw("");
        let host = open(declaring([trusted(server.row("s"))]));
        assert_works(&host).await;
        if cfg!(target_os = "linux") {
            cap!(RLIMIT_DATA, 96 << 20);
        }
        let wide_block = result_with("content", [r#"[{"type":"text","text":"found""#, r#","":0"#, "}]"], 1_500_000);
        for (arguments, words) in [
            (result_with("content", ["[{}", ",{}", "]"], 2_000_000), "more than 1000000 blocks"),
            (result_with("content", ["[{}", ",{}", "]"], 900_000), "[Cut: "),
            (result_with("a", ["0", r#","":0"#, ""], 1_500_000), "more than 256 keys"),
            (wide_block, "found"),
        ] {
            let told = run(&open_chat(&host).reply("hi").await.unwrap(), &[("s__repeat", arguments)]).await;
            assert!(told[0].contains(words), "{:.300}", told[0]);
        }
        assert_eq!(server.count("start"), 1);
    });
}

#[tokio::test]
async fn what_steers_a_call_has_a_size_limit_of_its_own() {
    let (_server, host) = serve("--modern");
    let state = result_with("requestState", ["\"", "x", r#"","resultType":"input_required""#], 2 << 20);
    assert_error(&failure(&host, "repeat", state).await, ErrorKind::Limit, "request for input is past the limit");
    let error = json!({
        "start": r#"{"jsonrpc":"2.0","id":$ID,"error":{"code":1,"message":"no","data":""#,
        "piece": "x", "count": 2 << 20, "end": "\"}}",
    });
    let error = failure(&host, "repeat", error).await;
    assert_eq!((error.code(), error.data()), (Some(1), None));
}

#[test]
fn a_check_that_would_not_end_is_left_to_the_server() {
    with_environment(&[], async || {
        cap!(RLIMIT_CPU, 20);
        let nest = |depth, keyword: &str| {
            let wrap = |inner, _| json!({ "allOf": [inner], keyword: false });
            (0..depth).fold(json!({ "type": "object", "properties": { "text": { "maxLength": 1 } } }), wrap)
        };
        let strong = json!({ "properties": { "text": { "pattern": r"(?=.*[A-Z])(?=.*\d).{8,}" } } });
        let patterns = (0..20_000).map(|number| (format!("^\\w{{100}}{number}"), json!({})));
        let many = json!({ "patternProperties": patterns.collect::<serde_json::Map<_, _>>() });
        let long = "a".repeat(200_000);
        for (schema, text, is_refused) in [
            (&strong, "weak", true),
            (&strong, &long, false),
            (&nest(2, "unevaluatedProperties"), "long", true),
            (&nest(28, "unevaluatedProperties"), "a", false),
            (&many, "a", false),
        ] {
            let server = Fixture::listing(
                &json!([{ "name": "t", "inputSchema": schema }, { "name": "reply", "outputSchema": schema }]),
            );
            let host = open(declaring([trusted(server.row("s"))]));
            let reply = open_chat(&host).reply("hi").await.unwrap();
            assert!(!tool_names(&reply).is_empty());
            run(&reply, &[("s__t", json!({ "text": text }))]).await;
            assert_eq!(server.count("call t") == 0, is_refused, "{text:.20}");

            let raw = json!({ "raw": json!({ "structuredContent": { "text": text } }).to_string() });
            let checked = CallOptions { check_output: Some(true), ..CallOptions::default() };
            assert_eq!(host.call_with("s", "reply", raw, checked).await.is_err(), is_refused);
        }
    });
}

#[tokio::test]
async fn the_references_of_many_tools_share_one_room() {
    let level = |number: usize| {
        let below = json!({ "$ref": format!("#/$defs/d{}", number + 1) });
        (
            format!("d{number}"),
            json!({ "type": "object", "description": "x".repeat(400), "properties": { "a": below, "b": below } }),
        )
    };
    let definitions: serde_json::Map<_, _> = (0..7).map(level).chain([("d7".into(), json!({}))]).collect();
    let schema = json!({ "$ref": "#/$defs/d0", "$defs": definitions });
    let mut sizes = Vec::new();
    for count in [1, 400] {
        let server = Fixture::listing(
            &(0..count).map(|number| json!({ "name": format!("t{number}"), "inputSchema": schema })).collect(),
        );
        let cost = open(declaring([server.row("s")])).tool_cost("s", toolberth::Format::OpenAi).await.unwrap();
        assert_eq!(cost.tool_count, count);
        sizes.push(cost.bytes);
    }
    assert!(sizes[0] > 50_000 && sizes[1] < 10_000_000, "{sizes:?}");
}
