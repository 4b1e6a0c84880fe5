//! Catalogs under `home`, so that a restarted app has its tools before any server is up. They are only a cache.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Catalog;
use crate::model::digest::digest;
use crate::system::files::{self, Durability};
use crate::{Json, Tool};

/// One file for each server, so that old entries do not pile up.
pub(crate) fn path(home: &Path, server_id: &str) -> PathBuf {
    home.join("catalogs").join(digest([server_id]) + ".json")
}

/// The catalog and its note, if the file is whole and was saved under the same `key`.
pub(crate) fn load<Note: DeserializeOwned>(path: &Path, key: &str) -> Option<(Catalog, Note)> {
    let entry = Json::parse(std::fs::read_to_string(path).ok()?).ok()?.object()?;
    let tools = entry.get("tools").filter(|tools| entry.string("check") == Some(digest([key, tools.as_str()])))?;
    Some((Catalog::new(tools.objects(), |_| None), entry.get("note")?.decode().ok()?))
}

/// `None` if the tools hold text that `is_secret` objects to.
pub(crate) fn encode(
    key: &str,
    catalog: &Catalog,
    note: &impl Serialize,
    is_secret: impl Fn(&str) -> bool,
) -> Option<String> {
    let tools = Json::array(catalog.iter().map(Tool::json));
    let check = digest([key, tools.as_str()]);
    (!is_secret(tools.as_str())).then(|| format!(r#"{{"check":"{check}","note":{},"tools":{tools}}}"#, Json::of(note)))
}

/// A failure costs only a cold start.
pub(crate) fn store(path: &Path, entry: Option<&str>) {
    match entry {
        Some(entry) => _ = files::write_atomically(path, entry.as_bytes(), Durability::Cache),
        None => _ = std::fs::remove_file(path),
    }
}
