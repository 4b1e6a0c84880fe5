//! Waiting, for the pool and the connections: pauses between tries, time limits, and locks by name.

pub(crate) mod backoff;
pub(crate) mod locks;
pub(crate) mod patience;
