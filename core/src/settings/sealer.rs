//! Moves rows' secrets into the vault during one change to the settings file. `Store` makes one for each change.

use std::collections::HashSet;

use super::custody;
use super::destination::{covers, destination};
use super::seal::{
    Bundle, REVISION, Sealed, destination_with, has_literals, has_moved, is_literal, note_given_for, read, revision,
};
use super::sweep::{Aftermath, KEEPING_SECONDS, now};
use crate::model::digest::fresh_id;
use crate::secrets::{Change, Vault, owner_of};
use crate::{Entry, HostOptions, Json, Result, ServerRow};

pub(super) struct Sealer<'a> {
    vault: &'a Vault,
    options: &'a HostOptions,
    unwritten: Vec<Change>,
    written: Vec<String>,
    /// What the change does if it lands.
    aftermath: Aftermath,
}

impl<'a> Sealer<'a> {
    pub(super) fn new(vault: &'a Vault, options: &'a HostOptions) -> Self {
        Self { vault, options, unwritten: Vec::new(), written: Vec::new(), aftermath: Aftermath::default() }
    }

    /// Forgets an earlier try at the change.
    pub(super) fn begin(&mut self) {
        self.unwritten.clear();
        self.aftermath = Aftermath::default();
    }

    /// Takes the row's literals, for [`write`](Self::write), and drops the secrets that it no longer names.
    pub(super) fn seal(&mut self, row: &mut ServerRow, stored: Option<&ServerRow>) -> Result<()> {
        if !needs_sealing(row, stored) {
            return Ok(());
        }
        let found = read(row, self.vault)?;
        let is_lost = found.is_none();
        let old = found.unwrap_or_default();
        let given_for = destination_with(row, &old);
        let mut sealed = row.clone();
        let mut new = Bundle::new();
        for (key, entry) in
            sealed.entries_mut().filter(|(key, entry)| **entry == Entry::Secret || is_literal(key, entry))
        {
            match std::mem::replace(entry, Entry::Secret) {
                Entry::Text(value) => {
                    new.insert(key, Sealed { value, given_for: given_for.clone(), ..Sealed::default() });
                }
                _ => {
                    let Some(mut kept) = old.get(&key).cloned() else { continue };
                    // A secret that was entered while the row had no command or address belongs to the first it gets.
                    let came_first = kept.given_for.is_empty() && stored.is_some_and(leads_nowhere);
                    if came_first || row.keep_secrets && !covers(&kept.given_for, &given_for) {
                        let former = std::mem::replace(&mut kept.given_for, given_for.clone());
                        kept.formerly_for = if came_first { None } else { Some(former) };
                    }
                    new.insert(key, Sealed { delete_at: None, ..kept });
                }
            }
        }
        // A secret that the stored row no longer names was deleted by hand, perhaps by mistake, so it is kept a while.
        let named_before: HashSet<_> = stored.unwrap_or(row).entries().map(|(key, _)| key).collect();
        for (key, unnamed) in old.iter().filter(|(key, _)| !named_before.contains(*key)) {
            let delete_at = unnamed.delete_at.unwrap_or(now() + KEEPING_SECONDS);
            if delete_at > now() {
                new.entry(key.clone()).or_insert(Sealed { delete_at: Some(delete_at), ..unnamed.clone() });
            }
        }
        if new != old {
            if is_lost && let Some(lost) = revision(row) {
                custody::check_lost(self.vault, self.options, lost, !marker_keys(row).is_empty())?;
            }
            sealed.other.remove(REVISION);
            if new.is_empty() {
                self.aftermath.emptied.extend(row.id.clone());
            } else {
                let revision = format!("{}/{}", row.id.as_deref().unwrap_or_default(), fresh_id());
                sealed.other.insert(REVISION.into(), revision.as_str().into());
                self.unwritten.push((revision, Some(Json::of(&new))));
            }
            self.aftermath.discarded.extend(revision(row).map(Into::into));
        }
        note_given_for(&mut sealed, &new);
        *row = sealed;
        Ok(())
    }

    /// Must succeed before the file names what was sealed. `rows` are those that the file has now.
    pub(super) fn write(&mut self, rows: &[ServerRow]) -> Result<()> {
        let changes = std::mem::take(&mut self.unwritten);
        let mut undo = None;
        if let Some(home) = &self.options.home
            && self.vault.is_lasting()
            && !changes.is_empty()
        {
            let mut register = self.vault.register()?;
            undo = Some((register.clone(), home));
            custody::claim(&mut register, self.vault, self.options, rows)?;
            custody::announce(&mut register, changes.iter().map(|(revision, _)| revision));
            register.save(home)?;
        }
        if let Some(home) = &self.options.home
            && !self.aftermath.removed.is_empty()
        {
            let mut register = self.vault.register()?;
            if custody::announce_removal(&mut register, &self.aftermath) {
                register.save(home)?;
            }
        }
        let written = self.vault.change(&changes);
        // If several secrets were to be written, a failure may leave some of them, which the sweep must know of.
        if written.is_ok() || changes.len() > 1 {
            self.written.extend(changes.into_iter().map(|(key, _)| key));
        } else if let Some((mut before, home)) = undo
            && let Err(error) = before.save(home)
        {
            tracing::warn!(%error, "the register of secrets could not be restored");
        }
        written
    }

    /// For a row that is removed.
    pub(super) fn discard(&mut self, id: &str, row: &ServerRow) {
        self.aftermath.removed.insert(id.into());
        self.aftermath.discarded.extend(revision(row).map(Into::into));
        // A copied row shares its original's revision.
        self.aftermath.emptied.extend([id].into_iter().chain(revision(row).map(owner_of)).map(Into::into));
    }

    /// A secret that a person typed is better left in the file than moved to where it is forgotten.
    pub(super) fn keeps_secrets(&self) -> bool {
        self.vault.is_lasting()
    }

    /// Leaves the deleting to the sweep. `rows` are those that the file has in the end.
    pub(super) fn finish(self, has_landed: bool, rows: &[ServerRow], unswept: &mut Aftermath) {
        let done = if has_landed { self.aftermath } else { Aftermath::default() };
        let named: HashSet<_> = rows.iter().filter_map(revision).collect();
        let is_named = |revision: &String| named.contains(revision.as_str());
        if !self.vault.is_lasting() {
            // No register knows these. Replaced ones stay, since an editor may save an older buffer.
            let is_unwanted = |key: &String| done.emptied.contains(owner_of(key)) || self.written.contains(key);
            let keys = self.vault.listed_keys().unwrap_or_default().into_iter();
            for key in keys.filter(|key| is_unwanted(key) && !is_named(key)) {
                // The store in memory cannot fail.
                _ = self.vault.delete(&key);
            }
        }
        unswept.landed.extend(self.written.into_iter().filter(is_named));
        unswept.discarded.extend(done.discarded);
        unswept.emptied.extend(done.emptied);
        unswept.removed.extend(done.removed);
    }
}

/// Whether saving `row` over `stored` may change what the vault holds.
fn needs_sealing(row: &ServerRow, stored: Option<&ServerRow>) -> bool {
    if has_literals(row) || row.keep_secrets {
        return true;
    }
    let Some(stored) = stored else { return false };
    marker_keys(stored) != marker_keys(row)
        || leads_nowhere(stored) != leads_nowhere(row)
        || (has_moved(row) && destination(stored, |_| None) != destination(row, |_| None))
}

fn marker_keys(row: &ServerRow) -> Vec<String> {
    row.entries().filter(|(_, entry)| **entry == Entry::Secret).map(|(key, _)| key).collect()
}

fn leads_nowhere(row: &ServerRow) -> bool {
    row.command.is_none() && row.url.is_none()
}
