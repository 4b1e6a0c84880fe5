//! A process that does not keep to one message a line, or does not say which call failed.

use serde_json::json;
use toolberth::ErrorKind;

use super::{assert_error, assert_works, failure, serve};
use crate::support::text_of;

const ANSWER: &str = r#"{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"fine"}]}}"#;
const UNNAMED_ERROR: &str = r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"cannot parse"}}"#;

#[tokio::test]
async fn an_answer_is_found_after_text_over_several_lines_or_behind_a_header() {
    let indented = format!("{:#}\n", serde_json::from_str::<serde_json::Value>(&ANSWER.replace("$ID", "0")).unwrap());
    let (_server, host) = serve("");
    for raw in [
        // The id has one digit yet.
        format!("Content-Length: {}\r\nContent-Type: application/json\r\n\r\n{ANSWER}", ANSWER.len() - 2),
        format!("working...{ANSWER}\n"),
        format!("[INFO] working...{ANSWER}\n"),
        format!("\x1b[32mworking...\x1b[0m{ANSWER}\n"),
        format!("\r 50% {{half}}\r100%{ANSWER}\r\n"),
        indented.replace(r#""id": 0"#, r#""id": $ID"#),
        format!("{{\n  unfinished: 'dump',\n{ANSWER}\n"),
        format!("Content-Length: 12\n\n{ANSWER}\n"),
    ] {
        assert_eq!(text_of(&host, "s", "print", json!({ "raw": raw })).await, "fine", "{raw}");
    }
    assert!(host.logs("s").unwrap().iter().any(|line| line == "working..."));
    assert_works(&host).await;
}

#[tokio::test]
async fn a_message_in_a_log_is_not_taken_for_the_answer() {
    let (_server, host) = serve("");
    let other = ANSWER.replace("fine", "another server's");
    let indented = format!("{{\n  {}\n}}", &other[1..other.len() - 1]);
    let unversioned = r#""id":$ID,"error":"rate limited""#;
    for log in [
        format!("upstream said: {other}\nsending {}", &other[..50]),
        format!("INFO upstream replied {other}"),
        format!("12:00:01 - INFO - {other}"),
        format!("\x1b[32mreceived:\x1b[0m{other}"),
        format!("[DEBUG] sending: {other}"),
        format!("[DEBUG]{other}"),
        format!("received:\n{indented}"),
        format!("\x1b[32mreceived: \x1b[0m\r\n\n{indented}"),
        format!("received:\n  {other}"),
        format!("WARN retrying job {{{unversioned}}}"),
        format!("retrying...{{{unversioned}}}"),
        format!("{{\n  {unversioned}\n}}"),
        "a proper line counts even below a label:".into(),
    ] {
        assert_eq!(text_of(&host, "s", "print", json!({ "raw": format!("{log}\n{ANSWER}\n") })).await, "fine", "{log}");
    }
}

#[tokio::test]
async fn an_answer_that_is_broken_over_lines_fails_at_once() {
    let (_server, host) = serve("");
    let error = failure(&host, "send", json!({ "raw": ANSWER.replace(r#""result""#, "\n\"result\"") })).await;
    assert_error(&error, ErrorKind::Protocol, "several lines");
    assert_works(&host).await;
}

#[tokio::test]
async fn an_error_without_an_id_fails_the_one_call_that_is_left() {
    let (server, host) = serve("");
    let error = failure(&host, "send", json!({ "raw": UNNAMED_ERROR })).await;
    assert_error(&error, ErrorKind::Server, "cannot parse");
    assert!(error.may_have_run());

    let innocent = host.call("s", "sleep", json!({ "ms": 300 }));
    server.sees("call sleep").await;
    assert_error(&failure(&host, "send", json!({ "raw": UNNAMED_ERROR })).await, ErrorKind::Server, "cannot parse");
    assert_eq!(innocent.await.unwrap().text(), "slept");
}

#[tokio::test]
async fn an_error_without_an_id_after_a_cancellation_fails_no_call() {
    let (server, host) = serve("");
    drop(super::under_way(&host, "hang", json!({})).await);
    server.sees("cancelled hang").await;
    assert_eq!(text_of(&host, "s", "send", json!({ "raw": format!("{UNNAMED_ERROR}\n{ANSWER}") })).await, "fine");
}
