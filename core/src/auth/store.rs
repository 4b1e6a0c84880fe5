//! Keeps a server's sign-in: a record in the secret store, and under `home` a marker that holds no secret.
//!
//! The marker says whether there is a record, so a server that nobody signed in to never touches the keychain.
//! Everything here blocks.

use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::model::digest::{digest, fresh_id};
use crate::secrets::Vault;
use crate::system::files::{self, Durability};
use crate::{HostOptions, Json, Result};

pub(super) const KEY_START: &str = "sign-in/";
/// The lock is held while tokens are renewed, which can take several requests.
const LOCK_PATIENCE: Duration = Duration::from_secs(120);

#[derive(Default, Serialize, Deserialize)]
struct Marker {
    /// A fresh id for each sign-in and each sign-out.
    account: String,
    /// The record's key. It is unique, because two homes can share one keychain and a server id.
    key: Option<String>,
}

/// The sign-in of one server.
#[derive(Clone)]
pub(super) struct SignInStore {
    id: String,
    /// The marker's file. A host without a `home` has none.
    path: Option<PathBuf>,
}

impl SignInStore {
    pub(super) fn new(options: &HostOptions, id: &str) -> Self {
        Self { id: id.to_owned(), path: options.home.as_ref().map(|home| home.join("sign-in").join(digest([id]))) }
    }

    pub(super) fn account(&self) -> Result<String> {
        Ok(self.marker()?.account)
    }

    /// Shuts out other processes. Hold it from reading a record to saving it.
    pub(super) fn lock(&self) -> Result<Option<files::Lock>> {
        self.path.as_ref().map(|path| files::lock(&path.with_extension("lock"), LOCK_PATIENCE)).transpose()
    }

    pub(super) fn may_hold_record(&self) -> Result<bool> {
        Ok(self.marker()?.key.is_some())
    }

    /// Fails if there is no secret store, which a person should learn before the browser opens.
    pub(super) fn check_store(&self, vault: &Vault) -> Result<()> {
        vault.get::<Json>(&self.key_prefix()).map(|_| ())
    }

    /// A record that does not parse is as good as none: signing in again replaces it.
    pub(super) fn load(&self, vault: &Vault) -> Result<Option<Record>> {
        let Some(key) = self.marker()?.key else { return Ok(None) };
        let Some(text) = vault.get::<Json>(&key)? else { return Ok(None) };
        let record = text.decode().ok();
        if record.is_none() {
            // The parser's error could quote a token.
            tracing::warn!(id = %self.id, "a stored sign-in could not be parsed and is ignored");
        }
        Ok(record)
    }

    /// Changes the record of someone who is still signed in.
    pub(super) fn update(&self, vault: &Vault, record: &Record) -> Result<()> {
        let Some(key) = self.marker()?.key else { return Ok(()) };
        vault.set(&key, record)
    }

    pub(super) fn sign_in(&self, vault: &Vault, record: &Record) -> Result<()> {
        let key = self.marker()?.key.unwrap_or_else(|| format!("{}/{}", self.key_prefix(), fresh_id()));
        vault.set(&key, record)?;
        self.mark(Some(key))
    }

    pub(super) fn sign_out(&self, vault: &Vault) -> Result<()> {
        if !self.may_hold_record()? {
            return Ok(());
        }
        let _lock = self.lock()?;
        if let Some(key) = self.marker()?.key {
            vault.delete(&key)?;
        }
        self.mark(None)
    }

    pub(super) fn remove_marker(&self) -> Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        match fs::remove_file(path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(files::failure(files::Action::Remove, path, &error))
            }
            _ => Ok(()),
        }
    }

    fn key_prefix(&self) -> String {
        format!("{KEY_START}{}", self.id)
    }

    /// A missing or broken file means no sign-in. A failure to read must not, or a renewed token would not be saved.
    fn marker(&self) -> Result<Marker> {
        let Some(path) = &self.path else { return Ok(Marker { account: String::new(), key: Some(self.key_prefix()) }) };
        let mut marker: Marker = match fs::read(path) {
            Ok(text) => serde_json::from_slice(&text).unwrap_or_default(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Marker::default(),
            Err(error) => return Err(files::failure(files::Action::Read, path, &error)),
        };
        marker.key = marker.key.filter(|key| key.starts_with(&self.key_prefix()));
        Ok(marker)
    }

    fn mark(&self, key: Option<String>) -> Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let marker = Json::of(&Marker { account: fresh_id(), key });
        files::write_atomically(path, marker.as_str().as_bytes(), Durability::Lasting)
    }
}
