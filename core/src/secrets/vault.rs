//! Where a host keeps secrets. Every method may block on an unlock dialog, so none runs on the runtime's thread.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::register::{Keeper, Register};
use super::system::SystemStore;
use crate::system::files::{self, Durability};
use crate::{Error, ErrorKind, HostOptions, Json, Result, SecretStore};

#[derive(Clone)]
pub(crate) struct Vault {
    backend: Arc<Backend>,
    keeper: Arc<Keeper>,
    options: Arc<HostOptions>,
}

/// A key, and its new value or none.
pub(crate) type Change = (String, Option<Json>);

type Session = Mutex<Option<Arc<SystemStore>>>;
type Secrets = BTreeMap<String, Json>;

enum Backend {
    System(Session),
    Memory(Mutex<Secrets>),
    File(PathBuf),
}

impl Vault {
    /// Touches no store until a secret is needed.
    pub(crate) fn new(options: &Arc<HostOptions>) -> Result<Self> {
        let recorded = options.home.as_ref().and_then(|home| Register::load(home).ok()?.keeper);
        let keeper = Keeper::chosen(options, recorded);
        let backend = match (keeper.store, &options.home) {
            (SecretStore::System, _) => Backend::System(Session::default()),
            (SecretStore::Memory, _) => Backend::Memory(Mutex::default()),
            (SecretStore::File, Some(home)) => Backend::File(home.join("secrets.json")),
            (SecretStore::File, None) => {
                return Err(Error::invalid("the `file` secret store needs a folder").with_hint("Also set `home`."));
            }
        };
        Ok(Self { backend: Arc::new(backend), keeper: Arc::new(keeper), options: options.clone() })
    }

    pub(crate) fn keeper(&self) -> &Keeper {
        &self.keeper
    }

    /// The home's, as it is now.
    pub(crate) fn register(&self) -> Result<Register> {
        self.options.home.as_deref().map_or_else(|| Ok(Register::default()), Register::load)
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
            Backend::System(store) => with_system(&self.keeper.namespace, store, "read", |store| store.get(key))?,
            Backend::Memory(secrets) => secrets.lock().get(key).map(Json::to_string),
            Backend::File(path) => read_file(path, self.options.max_settings_bytes)?.get(key).map(Json::to_string),
        };
        // The parser's own message could quote the secret.
        text.map(|text| serde_json::from_str(&text)).transpose().map_err(|_| {
            Error::new(ErrorKind::Secret, "a stored secret is damaged").with_hint("Enter it or sign in again.")
        })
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
        let apply = |secrets: &mut Secrets| {
            let differs = |(key, value): &&Change| match value {
                Some(value) => secrets.insert(key.clone(), value.clone()).as_ref() != Some(value),
                None => secrets.remove(key).is_some(),
            };
            changes.iter().filter(differs).count() > 0
        };
        let max_bytes = self.options.max_settings_bytes;
        let too_large = || Error::limit("the secrets would be too large", "max_settings_bytes", max_bytes);
        if changes.iter().flat_map(|(_, value)| value).any(|value| value.as_str().len() > max_bytes) {
            return Err(too_large());
        }
        match &*self.backend {
            _ if changes.is_empty() => {}
            Backend::System(store) => with_system(&self.keeper.namespace, store, "save", |store| {
                changes.iter().try_for_each(|(key, value)| match value {
                    Some(value) => store.set(key, value.as_str()),
                    None => store.delete(key),
                })
            })?,
            Backend::Memory(secrets) => _ = apply(&mut secrets.lock()),
            Backend::File(path) => {
                let _lock = files::lock(&path.with_extension("lock"), self.options.lock_timeout)?;
                let mut secrets = read_file(path, max_bytes)?;
                if apply(&mut secrets) {
                    let text = Some(Json::of(&secrets)).filter(|text| text.as_str().len() <= max_bytes);
                    files::write_atomically(
                        path,
                        text.ok_or_else(too_large)?.as_str().as_bytes(),
                        Durability::Lasting,
                    )?;
                }
            }
        }
        Ok(())
    }
}

fn read_file(path: &Path, max_bytes: usize) -> Result<Secrets> {
    let Some(text) = files::read_text(path, max_bytes)? else { return Ok(Secrets::new()) };
    serde_json::from_str(&text).map_err(|error| {
        let place = format!("{}, line {}, column {}", path.display(), error.line(), error.column());
        Error::new(ErrorKind::Secret, format!("{place}: the secrets file is damaged"))
            .with_hint("Restore it, or delete it and enter the secrets again.")
    })
}

fn with_system<T>(
    service: &str,
    store: &Session,
    verb: &str,
    work: impl FnOnce(&SystemStore) -> keyring_core::Result<T>,
) -> Result<T> {
    let known = store.lock().clone();
    let opened =
        known.map_or_else(|| SystemStore::open(service).map(|new| store.lock().insert(Arc::new(new)).clone()), Ok);
    opened.and_then(|opened| work(&opened)).map_err(|error| {
        // The next try starts afresh: the store may have been restarted, and may appear or be unlocked later.
        *store.lock() = None;
        Error::new(ErrorKind::Secret, format!("could not {verb} a secret with the system's secret store: {error}"))
            .with_hint(
                "Unlock or install it (on Linux, a Secret Service such as gnome-keyring), refer to a variable with \
                 `${env:NAME}`, or set `secret_store` to `file` (unencrypted) or `memory`.",
            )
    })
}
