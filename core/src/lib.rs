//! The MCP host that any app can embed. Start at [`Host`].

#![warn(missing_docs)]

mod auth;
mod backoff;
pub mod bridge;
mod catalog;
mod chat;
mod connection;
mod descriptors;
mod digest;
mod error;
mod files;
mod fork;
#[cfg(fuzzing)]
pub mod fuzzing;
mod host;
mod import;
mod model;
mod net;
mod operation;
mod options;
mod patience;
mod policy;
mod pool;
mod process;
mod provider;
mod secrets;
mod settings;
mod turns;

pub use catalog::Catalog;
pub use chat::{AppResult, Call, Chat, ChatOptions, ChatTool, Mention, Notice, NoticeKind, Reply, ReplyOptions};
pub use error::{Error, ErrorKind, Result};
pub use host::{CompletionRequest, Host, ServerRef, StoredServer, ToolCost};
pub use import::{FoundList, ImportAction, ImportReport, ImportSource, ImportedServer};
pub use model::*;
pub use operation::{Descriptor, Inbox, Letter, Message, Operation, PromptHandler, Update};
pub use options::{CallOptions, HostOptions, Start};
pub use policy::{Mode, Trust};
pub use provider::Format;
pub use secrets::SecretStore;
pub use settings::{Assistant, Entries, Entry, ManagedServer, OAuth, RememberedAnswer, ServerRow, Servers, Transport};

#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
struct Guide;
