//! Wanted servers against running ones.

mod expand;
mod lease;
mod reconcile;
mod reconnect;
mod resolve;
mod roster;
mod server;
mod supervisor;
mod tool_call;
mod tools;

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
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
    pub(crate) process_turns: ProcessTurns,
}

/// One process at a time for each id, also through an edit or a flip of the switch.
#[derive(Default)]
pub(crate) struct ProcessTurns(Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>);

impl ProcessTurns {
    fn of(&self, id: &str) -> Arc<tokio::sync::Mutex<()>> {
        let mut turns = self.0.lock();
        if turns.len() == turns.capacity() {
            turns.retain(|_, turn| turn.strong_count() > 0);
        }
        let turn = turns.get(id).and_then(Weak::upgrade).unwrap_or_default();
        turns.insert(id.into(), Arc::downgrade(&turn));
        turn
    }
}
