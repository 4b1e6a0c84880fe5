//! What the tests share: fixture servers with journals, and hosts around them.

#[cfg(unix)]
pub mod apart;
mod chat;
mod fixture;
mod home;
mod waiting;

pub use chat::{Approver, calls, open_chat, run, tool_names};
pub use fixture::{Fixture, is_alive};
pub use home::{all_files, new_home, switched_on};
use serde_json::Value;
use toolberth::{Host, HostOptions, ServerRow, ServerStatus, State};
pub use waiting::{PATIENCE, advance, at_once, eventually, next_event, next_prompt};

/// A host on the test's own runtime, whose clock the test can move.
pub fn open(options: HostOptions) -> Host {
    Host::open_on(&tokio::runtime::Handle::current(), options).unwrap()
}

pub fn declaring(rows: impl IntoIterator<Item = ServerRow>) -> HostOptions {
    HostOptions { servers: rows.into_iter().collect(), ..HostOptions::default() }
}

/// Stored settings under `home`, with commands allowed and secrets in a file.
pub fn at_home(home: &std::path::Path) -> HostOptions {
    let secret_store = Some(toolberth::SecretStore::File);
    HostOptions { home: Some(home.into()), allow_commands: true, secret_store, ..HostOptions::default() }
}

pub fn row(fields: Value) -> ServerRow {
    serde_json::from_value(fields).unwrap()
}

pub fn trusted(row: ServerRow) -> ServerRow {
    ServerRow { trust: toolberth::Trust::Always, ..row }
}

pub fn with_env(mut row: ServerRow, name: &str, value: &str) -> ServerRow {
    row.env.insert(name.into(), value.into());
    row
}

pub fn status_of(host: &Host, server: &str) -> ServerStatus {
    host.status().unwrap().servers.into_iter().find(|status| status.name == server).unwrap()
}

pub async fn reaches(host: &Host, server: &str, state: State) {
    eventually(&format!("`{server}` is {state:?}"), || status_of(host, server).state == state).await;
}

/// The text of a call that must succeed.
pub async fn text_of(host: &Host, server: &str, tool: &str, arguments: Value) -> String {
    host.call(server, tool, arguments).await.unwrap().text()
}

pub async fn pid_of(host: &Host, server: &str) -> u32 {
    text_of(host, server, "pid", Value::Null).await.parse().unwrap()
}
