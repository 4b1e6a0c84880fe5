//! What the crate does, and leaves alone, in the Rust app around it.

use std::io::Write;
use std::sync::{Arc, Mutex};

use serde_json::json;
use toolberth::{Host, HostOptions, Json};

use crate::support::*;

const KEY: &str = "sk-live-0123456789abcdef";

#[derive(Clone, Default)]
struct Written(Arc<Mutex<Vec<u8>>>);

impl Write for Written {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// What the app's own subscriber writes during one call that carries the server's key.
async fn logged(flags: &str, trace_wire: bool) -> String {
    let (written, server) = (Written::default(), Fixture::raw(flags));
    let writer = written.clone();
    let subscriber =
        tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(move || writer.clone());
    let _subscribed = tracing::subscriber::set_default(subscriber.finish());
    let mut row = server.row("a");
    let entries = if row.url.is_some() { &mut row.headers } else { &mut row.env };
    entries.insert("X-Api-Key".into(), KEY.into());
    let host = open(HostOptions { trace_wire, ..declaring([row]) });
    text_of(&host, "a", "echo", json!({ "text": format!("private words and {KEY}") })).await;
    host.shutdown().await.unwrap();
    String::from_utf8(written.0.lock().unwrap().clone()).unwrap()
}

#[tokio::test]
async fn the_apps_subscriber_gets_the_wire_only_when_asked_and_never_a_secret() {
    for flags in ["", "--http", "--sse"] {
        let quiet = logged(flags, false).await;
        assert!(quiet.contains("server=a") && !quiet.contains("private words") && !quiet.contains(KEY), "{quiet}");
        let traced = logged(flags, true).await;
        let wire = traced.lines().filter(|line| line.contains("toolberth::wire") && line.contains("private words"));
        assert!(wire.count() == 2 && !traced.contains(KEY), "{traced}");
    }
    assert!(tracing::dispatcher::get_default(|global| global.is::<tracing::subscriber::NoSubscriber>()));
}

#[tokio::test]
async fn blocking_the_only_thread_of_a_lent_runtime_is_an_error() {
    let server = Fixture::raw("");
    let host = open(declaring([server.row("a")]));
    let error = host.call("a", "pid", Json::NULL).wait().unwrap_err();
    assert_eq!((error.cause_code(), error.may_have_run()), (Some("operation.runtime_not_running"), false));

    let elsewhere = host.clone();
    let waited = tokio::task::spawn_blocking(move || elsewhere.call("a", "pid", Json::NULL).wait());
    assert_eq!(waited.await.unwrap().unwrap().text(), pid_of(&host, "a").await.to_string());
}

#[test]
fn waiting_on_a_runtime_that_nobody_runs_is_an_error() {
    let (runtime, server) =
        (tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap(), Fixture::raw(""));
    let host = Host::open_on(runtime.handle(), declaring([server.row("a")])).unwrap();
    assert_eq!(host.list_tools("a").wait().unwrap_err().cause_code(), Some("operation.runtime_not_running"));
    assert!(runtime.block_on(host.list_tools("a").into_future()).is_ok());
}

#[test]
fn waiting_inside_a_runtime_that_has_moved_to_this_thread_is_an_error() {
    let (runtime, server) =
        (tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap(), Fixture::raw(""));
    let host = Host::open_on(runtime.handle(), declaring([server.row("a")])).unwrap();
    std::thread::scope(|scope| scope.spawn(|| runtime.block_on(pid_of(&host, "a"))).join().unwrap());
    let waited = runtime.block_on(async { host.call("a", "pid", Json::NULL).wait() });
    assert_eq!(waited.unwrap_err().cause_code(), Some("operation.runtime_not_running"));
}
