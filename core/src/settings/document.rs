//! Reads and rewrites a versioned JSON file that several processes and a text editor share. `Store` has two of them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::jsonc;
use crate::config::{order_like, scalar};
use crate::model::ordered::{Map, Value};
use crate::system::files::{self, Durability, Staged};
use crate::{Error, HostOptions, Json, Result, words};

/// The format that this version writes.
pub(super) const VERSION: u64 = 1;
/// Some editors save by moving the old file away first.
const SAVE_GAP: Duration = Duration::from_millis(200);
/// How often a change is made anew because an editor, which takes no lock, saved meanwhile.
const MOST_TRIES: usize = 5;

/// What a document says.
pub(crate) trait Contents: Default {
    /// `path` names the file in an error.
    fn read(root: &Map<String, Value>, path: &Path) -> Result<Self>;

    /// Takes the place of `previous`. `is_own` unless an editor or another host made the change.
    fn succeeding(self, _previous: &Self, _is_own: bool) -> Self {
        self
    }
}

pub(super) struct Document<T> {
    /// Without one, the document lives in memory.
    pub(super) path: Option<PathBuf>,
    max_bytes: usize,
    lock_timeout: Duration,
    /// Held through file work, but never while a lock or a keychain is waited for. Readers of `current` do not need it.
    source: Mutex<Arc<OnDisk>>,
    current: Mutex<(Arc<T>, Option<Error>)>,
}

#[derive(Default)]
struct OnDisk {
    text: Option<String>,
    root: Map<String, Value>,
    /// Whether the text has a person's comments or layout to keep. Unknown until it is first rewritten.
    is_typed: Option<bool>,
}

impl<T: Contents> Document<T> {
    pub(super) fn open(name: &str, options: &HostOptions) -> Self {
        let document = Self {
            path: options.home.as_ref().map(|home| home.join(name)),
            max_bytes: options.max_settings_bytes,
            lock_timeout: options.lock_timeout,
            source: Mutex::default(),
            current: Mutex::default(),
        };
        document.reload();
        document
    }

    /// The last good contents.
    pub(super) fn contents(&self) -> Arc<T> {
        self.current.lock().0.clone()
    }

    /// Why the file cannot be read now.
    pub(super) fn error(&self) -> Option<Error> {
        self.current.lock().1.clone()
    }

    /// Whether the contents or the error changed.
    pub(super) fn reload(&self) -> bool {
        let before = self.error();
        let is_changed = self.refresh().unwrap_or(false);
        let after = self.error();
        // The app finds the error in the host's status. Its text is left out here, as it may quote the file.
        if let Some(error) = &after
            && after != before
        {
            tracing::warn!(path = %self.shown_path().display(), code = error.cause_code(), "a file cannot be read");
        }
        is_changed || after != before
    }

    /// Reads the file again. Whether it has changed.
    pub(super) fn refresh(&self) -> Result<bool> {
        self.refresh_source(&mut self.source.lock())
    }

    fn refresh_source(&self, source: &mut Arc<OnDisk>) -> Result<bool> {
        let outcome = self.read(source);
        self.current.lock().1 = outcome.as_ref().err().cloned();
        outcome
    }

    fn read(&self, source: &mut Arc<OnDisk>) -> Result<bool> {
        let Some(path) = &self.path else { return Ok(false) };
        let mut text = files::read_text(path, self.max_bytes)?;
        if text.is_none() && source.text.is_some() {
            std::thread::sleep(SAVE_GAP);
            text = files::read_text(path, self.max_bytes)?;
        }
        if text == source.text {
            return Ok(false);
        }
        let parsed = text.as_ref().map(|text| jsonc::parse_unambiguous(text, &path.display().to_string()));
        let root = match parsed.transpose()? {
            None => Map::new(),
            Some(Value::Object(root)) => root,
            // An editor may have emptied it in order to write it.
            Some(Value::Null) => return Err(unreadable(words::settings::empty_file(path.display()))),
            Some(_) => return Err(unreadable(words::settings::not_an_object(path.display()))),
        };
        let contents = T::read(&root, path)?.succeeding(&self.contents(), false);
        tracing::info!(path = %path.display(), "a file was read");
        self.current.lock().0 = Arc::new(contents);
        *source = Arc::new(OnDisk { text, root, is_typed: None });
        Ok(true)
    }

    /// Shuts out other writers, in any process.
    pub(super) fn lock(&self) -> Result<Option<files::Lock>> {
        self.path.as_ref().map(|path| files::lock(&path.with_extension("lock"), self.lock_timeout)).transpose()
    }

    /// Locks, reads again, lets `change` work on the newest state, and replaces the file in one step. Also gives the
    /// contents that it left. Calls must not overlap.
    pub(super) fn edit<R>(
        &self,
        mut change: impl FnMut(&T, &mut Map<String, Value>) -> Result<R>,
    ) -> Result<(R, Arc<T>)> {
        let _lock = self.lock()?;
        for _ in 0..MOST_TRIES {
            let (base, before) = {
                let mut source = self.source.lock();
                self.refresh_source(&mut source)?;
                (source.clone(), self.contents())
            };
            let mut root = self.to_change(&base)?;
            let outcome = change(&before, &mut root)?;
            let after = if root == base.root { Some(before) } else { self.replace(&base, root)? };
            if let Some(after) = after {
                return Ok((outcome, after));
            }
            tracing::debug!(path = %self.shown_path().display(), "an outside edit made a write start over");
        }
        Err(words::settings::file_keeps_changing(self.shown_path().display()))
    }

    fn to_change(&self, base: &OnDisk) -> Result<Map<String, Value>> {
        let mut root = base.root.clone();
        let version = root.entry("version").or_insert(VERSION.into());
        // Other tools write it back as `1.0` or `"1"`.
        let number = scalar(version).and_then(|number| number.parse::<f64>().ok());
        if !number.is_some_and(|number| number <= VERSION as f64) {
            return Err(words::settings::other_format(self.shown_path().display(), Json::of(version), VERSION));
        }
        Ok(root)
    }

    /// `None` if the file no longer is `base`.
    fn replace(&self, base: &OnDisk, root: Map<String, Value>) -> Result<Option<Arc<T>>> {
        let contents = T::read(&root, self.shown_path())?;
        let mut next = OnDisk { text: None, root, is_typed: None };
        let mut staged = None;
        if let Some(path) = &self.path {
            let old = base.text.as_deref().unwrap_or_default();
            let is_typed = base.is_typed.unwrap_or_else(|| !old.is_empty() && old != jsonc::pretty(&base.root));
            let text = if is_typed { jsonc::rewrite(old, &base.root, &next.root) } else { jsonc::pretty(&next.root) };
            if text.len() > self.max_bytes {
                let cause = words::settings::file_too_large(path.display());
                return Err(Error::past_limit(cause, "max_settings_bytes", self.max_bytes));
            }
            staged = Some(Staged::write(path, text.as_bytes(), Durability::Lasting)?);
            next.text = Some(text);
            next.is_typed = Some(is_typed);
        }
        // Checks for an editor's save as late as possible, since one between this check and the rename is lost.
        let mut source = self.source.lock();
        self.refresh_source(&mut source)?;
        if source.text != base.text {
            return Ok(None);
        }
        if let Some(staged) = staged {
            staged.commit()?;
            tracing::info!(path = %self.shown_path().display(), "a file was written");
        }
        *source = Arc::new(next);
        let contents = Arc::new(contents.succeeding(&self.contents(), true));
        self.current.lock().0 = contents.clone();
        Ok(Some(contents))
    }

    /// Empty for a document in memory.
    fn shown_path(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new(""))
    }
}

/// Adds the hint for a file that has the wrong shape.
pub(super) fn unreadable(error: Error) -> Error {
    error.advise(words::settings::correct_the_file())
}

/// The entries of a list in a document, which may be absent.
pub(super) fn list<'a>(root: &'a Map<String, Value>, key: &str, path: &Path) -> Result<&'a [Value]> {
    match root.get(key) {
        None | Some(Value::Null) => Ok(&[]),
        Some(Value::Array(entries)) => Ok(entries),
        Some(_) => Err(unreadable(words::settings::not_a_list(path.display(), key))),
    }
}

/// The same list, to change. [`list`] has vouched for its shape.
pub(super) fn list_mut<'a>(root: &'a mut Map<String, Value>, key: &str) -> &'a mut Vec<Value> {
    let entry = root.entry(key).or_insert(Value::Null);
    if !entry.is_array() {
        *entry = Value::Array(Vec::new());
    }
    entry.as_array_mut().expect("it was just made a list")
}

/// Replaces the entry that has the same `id`, keeping the keys that only it has, or adds the entry.
pub(super) fn upsert(list: &mut Vec<Value>, mut entry: Map<String, Value>) {
    match list.iter_mut().filter_map(Value::as_object_mut).find(|old| old.get("id") == entry.get("id")) {
        Some(old) => {
            order_like(&mut entry, old);
            old.extend(entry);
        }
        None => list.push(entry.into()),
    }
}
