//! The options of a host and of a call, with every default and limit. The app sets them and all layers read them.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::Servers;
use crate::model::shape;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// A kind of secret store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SecretStore {
    /// Keychain, Credential Manager or Secret Service.
    System,
    /// Forgotten when the host closes.
    Memory,
    /// `secrets.json` under `home`, unencrypted and readable by its owner alone.
    File,
}

/// When a chat's servers start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Start {
    /// In the background, when the chat opens.
    #[default]
    OnChat,
    /// When a tool is called, if the server's tools are already known.
    OnCall,
}

/// How to open a host. In JSON, durations are seconds.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HostOptions {
    /// Declared servers.
    pub servers: Servers,
    /// Another app's server list, to use in place and without storing anything.
    #[schemars(with = "Option<shape::Path>")]
    pub config: Option<PathBuf>,
    /// The folder for settings and catalogs. Without one, nothing is written to disk.
    #[schemars(with = "Option<shape::Path>")]
    pub home: Option<PathBuf>,
    /// Lets stored rows run commands and read the app's environment.
    pub allow_commands: bool,
    /// Where secrets go: by default the store that the `home` has on record, or else the system's. Memory without one.
    pub secret_store: Option<SecretStore>,
    /// The app's name, as servers see it and as the namespace of its secrets.
    pub app_name: String,
    /// Goes before every tool name that the model sees.
    pub tool_prefix: String,
    /// When a chat's servers start.
    pub start: Start,
    /// Tells servers that the app answers form and URL prompts.
    pub elicitation: bool,
    /// Folders to tell servers about.
    #[schemars(with = "Option<Vec<shape::Path>>")]
    pub roots: Option<Vec<PathBuf>>,
    /// Further variables of the app's environment that every child gets.
    pub pass_env: Vec<String>,
    /// Checks `structuredContent` against the tool's `outputSchema`.
    pub check_output: bool,
    /// Follows the changes that other processes and editors make under `home`.
    pub watch: bool,
    /// Adds each message to and from a server to the diagnostics, with secrets masked.
    pub trace_wire: bool,

    /// How long a call may go without an answer or progress.
    #[serde(deserialize_with = "seconds")]
    #[schemars(with = "shape::Seconds")]
    pub call_timeout: Duration,
    /// How far progress can extend a call.
    #[serde(deserialize_with = "seconds")]
    #[schemars(with = "shape::Seconds")]
    pub max_call_time: Duration,
    /// How long a server may take to start, shake hands and list its tools.
    #[serde(deserialize_with = "seconds")]
    #[schemars(with = "shape::Seconds")]
    pub connect_timeout: Duration,
    /// How long a reply waits for tools that are not yet known.
    #[serde(deserialize_with = "seconds")]
    #[schemars(with = "shape::Seconds")]
    pub warm_timeout: Duration,
    /// How long a server runs without use.
    #[serde(deserialize_with = "seconds")]
    #[schemars(with = "shape::Seconds")]
    pub idle_timeout: Duration,
    /// How long an approval or a form waits for a person.
    #[serde(deserialize_with = "optional_seconds")]
    #[schemars(with = "Option<shape::Seconds>")]
    pub prompt_timeout: Option<Duration>,
    /// How long a sign-in waits for the browser.
    #[serde(deserialize_with = "seconds")]
    #[schemars(with = "shape::Seconds")]
    pub login_timeout: Duration,
    /// How long a write waits for another process that is writing.
    #[serde(deserialize_with = "seconds")]
    #[schemars(with = "shape::Seconds")]
    pub lock_timeout: Duration,
    /// How long a server gets to stop before it is killed.
    #[serde(deserialize_with = "seconds")]
    #[schemars(with = "shape::Seconds")]
    pub close_timeout: Duration,
    /// The first pause before a dropped connection is retried.
    #[serde(deserialize_with = "seconds")]
    #[schemars(with = "shape::Seconds")]
    pub min_backoff: Duration,
    /// The longest such pause.
    #[serde(deserialize_with = "seconds")]
    #[schemars(with = "shape::Seconds")]
    pub max_backoff: Duration,
    /// How often a dropped connection is retried.
    pub max_retries: u32,

    /// Rounds of calls in one reply.
    pub max_rounds: usize,
    /// Text that the model gets for one result.
    pub max_result_bytes: usize,
    /// Text that the model gets for all the results of one reply.
    pub max_reply_bytes: usize,
    /// One image that the model gets, before base64.
    pub max_image_bytes: usize,
    /// The list of tools in a request. Past it the model gets tool search.
    pub max_tool_bytes: usize,
    /// One message from a server.
    pub max_message_bytes: usize,
    /// Pages of one list.
    pub max_pages: usize,
    /// Tools of one server.
    pub max_tools: usize,
    /// Rounds in which a server asks for input during one call.
    pub max_input_rounds: usize,
    /// Log lines kept for each server.
    pub max_log_lines: usize,
    /// Messages waiting for one reader, after coalescing.
    pub max_queued_events: usize,
    /// Unanswered requests to one server.
    pub max_calls_in_flight: usize,
    /// A settings file, or a list to import.
    pub max_settings_bytes: usize,
}

impl HostOptions {
    pub(crate) const DEFAULT_APP_NAME: &str = "toolberth";

    /// Whether the host belongs to an app, and not to a script or the CLI that works in whatever home it is given.
    pub(crate) fn names_app(&self) -> bool {
        self.app_name != Self::DEFAULT_APP_NAME
    }
}

impl Default for HostOptions {
    fn default() -> Self {
        Self {
            servers: Servers::default(),
            config: None,
            home: None,
            allow_commands: false,
            secret_store: None,
            app_name: Self::DEFAULT_APP_NAME.into(),
            tool_prefix: String::new(),
            start: Start::default(),
            elicitation: false,
            roots: None,
            pass_env: Vec::new(),
            check_output: false,
            watch: true,
            trace_wire: false,
            call_timeout: Duration::from_secs(60),
            max_call_time: Duration::from_secs(600),
            connect_timeout: Duration::from_secs(180),
            warm_timeout: Duration::from_secs(10),
            idle_timeout: Duration::from_secs(600),
            prompt_timeout: None,
            login_timeout: Duration::from_secs(300),
            lock_timeout: Duration::from_secs(10),
            close_timeout: Duration::from_secs(2),
            min_backoff: Duration::from_millis(500),
            max_backoff: Duration::from_secs(30),
            max_retries: 10,
            max_rounds: 10,
            max_result_bytes: 32 * KIB,
            max_reply_bytes: 128 * KIB,
            // Grows to 5 MB as base64, the most that every provider takes.
            max_image_bytes: 3_750_000,
            max_tool_bytes: 256 * KIB,
            max_message_bytes: 64 * MIB,
            max_pages: 1_000,
            max_tools: 20_000,
            max_input_rounds: 10,
            max_log_lines: 200,
            max_queued_events: 10_000,
            max_calls_in_flight: 10_000,
            max_settings_bytes: 32 * MIB,
        }
    }
}

/// How to make one call.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CallOptions {
    /// Replaces the host's `call_timeout`.
    #[serde(deserialize_with = "optional_seconds")]
    #[schemars(with = "Option<shape::Seconds>")]
    pub timeout: Option<Duration>,
    /// Replaces the host's `check_output`.
    pub check_output: Option<bool>,
}

/// Stands in for durations that no clock can add.
pub(crate) const FOREVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

fn seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    optional_seconds(deserializer)?.ok_or_else(|| serde::de::Error::custom("expected a number of seconds"))
}

pub(crate) fn optional_seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    let convert = |seconds: f64| Duration::try_from_secs_f64(seconds.min(FOREVER.as_secs_f64()));
    Option::deserialize(deserializer)?.map(convert).transpose().map_err(serde::de::Error::custom)
}
