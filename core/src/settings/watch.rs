//! Noticing that another process or an editor changed the stored files.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use notify::{EventKind, RecursiveMode, Watcher};
use tokio::sync::Notify;

use super::Store;
use crate::{Error, ErrorKind, Result, files};

/// A save is several events, and the file is whole only after the last.
const SETTLE_TIME: Duration = Duration::from_millis(30);

/// Dropping it ends the watching.
pub(crate) struct Watch {
    _watcher: notify::RecommendedWatcher,
    touched: Arc<Notify>,
}

impl Watch {
    pub(crate) async fn touched(&self) {
        self.touched.notified().await;
        tokio::time::sleep(SETTLE_TIME).await;
    }
}

/// Watches folders rather than files, since editors save by renaming a new file over the old.
pub(crate) fn watch(store: &Store, home: &Path) -> Result<Watch> {
    files::create_folder(home).map_err(|error| files::failure("create", home, &error))?;
    let paths: BTreeSet<_> =
        store.paths().flat_map(|path| [path.clone(), path.canonicalize().unwrap_or_else(|_| path.clone())]).collect();
    let names: Vec<_> = paths.iter().filter_map(|path| Some(path.file_name()?.to_owned())).collect();
    let touched = Arc::new(Notify::new());
    let signal = touched.clone();
    let on_event = move |event: notify::Result<notify::Event>| {
        let ours = |path: &std::path::PathBuf| names.iter().any(|name| path.file_name() == Some(name));
        let concerns_us = |event: notify::Event| {
            event.need_rescan() || !matches!(event.kind, EventKind::Access(_)) && event.paths.iter().any(ours)
        };
        if event.ok().is_none_or(concerns_us) {
            signal.notify_one();
        }
    };
    let start = || {
        let mut watcher = notify::recommended_watcher(on_event)?;
        for folder in paths.iter().filter_map(|path| path.parent()).collect::<BTreeSet<_>>() {
            watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        Ok(Watch { _watcher: watcher, touched })
    };
    start().map_err(|error: notify::Error| {
        Error::new(
            ErrorKind::Settings,
            format!("changes to {} from outside will not be noticed: {error}", home.display()),
        )
        .with_hint("Raise the system's limit on file watches, then open the host again.")
    })
}
