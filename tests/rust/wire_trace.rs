//! What `trace_wire` shows, and what it must not.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::json;
use toolberth::{Answer, Host, HostOptions, ServerRow};
use tracing::field::Field;
use tracing::{Event, Metadata, Subscriber, span};

use crate::support::*;

const SECRET: &str = "sk-4f9a81c2d7e6b305aa19";

type Fields = BTreeMap<&'static str, String>;

/// The wire's events on the test's thread, which is also the host's.
#[derive(Clone, Default)]
struct Trace(Arc<Mutex<Vec<Fields>>>);

impl Trace {
    fn start() -> (Self, tracing::subscriber::DefaultGuard) {
        let trace = Self::default();
        (trace.clone(), tracing::subscriber::set_default(trace))
    }

    fn with(&self, field: &str, part: &str) -> Vec<Fields> {
        let has_part = |event: &&Fields| event.get(field).is_some_and(|value| value.contains(part));
        self.0.lock().unwrap().iter().filter(has_part).cloned().collect()
    }

    fn shows(&self, part: &str) -> bool {
        format!("{:?}", self.0.lock().unwrap()).contains(part)
    }
}

impl Subscriber for Trace {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target() == "toolberth::wire"
    }

    fn event(&self, event: &Event) {
        let mut fields = Fields::new();
        event.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
            fields.insert(field.name(), format!("{value:?}").trim_matches('"').into());
        });
        self.0.lock().unwrap().push(fields);
    }

    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

fn traced(rows: impl IntoIterator<Item = ServerRow>) -> Host {
    open(HostOptions { trace_wire: true, elicitation: true, ..declaring(rows) })
}

fn with_secret(mut row: ServerRow) -> ServerRow {
    let values = if row.url.is_some() { &mut row.headers } else { &mut row.env };
    values.insert("API_KEY".into(), SECRET.into());
    row
}

#[tokio::test]
async fn every_transport_shows_both_directions_without_secrets() {
    for flags in ["", "--http", "--http --stream", "--http --modern", "--sse"] {
        let ((trace, _listening), fixture) = (Trace::start(), Fixture::raw(flags));
        let mut row = with_secret(fixture.row("a"));
        row.url = row.url.map(|url| url + "?tenant=x7");
        text_of(&traced([row]), "a", "echo", json!({ "text": format!("hello {SECRET}") })).await;

        let echoes = trace.with("text", "hello [secret]");
        assert_eq!(echoes.iter().map(|event| &event["direction"]).collect::<Vec<_>>(), ["sent", "received"], "{flags}");
        for event in echoes {
            let whole = event["text"].replace("[secret]", SECRET);
            assert_eq!((&*event["server"], &event["bytes"]), ("a", &whole.len().to_string()), "{flags}");
        }
        assert_eq!(
            trace.with("method", "POST").iter().any(|event| event["status"].starts_with('2')),
            !flags.is_empty()
        );
        assert!(!trace.shows(SECRET) && !trace.shows("tenant") && !trace.shows("API_KEY"), "{flags}");
    }
}

#[tokio::test]
async fn nothing_is_shown_unless_it_is_asked_for() {
    let ((trace, _listening), fixture) = (Trace::start(), Fixture::raw("--http"));
    text_of(&open(declaring([fixture.row("a")])), "a", "echo", json!({ "text": "hello" })).await;
    assert!(trace.0.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_long_message_is_cut_but_never_inside_a_secret() {
    let ((trace, _listening), fixture) = (Trace::start(), Fixture::raw(""));
    let host = traced([with_secret(fixture.row("a"))]);
    for padding in ["", "......."] {
        text_of(&host, "a", "echo", json!({ "text": padding.to_owned() + &SECRET.repeat(1000) })).await;
    }
    let cut = trace.with("text", "[secret]…");
    assert_eq!(cut.len(), 4);
    assert!(cut.iter().all(|event| event["bytes"].parse::<usize>().unwrap() > 1000 * SECRET.len()));
    assert!(cut.iter().all(|event| event["text"].matches("[secret]").count() <= 16 * 1024 / SECRET.len()));
    assert!(!trace.shows("sk-"));
}

#[tokio::test]
async fn what_cannot_be_used_is_shown_too() {
    let ((trace, _listening), fixture) = (Trace::start(), Fixture::raw(""));
    let host = open(HostOptions { trace_wire: true, max_message_bytes: 50_000, ..declaring([fixture.row("a")]) });
    host.call("a", "big", json!({ "bytes": 60_000 })).await.unwrap_err();
    assert!(trace.with("text", "[too large]")[0]["bytes"].parse::<usize>().unwrap() > 60_000);

    let refusing = Fixture::raw("--http --fault refusal-status=500");
    traced([refusing.row("b")]).call("b", "error", json!({})).await.unwrap_err();
    assert_eq!(trace.with("text", "it went wrong").len(), 1);
}

#[tokio::test]
async fn the_credentials_of_another_server_are_masked() {
    let ((trace, _listening), fixture) = (Trace::start(), Fixture::raw(""));
    let host = traced([fixture.row("a"), with_secret(fixture.row("b"))]);
    text_of(&host, "a", "echo", json!({ "text": SECRET })).await;
    assert!(trace.shows("[secret]") && !trace.shows(SECRET));
}

#[tokio::test]
async fn the_values_of_a_form_are_left_out() {
    let task = json!({ "polls": 1, "then": "elicit" });
    for (flags, tool, arguments) in [
        ("--era legacy", "elicit", json!({})),
        ("--era legacy --http", "elicit", json!({})),
        ("--era modern", "elicit", json!({})),
        ("--era modern --http", "task", task),
    ] {
        let ((trace, _listening), fixture) = (Trace::start(), Fixture::good(flags));
        let host = traced([fixture.row("a")]);
        let call = host.call("a", tool, arguments);
        let values = json!({ "name": "} Rumpelstiltskin" });
        host.answer(next_prompt(&call).await.id, Answer::Accept(Some(values.into()))).unwrap();
        assert!(call.await.unwrap().text().contains("Rumpelstiltskin"));

        // This server repeats the values in its result, which is shown like any other.
        assert!(trace.with("text", "Rumpelstiltskin").iter().all(|event| event["direction"] == "received"), "{flags}");
        let answer = &trace.with("text", r#""content":"[left out]""#)[0]["text"];
        serde_json::from_str::<serde_json::Value>(answer).unwrap();
    }
}
