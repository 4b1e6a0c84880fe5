//! The one comparison of what is wanted with what runs.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::reconnect::must_reconnect;
use super::{Roster, Seat, Server, Shared};
use crate::settings::{Listed, seal};
use crate::{Error, ErrorKind, Result, ServerRow};

pub(crate) struct Pool {
    pub(crate) shared: Arc<Shared>,
    roster: Mutex<Arc<Roster>>,
    trials: Mutex<Vec<Weak<Server>>>,
    /// The entries of the secret store that have been read for their credentials.
    pub(super) read_secrets: Arc<Mutex<HashSet<String>>>,
}

impl Pool {
    pub(crate) fn new(shared: Shared) -> Self {
        Self {
            shared: Arc::new(shared),
            roster: Mutex::default(),
            trials: Mutex::default(),
            read_secrets: Arc::default(),
        }
    }

    pub(crate) fn roster(&self) -> Arc<Roster> {
        self.roster.lock().clone()
    }

    /// Keeps each server whose row still connects the same way, and stops the rest. Calls must not overlap.
    pub(crate) fn reconcile(&self, wanted: Vec<Arc<Listed>>, off: Option<Error>) {
        let before = self.roster();
        let mut unclaimed: HashMap<_, _> =
            before.servers().map(|server| (server.listed().id.clone(), server)).collect();
        let mut replaced = Vec::new();
        let unseal = |row: &ServerRow| seal::unseal(row, &self.shared.vault).ok();
        let mut seat = |listed: &Arc<Listed>| {
            Seat::admit(listed, off.as_ref())?;
            Ok(match unclaimed.remove(&listed.id) {
                Some(running) if Arc::ptr_eq(&running.listed(), listed) => running.clone(),
                Some(running) if !must_reconnect(&running.listed(), listed, unseal) => {
                    running.update(listed.clone());
                    running.clone()
                }
                running => {
                    let successor = Server::new(&self.shared, listed.clone(), running.map(Arc::as_ref), true);
                    replaced.extend(running.map(|running| (running, successor.clone())));
                    successor
                }
            })
        };
        let seats = wanted.into_iter().map(|listed| Seat { server: seat(&listed), listed }).collect();
        *self.roster.lock() = Arc::new(Roster::new(seats, off.clone()));

        let removed = Error::new(ErrorKind::Disabled, "it was switched off or removed");
        unclaimed.into_values().for_each(|server| server.stop(off.clone().unwrap_or_else(|| removed.clone())));
        for (old, successor) in replaced {
            let was_wanted = old.was_wanted();
            old.stop(Error::new(ErrorKind::Disconnected, "its settings were changed"));
            if was_wanted {
                successor.start();
            }
        }
        if let Some(off) = off {
            let trials = std::mem::take(&mut *self.trials.lock());
            trials.iter().filter_map(Weak::upgrade).for_each(|trial| trial.stop(off.clone()));
        }
    }

    /// A server outside the roster, which stores nothing and stops when the guard is dropped or the switch goes off.
    pub(crate) fn trial(&self, listed: Arc<Listed>) -> Result<Trial> {
        listed.check_problems()?;
        let trial = Trial(Server::new(&self.shared, listed, None, false));
        let mut trials = self.trials.lock();
        if let Some(off) = &self.roster().off {
            return Err(off.clone());
        }
        trials.retain(|trial| trial.strong_count() > 0);
        trials.push(Arc::downgrade(&trial.0));
        Ok(trial)
    }
}

pub(crate) struct Trial(pub(crate) Arc<Server>);

impl Trial {
    /// Returns once its process is gone.
    pub(crate) async fn end(self) {
        let turn = self.0.context.process_turn.clone();
        drop(self);
        drop(turn.lock().await);
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        self.0.stop(Error::cancelled());
    }
}
