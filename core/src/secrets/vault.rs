//! Where a host keeps secrets. Every method may block on an unlock dialog, so none runs on the runtime's thread.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::system::SystemStore;
use crate::files::{self, Durability};
use crate::{Error, ErrorKind, HostOptions, Json, Result};

/// A kind of secret store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SecretStore {
    /// Keychain, Credential Manager or Secret Service.
    System,
    /// Forgotten when the host closes.
    Memory,
    /// `secrets.json` under `home`, unencrypted and readable by its owner alone.
    File,
}

#[derive(Clone)]
pub(crate) struct Vault(Arc<Backend>);

/// A key, and its new value or none.
pub(crate) type Change = (String, Option<Json>);

type Session = Mutex<Option<Arc<SystemStore>>>;
type Secrets = BTreeMap<String, Json>;

enum Backend {
    System { service: String, store: Session },
    Memory(Mutex<Secrets>),
    File { path: PathBuf, max_bytes: usize },
}

impl Vault {
    /// Touches no store until a secret is needed.
    pub(crate) fn new(options: &HostOptions) -> Result<Self> {
        Ok(Self(Arc::new(match (options.secret_store, &options.home) {
            (Some(SecretStore::System), _) | (None, Some(_)) => {
                Backend::System { service: options.app_name.clone(), store: Session::default() }
            }
            (Some(SecretStore::Memory), _) | (None, None) => Backend::Memory(Mutex::default()),
            (Some(SecretStore::File), Some(home)) => {
                Backend::File { path: home.join("secrets.json"), max_bytes: options.max_settings_bytes }
            }
            (Some(SecretStore::File), None) => {
                return Err(Error::invalid("the `file` secret store needs a folder").with_hint("Also set `home`."));
            }
        })))
    }

    pub(crate) fn is_lasting(&self) -> bool {
        !matches!(*self.0, Backend::Memory(_))
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let text = match &*self.0 {
            Backend::System { service, store } => with_system(service, store, "read", |store| store.get(key))?,
            Backend::Memory(secrets) => secrets.lock().get(key).map(Json::to_string),
            Backend::File { path, max_bytes } => read_file(path, *max_bytes)?.get(key).map(Json::to_string),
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
        match &*self.0 {
            _ if changes.is_empty() => {}
            Backend::System { service, store } => with_system(service, store, "save", |store| {
                changes.iter().try_for_each(|(key, value)| match value {
                    Some(value) => store.set(key, value.as_str()),
                    None => store.delete(key),
                })
            })?,
            Backend::Memory(secrets) => _ = apply(&mut secrets.lock()),
            Backend::File { path, max_bytes } => {
                let _lock = files::lock(&path.with_extension("lock"))?;
                let mut secrets = read_file(path, *max_bytes)?;
                if apply(&mut secrets) {
                    files::write_atomically(path, Json::of(&secrets).as_str().as_bytes(), Durability::Lasting)?;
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
