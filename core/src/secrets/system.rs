//! The system's own store: Keychain, Credential Manager or Secret Service. Only the vault calls it.

use std::sync::Arc;

use keyring_core::{CredentialStore, Entry};
use parking_lot::Mutex;

use super::Change;
use crate::model::digest::fresh_id;
use crate::{Result, words};

#[cfg(target_os = "macos")]
use apple_native_keyring_store::keychain::Store;
#[cfg(windows)]
use windows_native_keyring_store::Store;
#[cfg(all(unix, not(target_os = "macos")))]
use zbus_secret_service_keyring_store::Store;

/// What one Windows credential holds.
const PIECE_BYTES: usize = 2560;
/// Starts an entry that only says where the pieces are. Values are JSON, which never starts like this.
const SPLIT: &str = "split ";

/// Connects on first use.
pub(super) struct SystemStore {
    service: String,
    keyring: Mutex<Option<Arc<Keyring>>>,
}

impl SystemStore {
    pub(super) fn new(service: &str) -> Self {
        Self { service: service.to_owned(), keyring: Mutex::default() }
    }

    pub(super) fn get(&self, key: &str) -> Result<Option<String>> {
        self.with_keyring(|keyring| keyring.get(key))
            .map_err(|error| words::secrets::system_read_failed(error).advise(words::secrets::unlock_system_store()))
    }

    pub(super) fn change(&self, changes: &[Change]) -> Result<()> {
        let apply = |keyring: &Keyring| {
            changes.iter().try_for_each(|(key, value)| match value {
                Some(value) => keyring.set(key, value.as_str()),
                None => keyring.delete(key),
            })
        };
        self.with_keyring(apply)
            .map_err(|error| words::secrets::system_save_failed(error).advise(words::secrets::unlock_system_store()))
    }

    fn with_keyring<T>(&self, work: impl FnOnce(&Keyring) -> keyring_core::Result<T>) -> keyring_core::Result<T> {
        let known = self.keyring.lock().clone();
        let keyring = match known {
            Some(keyring) => keyring,
            None => {
                tracing::debug!(service = %self.service, "connecting to the system's secret store");
                let opened = Arc::new(Keyring::open(&self.service)?);
                self.keyring.lock().insert(opened).clone()
            }
        };
        let outcome = work(&keyring);
        if outcome.is_err() {
            // The next try connects anew: the store may have been restarted, or may be unlocked later.
            *self.keyring.lock() = None;
        }
        outcome
    }
}

/// An open connection to the store.
struct Keyring {
    store: Arc<CredentialStore>,
    service: String,
    /// Only on Windows. Elsewhere a value stays one entry, as the Keychain asks the person anew for each new one.
    splits: bool,
}

impl Keyring {
    fn open(service: &str) -> keyring_core::Result<Self> {
        Ok(Self { store: Store::new()?, service: service.to_owned(), splits: cfg!(windows) })
    }

    fn get(&self, key: &str) -> keyring_core::Result<Option<String>> {
        let Some(mut value) = self.read(key)? else { return Ok(None) };
        if let Some(pieces) = piece_keys(key, &value) {
            value = pieces.iter().map(|key| self.entry(key)?.get_secret()).collect::<Result<Vec<_>, _>>()?.concat();
        }
        String::from_utf8(value).map(Some).map_err(|error| keyring_core::Error::BadEncoding(error.into_bytes()))
    }

    /// New pieces get new keys and the index is written last, so a failure leaves the old value whole.
    fn set(&self, key: &str, value: &str) -> keyring_core::Result<()> {
        let old = self.read(key)?;
        let mut head = value.to_owned();
        if self.splits && value.len() > PIECE_BYTES {
            let pieces = split(value);
            head = format!("{SPLIT}{} {}", fresh_id(), pieces.len());
            for (key, piece) in piece_keys(key, head.as_bytes()).into_iter().flatten().zip(pieces) {
                self.entry(&key)?.set_secret(piece.as_bytes())?;
            }
        }
        self.entry(key)?.set_secret(head.as_bytes())?;
        old.map_or(Ok(()), |old| self.delete_pieces(key, &old))
    }

    fn delete(&self, key: &str) -> keyring_core::Result<()> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_split_value_is_read_anywhere_and_saved_whole_where_it_can_be() {
        let store = keyring_core::mock::Store::new().unwrap();
        let windows = Keyring { store: store.clone(), service: "app".into(), splits: true };
        let elsewhere = Keyring { store, service: "app".into(), splits: false };
        let value = "é".repeat(2 * PIECE_BYTES);

        windows.set("key", &value).unwrap();
        let pieces = piece_keys("key", &windows.read("key").unwrap().unwrap()).unwrap();
        assert_eq!(elsewhere.get("key").unwrap().unwrap(), value);

        elsewhere.set("key", &value).unwrap();
        assert_eq!(elsewhere.read("key").unwrap().unwrap(), value.as_bytes());
        assert!(pieces.iter().all(|piece| elsewhere.read(piece).unwrap().is_none()));
    }
}
