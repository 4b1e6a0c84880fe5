//! The MCP host that any app can embed: the list of servers, their secrets and processes, which tools a chat gets,
//! approvals and limits.
//!
//! ```
//! use serde_json::json;
//! use toolberth::{Host, HostOptions, ServerRow};
//!
//! let servers = [ServerRow::command("time", "mcp-server-time", ["--local-timezone", "UTC"])].into();
//! let host = Host::open(HostOptions { servers, ..HostOptions::default() })?;
//! let result = host.call("time", "get_current_time", json!({ "timezone": "Asia/Tokyo" })).wait()?;
//! assert!(result.text().contains("+09:00"));
//! host.close();
//! # Ok::<(), toolberth::Error>(())
//! ```
//!
//! Start at [`Host`]. A [`Chat`] gives a model its tools, and a [`Reply`] runs the model's calls. A method that can
//! wait returns an [`Operation`], which you await or [`wait`](Operation::wait) for. Diagnostics are `tracing` events.
//!
//! # Features
//!
//! All are on by default. The API is the same without them.
//!
//! | Feature | Without it |
//! |---|---|
//! | `images` | A model is told that an image is not shown. The app still gets it. |
//! | `import` | Another app's list is read only if it is JSON, not TOML or YAML. |
//! | `schema-checks` | A model's arguments are left for the server to check, and `check_output` fails. |
//! | `sign-in` | A server that needs OAuth cannot be used. Stored tokens are still masked, and deleted with their row. |
//! | `system-secrets` | A host with a `home` has to set `secret_store` to a file or to memory before it can keep a secret. |

#![warn(missing_docs)]

mod auth;
pub mod bridge;
mod catalog;
mod chat;
mod config;
mod connection;
mod host;
mod import;
mod model;
mod operation;
mod policy;
mod pool;
mod process;
mod provider;
mod secrets;
mod settings;
mod system;
mod timing;
mod words;

pub use auth::Tokens;
pub use catalog::Catalog;
pub use chat::{AppResult, Call, Chat, ChatOptions, ChatTool, Mention, Notice, NoticeKind, Reply, ReplyOptions};
pub use config::{CallOptions, Entries, Entry, HostOptions, OAuth, SecretStore, ServerRow, Servers, Start, Transport};
pub use host::{CompletionRequest, Host, ServerRef, StoredServer, ToolCost};
pub use import::{FoundList, ImportAction, ImportReport, ImportSource, ImportedServer};
pub use model::*;
pub use operation::{Descriptor, Inbox, Letter, Message, Operation, PromptHandler, Update};
pub use policy::{Mode, Trust};
pub use provider::Format;
pub use settings::{Assistant, ManagedServer, RememberedAnswer};
pub use words::Parameters;

#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
struct Guide;
