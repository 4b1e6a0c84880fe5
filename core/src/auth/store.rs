//! Keeps a server's sign-in: a record in the secret store, and under `home` a marker that holds no secret.
//!
//! The marker says whether there is a record, so a server that nobody signed in to never touches the keychain.
//! Everything here blocks.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::record::{Purpose, Record};
use crate::model::digest::{digest, fresh_id};
use crate::secrets::Vault;
use crate::system::files::{self, Durability};
use crate::{HostOptions, Json, Result};

pub(super) const KEY_START: &str = "sign-in/";
/// The lock is held while tokens are renewed, which can take several requests.
const LOCK_PATIENCE: Duration = Duration::from_secs(120);

const MAX_CHALLENGE_BYTES: usize = 8192;

#[derive(Default, Serialize, Deserialize)]
struct Marker {
    /// A fresh id for each sign-in and each sign-out.
    account: String,
    /// The record's key. It is unique, because two homes can share one keychain and a server id.
    key: Option<String>,
    /// With `ended`, it tells who is signed in without the keychain.
    #[serde(flatten)]
    purpose: Purpose,
    /// The record has no tokens any more.
    #[serde(default)]
    ended: bool,
}

pub(super) fn folder(home: &Path) -> PathBuf {
    home.join("sign-in")
}

pub(super) fn marker_name(id: &str) -> String {
    digest([id])
}

/// The purposes of the sign-ins that have tokens, by the names of their markers.
pub(super) fn purposes_in(folder: &Path) -> io::Result<HashMap<String, Purpose>> {
    let mut purposes = HashMap::new();
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(purposes),
        entries => entries?,
    };
    for entry in entries {
        let name = entry?.file_name().to_string_lossy().into_owned();
        // Locks, challenges and half-written files have a dot.
        if name.contains('.') {
            continue;
        }
        let text = fs::read(folder.join(&name)).unwrap_or_default();
        if let Ok(Marker { key: Some(_), purpose, ended: false, .. }) = serde_json::from_slice(&text) {
            purposes.insert(name, purpose);
        }
    }
    Ok(purposes)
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
        Self { id: id.to_owned(), path: options.home.as_ref().map(|home| folder(home).join(marker_name(id))) }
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
        let marker = self.marker()?;
        let Some(key) = &marker.key else { return Ok(()) };
        vault.set(key, record)?;
        self.describe(record).map(|_| ())
    }

    /// Makes the marker say what `record` does, and keeps the account. Whether it said something else.
    pub(super) fn describe(&self, record: &Record) -> Result<bool> {
        let (marker, purpose, ended) = (self.marker()?, record.purpose(), record.tokens.is_none());
        if self.path.is_none() || marker.key.is_none() || (marker.ended == ended && marker.purpose == purpose) {
            return Ok(false);
        }
        self.write(&Marker { purpose, ended, ..marker }).map(|()| true)
    }

    pub(super) fn sign_in(&self, vault: &Vault, record: &Record) -> Result<()> {
        let key = self.marker()?.key.unwrap_or_else(|| format!("{}/{}", self.key_prefix(), fresh_id()));
        vault.set(&key, record)?;
        self.write(&Marker { account: fresh_id(), key: Some(key), purpose: record.purpose(), ended: false })
    }

    pub(super) fn sign_out(&self, vault: &Vault) -> Result<()> {
        if !self.may_hold_record()? {
            return Ok(());
        }
        let _lock = self.lock()?;
        self.delete(vault)
    }

    /// Signs out, and gives the record if it could be read.
    pub(super) fn take(&self, vault: &Vault) -> Result<Option<Record>> {
        if !self.may_hold_record()? {
            return Ok(None);
        }
        let _lock = self.lock()?;
        let record = self.load(vault).unwrap_or_default();
        self.delete(vault).map(|()| record)
    }

    /// Keeps the server's challenge for a `login` in another process. It must hold no secret.
    pub(super) fn save_challenge(&self, binding: &str, challenge: &str) -> Result<()> {
        let Some(path) = self.challenge_path() else { return Ok(()) };
        if challenge.len() > MAX_CHALLENGE_BYTES || self.saved_challenge(binding).as_deref() == Some(challenge) {
            return Ok(());
        }
        files::write_atomically(&path, format!("{binding}\n{challenge}").as_bytes(), Durability::Lasting)
    }

    pub(super) fn saved_challenge(&self, binding: &str) -> Option<String> {
        let text = fs::read_to_string(self.challenge_path()?).ok()?;
        Some(text.strip_prefix(binding)?.strip_prefix('\n')?.to_owned())
    }

    pub(super) fn remove_marker(&self) -> Result<()> {
        for path in self.path.iter().chain(&self.challenge_path()) {
            if let Err(error) = fs::remove_file(path)
                && error.kind() != io::ErrorKind::NotFound
            {
                return Err(files::failure(files::Action::Remove, path, &error));
            }
        }
        Ok(())
    }

    fn delete(&self, vault: &Vault) -> Result<()> {
        if let Some(key) = self.marker()?.key {
            vault.delete(&key)?;
        }
        self.write(&Marker { account: fresh_id(), ..Marker::default() })
    }

    fn challenge_path(&self) -> Option<PathBuf> {
        self.path.as_ref().map(|path| path.with_extension("challenge"))
    }

    fn key_prefix(&self) -> String {
        format!("{KEY_START}{}", self.id)
    }

    /// A missing or broken file means no sign-in. A failure to read must not, or a renewed token would not be saved.
    fn marker(&self) -> Result<Marker> {
        let Some(path) = &self.path else { return Ok(Marker { key: Some(self.key_prefix()), ..Marker::default() }) };
        let mut marker: Marker = match fs::read(path) {
            Ok(text) => serde_json::from_slice(&text).unwrap_or_default(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Marker::default(),
            Err(error) => return Err(files::failure(files::Action::Read, path, &error)),
        };
        marker.key = marker.key.filter(|key| key.starts_with(&self.key_prefix()));
        Ok(marker)
    }

    fn write(&self, marker: &Marker) -> Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        files::write_atomically(path, Json::of(marker).as_str().as_bytes(), Durability::Lasting)
    }
}
