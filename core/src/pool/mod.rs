//! Wanted servers against running ones.

mod credentials;
mod expand;
mod lease;
mod reconcile;
mod reconnect;
mod resolve;
mod roster;
mod server;
mod sign_in;
mod stored_catalog;
mod subscriptions;
mod supervisor;
mod tool_call;
mod tools;
mod warming;

use std::sync::Arc;

pub(crate) use lease::Lease;
pub(crate) use reconcile::Pool;
pub(crate) use roster::{Roster, RosterItem};
pub(crate) use server::Server;
use tokio_util::task::TaskTracker;

use crate::HostOptions;
use crate::operation::Events;
use crate::secrets::{HeldCredentials, Vault};
use crate::system::descriptors::StartTurns;
use crate::timing::locks::NamedLocks;

/// What all servers of a host share.
pub(crate) struct Shared {
    pub(crate) options: Arc<HostOptions>,
    pub(crate) runtime: tokio::runtime::Handle,
    pub(crate) events: Arc<Events>,
    pub(crate) vault: Vault,
    pub(crate) credentials: Arc<HeldCredentials>,
    pub(crate) tasks: TaskTracker,
    /// One process at a time for each id, also through an edit or a flip of the switch.
    pub(crate) process_turns: NamedLocks,
    pub(crate) start_turns: Arc<StartTurns>,
    pub(crate) subscriptions: subscriptions::SubscriptionsById,
}
