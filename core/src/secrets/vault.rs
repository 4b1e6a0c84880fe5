//! A host's secret store, of whichever kind, for `settings` and `auth`.
//! Every method may block on an unlock dialog, so none runs on the runtime's thread.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::register::{Keeper, Register};
use super::system::SystemStore;
use crate::system::files::{self, Durability};
use crate::{Error, HostOptions, Json, Result, SecretStore, words};

#[derive(Clone)]
pub(crate) struct Vault {
    backend: Arc<Backend>,
    keeper: Arc<Keeper>,
    options: Arc<HostOptions>,
}

/// A key, and its new value or none.
pub(crate) type Change = (String, Option<Json>);

type Secrets = BTreeMap<String, Json>;

enum Backend {
    System(SystemStore),
    Memory(Mutex<Secrets>),
    File(PathBuf),
}

impl Vault {
    /// Touches no store until a secret is needed.
    pub(crate) fn new(options: &Arc<HostOptions>) -> Result<Self> {
        let recorded = match options.home.as_deref().map(Register::load) {
            Some(Ok(register)) => register.keeper,
            Some(Err(error)) => {
                tracing::warn!(%error, "the home's record of its secret store could not be read");
                None
            }
            None => None,
        };
        let keeper = Keeper::chosen(options, recorded);
        let backend = match (keeper.store, &options.home) {
            (SecretStore::System, _) => Backend::System(SystemStore::new(&keeper.namespace)),
            (SecretStore::Memory, _) => Backend::Memory(Mutex::default()),
            (SecretStore::File, Some(home)) => Backend::File(home.join("secrets.json")),
            (SecretStore::File, None) => return Err(words::secrets::file_store_needs_home()),
        };
        Ok(Self { backend: Arc::new(backend), keeper: Arc::new(keeper), options: options.clone() })
    }

    pub(crate) fn keeper(&self) -> &Keeper {
        &self.keeper
    }

    /// The home's, as it is now.
    pub(crate) fn register(&self) -> Result<Register> {
        match &self.options.home {
            Some(home) => Register::load(home),
            None => Ok(Register::default()),
        }
    }

    pub(crate) fn is_lasting(&self) -> bool {
        self.keeper.store != SecretStore::Memory
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        if let Backend::File(path) = &*self.backend { Some(path) } else { None }
    }

    /// All keys, unless the store is the system's.
    pub(crate) fn listed_keys(&self) -> Result<Vec<String>> {
        Ok(match &*self.backend {
            Backend::System(_) => Vec::new(),
            Backend::Memory(secrets) => secrets.lock().keys().cloned().collect(),
            Backend::File(path) => read_file(path, self.options.max_settings_bytes)?.into_keys().collect(),
        })
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let text = match &*self.backend {
            Backend::System(store) => store.get(key)?,
            Backend::Memory(secrets) => secrets.lock().get(key).map(Json::to_string),
            Backend::File(path) => read_file(path, self.options.max_settings_bytes)?.get(key).map(Json::to_string),
        };
        // The parser's own message could quote the secret.
        text.map(|text| serde_json::from_str(&text)).transpose().map_err(|_| words::secrets::damaged())
    }

    /// `value` must be a struct or a map.
    pub(crate) fn set(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.change(&[(key.into(), Some(Json::of(value)))])
    }

    pub(crate) fn delete(&self, key: &str) -> Result<()> {
        self.change(&[(key.into(), None)])
    }

    /// Sets or deletes many secrets, with one write if they are in a file.
    pub(crate) fn change(&self, changes: &[Change]) -> Result<()> {
        let max_bytes = self.options.max_settings_bytes;
        let too_large = || Error::past_limit(words::secrets::too_large(), "max_settings_bytes", max_bytes);
        if changes.iter().flat_map(|(_, value)| value).any(|value| value.as_str().len() > max_bytes) {
            return Err(too_large());
        }
        match &*self.backend {
            _ if changes.is_empty() => {}
            Backend::System(store) => store.change(changes)?,
            Backend::Memory(secrets) => _ = apply(changes, &mut secrets.lock()),
            Backend::File(path) => {
                let _lock = files::lock(&path.with_extension("lock"), self.options.lock_timeout)?;
                let mut secrets = read_file(path, max_bytes)?;
                if apply(changes, &mut secrets) {
                    let text = Json::of(&secrets);
                    if text.as_str().len() > max_bytes {
                        return Err(too_large());
                    }
                    files::write_atomically(path, text.as_str().as_bytes(), Durability::Lasting)?;
                }
            }
        }
        Ok(())
    }
}

fn read_file(path: &Path, max_bytes: usize) -> Result<Secrets> {
    let Some(text) = files::read_text(path, max_bytes)? else { return Ok(Secrets::new()) };
    serde_json::from_str(&text)
        .map_err(|error| words::secrets::damaged_file(path.display(), error.line(), error.column()))
}

/// Whether that changed anything.
fn apply(changes: &[Change], secrets: &mut Secrets) -> bool {
    let mut is_changed = false;
    for (key, value) in changes {
        let old = match value {
            Some(value) => secrets.insert(key.clone(), value.clone()),
            None => secrets.remove(key),
        };
        is_changed |= old != *value;
    }
    is_changed
}
