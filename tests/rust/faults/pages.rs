//! A call that has to wait until the person has visited a page.

use serde_json::json;
use toolberth::{Answer, ErrorKind, Host, HostOptions, Operation, Question, ToolResult};

use super::{assert_error, failure, serve};
use crate::support::{Fixture, advance, declaring, eventually, new_home, next_prompt, open, with_env};

const NEVER: &str = "/no/such/file";

fn asking(flags: &str) -> (Fixture, Host) {
    let server = Fixture::raw(flags);
    let host = open(HostOptions { elicitation: true, max_input_rounds: 2, ..declaring([server.row("s")]) });
    (server, host)
}

/// The address of the next prompt.
async fn answer_page(host: &Host, call: &Operation<ToolResult>, answer: Answer) -> String {
    let prompt = next_prompt(call).await;
    host.answer(prompt.id, answer).unwrap();
    let Question::Url { url, .. } = prompt.question else { panic!("{prompt:?}") };
    url
}

async fn accept(host: &Host, call: &Operation<ToolResult>) -> String {
    answer_page(host, call, Answer::Accept(None)).await
}

#[tokio::test]
async fn each_page_is_shown_once_and_the_call_is_repeated_until_it_goes_through() {
    for (way, fresh) in [("", false), ("", true), ("--http", false), ("--http --stream", false), ("--sse", false)] {
        let ((server, host), folder) = (asking(way), new_home());
        let done = folder.path().join("done");
        let call = host.call("s", "visit", json!({ "until": done, "fresh": fresh }));
        assert!(accept(&host, &call).await.contains("first-page"));
        assert_eq!(server.count("call visit"), 1);
        assert!(accept(&host, &call).await.contains("second-page"));
        eventually("it has asked again", || server.count("call visit") >= 3).await;
        std::fs::write(done, "").unwrap();
        assert_eq!(call.await.unwrap().text(), "done");
    }
}

#[tokio::test]
async fn a_page_that_is_declined_or_cannot_be_shown_ends_a_call_that_has_not_run() {
    let server = Fixture::raw("");
    // A value that is masked in errors must not be masked in the address.
    let row = with_env(server.row("s"), "PLACE", "first-page");
    let host = open(HostOptions { elicitation: true, ..declaring([row]) });
    let call = host.call("s", "visit", json!({ "until": NEVER }));
    assert_eq!(accept(&host, &call).await, "https://example.com/first-page");
    answer_page(&host, &call, Answer::Decline).await;
    assert!(!call.await.unwrap_err().may_have_run() && server.count("call visit") == 1);

    let error = failure(&serve("").1, "visit", json!({ "until": NEVER })).await;
    assert_error(&error, ErrorKind::Server, "`elicitation`");
    assert!(!error.may_have_run());
}

#[tokio::test]
async fn the_same_number_without_web_pages_is_an_ordinary_error() {
    let (server, host) = asking("");
    let page = json!({ "mode": "url", "url": "file:///etc/hosts", "message": "" });
    for data in [json!(null), json!({ "elicitations": [] }), json!({ "elicitations": [page] })] {
        let error = json!({ "code": -32042, "message": "no", "data": data });
        let raw = format!(r#"{{"jsonrpc":"2.0","id":$ID,"error":{error}}}"#);
        assert!(failure(&host, "send", json!({ "raw": raw })).await.may_have_run());
    }
    assert_eq!(server.count("call send"), 3);
}

#[tokio::test]
async fn the_next_page_is_shown_once_the_server_announces_that_the_last_is_done() {
    // This limit runs out before a new page would be shown unannounced.
    let (server, login_timeout) = (Fixture::raw(""), std::time::Duration::from_secs(20));
    let host = open(HostOptions { elicitation: true, login_timeout, ..declaring([server.row("s")]) });
    let call = host.call("s", "visit", json!({ "until": NEVER, "fresh": true }));
    for url in [accept(&host, &call).await, accept(&host, &call).await] {
        let params = json!({ "elicitationId": url.rsplit('/').next() });
        let done = json!({ "jsonrpc": "2.0", "method": "notifications/elicitation/complete", "params": params });
        let raw = format!("{done}\n{}", r#"{"jsonrpc":"2.0","id":$ID,"result":{"content":[]}}"#);
        host.call("s", "send", json!({ "raw": raw })).await.unwrap();
    }
    assert!(accept(&host, &call).await.contains("first-page"));
}

#[tokio::test]
async fn ever_new_pages_and_forms_are_bounded() {
    let (server, host) = asking("");
    let call = host.call("s", "visit", json!({ "until": NEVER, "fresh": true }));
    for _ in 0..2 {
        accept(&host, &call).await;
        let sent = server.count("call visit");
        accept(&host, &call).await;
        eventually("it has asked again", || server.count("call visit") > sent).await;
        advance(31.0).await;
    }
    assert_error(&call.await.unwrap_err(), ErrorKind::Limit, "`max_input_rounds` is 2");
    let error = failure(&asking("--modern").1, "endless_input", json!({ "elicit": true })).await;
    assert_error(&error, ErrorKind::Limit, "`max_input_rounds` is 2");
}

#[tokio::test]
async fn rounds_with_state_alone_are_not_counted() {
    let ((server, host), folder) = (asking("--modern"), new_home());
    let done = folder.path().join("done");
    let call = host.call("s", "not_yet", json!({ "until": done, "page": true }));
    accept(&host, &call).await;
    eventually("it is past the limit on rounds", || server.count("call not_yet") >= 5).await;
    std::fs::write(done, "").unwrap();
    assert_eq!(call.await.unwrap().text(), "done");
}

#[tokio::test]
async fn they_are_bounded_by_time() {
    for (page, limit) in [(false, "`call_timeout`"), (true, "`login_timeout`")] {
        let server = Fixture::raw("--modern");
        let login_timeout = std::time::Duration::from_secs(20);
        let host = open(HostOptions { elicitation: true, login_timeout, ..declaring([server.row("s")]) });
        let call = host.call("s", "not_yet", json!({ "until": NEVER, "page": page }));
        if page {
            accept(&host, &call).await;
        }
        eventually("it has asked again", || server.count("call not_yet") >= 3).await;
        advance(if page { 21.0 } else { 60.0 }).await;
        assert_error(&call.await.unwrap_err(), ErrorKind::Timeout, limit);
    }
}
