//! What an app hands to a host: its options, and the rows that describe servers. These are plain values, which every
//! layer above may read.

mod entry;
mod fields;
mod oauth;
pub(crate) mod options;
mod row;
mod servers;

pub use entry::{Entries, Entry};
pub(crate) use fields::{InOrder, PublicMap, order_like, scalar, take, to_ordered, to_public};
pub use oauth::OAuth;
pub use options::{CallOptions, HostOptions, SecretStore, Start};
pub use row::{ServerRow, Transport};
pub use servers::Servers;
