//! The stored document, and the rows that it and the app describe servers with.

pub(crate) mod jsonc;
pub(crate) mod reference;
mod row;

pub(crate) use row::scalar;
pub use row::{Entries, Entry, OAuth, ServerRow, Servers, Transport};
