//! The system's own store: Keychain, Credential Manager or Secret Service.

use std::sync::Arc;

use keyring_core::{CredentialStore, Entry};

use crate::model::digest::fresh_id;

#[cfg(target_os = "macos")]
use apple_native_keyring_store::keychain::Store;
#[cfg(windows)]
use windows_native_keyring_store::Store;
#[cfg(all(unix, not(target_os = "macos")))]
use zbus_secret_service_keyring_store::Store;

/// What one Windows credential holds. Every platform splits at this size, so that every test run covers it.
const PIECE_BYTES: usize = 2560;
/// Starts an entry that only says where the pieces are. Values are JSON, which never starts like this.
const SPLIT: &str = "split ";

pub(super) struct SystemStore {
    store: Arc<CredentialStore>,
    service: String,
}

impl SystemStore {
    pub(super) fn open(service: &str) -> keyring_core::Result<Self> {
        Ok(Self { store: Store::new()?, service: service.to_owned() })
    }

    pub(super) fn get(&self, key: &str) -> keyring_core::Result<Option<String>> {
        let Some(mut value) = self.read(key)? else { return Ok(None) };
        if let Some(pieces) = piece_keys(key, &value) {
            value = pieces.iter().map(|key| self.entry(key)?.get_secret()).collect::<Result<Vec<_>, _>>()?.concat();
        }
        String::from_utf8(value).map(Some).map_err(|error| keyring_core::Error::BadEncoding(error.into_bytes()))
    }

    /// New pieces get new keys and the index is written last, so a failure leaves the old value whole.
    pub(super) fn set(&self, key: &str, value: &str) -> keyring_core::Result<()> {
        let old = self.read(key)?;
        let mut head = value.to_owned();
        if value.len() > PIECE_BYTES {
            let pieces = split(value);
            head = format!("{SPLIT}{} {}", fresh_id(), pieces.len());
            for (key, piece) in piece_keys(key, head.as_bytes()).into_iter().flatten().zip(pieces) {
                self.entry(&key)?.set_secret(piece.as_bytes())?;
            }
        }
        self.entry(key)?.set_secret(head.as_bytes())?;
        old.map_or(Ok(()), |old| self.delete_pieces(key, &old))
    }

    pub(super) fn delete(&self, key: &str) -> keyring_core::Result<()> {
        let Some(old) = self.read(key)? else { return Ok(()) };
        self.entry(key)?.delete_credential()?;
        self.delete_pieces(key, &old)
    }

    fn delete_pieces(&self, key: &str, head: &[u8]) -> keyring_core::Result<()> {
        piece_keys(key, head).into_iter().flatten().try_for_each(|key| self.entry(&key)?.delete_credential())
    }

    fn read(&self, key: &str) -> keyring_core::Result<Option<Vec<u8>>> {
        match self.entry(key)?.get_secret() {
            Err(keyring_core::Error::NoEntry) => Ok(None),
            other => other.map(Some),
        }
    }

    fn entry(&self, key: &str) -> keyring_core::Result<Entry> {
        self.store.build(&self.service, key, None)
    }
}

/// Between characters, because some Secret Service stores take only text.
fn split(mut value: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !value.is_empty() {
        let (piece, rest) = value.split_at(value.floor_char_boundary(PIECE_BYTES));
        pieces.push(piece);
        value = rest;
    }
    pieces
}

fn piece_keys(key: &str, head: &[u8]) -> Option<Vec<String>> {
    let (generation, count) = std::str::from_utf8(head).ok()?.strip_prefix(SPLIT)?.split_once(' ')?;
    Some((0..count.parse::<u16>().ok()?).map(|index| format!("{key}#{generation}.{index}")).collect())
}
