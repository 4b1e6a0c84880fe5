//! The host: the object that an app opens, and everything that it can do with it.

mod assistants;
mod calls;
mod cost;
mod engine;
mod import;
mod lifetime;
mod resources;
mod sign_in;
mod status;
mod stored;
mod trial;
mod trust;
mod writer;

use std::fmt;
use std::sync::Arc;

pub use cost::ToolCost;
pub(crate) use engine::Engine;
pub use resources::CompletionRequest;
pub use stored::StoredServer;
pub use trial::ServerRef;

/// A list of servers and everything that runs them. Clones share it, as do its chats and replies, and dropping the
/// last of these closes it without blocking.
#[derive(Clone)]
pub struct Host(Arc<lifetime::Owner>);

impl Host {
    pub(crate) fn engine(&self) -> &Arc<Engine> {
        &self.0.engine
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("home", &self.engine().options.home).finish_non_exhaustive()
    }
}
