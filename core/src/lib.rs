//! The MCP host that any app can embed.

#![warn(missing_docs)]

mod auth;
mod digest;
mod error;
mod files;
mod fork;
mod import;
mod model;
mod net;
mod operation;
mod options;
mod policy;
mod provider;
mod secrets;
mod settings;

pub use error::{Error, ErrorKind, Result};
pub use import::{FoundList, ImportAction, ImportReport, ImportSource, ImportedServer};
pub use model::*;
pub use operation::{Descriptor, Inbox, Letter, Message, Operation, Update};
pub use options::{CallOptions, HostOptions, Start};
pub use policy::{Mode, Trust};
pub use provider::Format;
pub use secrets::SecretStore;
pub use settings::{Entries, Entry, OAuth, ServerRow, Servers, Transport};
