//! Makes the running servers match the wanted rows. The host's engine calls this after every change to a list.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::reconnect::{Edit, have_same_secrets, judge_edit};
use super::{Pool, Roster, RosterItem, Server};
use crate::settings::Listed;
use crate::{Error, words};

/// A server that was kept through an edit which may have changed its secrets. See [`Edit::Doubtful`].
pub(super) struct Doubt {
    server: Arc<Server>,
    before: Arc<Listed>,
    after: Arc<Listed>,
}

impl Pool {
    /// Keeps each server whose row still connects the same way, and stops the rest. `off` says why none may run.
    /// Calls must not overlap.
    pub(crate) fn reconcile(&self, wanted: Vec<Arc<Listed>>, off: Option<Error>) {
        let before = self.roster();
        let mut unclaimed: HashMap<_, _> =
            before.servers().map(|server| (server.listed().id.clone(), server)).collect();
        // Each new server, with the one that it replaces.
        let mut made = Vec::new();
        let mut items = Vec::with_capacity(wanted.len());
        for listed in wanted {
            if let Err(skipped) = RosterItem::check_active(&listed, off.as_ref()) {
                items.push(RosterItem { listed, server: Err(skipped) });
                continue;
            }
            let server = match unclaimed.remove(&listed.id) {
                Some(running) if self.keep(running, &listed) => running.clone(),
                replaced => {
                    let successor = Server::new(&self.shared, listed.clone(), true);
                    made.push((successor.clone(), replaced));
                    successor
                }
            };
            items.push(RosterItem { listed, server: Ok(server) });
        }
        let roster = Arc::new(Roster::new(items, off.clone()));
        self.shared.subscriptions.lock().retain(|id, _| roster.by_id(id).is_some());
        *self.roster.lock() = roster;

        for server in unclaimed.into_values() {
            // One that waited for the login shell in vain says which variable it lacks.
            let listed = server.listed();
            let lacking = || listed.awaits_shell().then(|| listed.check_again().err())?;
            server.stop(off.clone().or_else(lacking).unwrap_or_else(words::pool::switched_off_or_removed));
        }
        for (successor, replaced) in made {
            let was_wanted = replaced.is_some_and(|replaced| replaced.was_wanted());
            if let Some(replaced) = replaced {
                replaced.stop(words::pool::settings_changed());
            }
            if was_wanted || successor.has_subscriptions() {
                successor.start();
            }
        }
        if let Some(off) = off {
            self.stop_trials(&off);
        }
    }

    /// Hands the row to the server and returns true, unless it must reconnect. It never waits for the secret store.
    fn keep(&self, running: &Arc<Server>, listed: &Arc<Listed>) -> bool {
        let old = running.listed();
        if running.has_other_secrets.load(Ordering::Relaxed) {
            return false;
        }
        if !Arc::ptr_eq(&old, listed) {
            match judge_edit(&old, listed) {
                Edit::NeedsReconnect => return false,
                Edit::Doubtful => {
                    self.doubts.lock().push(Doubt { server: running.clone(), before: old, after: listed.clone() });
                }
                Edit::Harmless => {}
            }
            running.update(listed.clone());
        }
        true
    }

    pub(crate) fn has_doubts(&self) -> bool {
        !self.doubts.lock().is_empty()
    }

    /// Reads the secrets of the servers that were kept in doubt. Returns whether one must be replaced. Blocks.
    pub(crate) fn settle_doubts(&self) -> bool {
        let mut doubts = std::mem::take(&mut *self.doubts.lock());
        doubts.retain(|doubt| !have_same_secrets(&doubt.before.row, &doubt.after.row, &self.shared.vault));
        for doubt in &doubts {
            doubt.server.has_other_secrets.store(true, Ordering::Relaxed);
        }
        !doubts.is_empty()
    }
}
