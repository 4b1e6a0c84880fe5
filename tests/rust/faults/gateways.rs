//! What gateways and load balancers do to a server: cookies, redirects, compression and wrong labels.

use serde_json::json;
use toolberth::{ErrorKind, HostOptions};

use super::{assert_error, assert_works, failure, serve};
use crate::support::{Fixture, declaring, open, text_of};

#[tokio::test]
async fn a_balancers_cookie_goes_back_beside_the_rows_own_and_to_no_other_connection() {
    assert_works(&serve("--sse --fault sticky").1).await;
    let (sticky, plain) = (Fixture::raw("--http --fault sticky"), Fixture::raw("--http"));
    let mut row = sticky.row("s");
    row.headers.insert("Cookie".into(), "lang=en".into());
    let host = open(declaring([row, plain.row("other")]));
    assert_eq!(text_of(&host, "s", "header", json!({ "name": "cookie" })).await, "lang=en; backend=b");
    assert_eq!(text_of(&host, "other", "header", json!({ "name": "cookie" })).await, "not set");
    assert_eq!(sticky.count("refused 404"), 0);
}

#[tokio::test]
async fn a_move_within_the_origin_is_followed_once_while_connecting() {
    for way in ["--http", "--http --modern", "--sse"] {
        for status in [301, 302, 308] {
            let (server, host) = serve(&format!("{way} --fault moved={status}"));
            assert_works(&host).await;
            assert_eq!(server.count(&format!("refused {status}")), 1);
        }
        assert_works(&serve(&format!("{way} --fault moved=307")).1).await;
    }
    let error = failure(&serve("--http --fault moved=303").1, "echo", json!({})).await;
    assert_error(&error, ErrorKind::Http, "/mcp/");
    let error = failure(&serve("--http --fault moved=302 --fault status=403").1, "echo", json!({})).await;
    assert_error(&error, ErrorKind::Http, "after a redirect to http://127.0.0.1");
}

#[tokio::test]
async fn a_call_is_not_repeated_for_a_redirect_that_may_follow_its_run() {
    for way in ["--http", "--http --modern"] {
        for status in [301, 302, 303] {
            let (server, host) = serve(way);
            let error = failure(&host, "redirect", json!({ "status": status, "to": "/done?ticket=t-123" })).await;
            assert_error(&error, ErrorKind::Http, "/done");
            assert!(error.may_have_run() && !error.to_string().contains("t-123"), "{error:?}");
            assert_works(&host).await;
            assert_eq!(server.count("call redirect"), 1);
        }
    }
}

#[tokio::test]
async fn redirects_in_a_circle_end() {
    let error = failure(&serve("--http --fault redirect=/mcp").1, "echo", json!({})).await;
    assert_error(&error, ErrorKind::Http, "redirects to");
}

#[tokio::test]
async fn a_body_is_read_for_what_it_is() {
    for flags in [
        "--http --fault gzip",
        "--http --modern --fault gzip --fault mislabelled",
        "--http --fault mislabelled",
        "--http --stream --fault mislabelled",
        "--sse --fault mislabelled",
        "--http --stream --fault unfinished-event",
        "--http --modern --stream --fault unfinished-event",
    ] {
        assert_works(&serve(flags).1).await;
    }
}

#[tokio::test]
async fn half_an_event_does_not_count() {
    let (_server, host) = serve("--http");
    assert_eq!(text_of(&host, "s", "cut", json!({ "resume": true, "half": true })).await, "resumed");
}

#[tokio::test]
async fn the_size_limit_holds_for_the_decoded_body() {
    let server = Fixture::raw("--http --fault gzip");
    let host = open(HostOptions { max_message_bytes: 100_000, ..declaring([server.row("s")]) });
    let error = failure(&host, "echo", json!({ "text": "a".repeat(500_000) })).await;
    assert_error(&error, ErrorKind::Limit, "max_message_bytes");
    assert_works(&host).await;
}
