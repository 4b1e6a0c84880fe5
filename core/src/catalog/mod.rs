//! A server's tools at one moment.

pub(crate) mod disk;
mod rendered;
mod snapshot;

pub(crate) use rendered::{OfferedTool, Rendered};
pub use snapshot::Catalog;
