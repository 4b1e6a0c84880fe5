//! Puts a stored row's secrets back in place of their markers for `pool`, and hides them from the app for `host`.
//!
//! A row's secrets are one vault entry, named by a revision that the file holds. A change writes a
//! new revision and then the file, so the file and its secrets always match. The old one is swept up later.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::destination::{covers, destination, stamp, stamp_covers};
use super::reference;
use crate::secrets::{Vault, owner_of};
use crate::{Entry, Result, ServerRow, words};

pub(super) const REVISION: &str = "secrets_revision";
/// Lets a check see that a row has moved, without the secret store. The store's own record still decides what is sent.
const GIVEN_FOR: &str = "secrets_for";
/// Our own keys in a stored row, which an app neither reads nor sets.
pub(super) const BOOKKEEPING: [&str; 2] = [REVISION, GIVEN_FOR];
/// The fields that hold secrets.
pub(super) const SECRET_FIELDS: [&str; 5] = ["env", "headers", "oauth", "client_key", "secrets"];

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Sealed {
    pub(super) value: String,
    pub(super) given_for: Vec<String>,
    /// What it was given for before `keep_secrets`, which an editor's older buffer still names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) formerly_for: Option<Vec<String>>,
    /// Set while the row lacks its marker through an edit by hand, which may be undone. In seconds since 1970.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) delete_at: Option<u64>,
}

pub(super) type Bundle = BTreeMap<String, Sealed>;

pub(crate) fn revision(row: &ServerRow) -> Option<&str> {
    row.other.get(REVISION)?.as_str()
}

pub(super) fn destination_with(row: &ServerRow, bundle: &Bundle) -> Vec<String> {
    destination(row, |name| Some(bundle.get(&format!("secrets.{name}"))?.value.clone()))
}

pub(super) fn is_literal(key: &str, entry: &Entry) -> bool {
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
pub(super) fn note_given_for(row: &mut ServerRow, bundle: &Bundle) {
    row.other.remove(GIVEN_FOR);
    let here = destination_with(row, bundle);
    let places = bundle
        .values()
        .filter(|sealed| sealed.delete_at.is_none())
        .map(|sealed| &sealed.given_for)
        .filter(|place| !place.is_empty());
    let chosen = places.max_by_key(|place| (!covers(place, &here), place.len()));
    // An origin that is itself a secret cannot be compared without the store.
    if let Some(place) = chosen
        && here == destination(row, |_| None)
    {
        row.other.insert(GIVEN_FOR.into(), stamp(place).into());
    }
}

/// The row as an app may read it.
pub(crate) fn masked(row: &ServerRow) -> ServerRow {
    let mut row = row.clone();
    for (key, entry) in row.entries_mut() {
        if is_literal(&key, entry) {
            *entry = Entry::Secret;
        }
    }
    row.other.retain(|key, _| !BOOKKEEPING.contains(&key.as_str()) && !SECRET_FIELDS.contains(&key.as_str()));
    row.keep_secrets = false;
    row
}

/// Makes a row from the app refer to the secrets of `stored`, the row that it replaces.
pub(crate) fn inherit(row: &mut ServerRow, stored: Option<&ServerRow>) {
    for entries in [&mut row.env, &mut row.headers, &mut row.secrets] {
        entries.retain(|_, entry| *entry != Entry::Deleted);
    }
    if let Some(oauth) = &mut row.oauth {
        oauth.client_secret.take_if(|entry| *entry == Entry::Deleted);
    }
    row.client_key.take_if(|entry| *entry == Entry::Deleted);
    row.other.retain(|key, _| !BOOKKEEPING.contains(&key.as_str()));
    let Some(stored) = stored else { return };
    row.other.extend(BOOKKEEPING.iter().filter_map(|key| Some(((*key).into(), stored.other.get(*key)?.clone()))));
    // The app also got a marker for each secret that is typed in the file, so those values are put back.
    let literals: BTreeMap<_, _> = stored.entries().filter(|(key, entry)| is_literal(key, entry)).collect();
    let mut restored = row.clone();
    for (key, entry) in restored.entries_mut().filter(|(_, entry)| **entry == Entry::Secret) {
        if let Some(literal) = literals.get(&key) {
            *entry = Entry::clone(literal);
        }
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
    let mut bundle = if has_markers(row) { read(row, vault)?.unwrap_or_default() } else { Bundle::new() };
    let destination = destination_with(row, &bundle);
    let mut open = row.clone();
    for (key, entry) in open.entries_mut().filter(|(_, entry)| **entry == Entry::Secret) {
        let Some(sealed) = bundle.remove(&key) else {
            return Err(words::secrets::missing(key).advise(words::secrets::enter_again()));
        };
        if !row.keep_secrets
            && !sealed.formerly_for.iter().chain([&sealed.given_for]).any(|place| covers(place, &destination))
        {
            return Err(words::secrets::given_for_elsewhere(key).advise(words::secrets::enter_again()));
        }
        *entry = Entry::Text(sealed.value);
    }
    open.other.remove(REVISION);
    Ok(open)
}

/// The row with all the secrets that the store has for it, wherever it leads now. This is for masking. Blocks.
pub(crate) fn with_stored_values(row: &ServerRow, vault: &Vault) -> Result<ServerRow> {
    let mut bundle = read(row, vault)?.unwrap_or_default();
    let mut open = row.clone();
    for (key, entry) in open.entries_mut().filter(|(_, entry)| **entry == Entry::Secret) {
        if let Some(sealed) = bundle.remove(&key) {
            *entry = Entry::Text(sealed.value);
        }
    }
    Ok(open)
}

pub(crate) fn has_markers(row: &ServerRow) -> bool {
    row.entries().any(|(_, entry)| *entry == Entry::Secret)
}

/// `None` if the row's revision is not in the store. If it was replaced, as when an editor saves an older buffer, the
/// newest one stands in for it.
pub(super) fn read(row: &ServerRow, vault: &Vault) -> Result<Option<Bundle>> {
    let Some(named) = revision(row) else { return Ok(Some(Bundle::new())) };
    let mut tried = named.to_owned();
    // Another process may replace that one too while it is looked up.
    loop {
        if let Some(bundle) = vault.get(&tried)? {
            return Ok(Some(bundle));
        }
        match vault.register()?.newest_revisions().get(owner_of(named)) {
            Some(newest) if *newest != tried => tried = (*newest).into(),
            _ => return Ok(None),
        }
    }
}
