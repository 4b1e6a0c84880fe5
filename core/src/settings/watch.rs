//! Noticing that another process or an editor changed the stored files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use notify::{EventKind, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::system::files;
use crate::{Error, ErrorKind};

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
    is_uprooted: AtomicBool,
}

impl Watch {
    /// Blocks.
    pub(crate) fn start(home: &Path, files: Vec<PathBuf>) -> Self {
        let (watching, error) = Default::default();
        let watch =
            Self { files, signals: Arc::default(), watching, error, began: Instant::now(), last_checked: 0.into() };
        match files::create_folder(home) {
            Ok(()) => _ = watch.renew(),
            Err(error) => *watch.error.lock() = Some(files::failure("create", home, &error)),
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

    /// For whoever uses the host. Nothing tells us when a folder above `home` is replaced, and a timer would wake an
    /// idle app, so each second of use has a look.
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
        let mut is_uprooted = self.signals.is_uprooted.swap(false, Ordering::SeqCst);
        // Again after starting, since a folder may have come in between.
        loop {
            let folders = self.folders();
            if !is_uprooted && watching.as_ref().is_some_and(|(watched, _)| *watched == folders) {
                return is_touched;
            }
            (is_touched, is_uprooted) = (true, false);
            let watcher = self.watch(&folders);
            *self.error.lock() = watcher.as_ref().err().map(|error| self.failure(error));
            *watching = watcher.ok().map(|watcher| (folders, watcher));
            if watching.is_none() {
                return true;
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
        let (signals, watched) = (self.signals.clone(), folders.clone());
        let on_event = move |event: notify::Result<notify::Event>| {
            let event = event.ok().filter(|event| !event.need_rescan());
            let paths = event.as_ref().map(|event| &event.paths[..]);
            let is_ours = |path: &PathBuf| path.file_name().is_some_and(|name| names.contains(name));
            let is_reading = event.as_ref().is_some_and(|event| matches!(event.kind, EventKind::Access(_)));
            if !is_reading && paths.is_none_or(|paths| paths.iter().any(is_ours)) {
                let is_uprooted = paths.is_some_and(|paths| paths.iter().any(|path| watched.contains_key(path)));
                signals.is_uprooted.fetch_or(is_uprooted, Ordering::SeqCst);
                signals.is_touched.store(true, Ordering::SeqCst);
                signals.wake.notify_one();
            }
        };
        let mut watcher = notify::recommended_watcher(on_event)?;
        folders.keys().try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive))?;
        Ok(watcher)
    }

    fn failure(&self, error: &notify::Error) -> Error {
        let file = self.files.first().map(|file| file.display().to_string()).unwrap_or_default();
        let cause = format!("changes to {file} from outside are noticed only while the host is in use: {error}");
        Error::new(ErrorKind::Settings, cause).with_hint("Raise the system's limit on file watches.")
    }

    pub(crate) fn stop(&self) {
        *self.watching.lock() = None;
    }
}
