//! Input past each default limit, in a process whose memory and processor time are capped.

use std::time::Duration;

use serde_json::json;
use toolberth::{ErrorKind, Event, HostOptions, ImportSource, Message, Update};

use super::{EVERY_WAY, assert_error, assert_works, failure, serve, under_way};
use crate::support::apart::{cap, home, with_environment};
use crate::support::{Fixture, at_home, declaring, open, text_of};

fn cap_memory_and_time() {
    // Only Linux counts mapped memory against this limit.
    if cfg!(target_os = "linux") {
        cap!(RLIMIT_DATA, 512 << 20);
    }
    cap!(RLIMIT_CPU, 45);
}

#[test]
fn a_message_without_end_is_refused() {
    with_environment(&[], async || {
        cap_memory_and_time();
        for way in ["", "--http", "--http --stream", "--sse"] {
            let (_server, host) = serve(way);
            let error = failure(&host, "endless_message", json!({})).await;
            assert_error(&error, ErrorKind::Limit, "`max_message_bytes` is 67108864");
            assert!(error.may_have_run());
            assert_works(&host).await;
        }
    });
}

#[tokio::test]
async fn a_whole_message_passes_below_the_limit_and_fails_above_it() {
    const LIMIT: usize = 1 << 20;
    for way in EVERY_WAY {
        let server = Fixture::raw(way);
        let host = open(HostOptions { max_message_bytes: LIMIT, ..declaring([server.row("s")]) });
        assert_error(&failure(&host, "big", json!({ "bytes": LIMIT })).await, ErrorKind::Limit, "`max_message_bytes`");
        assert_eq!(text_of(&host, "s", "big", json!({ "bytes": LIMIT - 200 })).await.len(), LIMIT - 200);
    }
}

#[test]
fn deep_nesting_fails_its_call_alone() {
    with_environment(&[], async || {
        cap_memory_and_time();
        for way in EVERY_WAY {
            let (server, host) = serve(way);
            assert_error(&failure(&host, "deep", json!({})).await, ErrorKind::Limit, "200 levels");
            let result = host.call("s", "deep", json!({ "depth": 190 })).await.unwrap();
            assert_eq!(result.structured().unwrap().as_str().matches('[').count(), 190);
            assert_eq!(server.count("request tools/list"), 1);
        }
    });
}

#[test]
fn endless_pages_and_tools_are_refused() {
    with_environment(&[], async || {
        cap_memory_and_time();
        let cases = [
            ("--fault endless-cursor", "echo", "`max_pages` is 1000"),
            ("--extra-tools 20000", "echo", "`max_tools` is 20000"),
        ];
        for (flags, tool, limit) in cases {
            assert_error(&failure(&serve(flags).1, tool, json!({})).await, ErrorKind::Limit, limit);
        }
    });
}

#[test]
fn the_log_and_unread_events_stay_small_under_a_flood() {
    const LINES: u64 = 20_000;
    with_environment(&[], async || {
        cap_memory_and_time();
        let (_server, host) = serve("");
        let events = host.events();
        text_of(&host, "s", "flood", json!({ "count": LINES })).await;
        let log = host.logs("s").unwrap();
        assert_eq!((log.len(), &*log[199]), (200, "[info] flood 19999"));
        let (mut queued, mut told) = (0, 0);
        while let Some(Message::Update(Update::Event(event))) = events.next_blocking(Some(Duration::ZERO)) {
            queued += 1;
            told += if let Event::Log { skipped, .. } = event { 1 + skipped } else { 0 };
        }
        assert!(queued < 300 && told == LINES, "{queued} events tell of {told} lines");
    });
}

#[tokio::test]
async fn a_reader_that_falls_too_far_behind_is_told_and_nobody_else_suffers() {
    let server = Fixture::raw("");
    let host = open(HostOptions { max_queued_events: 10, ..declaring([server.row("s")]) });
    let events = host.events();
    text_of(&host, "s", "flood", json!({ "count": 11 })).await;
    assert_error(&events.await.unwrap_err(), ErrorKind::Limit, "`max_queued_events` is 10");
    assert_works(&host).await;
}

#[test]
fn a_call_past_the_limit_in_flight_is_refused_unsent() {
    with_environment(&[], async || {
        cap_memory_and_time();
        let (_server, host) = serve("");
        text_of(&host, "s", "stop_reading", json!({})).await;
        let _waiting: Vec<_> = (0..10_000).map(|_| host.call("s", "pid", json!({}))).collect();
        let error = failure(&host, "pid", json!({})).await;
        assert_error(&error, ErrorKind::Limit, "`max_calls_in_flight` is 10000");
        assert!(!error.may_have_run());
    });
}

#[tokio::test]
async fn only_the_calls_that_are_still_open_count_as_in_flight() {
    let server = Fixture::raw("--modern");
    let host = open(HostOptions { max_calls_in_flight: 1, ..declaring([server.row("s")]) });
    assert_works(&host).await;
    let call = under_way(&host, "hang", json!({})).await;
    assert_eq!(failure(&host, "pid", json!({})).await.kind(), ErrorKind::Limit);
    call.cancel();
    call.await.unwrap_err();
    assert_works(&host).await;
}

#[test]
fn a_huge_settings_file_is_refused_unread() {
    with_environment(&[], async || {
        let path = home().join("settings.json");
        std::fs::File::create(&path).unwrap().set_len(4 << 30).unwrap();
        cap_memory_and_time();
        let host = open(at_home(&home()));
        let limit = "`max_settings_bytes` is 33554432";
        assert_error(&host.status().unwrap().settings_error.unwrap(), ErrorKind::Limit, limit);
        assert_error(&host.set_enabled(true).await.unwrap_err(), ErrorKind::Limit, limit);
        assert_error(&host.import_servers(ImportSource::path(&path)).await.unwrap_err(), ErrorKind::Limit, limit);
    });
}
