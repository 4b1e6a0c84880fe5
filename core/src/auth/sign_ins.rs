//! Which servers are signed in to, kept in memory so that `Host::status` reads neither a file nor the keychain.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use url::Url;

use super::record::{Purpose, binding};
use super::store;
use crate::operation::Events;
use crate::{Event, ServerRow};

/// The purpose of each sign-in that has tokens, by the name of its marker.
type Purposes = HashMap<String, Purpose>;

pub(crate) struct SignIns {
    /// Where the markers are, if there is a `home`.
    folder: Option<PathBuf>,
    events: Arc<Events>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    purposes: Purposes,
    /// Counts changes, so that a slow reading of the markers cannot undo a later one.
    version: u64,
}

impl SignIns {
    /// Blocks.
    pub(crate) fn open(home: Option<&Path>, events: Arc<Events>) -> Self {
        let sign_ins = Self { folder: home.map(store::folder), events, known: Mutex::default() };
        sign_ins.reload([]);
        sign_ins
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// Whether there are tokens that the row with this id would use.
    pub(crate) fn has_tokens(&self, id: &str, row: &ServerRow) -> bool {
        has_tokens(&self.known.lock().purposes, id, row)
    }

    /// Takes a change that this host has made. `purpose` is `None` if no tokens are left.
    pub(crate) fn note(&self, id: &str, name: &str, purpose: Option<Purpose>) {
        let mut known = self.known.lock();
        known.version += 1;
        let before = match purpose.clone() {
            Some(purpose) => known.purposes.insert(store::marker_name(id), purpose),
            None => known.purposes.remove(&store::marker_name(id)),
        };
        // An older marker has counted as signed in all along.
        let is_only_completed = purpose.is_some() && before.as_ref().is_some_and(|before| before.binding.is_empty());
        if before != purpose && !is_only_completed {
            self.announce(name, purpose.is_some());
        }
    }

    /// Takes the changes of other processes, and announces those of these servers: ids, names and rows. Blocks.
    pub(crate) fn reload<'a>(&self, servers: impl IntoIterator<Item = (&'a str, &'a str, &'a ServerRow)>) {
        let Some(folder) = &self.folder else { return };
        let (mut known, purposes) = loop {
            let version = self.known.lock().version;
            let purposes = match store::purposes_in(folder) {
                Ok(purposes) => purposes,
                Err(error) => return tracing::warn!(%error, "the markers of sign-ins could not be read"),
            };
            let known = self.known.lock();
            if known.version == version {
                break (known, purposes);
            }
        };
        if known.purposes == purposes {
            return;
        }
        known.version += 1;
        let before = std::mem::replace(&mut known.purposes, purposes);
        for (id, name, row) in servers {
            let is_signed_in = has_tokens(&known.purposes, id, row);
            if is_signed_in != has_tokens(&before, id, row) {
                self.announce(name, is_signed_in);
            }
        }
    }

    fn announce(&self, name: &str, signed_in: bool) {
        self.events.emit(|| Event::SignIn { server: name.to_owned(), signed_in });
    }
}

fn has_tokens(purposes: &Purposes, id: &str, row: &ServerRow) -> bool {
    let (Some(address), Some(held)) = (&row.url, purposes.get(&store::marker_name(id))) else { return false };
    let oauth = row.oauth.clone().unwrap_or_default();
    if !held.suits_issuer_of(&oauth) {
        return false;
    }
    // To fill in a reference could take the keychain, so such an address is taken to be unchanged.
    if held.binding.is_empty() || address.contains("${") {
        return true;
    }
    let Ok(mut url) = Url::parse(address) else { return false };
    _ = (url.set_username(""), url.set_password(None));
    held.binding == binding(&url, &oauth)
}
