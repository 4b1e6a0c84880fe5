//! A versioned JSON file that several processes and a text editor share.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::jsonc;
use crate::files::{self, Durability};
use crate::{Error, ErrorKind, Result};

/// The format that this version writes.
pub(super) const VERSION: u64 = 1;
/// Some editors save by moving the old file away first.
const SAVE_GAP: Duration = Duration::from_millis(200);

/// What a document says.
pub(crate) trait Contents: Default {
    /// `Err` names what has the wrong shape.
    fn read(root: &Map<String, Value>) -> Result<Self, String>;
}

pub(super) struct Document<T> {
    /// Without one, the document lives in memory.
    pub(super) path: Option<PathBuf>,
    max_bytes: usize,
    /// Held through file work, which readers of `current` never wait for.
    source: Mutex<Source>,
    current: Mutex<(Arc<T>, Option<Error>)>,
}

#[derive(Default)]
struct Source {
    text: Option<String>,
    root: Map<String, Value>,
    /// Whether the text has a person's comments or layout to keep. Unknown until it is first rewritten.
    is_typed: Option<bool>,
}

impl<T: Contents> Document<T> {
    pub(super) fn open(path: Option<PathBuf>, max_bytes: usize) -> Self {
        let document = Self { path, max_bytes, source: Mutex::default(), current: Mutex::default() };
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
        self.refresh(&mut self.source.lock()).unwrap_or_default() || self.error() != before
    }

    fn refresh(&self, source: &mut Source) -> Result<bool> {
        let outcome = self.read(source);
        self.current.lock().1 = outcome.as_ref().err().cloned();
        outcome
    }

    fn read(&self, source: &mut Source) -> Result<bool> {
        let Some(path) = &self.path else { return Ok(false) };
        let mut text = files::read_text(path, self.max_bytes)?;
        if text.is_none() && source.text.is_some() {
            std::thread::sleep(SAVE_GAP);
            text = files::read_text(path, self.max_bytes)?;
        }
        if text == source.text {
            return Ok(false);
        }
        let root = match text.as_ref().map(|text| jsonc::parse(text, &path.display().to_string())).transpose()? {
            None => Map::new(),
            Some(Value::Object(root)) => root,
            // An editor may have emptied it in order to write it.
            Some(Value::Null) => return Err(self.unusable("it is empty; write `{}` in it or delete it")),
            Some(_) => return Err(self.unusable("it must hold one JSON object")),
        };
        self.current.lock().0 = Arc::new(T::read(&root).map_err(|why| self.unusable(&why))?);
        *source = Source { text, root, is_typed: None };
        Ok(true)
    }

    /// Locks, reads again, lets `change` work on the newest state, and replaces the file in one step.
    pub(super) fn edit<R>(&self, change: impl FnOnce(&T, &mut Map<String, Value>) -> Result<R>) -> Result<R> {
        let mut source = self.source.lock();
        let _lock = self.path.as_ref().map(|path| files::lock(&path.with_extension("lock"))).transpose()?;
        self.refresh(&mut source)?;
        let mut root = source.root.clone();
        let version = root.entry("version").or_insert(VERSION.into());
        // Other tools write it back as `1.0` or `"1"`.
        let number = super::scalar(version).and_then(|number| number.parse::<f64>().ok());
        if !number.is_some_and(|number| number <= VERSION as f64) {
            return Err(self
                .unusable(&format!("it has format {version}, and this version writes format {VERSION}"))
                .with_hint("Update the app to change it."));
        }
        let outcome = change(&self.contents(), &mut root)?;
        if root == source.root {
            return Ok(outcome);
        }
        let contents = T::read(&root).map_err(|why| self.unusable(&why))?;
        if let Some(path) = &self.path {
            let old = source.text.as_deref().unwrap_or_default();
            let is_typed = source.is_typed.unwrap_or_else(|| !old.is_empty() && old != jsonc::pretty(&source.root));
            let text = if is_typed { jsonc::rewrite(old, &source.root, &root) } else { jsonc::pretty(&root) };
            if text.len() > self.max_bytes {
                return Err(Error::limit(
                    format!("{} would be too large", path.display()),
                    "max_settings_bytes",
                    self.max_bytes,
                ));
            }
            files::write_atomically(path, text.as_bytes(), Durability::Lasting)?;
            (source.text, source.is_typed) = (Some(text), Some(is_typed));
        }
        source.root = root;
        self.current.lock().0 = Arc::new(contents);
        Ok(outcome)
    }

    fn unusable(&self, why: &str) -> Error {
        Error::new(ErrorKind::Settings, format!("{}: {why}", self.path.clone().unwrap_or_default().display()))
            .with_hint("Correct the file. toolberth does not overwrite one that it cannot read.")
    }
}

/// The entries of a list in a document, which may be absent.
pub(super) fn list<'a>(root: &'a Map<String, Value>, key: &str) -> Result<&'a [Value], String> {
    match root.get(key) {
        None | Some(Value::Null) => Ok(&[]),
        Some(Value::Array(entries)) => Ok(entries),
        Some(_) => Err(format!("`{key}` must be a list")),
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
pub(super) fn upsert(list: &mut Vec<Value>, entry: Value) {
    match (list.iter_mut().filter_map(Value::as_object_mut).find(|old| old.get("id") == entry.get("id")), entry) {
        (Some(old), Value::Object(new)) => old.extend(new),
        (_, entry) => list.push(entry),
    }
}
