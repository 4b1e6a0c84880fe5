//! What an app shows about servers, and the events that tell it to look again.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CallRecord;
use crate::Error;

/// Where a server's row comes from, in order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// The app's code, or a `config` file.
    Declared,
    /// The settings file.
    Stored,
    /// An account, at run time.
    Managed,
}

/// Where a server's connection stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum State {
    /// Not running. It starts when it is needed, unless it is off or has problems.
    #[default]
    Stopped,
    /// Starting, shaking hands or listing its tools.
    Connecting,
    /// Taking calls.
    Ready,
    /// Waiting for `login`, or for a fresh bearer.
    NeedsSignIn,
    /// The last try failed.
    Failed,
}

/// One thing that is wrong with a row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Problem {
    /// The field to mark, such as `url`.
    pub field: String,
    /// A stable code, such as `url.scheme`.
    pub code: String,
    /// A sentence for the person.
    pub message: String,
}

impl Problem {
    pub(crate) fn new(field: &str, kind: &str, message: impl Into<String>) -> Self {
        Self { field: field.into(), code: format!("{field}.{kind}"), message: message.into() }
    }
}

/// What a server said about itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ServerInfo {
    /// The name that the server gives itself.
    pub server_name: Option<String>,
    /// The version of its software.
    pub server_version: Option<String>,
    /// The version of MCP in use.
    pub protocol_version: String,
    /// Its advice for the model.
    pub instructions: Option<String>,
    /// How many tools it lists.
    pub tool_count: usize,
}

/// One line of an app's server list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ServerStatus {
    /// Stays the same through a rename.
    pub id: String,
    /// What the model and `@name` see.
    pub name: String,
    /// What people see.
    pub title: String,
    /// The command with its arguments, or the address, with the keys that toolberth recognises masked.
    pub target: Vec<String>,
    /// Where the row comes from.
    pub source: Source,
    /// The row's own switch.
    pub enabled: bool,
    /// The row's trust level.
    pub trust: crate::Trust,
    /// Where its connection stands.
    pub state: State,
    /// Why it failed or needs a sign-in.
    pub error: Option<Error>,
    /// Whether OAuth tokens are held for it. `None` if it does not use `login`: a command, a managed server, a row
    /// with client credentials, or one with an `Authorization` header and no tokens. Tokens replace that header.
    pub signed_in: Option<bool>,
    /// `None` until its tools are known.
    pub tool_count: Option<usize>,
    /// Why the row is skipped.
    pub problems: Vec<Problem>,
    /// The row's keys that toolberth does not know. They are kept, and change nothing.
    pub unknown_keys: Vec<String>,
    /// What the person has allowed for good, which runs without a prompt although the trust is `ask`.
    pub answer: Option<crate::RememberedAnswer>,
}

/// The host at a glance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Status {
    /// The master switch.
    pub enabled: bool,
    /// Whether the app has suspended the host.
    pub suspended: bool,
    /// Why the settings file cannot be read. The last good settings stay in force.
    pub settings_error: Option<Error>,
    /// Why changes by other processes and editors go unnoticed until the next write.
    pub watch_error: Option<Error>,
    /// Every row of every source.
    pub servers: Vec<ServerStatus>,
}

/// Something that happened in a host.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(missing_docs, reason = "`server` is always the server's name")]
#[non_exhaustive]
pub enum Event {
    /// A server's connection changed state.
    State { server: String, state: State, error: Option<Error> },
    /// A server's tools changed.
    Tools { server: String, tool_count: usize },
    /// A server's list of resources changed.
    Resources { server: String },
    /// A resource that the app subscribed to changed.
    Resource { server: String, uri: String },
    /// A server's list of prompts changed.
    Prompts { server: String },
    /// A line of a server's log. `skipped` counts the lines before it that a slow reader missed.
    Log { server: String, line: String, skipped: u64 },
    /// A model's call changed.
    Record { record: Box<CallRecord> },
    /// Rows, assistants, stored answers or a switch changed, or the settings file became unreadable.
    Settings { error: Option<Error> },
    /// Somebody signed in to a server or out, in any process, or its issuer ended the sign-in.
    SignIn { server: String, signed_in: bool },
}
