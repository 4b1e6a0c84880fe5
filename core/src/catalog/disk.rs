//! Catalogs under `home`, so that a restarted app has its tools before any server is up. They are only a cache.

use std::io;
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
    let tools = entry.get("tools")?;
    if entry.string("check")? != digest([key, tools.as_str()]) {
        tracing::debug!(path = %path.display(), "a stored list of tools is out of date");
        return None;
    }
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
    if is_secret(tools.as_str()) {
        return None;
    }
    let check = Json::of(&digest([key, tools.as_str()]));
    Some(Json::object_of([("check", &check), ("note", &Json::of(note)), ("tools", &tools)]).to_string())
}

/// Writes the entry, or deletes the file for `None`. A failure costs only a cold start.
pub(crate) fn store(path: &Path, entry: Option<&str>) {
    if let Some(entry) = entry {
        if let Err(error) = files::write_atomically(path, entry.as_bytes(), Durability::Cache) {
            tracing::warn!(%error, "a list of tools could not be stored");
        }
    } else if let Err(error) = std::fs::remove_file(path)
        && error.kind() != io::ErrorKind::NotFound
    {
        tracing::warn!(path = %path.display(), %error, "a stored list of tools could not be deleted");
    }
}
