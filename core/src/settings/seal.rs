//! Moving a row's secrets to the vault and back.
//!
//! A row's secrets are one vault entry, named by the row's id and a revision that the file holds. A change writes a
//! new revision, then the file, then deletes the old one, so the file and its secrets always match.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use url::Url;

use super::{Entry, ServerRow, reference};
use crate::digest::fresh_id;
use crate::secrets::Vault;
use crate::{Error, ErrorKind, Result};

pub(super) const REVISION: &str = "secrets_revision";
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

fn vault_key(row: &ServerRow) -> Option<String> {
    Some(format!("{}/{}", row.id.as_ref()?, revision(row)?))
}

/// The origin or the command line that a row's secrets go to.
fn destination(row: &ServerRow) -> Vec<String> {
    match (&row.command, &row.url) {
        (Some(command), _) => {
            ["command", command].into_iter().chain(row.args.iter().map(String::as_str)).map(Into::into).collect()
        }
        (None, Some(url)) => {
            let origin = Url::parse(url).ok().map(|url| url.origin()).filter(url::Origin::is_tuple);
            vec!["origin".into(), origin.map_or_else(|| url.clone(), |origin| origin.ascii_serialization())]
        }
        (None, None) => Vec::new(),
    }
}

/// Arguments added at the end still reach the same program. Any other change might not.
fn covers(given_for: &[String], destination: &[String]) -> bool {
    !given_for.is_empty() && destination.starts_with(given_for)
}

fn is_literal(key: &str, entry: &Entry) -> bool {
    matches!(entry, Entry::Text(text) if key.starts_with("secrets.") || !reference::only_refers(text))
}

pub(crate) fn has_literals(row: &ServerRow) -> bool {
    row.entries().any(|(key, entry)| is_literal(&key, entry))
}

/// The row as an app may read it.
pub(crate) fn masked(row: &ServerRow) -> ServerRow {
    let mut row = row.clone();
    row.entries_mut().filter(|(key, entry)| is_literal(key, entry)).for_each(|(_, entry)| *entry = Entry::Secret);
    row.other.retain(|key, _| key != REVISION && !SECRET_FIELDS.contains(&key.as_str()));
    row
}

/// Makes a row from the app refer to the secrets of `stored`, the row that it replaces.
pub(crate) fn inherit(row: &mut ServerRow, stored: Option<&ServerRow>) {
    for entries in [&mut row.env, &mut row.headers, &mut row.secrets] {
        entries.retain(|_, entry| *entry != Entry::Deleted);
    }
    row.oauth.iter_mut().for_each(|oauth| _ = oauth.client_secret.take_if(|entry| *entry == Entry::Deleted));
    row.other.shift_remove(REVISION);
    let Some(stored) = stored else { return };
    row.other.extend(revision(stored).map(|revision| (REVISION.into(), revision.into())));
    // A literal in the file was read as a marker too.
    if covers(&destination(stored), &destination(row)) {
        let literals: BTreeMap<_, _> = stored.entries().filter(|(key, entry)| is_literal(key, entry)).collect();
        for (key, entry) in row.entries_mut().filter(|(_, entry)| **entry == Entry::Secret) {
            literals.get(&key).inspect(|literal| *entry = Entry::clone(literal));
        }
    }
}

/// The row with each marker replaced by its secret. Blocks, unless there is no marker.
pub(crate) fn unseal(row: &ServerRow, vault: &Vault) -> Result<ServerRow> {
    let (mut open, destination) = (row.clone(), destination(row));
    let mut bundle = if has_markers(row) { read(row, vault)? } else { Bundle::new() };
    for (key, entry) in open.entries_mut().filter(|(_, entry)| **entry == Entry::Secret) {
        let unusable = |why| {
            Error::new(ErrorKind::Secret, format!("the secret `{key}` {why}"))
                .with_hint("Enter it again and save the server.")
        };
        let sealed = bundle.remove(&key).ok_or_else(|| unusable("is not in the secret store"))?;
        if !covers(&sealed.given_for, &destination) {
            return Err(unusable("was given for another address or command, so it is not sent"));
        }
        *entry = Entry::Text(sealed.value);
    }
    open.other.shift_remove(REVISION);
    Ok(open)
}

pub(crate) fn has_markers(row: &ServerRow) -> bool {
    row.entries().any(|(_, entry)| *entry == Entry::Secret)
}

fn read(row: &ServerRow, vault: &Vault) -> Result<Bundle> {
    Ok(vault_key(row).map(|key| vault.get(&key)).transpose()?.flatten().unwrap_or_default())
}

/// The vault's side of one change to the file.
pub(super) struct Sealer<'a> {
    vault: &'a Vault,
    written: Vec<String>,
    replaced: Vec<String>,
}

impl<'a> Sealer<'a> {
    pub(super) fn new(vault: &'a Vault) -> Self {
        Self { vault, written: Vec::new(), replaced: Vec::new() }
    }

    /// Stores the row's literals and drops the secrets that it no longer names. On failure the row is unchanged.
    pub(super) fn seal(&mut self, row: &mut ServerRow, stored: Option<&ServerRow>) -> Result<()> {
        let markers = |row: &ServerRow| -> Vec<_> {
            row.entries().filter(|(_, entry)| **entry == Entry::Secret).map(|(key, _)| key).collect()
        };
        if !has_literals(row) && stored.is_none_or(|stored| markers(stored) == markers(row)) {
            return Ok(());
        }
        let (old, given_for) = (read(row, self.vault)?, destination(row));
        let mut sealed = row.clone();
        let mut new = Bundle::new();
        for (key, entry) in
            sealed.entries_mut().filter(|(key, entry)| **entry == Entry::Secret || is_literal(key, entry))
        {
            match std::mem::replace(entry, Entry::Secret) {
                Entry::Text(value) => _ = new.insert(key, Sealed { value, given_for: given_for.clone() }),
                _ => new.extend(old.get(&key).cloned().map(|kept| (key, kept))),
            }
        }
        if new != old {
            sealed.other.shift_remove(REVISION);
            sealed.other.extend((!new.is_empty()).then(|| (REVISION.into(), fresh_id().into())));
            if let Some(key) = vault_key(&sealed) {
                self.vault.set(&key, &new)?;
                self.written.push(key);
            }
            self.discard(row);
        }
        *row = sealed;
        Ok(())
    }

    pub(super) fn discard(&mut self, row: &ServerRow) {
        self.replaced.extend(vault_key(row));
    }

    /// Deletes what the file does not name, now that it is known whether it was written.
    pub(super) fn finish(self, file_was_written: bool) -> Result<()> {
        let unnamed = if file_was_written { &self.replaced } else { &self.written };
        unnamed.iter().try_for_each(|key| self.vault.delete(key))
    }
}
