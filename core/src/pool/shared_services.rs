//! What all servers of a host share. The host's engine makes it.

use std::sync::Arc;

use tokio_util::task::TaskTracker;

use super::subscriptions::SubscriptionsById;
use crate::HostOptions;
use crate::auth::SignIns;
use crate::operation::Events;
use crate::secrets::{HeldCredentials, Vault};
use crate::system::descriptors::StartTurns;
use crate::timing::locks::NamedLocks;

pub(crate) struct SharedServices {
    pub(crate) options: Arc<HostOptions>,
    pub(crate) runtime: tokio::runtime::Handle,
    pub(crate) events: Arc<Events>,
    pub(crate) vault: Vault,
    pub(crate) sign_ins: Arc<SignIns>,
    pub(crate) credentials: Arc<HeldCredentials>,
    pub(crate) tasks: TaskTracker,
    /// One process at a time for each id, also through an edit or a flip of the switch.
    pub(crate) process_turns: NamedLocks,
    pub(crate) start_turns: Arc<StartTurns>,
    pub(crate) subscriptions: SubscriptionsById,
}
