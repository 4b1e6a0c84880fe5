//! When servers start, stop and start again.

use serde_json::json;
use toolberth::{ErrorKind, Event, Host, HostOptions, State};

use crate::support::*;

#[tokio::test]
async fn a_server_starts_with_its_chat_and_stops_ten_minutes_after_its_last_use() {
    let fixture = Fixture::good("");
    let host =
        open(HostOptions { call_timeout: std::time::Duration::from_secs(9999), ..declaring([fixture.row("a")]) });
    advance(1.0).await;
    assert_eq!(status_of(&host, "a").state, State::Stopped);
    let _chat = open_chat(&host);
    reaches(&host, "a", State::Ready).await;

    advance(500.0).await;
    let call = host.call("a", "hang", json!({}));
    call.next().await;
    advance(2000.0).await;
    drop(call);
    fixture.sees("cancelled hang").await;
    advance(500.0).await;
    assert_eq!(status_of(&host, "a").state, State::Ready);
    advance(101.0).await;
    assert_eq!((status_of(&host, "a").state, status_of(&host, "a").tool_count), (State::Stopped, Some(25)));
    eventually("the process is gone", || fixture.running().is_empty()).await;
    assert_eq!((vec![pid_of(&host, "a").await], fixture.count("start")), (fixture.running(), 2));
}

#[test]
fn closing_waits_for_every_process_and_dropping_does_not() {
    let (stubborn, polite) = (Fixture::raw("--fault stubborn"), Fixture::good(""));
    let host = Host::open(declaring([stubborn.row("a"), polite.row("b")])).unwrap();
    _ = ["a", "b"].map(|server| host.list_tools(server).wait().unwrap());
    std::thread::scope(|threads| {
        for _ in 0..2 {
            threads.spawn(|| {
                host.close();
                assert_eq!((stubborn.running(), polite.running()), (vec![], vec![]));
            });
        }
    });
    assert_eq!(host.status().unwrap_err().kind(), ErrorKind::Closed);

    let host = Host::open(declaring([stubborn.row("a")])).unwrap();
    let call = host.call("a", "hang", json!({}));
    call.next_blocking(None);
    drop(host);
    assert_eq!(call.wait().unwrap_err().kind(), ErrorKind::Closed);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    runtime.block_on(eventually("it is killed", || stubborn.running().is_empty()));
}

#[tokio::test]
async fn a_slow_start_gets_three_minutes_and_delays_nobody() {
    let (slow, quick) = (Fixture::raw("--fault slow-start=600000"), Fixture::good(""));
    let host = open(declaring([slow.row("slow"), quick.row("quick")]));
    let waiting = host.list_tools("slow");
    assert_eq!(text_of(&host, "quick", "echo", json!({ "text": "hi" })).await, "hi");
    eventually("it says what it does", || host.logs("slow").unwrap() == ["downloading packages"]).await;
    advance(120.0).await;
    assert_eq!(status_of(&host, "slow").state, State::Connecting);
    advance(61.0).await;
    assert!(waiting.await.unwrap_err().cause().contains("downloading packages"));
}

#[tokio::test]
async fn a_dropped_connection_is_retried_ten_times_with_growing_pauses() {
    let fixture = Fixture::raw("--sse");
    let host = open(declaring([fixture.row("a")]));
    host.list_tools("a").await.unwrap();
    let events = host.events();
    let state = async || {
        next_event(&events, |event| if let Event::State { state, .. } = event { Some(state) } else { None }).await
    };
    drop(fixture);
    assert_eq!(state().await, State::Failed);
    for pause in [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 30.0, 30.0, 30.0, 30.0_f64] {
        // Real time passes too, so only the long pauses can be shown not to end early.
        let early = (pause - 7.0).max(0.0);
        advance(early).await;
        assert!(early == 0.0 || status_of(&host, "a").state == State::Failed);
        advance((pause * 1.25).min(30.0) - early + 0.01).await;
        assert_eq!([state().await, state().await], [State::Connecting, State::Failed]);
    }
    advance(100.0).await;
    assert!(events.next_blocking(Some(std::time::Duration::ZERO)).is_none());
    let _chat = open_chat(&host);
    assert_eq!([state().await, state().await], [State::Connecting, State::Failed]);
}

#[tokio::test]
async fn a_child_gets_a_base_environment_and_its_own_variables_only() {
    let fixture = Fixture::good("");
    assert!(std::env::var("CARGO_PKG_NAME").is_ok() && std::env::var("CARGO_PKG_VERSION").is_ok());
    let host = open(HostOptions {
        pass_env: vec!["CARGO_PKG_NAME".into()],
        ..declaring([with_env(fixture.row("a"), "OWN", "1")])
    });
    for (name, passed) in [("OWN", true), ("PATH", true), ("CARGO_PKG_NAME", true), ("CARGO_PKG_VERSION", false)] {
        assert_eq!(text_of(&host, "a", "env", json!({ "name": name })).await != "not set", passed, "{name}");
    }
}

#[tokio::test]
async fn the_log_keeps_the_last_two_hundred_lines() {
    let fixture = Fixture::good("--era legacy");
    let host = open(declaring([fixture.row("a")]));
    for number in 0..120 {
        text_of(&host, "a", "log", json!({ "text": format!("line {number}") })).await;
    }
    let has = |line: &str| host.logs("a").unwrap().iter().any(|logged| logged == line);
    eventually("both kinds of line arrive", || has("line 119") && has("[info] line 119")).await;
    assert!(host.logs("a").unwrap().len() == 200 && !has("line 0"));
}

#[tokio::test]
async fn a_successor_waits_for_the_old_process_even_through_a_flip_of_the_switch() {
    let fixture = Fixture::raw("--fault stubborn");
    let host = open(declaring([fixture.row("a")]));
    let old = pid_of(&host, "a").await;
    host.set_suspended(true).unwrap();
    host.set_suspended(false).unwrap();
    assert!(pid_of(&host, "a").await != old && !is_alive(old));
}
