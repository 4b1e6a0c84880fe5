//! The one comparison of what is wanted with what runs.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::reconnect::{Edit, have_same_secrets, judge_edit};
use super::{Roster, RosterItem, Server, Shared};
use crate::settings::Listed;
use crate::{Error, ErrorKind, Result};

/// A server that was kept through an edit, with its row before and after it. See [`Edit::Doubtful`].
type Doubt = (Arc<Server>, [Arc<Listed>; 2]);

pub(crate) struct Pool {
    pub(crate) shared: Arc<Shared>,
    roster: Mutex<Arc<Roster>>,
    trials: Mutex<Vec<Weak<Server>>>,
    doubts: Mutex<Vec<Doubt>>,
    /// The entries of the secret store that have been read for their credentials.
    pub(super) read_secrets: Arc<Mutex<HashSet<String>>>,
}

impl Pool {
    pub(crate) fn new(shared: Shared) -> Self {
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

    /// Keeps each server whose row still connects the same way, and stops the rest. Calls must not overlap.
    pub(crate) fn reconcile(&self, wanted: Vec<Arc<Listed>>, off: Option<Error>) {
        let before = self.roster();
        let mut unclaimed: HashMap<_, _> =
            before.servers().map(|server| (server.listed().id.clone(), server)).collect();
        let mut made = Vec::new();
        let mut item = |listed: &Arc<Listed>| {
            RosterItem::admit(listed, off.as_ref())?;
            Ok(match unclaimed.remove(&listed.id) {
                Some(running) if self.keep(running, listed) => running.clone(),
                running => {
                    let successor = Server::new(&self.shared, listed.clone(), true);
                    made.push((running, successor.clone()));
                    successor
                }
            })
        };
        let items = wanted.into_iter().map(|listed| RosterItem { server: item(&listed), listed }).collect();
        let roster = Arc::new(Roster::new(items, off.clone()));
        self.shared.subscriptions.lock().retain(|id, _| roster.by_id(id).is_some());
        *self.roster.lock() = roster;

        let removed = Error::new(ErrorKind::Disabled, "it was switched off or removed");
        unclaimed.into_values().for_each(|server| server.stop(off.clone().unwrap_or_else(|| removed.clone())));
        for (old, successor) in made {
            let was_wanted = old.is_some_and(|old| old.was_wanted());
            old.inspect(|old| old.stop(Error::new(ErrorKind::Disconnected, "its settings were changed")));
            if was_wanted || successor.has_subscriptions() {
                successor.start();
            }
        }
        if let Some(off) = off {
            let trials = std::mem::take(&mut *self.trials.lock());
            trials.iter().filter_map(Weak::upgrade).for_each(|trial| trial.stop(off.clone()));
        }
    }

    /// Whether the server can go on under this row. It never waits for the secret store.
    fn keep(&self, running: &Arc<Server>, listed: &Arc<Listed>) -> bool {
        let old = running.listed();
        if running.has_other_secrets.load(Ordering::Relaxed) {
            return false;
        }
        if !Arc::ptr_eq(&old, listed) {
            match judge_edit(&old, listed) {
                Edit::NeedsReconnect => return false,
                Edit::Doubtful => self.doubts.lock().push((running.clone(), [old, listed.clone()])),
                Edit::Harmless => {}
            }
            running.update(listed.clone());
        }
        true
    }

    pub(crate) fn has_doubts(&self) -> bool {
        !self.doubts.lock().is_empty()
    }

    /// Reads the secrets of the servers that were kept in doubt. Whether one must be replaced after all. Blocks.
    pub(crate) fn settle_doubts(&self) -> bool {
        let mut doubts = std::mem::take(&mut *self.doubts.lock());
        doubts.retain(|(_, [old, new])| !have_same_secrets(&old.row, &new.row, &self.shared.vault));
        doubts.iter().for_each(|(server, _)| server.has_other_secrets.store(true, Ordering::Relaxed));
        !doubts.is_empty()
    }

    /// A server outside the roster, which stores nothing and stops when the guard is dropped or the switch goes off.
    pub(crate) fn trial(&self, listed: Arc<Listed>) -> Result<Trial> {
        listed.check_problems()?;
        let trial = Trial(Server::new(&self.shared, listed, false));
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
