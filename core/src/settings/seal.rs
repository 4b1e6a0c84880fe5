//! Moving a row's secrets to the vault and back.
//!
//! A row's secrets are one vault entry, named by a revision that the file holds. A change writes a
//! new revision, then the file, then deletes the old one, so the file and its secrets always match.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::destination::{covers, destination, stamp, stamp_covers};
use super::{Entry, ServerRow, reference};
use crate::digest::fresh_id;
use crate::secrets::{Change, Vault};
use crate::{Error, ErrorKind, Json, Result};

const REVISION: &str = "secrets_revision";
/// Lets a check see that a row has moved, without the secret store. The store's own record still decides what is sent.
const GIVEN_FOR: &str = "secrets_for";
/// Our own keys in a stored row, which an app neither reads nor sets.
pub(super) const BOOKKEEPING: [&str; 2] = [REVISION, GIVEN_FOR];
/// The fields that hold secrets.
pub(super) const SECRET_FIELDS: [&str; 4] = ["env", "headers", "oauth", "secrets"];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Sealed {
    value: String,
    given_for: Vec<String>,
}

type Bundle = BTreeMap<String, Sealed>;

pub(crate) fn revision(row: &ServerRow) -> Option<&str> {
    row.other.get(REVISION)?.as_str()
}

fn destination_with(row: &ServerRow, bundle: &Bundle) -> Vec<String> {
    destination(row, |name| Some(bundle.get(&format!("secrets.{name}"))?.value.clone()))
}

fn is_literal(key: &str, entry: &Entry) -> bool {
    matches!(entry, Entry::Text(text) if key.starts_with("secrets.") || !reference::only_refers(text))
}

pub(crate) fn has_literals(row: &ServerRow) -> bool {
    row.entries().any(|(key, entry)| is_literal(&key, entry))
}

/// Whether the row is known to lead elsewhere than its secrets were given for.
pub(super) fn has_moved(row: &ServerRow) -> bool {
    let Some(given_for) = row.other.get(GIVEN_FOR).and_then(|stamp| stamp.as_str()) else { return false };
    let destination = destination(row, |_| None);
    !row.keep_secrets && has_markers(row) && !destination.is_empty() && !stamp_covers(given_for, &destination)
}

/// Notes in the row what its secrets were given for: one that it has moved away from, or else the narrowest.
fn note_given_for(row: &mut ServerRow, bundle: &Bundle) {
    row.other.shift_remove(GIVEN_FOR);
    let here = destination_with(row, bundle);
    let places = bundle.values().map(|sealed| &sealed.given_for).filter(|place| !place.is_empty());
    let telling = places.max_by_key(|place| (!covers(place, &here), place.len()));
    // An origin that is itself a secret cannot be compared without the store.
    if let Some(place) = telling.filter(|_| here == destination(row, |_| None)) {
        row.other.insert(GIVEN_FOR.into(), stamp(place).into());
    }
}

/// The row as an app may read it.
pub(crate) fn masked(row: &ServerRow) -> ServerRow {
    let mut row = row.clone();
    row.entries_mut().filter(|(key, entry)| is_literal(key, entry)).for_each(|(_, entry)| *entry = Entry::Secret);
    row.other.retain(|key, _| !BOOKKEEPING.contains(&key.as_str()) && !SECRET_FIELDS.contains(&key.as_str()));
    row.keep_secrets = false;
    row
}

/// Makes a row from the app refer to the secrets of `stored`, the row that it replaces.
pub(crate) fn inherit(row: &mut ServerRow, stored: Option<&ServerRow>) {
    for entries in [&mut row.env, &mut row.headers, &mut row.secrets] {
        entries.retain(|_, entry| *entry != Entry::Deleted);
    }
    row.oauth.iter_mut().for_each(|oauth| _ = oauth.client_secret.take_if(|entry| *entry == Entry::Deleted));
    row.other.retain(|key, _| !BOOKKEEPING.contains(&key.as_str()));
    let Some(stored) = stored else { return };
    row.other.extend(BOOKKEEPING.iter().filter_map(|key| Some(((*key).into(), stored.other.get(*key)?.clone()))));
    // A literal in the file was read as a marker too.
    let literals: BTreeMap<_, _> = stored.entries().filter(|(key, entry)| is_literal(key, entry)).collect();
    let mut restored = row.clone();
    for (key, entry) in restored.entries_mut().filter(|(_, entry)| **entry == Entry::Secret) {
        literals.get(&key).inspect(|literal| *entry = Entry::clone(literal));
    }
    let before = destination(stored, |_| None);
    if row.keep_secrets || before.is_empty() || covers(&before, &destination(&restored, |_| None)) {
        *row = restored;
    } else {
        // A row of format 1 does not say what its secrets were given for.
        row.other.entry(GIVEN_FOR).or_insert_with(|| stamp(&before).into());
    }
}

/// The row with each marker replaced by its secret. Blocks, unless there is no marker.
pub(crate) fn unseal(row: &ServerRow, vault: &Vault) -> Result<ServerRow> {
    let mut bundle = if has_markers(row) { read(row, vault)? } else { Bundle::new() };
    let (mut open, destination) = (row.clone(), destination_with(row, &bundle));
    for (key, entry) in open.entries_mut().filter(|(_, entry)| **entry == Entry::Secret) {
        let unusable = |why| {
            Error::new(ErrorKind::Secret, format!("the secret `{key}` {why}"))
                .with_hint("Enter it again with `set_secret`.")
        };
        let sealed = bundle.remove(&key).ok_or_else(|| unusable("is not in the secret store"))?;
        if !row.keep_secrets && !covers(&sealed.given_for, &destination) {
            return Err(unusable("was given for another address or command, so it is not sent"));
        }
        *entry = Entry::Text(sealed.value);
    }
    open.other.shift_remove(REVISION);
    Ok(open)
}

/// The row with all the secrets that the store has for it, wherever it leads now. This is for masking. Blocks.
pub(crate) fn with_stored_values(row: &ServerRow, vault: &Vault) -> Result<ServerRow> {
    let (mut open, mut bundle) = (row.clone(), read(row, vault)?);
    for (key, entry) in open.entries_mut().filter(|(_, entry)| **entry == Entry::Secret) {
        bundle.remove(&key).into_iter().for_each(|sealed| *entry = Entry::Text(sealed.value));
    }
    Ok(open)
}

pub(crate) fn has_markers(row: &ServerRow) -> bool {
    row.entries().any(|(_, entry)| *entry == Entry::Secret)
}

fn read(row: &ServerRow, vault: &Vault) -> Result<Bundle> {
    Ok(revision(row).map(|key| vault.get(key)).transpose()?.flatten().unwrap_or_default())
}

/// The vault's side of one change to the file.
pub(super) struct Sealer<'a> {
    vault: &'a Vault,
    unwritten: Vec<Change>,
    written: Vec<String>,
    replaced: Vec<String>,
}

impl<'a> Sealer<'a> {
    pub(super) fn new(vault: &'a Vault) -> Self {
        Self { vault, unwritten: Vec::new(), written: Vec::new(), replaced: Vec::new() }
    }

    /// Takes the row's literals, for [`write`](Self::write), and drops the secrets that it no longer names.
    pub(super) fn seal(&mut self, row: &mut ServerRow, stored: Option<&ServerRow>) -> Result<()> {
        let markers = |row: &ServerRow| -> Vec<_> {
            row.entries().filter(|(_, entry)| **entry == Entry::Secret).map(|(key, _)| key).collect()
        };
        let leads_nowhere = |row: &ServerRow| row.command.is_none() && row.url.is_none();
        let unchanged = |stored| markers(stored) == markers(row) && leads_nowhere(stored) == leads_nowhere(row);
        let moves = |stored| has_moved(row) && destination(stored, |_| None) != destination(row, |_| None);
        if !has_literals(row) && !row.keep_secrets && stored.is_none_or(|stored| unchanged(stored) && !moves(stored)) {
            return Ok(());
        }
        let old = read(row, self.vault)?;
        let given_for = destination_with(row, &old);
        let mut sealed = row.clone();
        let mut new = Bundle::new();
        for (key, entry) in
            sealed.entries_mut().filter(|(key, entry)| **entry == Entry::Secret || is_literal(key, entry))
        {
            match std::mem::replace(entry, Entry::Secret) {
                Entry::Text(value) => _ = new.insert(key, Sealed { value, given_for: given_for.clone() }),
                _ => {
                    let Some(mut kept) = old.get(&key).cloned() else { continue };
                    // One that was entered before the command or address was meant for this one.
                    let came_first = kept.given_for.is_empty() && stored.is_some_and(leads_nowhere);
                    if came_first || row.keep_secrets && !covers(&kept.given_for, &given_for) {
                        kept.given_for.clone_from(&given_for);
                    }
                    new.insert(key, kept);
                }
            }
        }
        if new != old {
            sealed.other.shift_remove(REVISION);
            if !new.is_empty() {
                let revision = format!("{}/{}", row.id.as_deref().unwrap_or_default(), fresh_id());
                sealed.other.insert(REVISION.into(), revision.as_str().into());
                self.unwritten.push((revision, Some(Json::of(&new))));
            }
            self.discard(row);
        }
        note_given_for(&mut sealed, &new);
        *row = sealed;
        Ok(())
    }

    /// Must succeed before the file names what was sealed.
    pub(super) fn write(&mut self) -> Result<()> {
        let changes = std::mem::take(&mut self.unwritten);
        let written = self.vault.change(&changes);
        // A store that refuses one secret has nothing to clean up, but of several it may have taken some.
        if written.is_ok() || changes.len() > 1 {
            self.written.extend(changes.into_iter().map(|(key, _)| key));
        }
        written
    }

    pub(super) fn discard(&mut self, row: &ServerRow) {
        self.replaced.extend(revision(row).map(Into::into));
    }

    /// A secret that a person typed is better left in the file than moved to where it is forgotten.
    pub(super) fn keeps_secrets(&self) -> bool {
        self.vault.is_lasting()
    }

    /// Deletes the entries that none of the file's `rows` names in the end. A copied row shares its original's.
    pub(super) fn finish(self, rows: &[ServerRow]) -> Result<()> {
        let named: HashSet<_> = rows.iter().filter_map(revision).collect();
        let unnamed = self.replaced.into_iter().chain(self.written).filter(|key| !named.contains(key.as_str()));
        self.vault.change(&unnamed.map(|key| (key, None)).collect::<Vec<_>>())
    }
}
