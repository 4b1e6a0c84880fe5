//! A host's stored settings and answers, which `host` reads and changes here. Every method that writes blocks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::answers::{Amendment, Answers};
use super::document::{Document, VERSION};
use super::holds::Holds;
use super::sealer::Sealer;
use super::sweep::Aftermath;
use super::{Assistant, Draft, Settings};
use crate::model::ordered::json;
use crate::secrets::Vault;
use crate::{Error, HostOptions, Json, Result, words};

pub(crate) struct Store {
    pub(super) options: Arc<HostOptions>,
    pub(super) settings: Document<Settings>,
    pub(super) holds: Mutex<Holds>,
    pub(super) answers: Document<Answers>,
    pub(super) amendments: Mutex<Vec<Amendment>>,
    pub(super) answers_writer: Mutex<()>,
    pub(super) vault: Vault,
    pub(super) aftermath: Mutex<Aftermath>,
    has_written: AtomicBool,
    pub(super) has_swept: AtomicBool,
}

impl Store {
    pub(crate) fn open(options: &Arc<HostOptions>, vault: Vault) -> Self {
        Self {
            options: options.clone(),
            settings: Document::open("settings.json", options),
            holds: Mutex::default(),
            answers: Document::open("answers.json", options),
            amendments: Mutex::default(),
            answers_writer: Mutex::default(),
            vault,
            aftermath: Mutex::default(),
            has_written: AtomicBool::new(false),
            has_swept: AtomicBool::new(false),
        }
    }

    pub(super) fn has_written(&self) -> bool {
        self.has_written.load(Ordering::Relaxed)
    }

    /// The master switch. Until it is set, it is on without a `home` and off with one, where a person has to agree.
    pub(crate) fn is_enabled(&self) -> bool {
        self.settings().enabled.unwrap_or(self.settings.path.is_none())
    }

    pub(crate) fn error(&self) -> Option<Error> {
        self.settings.error().or_else(|| self.answers.error())
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &std::path::PathBuf> {
        self.settings.path.iter().chain(&self.answers.path)
    }

    /// Whether anything changed.
    pub(crate) fn reload(&self) -> bool {
        self.settings.reload() | self.answers.reload()
    }

    pub(crate) fn set_enabled(&self, enabled: bool) -> Result<()> {
        self.transact(|draft| {
            draft.root.insert("enabled".into(), enabled.into());
            Ok(())
        })
    }

    /// Changes rows or assistants, wholly or not at all.
    pub(crate) fn edit<T>(&self, change: impl FnMut(&mut Draft) -> Result<T>) -> Result<T> {
        if self.settings.path.is_none() {
            return Err(words::settings::no_home());
        }
        self.transact(change)
    }

    fn transact<T>(&self, mut change: impl FnMut(&mut Draft) -> Result<T>) -> Result<T> {
        let mut sealer = Sealer::new(&self.vault, &self.options);
        let outcome = self.settings.edit(|before, root| {
            sealer.begin();
            let mut draft = Draft { before, root, sealer: &mut sealer };
            draft.settle_typed_rows();
            let value = change(&mut draft)?;
            sealer.write(&before.rows).map(|()| value)
        });
        self.has_written.fetch_or(outcome.is_ok(), Ordering::Relaxed);
        let landed = match &outcome {
            Ok((_, written)) => written.clone(),
            Err(_) => self.settings.contents(),
        };
        sealer.finish(outcome.is_ok(), &landed.rows, &mut self.aftermath.lock());
        outcome.map(|(value, _)| value)
    }

    /// Assistants, and nothing that could run or reach a server.
    pub(crate) fn export_backup(&self) -> Json {
        let assistants: Vec<_> = self.settings.contents().assistants.iter().map(Assistant::stored).collect();
        Json::of(&json!({ "version": VERSION, "assistants": assistants }))
    }

    pub(crate) fn read_backup(backup: &Json) -> Result<Vec<Assistant>> {
        #[derive(serde::Deserialize)]
        struct Backup {
            version: u64,
            assistants: Vec<Assistant>,
        }
        let not_a_backup = |error: Error| error.within(|cause| words::settings::not_a_backup(cause));
        let Backup { version, assistants } = backup.decode().map_err(not_a_backup)?;
        if version > VERSION {
            return Err(words::settings::newer_backup(version));
        }
        Ok(assistants)
    }
}
