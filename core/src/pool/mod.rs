//! The pool keeps a `Server` for each active row, and starts, stops and retries it.
//! `host` tells it which rows are wanted. `host` and `chat` take its servers from the `Roster`.

mod credentials;
mod expand;
mod lease;
mod lifecycle;
mod reconcile;
mod reconnect;
mod resolve;
mod roster;
mod server;
mod shared_services;
mod sign_in;
mod stored_catalog;
mod subscriptions;
mod supervisor;
mod tool_call;
mod tools;
mod trial;
mod warming;

use std::collections::HashSet;
use std::sync::{Arc, Weak};

pub(crate) use lease::Lease;
use parking_lot::Mutex;
pub(crate) use roster::{Roster, RosterItem};
pub(crate) use server::Server;
pub(crate) use shared_services::SharedServices;

pub(crate) struct Pool {
    pub(crate) shared: Arc<SharedServices>,
    roster: Mutex<Arc<Roster>>,
    trials: Mutex<Vec<Weak<Server>>>,
    doubts: Mutex<Vec<reconcile::Doubt>>,
    /// The entries of the secret store that have been read for their credentials.
    read_secrets: Arc<Mutex<HashSet<String>>>,
}

impl Pool {
    pub(crate) fn new(shared: SharedServices) -> Self {
        Self {
            shared: Arc::new(shared),
            roster: Mutex::default(),
            trials: Mutex::default(),
            doubts: Mutex::default(),
            read_secrets: Arc::default(),
        }
    }

    pub(crate) fn roster(&self) -> Arc<Roster> {
        self.roster.lock().clone()
    }
}
