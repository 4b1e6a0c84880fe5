//! What an app hands to a host: its options, and the rows that describe servers. These are plain values, which every
//! layer above may read.

mod entry;
mod fields;
pub(crate) mod options;
mod row;
mod servers;

pub use entry::{Entries, Entry};
pub(crate) use fields::{InOrder, PublicMap, order_like, scalar, take, to_ordered, to_public};
pub use options::{CallOptions, HostOptions, SecretStore, Start};
pub use row::{OAuth, ServerRow, Transport};
pub use servers::Servers;
