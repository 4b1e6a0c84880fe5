//! Wanted servers against running ones.

mod lease;
mod reconcile;
mod reconnect;
mod resolve;
mod roster;
mod server;
mod supervisor;
mod tools;

use std::sync::Arc;

pub(crate) use reconcile::Pool;
pub(crate) use roster::{Roster, Seat};
pub(crate) use server::Server;
use tokio_util::task::TaskTracker;

use crate::HostOptions;
use crate::operation::Events;
use crate::secrets::Vault;

/// What all servers of a host share.
pub(crate) struct Shared {
    pub(crate) options: Arc<HostOptions>,
    pub(crate) runtime: tokio::runtime::Handle,
    pub(crate) events: Arc<Events>,
    pub(crate) vault: Vault,
    pub(crate) tasks: TaskTracker,
}
