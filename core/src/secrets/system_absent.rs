//! Stands in for `system.rs` without the `system-secrets` feature. It fails as a machine without a keychain does.

use super::Change;
use crate::{Result, words};

pub(super) struct SystemStore;

impl SystemStore {
    pub(super) fn new(_service: &str) -> Self {
        Self
    }

    pub(super) fn get(&self, _key: &str) -> Result<Option<String>> {
        Err(words::secrets::system_store_not_built())
    }

    pub(super) fn change(&self, _changes: &[Change]) -> Result<()> {
        Err(words::secrets::system_store_not_built())
    }
}
