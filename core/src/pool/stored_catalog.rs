//! Loads and stores a server's catalog for `tools`. It is valid only for the row and the account that listed it.

use std::path::PathBuf;

use super::Server;
use crate::catalog::{Catalog, disk};
use crate::connection::Era;
use crate::model::digest::digest;
use crate::settings::reference::{self, Part};
use crate::settings::seal;
use crate::{Json, ServerRow, Source};

/// Raised when more is kept out of a stored catalog, so that older ones go cold.
const CACHE_VERSION: &str = "2";

impl Server {
    /// The stored catalog, the era that the server spoke, and the account that is signed in.
    pub(super) fn load_catalog(&self) -> Option<(Catalog, Option<Era>, String)> {
        let path = self.catalog_path()?;
        let account = self.account().ok()?;
        let (catalog, era) = disk::load(&path, &self.catalog_key(&account))?;
        Some((catalog, era, account))
    }

    pub(super) fn delete_stored_catalog(&self) {
        if let Some(path) = self.catalog_path() {
            disk::store(&path, None);
        }
    }

    pub(super) async fn store_catalog(&self, catalog: Catalog, era: Era, account: &str) {
        let Some(path) = self.catalog_path() else { return };
        let key = self.catalog_key(account);
        let context = self.context.clone();
        let store = move || {
            let entry = disk::encode(&key, &catalog, &era, |text| context.masker.finds_secret_in(text));
            if entry.is_none() {
                context.log("[toolberth] its tools are not cached, because they quote one of its secret values");
            }
            disk::store(&path, entry.as_deref());
        };
        _ = self.shared.tasks.spawn_blocking(store).await;
    }

    /// `None` if nothing is stored. A managed server's tools are stored only if the app names their account.
    fn catalog_path(&self) -> Option<PathBuf> {
        let listed = self.listed();
        if !self.in_roster || (listed.source == Source::Managed && listed.account().is_none()) {
            return None;
        }
        Some(disk::path(self.context.options.home.as_ref()?, &listed.id))
    }

    /// A digest of all that tells which server this is and who uses it. It reads no secret store.
    fn catalog_key(&self, signed_in: &str) -> String {
        let listed = self.listed();
        let ServerRow { env, headers, oauth, secrets, command, args, cwd, url, .. } = &listed.row;
        let described = Json::of(&(command, args, cwd, url, env, headers, oauth, secrets, seal::revision(&listed.row)));
        let variables = reference::parts(described.as_str()).into_iter().filter_map(|part| match part {
            Part::Env { name, fallback: None } => Some(crate::system::variables::value(name, None).unwrap_or_default()),
            Part::Env { name, .. } => Some(std::env::var(name).unwrap_or_default()),
            _ => None,
        });
        let account = listed.account().unwrap_or(signed_in).into();
        digest([CACHE_VERSION.into(), described.to_string(), account].into_iter().chain(variables))
    }
}
