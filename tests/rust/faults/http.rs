//! Sessions, statuses and streams.

use serde_json::json;
use toolberth::{ErrorKind, ServerRow};

use super::{assert_error, assert_works, failure, serve, under_way};
use crate::support::{Fixture, advance, declaring, eventually, open, status_of, text_of};

const OVER_HTTP: [&str; 3] = ["--http", "--http --modern", "--sse"];

#[tokio::test]
async fn a_forgotten_session_gives_one_new_handshake_and_each_call_runs_once() {
    let (server, host) = serve("--http");
    text_of(&host, "s", "expire", json!({})).await;
    let calls: Vec<_> = (0..20).map(|number| host.call("s", "echo", json!({ "text": number.to_string() }))).collect();
    for (number, call) in calls.into_iter().enumerate() {
        assert_eq!(call.await.unwrap().text(), number.to_string());
    }
    let counts = ["request initialize", "request tools/list", "call echo"].map(|line| server.count(line));
    assert_eq!(counts, [2, 2, 20]);
}

#[tokio::test]
async fn a_call_is_sent_again_only_once() {
    let (server, host) = serve("--http --fault always-expired");
    let error = failure(&host, "echo", json!({})).await;
    assert_error(&error, ErrorKind::Disconnected, "404");
    assert!(!error.may_have_run());
    assert_eq!(server.count("refused 404 tools/call"), 2);
}

#[tokio::test]
async fn a_400_that_says_the_session_is_unknown_costs_no_call() {
    let (server, host) = serve("--http");
    text_of(&host, "s", "expire", json!({ "status": 400 })).await;
    assert_works(&host).await;
    assert_eq!([server.count("request initialize"), server.count("call echo")], [2, 1]);
}

#[tokio::test]
async fn a_session_outlasts_failures_until_three_come_in_a_row() {
    for way in ["--http", "--sse"] {
        let (server, host) = serve(way);
        for status in [400, 500, 502, 503, 504] {
            let burst: Vec<_> = (0..5).map(|_| host.call("s", "http_error", json!({ "status": status }))).collect();
            for call in burst {
                assert_eq!(call.await.unwrap_err().code(), Some(status));
            }
            assert_works(&host).await;
        }
        assert_eq!([server.count("request initialize"), server.count("delete")], [1, 0]);
    }
    let (server, host) = serve("--http");
    text_of(&host, "s", "expire", json!({ "status": 503 })).await;
    for _ in 0..3 {
        assert_error(&failure(&host, "pid", json!({})).await, ErrorKind::Http, "503");
    }
    assert_works(&host).await;
    assert_eq!(server.count("request initialize"), 2);
}

#[tokio::test]
async fn retry_after_is_waited_out_if_the_call_has_the_time() {
    let (server, host) = serve("--http");
    let error = failure(&host, "http_error", json!({ "status": 503, "retry_after": "20" })).await;
    assert_eq!(error.hint(), Some("Try again in 20 s."));
    let waiting = host.call("s", "pid", json!({}));
    host.refresh_tools("s").await.unwrap();
    assert_eq!(server.count("call pid"), 0);
    advance(21.0).await;
    waiting.await.unwrap();

    let past = "Wed, 21 Oct 2015 07:28:00 GMT";
    for (retry_after, tries) in [(past, 6), ("100", 1)] {
        let before = server.count("call http_error");
        let error = failure(&host, "http_error", json!({ "status": 429, "retry_after": retry_after })).await;
        assert_eq!(
            (error.code(), error.may_have_run(), server.count("call http_error") - before),
            (Some(429), false, tries)
        );
    }
    assert_works(&host).await;
    assert_eq!(server.count("request initialize"), 1);
}

#[tokio::test]
async fn a_server_without_sessions_is_probed_again_when_it_stops_understanding() {
    let (server, host) = serve("--http --modern");
    for (status, probes) in [(429, 1), (500, 1), (400, 2)] {
        failure(&host, "http_error", json!({ "status": status })).await;
        assert_works(&host).await;
        assert_eq!(server.count("request server/discover"), probes);
    }
}

#[tokio::test]
async fn any_success_accepts_a_notification() {
    for way in ["--http", "--sse"] {
        for fault in ["notification-status=200", "notification-status=204", "notification-text"] {
            assert_works(&serve(&format!("{way} --fault {fault}")).1).await;
        }
    }
}

#[tokio::test]
async fn an_error_page_ends_its_own_call_with_the_status_and_a_short_excerpt() {
    for way in OVER_HTTP {
        let (server, host) = serve(way);
        let bystander = under_way(&host, "hang", json!({})).await;
        let error = failure(&host, "http_error", json!({ "status": 502 })).await;
        assert_error(&error, ErrorKind::Http, "Something broke");
        assert!(error.code() == Some(502) && error.may_have_run() && error.cause().len() < 400, "{error:?}");
        assert_works(&host).await;
        bystander.cancel();
        assert_eq!(bystander.await.unwrap_err().kind(), ErrorKind::Cancelled);
        assert_eq!(server.count("call http_error"), 1);
    }
}

#[tokio::test]
async fn a_refused_handshake_names_the_status_and_hides_the_key() {
    for way in OVER_HTTP {
        for status in [403, 404, 500] {
            let server = Fixture::raw(&format!("{way} --fault status={status} --fault leak-header=x-key"));
            let mut row = server.row("s");
            row.headers.insert("x-key".into(), "hunter2-hunter2".into());
            let error = failure(&open(declaring([row])), "echo", json!({})).await;
            assert_error(&error, ErrorKind::Http, &format!("HTTP {status}"));
            assert!(error.cause().contains("You sent [secret]") && !error.may_have_run(), "{error:?}");
        }
    }
}

#[tokio::test]
async fn a_call_whose_connection_or_stream_is_cut_may_have_run_and_is_not_repeated() {
    for way in OVER_HTTP {
        let (server, host) = serve(way);
        for (tool, arguments) in [("hang_up", json!({})), ("cut", json!({})), ("cut", json!({ "abrupt": true }))] {
            assert_error(&failure(&host, tool, arguments).await, ErrorKind::Disconnected, "may have run");
            assert_works(&host).await;
        }
        assert_eq!((server.count("call hang_up"), server.count("call cut")), (1, 2));
    }
}

#[tokio::test]
async fn a_cut_stream_is_resumed_where_the_protocol_allows() {
    for abrupt in [false, true] {
        let arguments = json!({ "resume": true, "abrupt": abrupt });
        let (server, host) = serve("--http");
        assert_eq!(text_of(&host, "s", "cut", arguments.clone()).await, "resumed");
        assert_eq!(server.count("call cut"), 1);

        let (server, host) = serve("--http --modern");
        assert_error(&failure(&host, "cut", arguments).await, ErrorKind::Disconnected, "may have run");
        assert_eq!(server.count("resume"), 0);
    }
}

#[tokio::test]
async fn nothing_is_sent_to_another_origin_that_a_server_names() {
    let elsewhere = Fixture::raw("--http");
    for fault in ["--http --fault redirect", "--sse --fault endpoint"] {
        let error = failure(&serve(&format!("{fault}={}", elsewhere.url())).1, "echo", json!({})).await;
        assert!(error.to_string().contains("redirects") || error.to_string().contains("own origin"), "{error}");
    }
    assert_eq!(elsewhere.count("connect"), 0);
}

#[tokio::test]
async fn a_server_that_went_away_is_named_and_the_call_did_not_run() {
    let server = Fixture::raw("--http");
    let host = open(declaring([ServerRow::url("s", &format!("{}?key=hunter2-hunter2", server.url()))]));
    assert_works(&host).await;
    drop(server);
    advance(5.0).await;
    let error = failure(&host, "echo", json!({})).await;
    assert_error(&error, ErrorKind::Connect, "could not reach http://127.0.0.1:");
    assert!(!error.may_have_run() && !error.to_string().contains("hunter2"));
}

#[tokio::test]
async fn connections_are_reused_but_not_when_the_server_may_be_closing_them() {
    for way in ["--http", "--http --stream"] {
        let (server, host) = serve(way);
        for _ in 0..50 {
            assert_works(&host).await;
        }
        let connections = server.count("connect");
        assert!(connections < 25, "{connections}");
        advance(4.5).await;
        assert_works(&host).await;
        eventually("it connects afresh", || server.count("connect") > connections).await;
    }
}

#[tokio::test]
async fn the_session_is_the_one_that_was_initialised() {
    assert_works(&serve("--http --fault probe-session").1).await;
}

#[tokio::test]
async fn refusing_the_empty_cursor_with_a_status_does_not_end_the_session() {
    let (server, host) = serve("--http --fault empty-cursor-refused --fault refusal-status=400");
    assert_works(&host).await;
    assert_eq!(server.count("request initialize"), 1);
}

#[tokio::test]
async fn a_silent_stream_does_not_hide_why_the_handshake_failed() {
    let (server, host) = serve("--http --fault silent-stream --fault refuse=initialize");
    let call = host.call("s", "pid", json!({}));
    server.sees("stream").await;
    // The client's wait begins a moment after the journal's line.
    while status_of(&host, "s").error.is_none() {
        advance(1.0).await;
    }
    assert_error(&call.await.unwrap_err(), ErrorKind::Server, "-32603");
}

#[tokio::test]
async fn a_session_that_is_lost_between_calls_is_made_again() {
    let (server, host) = serve("--http --fault silent-stream");
    assert_works(&host).await;
    server.sees("stream").await;
    text_of(&host, "s", "expire", json!({})).await;
    eventually("it has a new stream", || server.count("stream") == 2).await;
    assert_eq!(server.count("request initialize"), 2);
}
