//! Servers that take the opening probe badly.

use std::time::Duration;

use serde_json::json;
use toolberth::{ErrorKind, Event, HostOptions, Message, State, Update};

use super::{assert_error, assert_works, failure, serve};
use crate::support::{Fixture, advance, declaring, open};

#[tokio::test]
async fn anything_but_a_modern_answer_to_the_probe_means_an_older_server() {
    let on_stdio = ["invalid-params", "empty", "ignore", "flood", "exit"].map(|fault| format!("discover-{fault}"));
    let on_http = ["empty", "status=404", "status=500"].map(|fault| format!("discover-{fault} --http"));
    let connect = async |fault: String| {
        let (_server, host) = serve(&format!("--fault {fault}"));
        assert_eq!(host.server_info("s").await.expect(&fault).protocol_version, "2025-11-25");
        assert_works(&host).await;
    };
    for fault in on_stdio.into_iter().chain(on_http) {
        connect(fault).await;
    }
}

#[tokio::test]
async fn over_http_the_old_handshake_waits_out_a_cold_start() {
    let (server, host) = serve("--http --fault discover-ignore");
    let info = host.server_info("s");
    server.sees("request server/discover").await;
    advance(10.0).await;
    // A whole connection of another host, in which an `initialize` that had been sent would arrive.
    assert_works(&serve("--http").1).await;
    assert_eq!(server.count("request initialize"), 0);
    advance(6.0).await;
    assert_eq!(info.await.unwrap().protocol_version, "2025-11-25");
}

#[tokio::test]
async fn a_401_to_the_probe_alone_asks_for_no_sign_in_if_there_are_credentials() {
    let server = Fixture::raw("--http --fault discover-status=401 --fault bearer=good-key");
    let with_key = |key: &str| {
        let mut row = server.row("s");
        row.headers.insert("Authorization".into(), format!("Bearer {key}").as_str().into());
        open(declaring([row]))
    };
    assert_works(&with_key("good-key")).await;
    assert_error(&failure(&with_key("bad-key"), "echo", json!({})).await, ErrorKind::NeedsSignIn, "`Authorization`");
    let before = server.count("refused 401 initialize");
    let error = failure(&open(declaring([server.row("s")])), "echo", json!({})).await;
    assert_eq!((error.kind(), server.count("refused 401 initialize")), (ErrorKind::NeedsSignIn, before));
}

#[tokio::test]
async fn a_busy_server_is_not_taken_for_an_older_one() {
    for status in [429, 503] {
        let (server, host) = serve(&format!("--http --fault busy={status}"));
        assert_error(&failure(&host, "echo", json!({})).await, ErrorKind::Http, "Try again in 60 s.");
        advance(30.0).await;
        assert_works(&serve("--http").1).await;
        assert_eq!(server.lines("refused"), [format!("{status} server/discover")]);
    }
}

#[tokio::test]
async fn a_server_that_ignores_the_probe_connects_within_a_short_limit() {
    let server = Fixture::raw("--fault discover-ignore");
    let host = open(HostOptions { connect_timeout: Duration::from_secs(2), ..declaring([server.row("s")]) });
    // A paused clock stands still while blocking work runs, so the machine's load takes none of the two seconds.
    tokio::time::pause();
    let (release, held) = std::sync::mpsc::channel::<()>();
    tokio::task::spawn_blocking(move || held.recv());
    let info = host.server_info("s");
    let started = std::time::Instant::now();
    while server.count("request server/discover") == 0 {
        assert!(started.elapsed() < crate::support::PATIENCE);
        tokio::task::yield_now().await;
    }
    for _ in 0..10 {
        tokio::time::advance(Duration::from_millis(100)).await;
        tokio::task::yield_now().await;
    }
    assert_eq!(info.await.unwrap().protocol_version, "2025-11-25");
    drop(release);
}

#[tokio::test]
async fn an_exit_on_the_probe_is_no_crash_and_is_remembered() {
    let (server, host) = serve("--fault discover-exit");
    let events = host.events();
    assert_works(&host).await;
    while let Some(Message::Update(update)) = events.next_blocking(Some(Duration::ZERO)) {
        assert!(!matches!(update, Update::Event(Event::State { state: State::Failed, .. })), "{update:?}");
    }
    failure(&host, "crash", json!({})).await;
    assert_works(&host).await;
    assert_eq!((server.count("start"), server.count("request server/discover")), (3, 1));
}

#[tokio::test]
async fn an_exit_on_the_probe_does_not_hide_what_is_really_wrong() {
    let (_server, host) = serve("--fault discover-exit --fault refuse=initialize");
    assert_error(&failure(&host, "echo", json!({})).await, ErrorKind::Server, "-32603");
}

#[cfg(unix)]
#[tokio::test]
async fn a_modern_server_that_is_slow_to_start_is_not_taken_for_a_silent_one() {
    let server = Fixture::raw("--modern --fault slow-start=700");
    let host = open(declaring([server.row("s")]));
    let info = host.server_info("s");
    server.sees("start").await;
    for _ in 0..3 {
        advance(if server.count("request") == 0 { 2.0 } else { 0.0 }).await;
    }
    assert_eq!(info.await.unwrap().protocol_version, "2026-07-28");
    assert_eq!((server.count("start"), server.count("request initialize")), (1, 0));
}

/// As with `docker run -i`, the probe is read long before the server runs, so it gets both openings at once.
#[cfg(unix)]
#[tokio::test]
async fn a_slow_modern_server_behind_a_wrapper_that_reads_ahead_gets_the_modern_protocol() {
    let script = r#"read -r first; sleep 2; { printf '%s\n' "$first"; cat; } | { "$0" "$@"; kill $$; }"#;
    let launches = async |server: Fixture| {
        let mut row = server.row("s");
        let program = row.command.replace("/bin/sh".into()).unwrap();
        row.args.splice(..0, ["-c".into(), script.into(), program]);
        let host = open(declaring([row]));
        assert_eq!(host.server_info("s").await.unwrap().protocol_version, "2026-07-28");
        assert_works(&host).await;
        server.count("start")
    };
    let (refusing, exiting) = (launches(Fixture::raw("--modern")), launches(Fixture::good("--era modern")));
    let (refusing, exiting, taking_both) = tokio::join!(refusing, exiting, launches(Fixture::good("")));
    assert!(refusing == 1 && exiting <= 2 && taking_both == 1, "{refusing} {exiting} {taking_both}");
}

#[tokio::test]
async fn a_broken_handshake_names_its_step() {
    let cases = [
        ("refuse=initialize", ErrorKind::Server, "handshake"),
        ("wrong-shape=initialize", ErrorKind::Protocol, "handshake"),
        ("version=1999-01-01", ErrorKind::Connect, "1999-01-01"),
        ("refuse=tools/list", ErrorKind::Server, "listing its tools"),
        ("wrong-shape=tools/list", ErrorKind::Protocol, "listing its tools"),
    ];
    for way in ["", "--http", "--sse"] {
        for (fault, kind, words) in cases {
            let error = failure(&serve(&format!("{way} --fault {fault}")).1, "echo", json!({})).await;
            assert_error(&error, kind, words);
            assert!(!error.may_have_run());
        }
    }
}

#[tokio::test]
async fn a_step_that_is_never_answered_ends_at_the_connect_timeout_and_is_not_cancelled() {
    for (method, words) in [("initialize", "shake hands"), ("tools/list", "list its tools")] {
        let (server, host) = serve(&format!("--fault ignore={method}"));
        let call = host.call("s", "echo", json!({}));
        server.sees(&format!("request {method}")).await;
        advance(181.0).await;
        assert_error(&call.await.unwrap_err(), ErrorKind::Timeout, words);
        host.shutdown().await.unwrap();
        assert_eq!(server.count("cancelled initialize"), 0);
    }
}
