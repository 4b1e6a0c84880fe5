//! Notices when another process or an editor changes the stored files, so that `host` reads them again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use notify::{EventKind, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::system::files;
use crate::{Error, words};

/// A save is several events, and the file is whole only after the last.
const SETTLE_TIME: Duration = Duration::from_millis(30);

/// The folders to watch, each with when it was made, which tells it from another that took its place.
type Folders = BTreeMap<PathBuf, Option<SystemTime>>;

/// Watches folders rather than files, since editors save by renaming a new file over the old.
pub(crate) struct Watch {
    files: Vec<PathBuf>,
    signals: Arc<Signals>,
    watching: Mutex<Option<(Folders, notify::RecommendedWatcher)>>,
    error: Mutex<Option<Error>>,
    began: Instant,
    /// In whole seconds since `began`.
    last_checked: AtomicU64,
}

#[derive(Default)]
struct Signals {
    wake: Notify,
    is_touched: AtomicBool,
    /// A watched folder itself was moved or deleted.
    is_folder_gone: AtomicBool,
}

impl Watch {
    /// As the name of a file to watch, this stands for every file in its folder.
    pub(crate) const ANY_FILE: &str = "*";

    /// Blocks.
    pub(crate) fn start(home: &Path, files: Vec<PathBuf>) -> Self {
        let watch = Self {
            files,
            signals: Arc::default(),
            watching: Mutex::default(),
            error: Mutex::default(),
            began: Instant::now(),
            last_checked: 0.into(),
        };
        match files::create_folder(home) {
            Ok(()) => _ = watch.renew(),
            Err(error) => *watch.error.lock() = Some(files::failure(files::Action::Create, home, &error)),
        }
        watch
    }

    /// Why changes are not noticed at once.
    pub(crate) fn error(&self) -> Option<Error> {
        self.error.lock().clone()
    }

    /// Waits until there is a reason to [`renew`](Self::renew).
    pub(crate) async fn woken(&self) {
        self.signals.wake.notified().await;
        tokio::time::sleep(SETTLE_TIME).await;
    }

    /// Called on each use of the host, and asks for a check at most once a second. No event tells that a folder above
    /// `home` was replaced, and a timer would wake an idle app.
    pub(crate) fn check_soon(&self) {
        let second = self.began.elapsed().as_secs();
        if self.last_checked.load(Ordering::Relaxed) != second {
            self.last_checked.store(second, Ordering::Relaxed);
            self.signals.wake.notify_one();
        }
    }

    /// Watches where the paths lead now. Whether the files may have changed. Blocks.
    pub(crate) fn renew(&self) -> bool {
        let mut watching = self.watching.lock();
        let mut is_touched = self.signals.is_touched.swap(false, Ordering::SeqCst);
        let mut is_folder_gone = self.signals.is_folder_gone.swap(false, Ordering::SeqCst);
        // Checks again after each new watcher, since a folder may have appeared while it was starting.
        loop {
            let folders = self.folders();
            if !is_folder_gone && watching.as_ref().is_some_and(|(watched, _)| *watched == folders) {
                return is_touched;
            }
            is_touched = true;
            is_folder_gone = false;
            match self.watch(&folders) {
                Ok(watcher) => {
                    *self.error.lock() = None;
                    *watching = Some((folders, watcher));
                }
                Err(error) => {
                    // This is retried every second of use, so only the first failure is logged.
                    if self.error.lock().replace(self.failure(&error)).is_none() {
                        tracing::warn!(%error, "the stored files cannot be watched");
                    }
                    *watching = None;
                    return true;
                }
            }
        }
    }

    /// Those of the files and of their targets, the one that holds `home` if that is a link, and for each that is
    /// missing the nearest one above it.
    fn folders(&self) -> Folders {
        let homes = self.files.iter().filter_map(|file| file.parent());
        let links = homes.filter(|home| home.is_symlink()).map(Path::to_owned);
        let paths = self.files.iter().flat_map(|file| [file.clone(), files::real_path(file)]).chain(links);
        let nearest = paths.filter_map(|path| path.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok()));
        nearest.map(|folder| (folder.clone(), folder.metadata().and_then(|folder| folder.created()).ok())).collect()
    }

    fn watch(&self, folders: &Folders) -> notify::Result<notify::RecommendedWatcher> {
        let paths: Vec<_> = self.files.iter().flat_map(|file| [file.clone(), files::real_path(file)]).collect();
        let names: BTreeSet<_> = paths.iter().flat_map(|path| path.iter().map(ToOwned::to_owned)).collect();
        let whole_folders = self.files.iter().filter(|file| file.ends_with(Self::ANY_FILE));
        let whole_folders: Vec<_> = whole_folders.filter_map(|file| file.parent()?.canonicalize().ok()).collect();
        let signals = self.signals.clone();
        let watched = folders.clone();
        let is_ours = move |path: &PathBuf| {
            path.file_name().is_some_and(|name| names.contains(name))
                || whole_folders.iter().any(|folder| path.parent() == Some(folder))
        };
        let on_event = move |event: notify::Result<notify::Event>| {
            match event {
                // After an error or lost events, anything may have changed.
                Err(error) => tracing::debug!(%error, "the file watcher reported an error"),
                Ok(event) if event.need_rescan() => {}
                Ok(event) if matches!(event.kind, EventKind::Access(_)) || !event.paths.iter().any(&is_ours) => return,
                Ok(event) => {
                    let is_folder_gone = event.paths.iter().any(|path| watched.contains_key(path));
                    signals.is_folder_gone.fetch_or(is_folder_gone, Ordering::SeqCst);
                }
            }
            signals.is_touched.store(true, Ordering::SeqCst);
            signals.wake.notify_one();
        };
        let mut watcher = notify::recommended_watcher(on_event)?;
        folders.keys().try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive))?;
        Ok(watcher)
    }

    fn failure(&self, error: &notify::Error) -> Error {
        let file = self.files.first().map(|file| file.display().to_string()).unwrap_or_default();
        words::settings::not_watched(file, error)
    }

    pub(crate) fn stop(&self) {
        *self.watching.lock() = None;
    }
}
