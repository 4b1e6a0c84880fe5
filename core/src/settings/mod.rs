//! The stored documents, and the rows that they and the app describe servers with.

mod answers;
mod assistant;
mod check;
mod contents;
mod destination;
mod document;
mod draft;
mod entry;
pub(crate) mod jsonc;
mod keys;
mod listed;
mod managed;
pub(crate) mod reference;
mod row;
pub(crate) mod seal;
mod store;
mod values;
mod watch;

pub use answers::RememberedAnswer;
pub(crate) use answers::Scope;
pub use assistant::Assistant;
pub(crate) use check::{check, check_secret_fields};
pub(crate) use contents::Settings;
pub(crate) use draft::Draft;
pub(crate) use entry::scalar;
pub use entry::{Entries, Entry};
pub(crate) use keys::{RESTRICTING_FIELDS, field_meant_by};
pub(crate) use listed::{Listed, merge, name_clash, name_rows};
pub use managed::ManagedServer;
pub use row::{OAuth, ServerRow, Servers, Transport};
pub(crate) use store::Store;
pub(crate) use watch::{Watch, watch};
