//! Servers and machines that misbehave.

mod answers;
#[cfg(unix)]
mod descriptors;
#[cfg(unix)]
mod extravagance;
mod gateways;
mod handshake;
mod http;
#[cfg(unix)]
mod launch;
mod lifetime;
#[cfg(unix)]
mod limits;
mod listing;
mod patience;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
mod proxies;
mod tls;
mod tls_front;

use serde_json::{Value, json};
use toolberth::{Error, ErrorKind, Host, Message, Operation, ToolResult, Update};

use crate::support::{Fixture, declaring, open, text_of};

/// The flags of `raw-server` for each transport and era.
const EVERY_WAY: [&str; 6] = ["", "--modern", "--http", "--http --stream", "--http --modern", "--sse"];

/// `raw-server` under the name `s`, in a host with default settings.
fn serve(flags: &str) -> (Fixture, Host) {
    println!("raw-server {flags}");
    let server = Fixture::raw(flags);
    let host = open(declaring([server.row("s")]));
    (server, host)
}

async fn assert_works(host: &Host) {
    assert_eq!(text_of(host, "s", "echo", json!({ "text": "alive" })).await, "alive");
}

async fn failure(host: &Host, tool: &str, arguments: Value) -> Error {
    host.call("s", tool, arguments).await.unwrap_err()
}

#[track_caller]
fn assert_error(error: &Error, kind: ErrorKind, words: &str) {
    assert!(error.kind() == kind && error.to_string().contains(words), "not {kind:?} with `{words}`: {error:?}");
}

/// A call that has reached its tool, as its first progress shows.
async fn under_way(host: &Host, tool: &str, arguments: Value) -> Operation<ToolResult> {
    let call = host.call("s", tool, arguments);
    let first = call.next().await;
    assert!(matches!(first, Message::Update(Update::Progress(_))), "{first:?}");
    call
}
