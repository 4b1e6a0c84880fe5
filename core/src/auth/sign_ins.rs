//! Which servers are signed in to, kept in memory so that `Host::status` reads neither a file nor the keychain.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use url::Url;

use super::record::binding;
use super::store;
use crate::operation::Events;
use crate::{Event, ServerRow};

/// The binding of each sign-in that has tokens, by the name of its marker. It is empty where a marker does not say.
type Bindings = HashMap<String, String>;

pub(crate) struct SignIns {
    /// Where the markers are, if there is a `home`.
    folder: Option<PathBuf>,
    events: Arc<Events>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    bindings: Bindings,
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
        has_tokens(&self.known.lock().bindings, id, row)
    }

    /// Takes a change that this host has made. `binding` is `None` if no tokens are left.
    pub(crate) fn note(&self, id: &str, name: &str, binding: Option<&str>) {
        let mut known = self.known.lock();
        known.version += 1;
        let before = match binding {
            Some(binding) => known.bindings.insert(store::marker_name(id), binding.to_owned()),
            None => known.bindings.remove(&store::marker_name(id)),
        };
        if before.as_deref() != binding {
            self.announce(name, binding.is_some());
        }
    }

    /// Takes the changes of other processes, and announces those of these servers: ids, names and rows. Blocks.
    pub(crate) fn reload<'a>(&self, servers: impl IntoIterator<Item = (&'a str, &'a str, &'a ServerRow)>) {
        let Some(folder) = &self.folder else { return };
        let (mut known, bindings) = loop {
            let version = self.known.lock().version;
            let bindings = match store::bindings_in(folder) {
                Ok(bindings) => bindings,
                Err(error) => return tracing::warn!(%error, "the markers of sign-ins could not be read"),
            };
            let known = self.known.lock();
            if known.version == version {
                break (known, bindings);
            }
        };
        if known.bindings == bindings {
            return;
        }
        known.version += 1;
        let before = std::mem::replace(&mut known.bindings, bindings);
        for (id, name, row) in servers {
            let is_signed_in = has_tokens(&known.bindings, id, row);
            if is_signed_in != has_tokens(&before, id, row) {
                self.announce(name, is_signed_in);
            }
        }
    }

    fn announce(&self, name: &str, signed_in: bool) {
        self.events.emit(|| Event::SignIn { server: name.to_owned(), signed_in });
    }
}

fn has_tokens(bindings: &Bindings, id: &str, row: &ServerRow) -> bool {
    let (Some(address), Some(held)) = (&row.url, bindings.get(&store::marker_name(id))) else { return false };
    // To fill in a reference could take the keychain, so such an address is taken to be unchanged.
    if held.is_empty() || address.contains("${") {
        return true;
    }
    let Ok(mut url) = Url::parse(address) else { return false };
    _ = (url.set_username(""), url.set_password(None));
    *held == binding(&url, &row.oauth.clone().unwrap_or_default())
}
