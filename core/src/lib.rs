//! The MCP host that any app can embed. Start at [`Host`].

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
