//! Deletes the secrets, sign-ins, answers and catalogs that no row needs any more. `host` sweeps after each change.
//! What was removed through toolberth goes at once. What an editor removed goes later, since it may come back.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{SystemTime, UNIX_EPOCH};

use super::{Store, custody, seal};
use crate::catalog::disk;
use crate::secrets::{KeeperName, Kept, Origin, REGISTER_FILE, Register, owner_of};
use crate::system::files;
use crate::{Result, SecretStore, ServerRow, auth, words};

/// How long the secrets of a row that an editor removed are kept.
pub(super) const KEEPING_SECONDS: u64 = 30 * 24 * 3600;
/// How many old revisions of a row stay in the system's store, since a backup or a copy of the home may name them.
const MOST_REPLACED_REVISIONS: usize = 3;

/// In seconds since 1970.
pub(super) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

/// What this host's writes have done since the last sweep.
#[derive(Default)]
pub(super) struct Aftermath {
    /// The revisions that the file has named, if only for a moment.
    pub(super) landed: Vec<String>,
    /// Those that a write replaced or dropped.
    pub(super) discarded: Vec<String>,
    /// The ids of rows that were removed, or that lost their last secret.
    pub(super) emptied: HashSet<String>,
    pub(super) removed: HashSet<String>,
}

/// The register as it should be, before anything is deleted.
struct SweepPlan {
    register: Register,
    /// The rows that have just been found gone.
    gone: Vec<String>,
    is_changed: bool,
    now: u64,
}

impl SweepPlan {
    fn due<'a>(&self, all: impl IntoIterator<Item = (&'a String, &'a Kept)>) -> Vec<(String, Origin)> {
        let due = all.into_iter().filter(|(_, kept)| kept.delete_at.is_some_and(|time| time <= self.now));
        due.map(|(key, kept)| (key.clone(), kept.origin)).collect()
    }
}

impl Store {
    /// `is_in_use` tells the ids that servers from other sources have. It fails only if something that a write of this
    /// host discarded remains; the rest is tried again next time. Blocks.
    pub(crate) fn sweep(&self, is_in_use: impl Fn(&str) -> bool) -> Result<()> {
        let aftermath = std::mem::take(&mut *self.aftermath.lock());
        let Some(home) = &self.options.home else { return Ok(()) };
        let swept = self.sweep_home(home, &aftermath, is_in_use);
        if let Err(error) = &swept
            && aftermath.discarded.is_empty()
            && aftermath.removed.is_empty()
        {
            tracing::warn!(%error, "what no row needs any more could not be deleted");
            return Ok(());
        }
        swept
    }

    fn sweep_home(&self, home: &Path, aftermath: &Aftermath, is_in_use: impl Fn(&str) -> bool) -> Result<()> {
        // A home that is being replaced must not be made anew.
        let has_settings = self.settings.path.as_ref().is_some_and(|path| path.exists());
        let is_apps_new_home = self.options.names_app() && home.exists() && !home.join(REGISTER_FILE).exists();
        let may_sweep = has_settings || (is_apps_new_home && !self.has_swept.load(Relaxed));
        if !may_sweep || self.settings.error().is_some() {
            return Ok(());
        }
        self.has_swept.store(true, Relaxed);
        self.delete_half_written_files(home)?;
        let has_work = |plan: &SweepPlan| {
            plan.is_changed || !plan.due(plan.register.revisions.iter().chain(&plan.register.rows)).is_empty()
        };
        if !has_work(&self.plan(home, aftermath)?) {
            return Ok(());
        }
        let _lock = self.settings.lock()?;
        self.settings.refresh()?;
        let mut plan = self.plan(home, aftermath)?;
        if plan.is_changed && !plan.due(&plan.register.revisions).is_empty() {
            // Saved before deleting. After a crash, the revision that is left must not still be `Pending`.
            plan.register.save(home)?;
        }
        // One failure must not stop the other steps.
        let outcome = self.delete_revisions(&mut plan).and(self.forget_rows(home, &mut plan, is_in_use));
        outcome.and(plan.register.save(home))?;
        let is_left =
            |revision| plan.register.revisions.get(revision).is_some_and(|kept: &Kept| kept.delete_at == Some(0));
        if aftermath.discarded.iter().any(is_left) {
            let error = match self.vault.keeper().name() {
                KeeperName::System(app_name) => words::secrets::not_deleted_from_system_store(app_name),
                KeeperName::Other(store) => words::secrets::not_deleted_from_store(store),
            };
            return Err(error.advise(words::secrets::deleted_later()));
        }
        Ok(())
    }

    fn plan(&self, home: &Path, aftermath: &Aftermath) -> Result<SweepPlan> {
        let before = self.vault.register()?;
        let settings = self.settings.contents();
        let mut register = before.clone();
        let now = now();
        if self.is_evidently_the_keeper(&register, &settings.rows, aftermath)? {
            register.keeper = Some(self.vault.keeper().clone());
        }
        if register.is_kept_by(self.vault.keeper()) || register.keeper.is_none() && self.vault.is_lasting() {
            adopt(&mut register, self.vault.listed_keys()?, &settings.rows, aftermath);
        }
        let is_shared = match &register.keeper {
            Some(keeper) => keeper.store == SecretStore::System,
            None => !home.join("secrets.json").exists(),
        };
        schedule_revisions(&mut register, &settings.rows, aftermath, now, is_shared);
        let gone = self.schedule_rows(&mut register, &settings.rows, aftermath, now, before == Register::default());
        let has_moved = before != Register::default() && !before.is_saved_for(home);
        Ok(SweepPlan { is_changed: register != before || has_moved, register, gone, now })
    }

    /// Whether to record this host's store for a home that has none on record. An app knows which store is its own,
    /// but a tool such as the CLI needs evidence.
    fn is_evidently_the_keeper(&self, register: &Register, rows: &[ServerRow], aftermath: &Aftermath) -> Result<bool> {
        let named = || rows.iter().filter_map(seal::revision);
        let due = register.revisions.iter().filter(|(_, kept)| kept.delete_at.is_some_and(|time| time <= now()));
        let unwanted = due.map(|(revision, _)| revision).chain(&aftermath.discarded).map(String::as_str);
        Ok(match self.vault.keeper().store {
            _ if register.keeper.is_some() => false,
            SecretStore::Memory => false,
            // The keychain is asked only when there is something to delete. A machine may have none.
            SecretStore::System => self.options.names_app() || custody::holds_any(&self.vault, unwanted) == Ok(true),
            SecretStore::File => {
                named().next().is_none() && (self.options.names_app() || self.has_written())
                    || custody::holds_any(&self.vault, named().chain(unwanted))?
            }
        })
    }

    /// Gives the ids that have just gone.
    fn schedule_rows(
        &self,
        register: &mut Register,
        rows: &[ServerRow],
        aftermath: &Aftermath,
        now: u64,
        is_new: bool,
    ) -> Vec<String> {
        let present: HashSet<_> = rows.iter().flat_map(|row| &row.id).collect();
        let origin = if is_new { Origin::Found } else { Origin::Own };
        for id in present.iter().copied().chain(&aftermath.removed) {
            register.rows.entry(id.clone()).or_insert(Kept { origin, delete_at: None });
        }
        let is_shared = self.vault.keeper().store == SecretStore::System;
        let mut gone = Vec::new();
        for (id, kept) in &mut register.rows {
            // Only a sign-in in the system's store can be another home's.
            if kept.origin != Origin::Own && !(is_shared && auth::may_be_signed_in(&self.options, id)) {
                kept.origin = Origin::Own;
            }
            let is_removed = aftermath.removed.contains(id);
            if present.contains(id) {
                kept.delete_at = None;
            } else if kept.delete_at == Some(0) {
                gone.push(id.clone());
            } else if is_removed || kept.delete_at.is_none() {
                kept.delete_at =
                    Some(if is_removed && kept.origin != Origin::Found { 0 } else { now + KEEPING_SECONDS });
                gone.push(id.clone());
            }
        }
        gone
    }

    fn delete_revisions(&self, plan: &mut SweepPlan) -> Result<()> {
        if !plan.register.is_kept_by(self.vault.keeper()) {
            return Ok(());
        }
        let due = plan.due(&plan.register.revisions);
        let own = due.iter().filter(|(_, origin)| *origin != Origin::Copied);
        self.vault.change(&own.map(|(revision, _)| (revision.clone(), None)).collect::<Vec<_>>())?;
        let deleted: HashSet<_> = due.into_iter().map(|(revision, _)| revision).collect();
        plan.register.revisions.retain(|revision, _| !deleted.contains(revision));
        Ok(())
    }

    /// An answer is cheap to give again, and must not pass to a new row of the same name, so it goes at once.
    fn forget_rows(&self, home: &Path, plan: &mut SweepPlan, is_in_use: impl Fn(&str) -> bool) -> Result<()> {
        let mut outcome = Ok(());
        for id in plan.gone.iter().filter(|id| !is_in_use(id)) {
            disk::store(&disk::path(home, id), None);
            outcome = outcome.and(self.revoke(id));
        }
        let reaches_tokens = plan.register.keeper.is_none() || plan.register.is_kept_by(self.vault.keeper());
        for (id, origin) in plan.due(&plan.register.rows) {
            let forgotten = match origin {
                _ if is_in_use(&id) => Ok(()),
                Origin::Copied => auth::disown(&self.options, &id),
                _ if !reaches_tokens && auth::may_be_signed_in(&self.options, &id) => continue,
                _ => auth::forget(&self.options, &self.vault, &id),
            };
            if forgotten.is_ok() {
                plan.register.rows.remove(&id);
            }
            outcome = outcome.and(forgotten);
        }
        outcome
    }

    /// Those that a killed process left. Under all the locks, nobody is writing one.
    fn delete_half_written_files(&self, home: &Path) -> Result<()> {
        let files = self.paths().map(std::path::PathBuf::as_path).chain(self.vault.file());
        let mut folders: HashSet<_> =
            files.filter_map(|path| Some(files::real_path(path).parent()?.to_owned())).collect();
        folders.insert(files::real_path(home));
        let leftovers: Vec<_> = folders.iter().flat_map(|folder| files::half_written_in(folder)).collect();
        if !leftovers.is_empty() {
            let patience = self.options.lock_timeout;
            let _locks =
                (self.settings.lock()?, self.answers.lock()?, files::lock(&home.join("secrets.lock"), patience)?);
            for path in leftovers {
                if let Err(error) = std::fs::remove_file(&path) {
                    tracing::debug!(path = %path.display(), %error, "a half-written file could not be deleted");
                }
            }
        }
        Ok(())
    }
}

/// Takes in the revisions that the register does not know, as an earlier version leaves them.
fn adopt(register: &mut Register, listed: Vec<String>, rows: &[ServerRow], aftermath: &Aftermath) {
    let owners: HashSet<_> = register.revisions.keys().map(|revision| owner_of(revision).to_owned()).collect();
    // If its owner has another, a named revision may be one that was deleted long ago.
    let named = rows.iter().filter_map(seal::revision).filter(|revision| !owners.contains(owner_of(revision)));
    let others = listed.iter().filter(|key| !auth::is_sign_in_key(key)).chain(&aftermath.discarded).map(String::as_str);
    let unknown = named.chain(others).filter(|revision| !register.revisions.contains_key(*revision));
    let mut found: indexmap::IndexMap<_, _> = unknown.map(|revision| (revision.to_owned(), Kept::default())).collect();
    // The register is oldest first. These go in front, with those that a row names last among them.
    found.reverse();
    found.append(&mut register.revisions);
    register.revisions = found;
}

fn schedule_revisions(register: &mut Register, rows: &[ServerRow], aftermath: &Aftermath, now: u64, is_shared: bool) {
    let named: HashSet<_> = rows.iter().filter_map(seal::revision).collect();
    for revision in named.iter().copied().chain(aftermath.landed.iter().map(String::as_str)) {
        if let Some(kept) = register.revisions.get_mut(revision).filter(|kept| kept.origin == Origin::Pending) {
            kept.origin = Origin::Own;
        }
    }
    // A row whose revision is gone reads its owner's newest. See `seal::read`.
    let newest = register.newest_revisions();
    let stand_ins = named.iter().filter_map(|revision| newest.get(owner_of(revision)).map(|newest| newest.to_string()));
    let stand_ins: HashSet<_> = stand_ins.collect();

    let most_replaced = if is_shared { MOST_REPLACED_REVISIONS } else { 0 };
    let mut seen = HashMap::<_, usize>::new();
    for (revision, kept) in register.revisions.iter_mut().rev() {
        let owner = owner_of(revision);
        let newer = seen.get(owner).copied().unwrap_or_default();
        seen.insert(owner, newer + usize::from(kept.origin != Origin::Pending));
        let is_emptied = aftermath.emptied.contains(owner);
        if named.contains(revision.as_str()) || stand_ins.contains(revision) {
            kept.delete_at = None;
            continue;
        }
        let goes_now = match kept.origin {
            Origin::Pending | Origin::Copied => true,
            Origin::Found if is_shared => false,
            _ => is_emptied || newer > most_replaced,
        };
        kept.delete_at = Some(if goes_now { 0 } else { kept.delete_at.unwrap_or(now + KEEPING_SECONDS) });
    }
}
