//! Answers that are odd, broken or surrounded by noise.

use serde_json::json;
use toolberth::ErrorKind;

use super::{EVERY_WAY, assert_error, assert_works, failure, serve};
use crate::support::text_of;

#[tokio::test]
async fn noise_on_stdout_is_logged_and_skipped() {
    let (server, host) = serve("--fault stdout-noise --fault bom --fault crlf");
    assert_works(&host).await;
    let log = host.logs("s").unwrap().join("\n");
    assert!(log.contains("Server ready") && log.contains("listening"), "{log}");
    assert_eq!(server.count("start"), 1);
}

#[tokio::test]
async fn crlf_and_ids_echoed_as_strings_are_understood() {
    for way in EVERY_WAY {
        assert_works(&serve(&format!("{way} --fault crlf --fault string-ids")).1).await;
    }
}

#[tokio::test]
async fn a_flood_of_stderr_blocks_nothing_and_little_of_it_is_kept() {
    let (_server, host) = serve("--fault stderr-flood");
    for _ in 0..3 {
        assert_works(&host).await;
    }
    let log = host.logs("s").unwrap().concat();
    assert!(log.starts_with("flood") && log.len() < 10_000, "{}", log.len());
}

#[tokio::test]
async fn unknown_blocks_unknown_fields_and_huge_integers_arrive_intact() {
    for way in EVERY_WAY {
        let (_server, host) = serve(way);
        let result = host.call("s", "unknown", json!({})).await.unwrap();
        let blocks: Vec<_> = result.content().iter().map(|block| block.json().to_string()).collect();
        assert_eq!(
            blocks,
            [r#"{"type":"text","text":"known","shade":"blue"}"#, r#"{"type":"hologram","frames":[1,2]}"#]
        );
        assert_eq!(result.structured().unwrap().as_str(), r#"{"z":123456789012345678901234567890,"a":1.10}"#);
        assert_eq!(result.json().get("novel").unwrap().as_str(), r#"{"kept":true}"#);

        let arguments = toolberth::Json::parse("{\"z\":\n123456789012345678901234567890}").unwrap();
        let echoed = host.call("s", "arguments", arguments).await.unwrap().text();
        assert!(echoed.ends_with("123456789012345678901234567890}"), "{echoed}");
    }
}

#[tokio::test]
async fn half_a_surrogate_pair_becomes_the_replacement_character() {
    for way in EVERY_WAY {
        assert_eq!(text_of(&serve(way).1, "s", "half_surrogate", json!({})).await, "a\u{fffd}b");
    }
}

#[tokio::test]
async fn an_answer_of_the_wrong_shape_fails_its_call_without_a_timeout() {
    let messages = [
        r#"{"jsonrpc":"2.0","id":$ID}"#,
        r#"{"jsonrpc":"2.0","id":$ID,"result":null}"#,
        r#"{"jsonrpc":"2.0","id":$ID,"result":[42]}"#,
        r#"{"jsonrpc":"2.0","id":$ID,"result":{"content":"not a list"}}"#,
        r#"{"jsonrpc":"2.0","id":$ID,"result":{"resultType":"novel"}}"#,
        r#"{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"cut"#,
        r#"{"result":{"structuredContent":{"mean":NaN}},"jsonrpc":"2.0","id":$ID}"#,
    ];
    for way in EVERY_WAY {
        let (server, host) = serve(way);
        for raw in messages {
            let error = failure(&host, "send", json!({ "raw": raw })).await;
            assert!(error.kind() == ErrorKind::Protocol && error.may_have_run(), "{raw}: {error:?}");
        }
        assert_works(&host).await;
        assert_eq!(server.count("request tools/list"), 1, "the connection is kept");
    }
}

#[tokio::test]
async fn a_sloppy_answer_whose_meaning_is_plain_is_taken() {
    let result = r#"{"content":[{"type":"text","text":"fine"}]}"#;
    let messages = [
        format!(r#"{{"id":$ID,"result":{result}}}"#),
        format!(r#"{{"jsonrpc":"2.0","id":$ID.0,"result":{result},"error":null}}"#),
        format!(r#"{{"jsonrpc":"2.0","\u0069d":$ID,"result":{result}}}"#),
        format!(r#"[{{"jsonrpc":"2.0","id":999999,"result":{{}}}},{{"jsonrpc":"2.0","id":$ID,"result":{result}}}]"#),
    ];
    for way in EVERY_WAY {
        let (_server, host) = serve(way);
        for raw in &messages {
            assert_eq!(text_of(&host, "s", "send", json!({ "raw": raw })).await, "fine");
        }
        let raw = r#"{"jsonrpc":"2.0","id":$ID,"error":"just words"}"#;
        assert_error(&failure(&host, "send", json!({ "raw": raw })).await, ErrorKind::Server, "just words");
    }
}

#[tokio::test]
async fn a_second_answer_is_ignored() {
    for way in EVERY_WAY {
        let (_server, host) = serve(way);
        assert_eq!(text_of(&host, "s", "twice", json!({})).await, "first");
        assert_works(&host).await;
    }
}
