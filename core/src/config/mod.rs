//! What an app hands to a host: its options, and the rows that describe servers. These are plain values, which every
//! layer above may read.

mod entry;
pub(crate) mod options;
mod row;

pub(crate) use entry::scalar;
pub use entry::{Entries, Entry};
pub use options::{CallOptions, HostOptions, SecretStore, Start};
pub(crate) use row::take;
pub use row::{OAuth, ServerRow, Servers, Transport};
