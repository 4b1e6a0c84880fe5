//! Servers that die or drown the host, and hosts that close in the middle of it.

use std::thread;

use serde_json::json;
use toolberth::{ErrorKind, Host, Message, ServerRow, State};

use super::{EVERY_WAY, assert_error, assert_works, failure, serve, under_way};
use crate::support::{Fixture, advance, declaring, eventually, open, pid_of, reaches, status_of, text_of};

#[tokio::test]
async fn a_death_fails_every_waiting_call_once_and_repeats_none() {
    for way in EVERY_WAY {
        let (server, host) = serve(way);
        let waiting = under_way(&host, "hang", json!({})).await;
        for error in [failure(&host, "crash", json!({})).await, waiting.await.unwrap_err()] {
            assert_error(&error, ErrorKind::Disconnected, "may have run");
        }
        match way.contains("--http") || way.contains("--sse") {
            true => eventually("it is gone", || server.running().is_empty()).await,
            false => assert_works(&host).await,
        }
        assert_eq!((server.count("call crash"), server.count("call hang")), (1, 1));
    }
}

#[tokio::test]
async fn a_call_that_follows_a_death_at_once_runs_exactly_once() {
    let (server, host) = serve("");
    for _ in 0..12 {
        assert_eq!(text_of(&host, "s", "exit_after", json!({})).await, "ok");
        // Elsewhere a request that was written counts as read.
        if cfg!(not(unix)) {
            reaches(&host, "s", State::Failed).await;
        }
    }
    assert_eq!(server.count("call exit_after"), 12);
}

#[tokio::test]
async fn all_calls_share_one_start_and_an_unrelated_edit_restarts_nothing() {
    let (server, host) = serve("");
    let calls: Vec<_> = (0..50).map(|_| host.call("s", "pid", json!({}))).collect();
    let pid = pid_of(&host, "s").await;
    for call in calls {
        assert_eq!(call.await.unwrap().text(), pid.to_string());
    }
    for edit in 0..20 {
        let retitled = ServerRow { title: Some(format!("Title {edit}")), ..server.row("s") };
        host.set_servers([retitled, server.row(&format!("other-{edit}"))]).unwrap();
    }
    assert_eq!((pid_of(&host, "s").await, server.count("start")), (pid, 1));
}

#[tokio::test]
async fn a_dropped_connection_comes_back_by_itself_unless_it_is_switched_off() {
    let (server, host) = serve("");
    failure(&host, "crash", json!({})).await;
    eventually("it is launched again", || server.count("start") == 2).await;
    failure(&host, "crash", json!({})).await;
    host.set_servers([ServerRow { enabled: false, ..server.row("s") }]).unwrap();
    advance(100.0).await;
    host.shutdown().await.unwrap();
    assert_eq!(server.count("start"), 2);
}

#[tokio::test]
async fn retries_of_a_server_that_stays_away_come_to_an_end() {
    let (server, host) = serve("--sse");
    assert_works(&host).await;
    let events = host.events();
    drop(server);
    for _ in 0..15 {
        reaches(&host, "s", State::Failed).await;
        advance(31.0).await;
    }
    let mut tries = 0;
    while let Some(Message::Update(update)) = events.next_blocking(Some(std::time::Duration::ZERO)) {
        tries += usize::from(json!(update)["state"] == "connecting");
    }
    assert_eq!((tries, status_of(&host, "s").state), (10, State::Failed));
}

#[tokio::test]
async fn a_server_that_stops_reading_is_replaced_after_one_call_is_lost() {
    let (server, host) = serve("");
    text_of(&host, "s", "stop_reading", json!({})).await;
    let lost = host.call("s", "echo", json!({ "text": "x".repeat(2 << 20) }));
    advance(0.0).await;
    advance(61.0).await;
    assert_eq!(lost.await.unwrap_err().kind(), ErrorKind::Timeout);
    assert_works(&host).await;
    assert_eq!((server.count("start"), server.running().len()), (2, 1));
}

#[tokio::test]
async fn a_server_that_is_busy_with_an_earlier_call_is_not_replaced() {
    let (server, host) = serve("--fault sequential");
    let patient = toolberth::CallOptions { timeout: Some(std::time::Duration::from_secs(200)), ..Default::default() };
    let _long = host.call_with("s", "hang", json!({}), patient);
    server.sees("call hang").await;
    // The long call times out during the fourth of these, and the server goes on with it.
    for _ in 0..5 {
        let behind = host.call("s", "pid", json!({}));
        advance(0.0).await;
        advance(61.0).await;
        assert_eq!(behind.await.unwrap_err().kind(), ErrorKind::Timeout);
        assert_eq!(crate::support::status_of(&host, "s").state, State::Ready);
    }
    let last = host.call("s", "pid", json!({}));
    advance(0.0).await;
    advance(61.0).await;
    last.await.unwrap_err();
    assert_works(&host).await;
    assert_eq!(server.count("start"), 2);
}

#[test]
fn a_panic_in_a_servers_task_fails_its_callers() {
    // A runtime without I/O makes tokio panic when a pipe is opened.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    runtime.block_on(async {
        let (_server, host) = serve("");
        for _ in 0..2 {
            assert_eq!(host.call("s", "pid", json!({})).await.unwrap_err().kind(), ErrorKind::Internal);
        }
    });
}

#[tokio::test]
async fn a_server_that_floods_or_stalls_holds_up_neither_the_others_nor_closing() {
    let floods = ["notifications/message", "notifications/progress", "notifications/tools/list_changed"];
    let floods = floods.map(|method| ("flood", json!({ "method": method })));
    let stall = ("echo", json!({ "text": "x".repeat(2 << 20) }));
    for way in ["", "--http", "--sse"] {
        let (bad, good) = (Fixture::raw(way), Fixture::raw(""));
        let stalled = Fixture::raw("");
        let host = open(declaring([bad.row("bad"), stalled.row("stalled"), good.row("s")]));
        let _unread_events = host.events();
        text_of(&host, "stalled", "stop_reading", json!({})).await;
        let mut calls = vec![host.call("stalled", stall.0, stall.1.clone())];
        calls.extend(floods.iter().map(|(tool, arguments)| host.call("bad", tool, arguments.clone())));
        eventually("the floods run", || bad.count("call flood") == floods.len()).await;
        for _ in 0..5 {
            assert_works(&host).await;
        }
        host.shutdown().await.unwrap();
        for call in calls {
            assert_eq!(call.await.unwrap_err().kind(), ErrorKind::Closed);
        }
        assert_eq!(stalled.running(), [0; 0]);
    }
}

#[test]
fn each_call_ends_once_when_a_crash_a_cancellation_and_two_closes_race() {
    for round in 0..10 {
        let server = Fixture::raw("");
        let host = Host::open(declaring([server.row("s")])).unwrap();
        host.server_info("s").wait().unwrap();
        let tools = ["hang", "pid", "hang", if round % 2 == 0 { "crash" } else { "pid" }];
        let calls: Vec<_> = tools.iter().cycle().take(20).map(|tool| host.call("s", tool, json!({}))).collect();
        thread::scope(|scope| {
            scope.spawn(|| calls.iter().step_by(3).for_each(|call| call.cancel()));
            scope.spawn(|| host.close());
            scope.spawn(|| host.close());
        });
        for call in calls {
            while let Message::Update(_) = call.next_blocking(Some(std::time::Duration::ZERO)).expect("it has ended") {}
            assert_error(&call.wait().unwrap_err(), ErrorKind::Invalid, "already given its outcome");
        }
        assert_eq!(host.call("s", "pid", json!({})).wait().unwrap_err().kind(), ErrorKind::Closed);
        assert_eq!(server.running(), [0; 0]);
    }
}
