//! `secret-store.json`: which secret store a home uses, and its entries there. It holds no secret. The sweep in
//! `settings` needs it, since a system's store cannot be listed and an entry that no row names would stay for ever.
//!
//! Everything here blocks. Whoever saves it must hold the settings' lock from loading on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::system::files::{self, Durability};
use crate::{HostOptions, Json, Result, SecretStore};

pub(crate) const REGISTER_FILE: &str = "secret-store.json";

/// A secret store, and the namespace in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Keeper {
    pub(crate) store: SecretStore,
    pub(crate) namespace: String,
}

impl Keeper {
    /// What the options leave open is as the home has recorded it.
    pub(super) fn chosen(options: &HostOptions, recorded: Option<Self>) -> Self {
        let recorded = recorded.filter(|recorded| !options.names_app() || recorded.namespace == options.app_name);
        let usual = if options.home.is_some() { SecretStore::System } else { SecretStore::Memory };
        Self {
            store: options.secret_store.or(recorded.as_ref().map(|recorded| recorded.store)).unwrap_or(usual),
            namespace: recorded.map_or_else(|| options.app_name.clone(), |recorded| recorded.namespace),
        }
    }

    /// Only the system's store has namespaces.
    pub(crate) fn reaches_same_secrets(&self, other: &Self) -> bool {
        self.store == other.store && (self.store != SecretStore::System || self.namespace == other.namespace)
    }

    pub(crate) fn name(&self) -> KeeperName<'_> {
        match self.store {
            SecretStore::System => KeeperName::System(&self.namespace),
            SecretStore::File => KeeperName::Other("file"),
            SecretStore::Memory => KeeperName::Other("memory"),
        }
    }
}

/// How a message names a store: the system's by its app name, and another by its value of `secret_store`.
pub(crate) enum KeeperName<'a> {
    System(&'a str),
    Other(&'static str),
}

/// Which home a revision or a row's sign-in belongs to. Copies of a home share the system's store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Origin {
    /// This home began to write it, and no row has named it yet.
    Pending,
    Own,
    /// It is older than the register, so it may be that of a home which this one is a copy of.
    #[default]
    Found,
    /// It belongs to the home that this one is a copy of.
    Copied,
}

/// What the register knows about one revision or one row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Kept {
    pub(crate) origin: Origin,
    /// In seconds since 1970. It is set while no row needs the thing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) delete_at: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Register {
    pub(crate) keeper: Option<Keeper>,
    /// Where the home was when this was saved, which tells a copy from its original.
    home: String,
    /// The rows' entries in the store, oldest first.
    pub(crate) revisions: IndexMap<String, Kept>,
    /// The ids of stored rows, under which sign-ins, answers and catalogs are kept.
    pub(crate) rows: BTreeMap<String, Kept>,
}

impl Register {
    /// A damaged one is as good as none, since it is rebuilt from the rows.
    pub(crate) fn load(home: &Path) -> Result<Self> {
        let path = home.join(REGISTER_FILE);
        let mut register: Self = match std::fs::read(&path) {
            Ok(text) => serde_json::from_slice(&text).unwrap_or_else(|_| {
                tracing::warn!(path = %path.display(), "the register of secrets is damaged and is ignored");
                Self::default()
            }),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Self::default(),
            Err(error) => return Err(files::failure(files::Action::Read, &path, &error)),
        };
        let here = files::real_path(home);
        let before = PathBuf::from(&register.home);
        let is_shared = register.keeper.as_ref().is_none_or(|keeper| keeper.store == SecretStore::System);
        if is_shared
            && !register.home.is_empty()
            && files::real_path(&before) != here
            && before.join(REGISTER_FILE).exists()
        {
            for kept in register.revisions.values_mut().chain(register.rows.values_mut()) {
                kept.origin = Origin::Copied;
            }
        }
        Ok(register)
    }

    pub(crate) fn is_saved_for(&self, home: &Path) -> bool {
        self.home == files::real_path(home).to_string_lossy()
    }

    pub(crate) fn save(&mut self, home: &Path) -> Result<()> {
        self.home = files::real_path(home).to_string_lossy().into();
        files::write_atomically(&home.join(REGISTER_FILE), Json::of(self).as_str().as_bytes(), Durability::Lasting)
    }

    pub(crate) fn is_kept_by(&self, keeper: &Keeper) -> bool {
        self.keeper.as_ref().is_some_and(|recorded| recorded.reaches_same_secrets(keeper))
    }

    /// The last revision that a row has named, for each owner.
    pub(crate) fn newest_revisions(&self) -> BTreeMap<&str, &str> {
        let landed = self.revisions.iter().filter(|(_, kept)| kept.origin != Origin::Pending);
        landed.map(|(revision, _)| (owner_of(revision), revision.as_str())).collect()
    }
}

/// The id of the row that a revision was written for.
pub(crate) fn owner_of(revision: &str) -> &str {
    revision.rsplit_once('/').map_or(revision, |(id, _)| id)
}
