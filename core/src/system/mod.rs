//! The operating system, as the layers above use it: files, descriptors, `fork` and the HTTP client.

pub(crate) mod descriptors;
pub(crate) mod files;
pub(crate) mod fork;
pub(crate) mod net;
pub(crate) mod variables;
