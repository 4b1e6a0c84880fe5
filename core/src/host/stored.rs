//! The host's methods that read and edit the user's stored list of servers.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::writer::Write;
use super::{Engine, Host};
use crate::policy::derive_name;
use crate::settings::{Baseline, Intent, Listed, check_secret_fields, edited_meanwhile, name_clash, seal};
use crate::{Entry, Error, Operation, Problem, Result, ServerRow, Source, words};

/// A stored row as an editor shows it, with a marker in place of each secret.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(extend("x-kind" = "edited"))]
#[non_exhaustive]
pub struct StoredServer {
    /// Change it and save it again.
    #[serde(flatten, serialize_with = "each_key_once")]
    #[schemars(with = "ServerRow")]
    pub row: ServerRow,
    /// Why it is skipped.
    pub problems: Vec<Problem>,
}

/// A known key with a value of the wrong type is in `other`, and its field has the default. Going through a map keeps
/// only the former, in the place of the field.
fn each_key_once<S: Serializer>(row: &ServerRow, serializer: S) -> Result<S::Ok, S::Error> {
    row.to_fields().serialize(serializer)
}

impl From<&Listed> for StoredServer {
    fn from(listed: &Listed) -> Self {
        Self { row: seal::masked(&listed.row), problems: listed.problems.clone() }
    }
}

impl Engine {
    /// The name that `title` would get, beside the `stored` rows and all others except the one with the id `except`.
    fn free_name(&self, title: &str, except: Option<&str>, stored: &[ServerRow]) -> String {
        let all = self.list_with(stored);
        derive_name(title, |name| {
            all.iter().any(|other| Some(&*other.id) != except && other.name.eq_ignore_ascii_case(name))
        })
    }

    fn stored_server(&self, id: &str) -> Result<StoredServer> {
        let roster = self.pool.roster();
        let item = roster.items.iter().find(|item| item.listed.source == Source::Stored && item.listed.id == id);
        item.map(|item| StoredServer::from(&*item.listed)).ok_or_else(|| Error::not_found("stored server", id, []))
    }

    /// Fills in what a row from the app leaves to us.
    pub(super) fn complete_row(&self, mut row: ServerRow, stored: &[ServerRow]) -> ServerRow {
        // An app may hand back the JSON of a `StoredServer`, which has this key.
        row.other.remove("problems");
        row.id = row.id.or_else(|| self.unsaved_ids.lock().get(row.url.as_ref()?).cloned());
        row.name = row.name.or_else(|| Some(self.free_name(row.title.as_ref()?, row.id.as_deref(), stored)));
        // Moving a key out of the arguments changes the command line, and stored secrets are bound to that. So a key
        // that was typed into the file stays where it is while the row has other secrets.
        let binds_secrets = |old: &ServerRow| {
            old.id == row.id
                && old.command.is_some()
                && row.args.starts_with(&old.args)
                && old.entries().any(|(_, entry)| matches!(entry, Entry::Secret | Entry::Text(_)))
                && old.with_secrets_apart().is_some()
        };
        match row.with_secrets_apart() {
            Some(apart) if !stored.iter().any(binds_secrets) => apart,
            _ => row,
        }
    }
}

impl Write {
    /// Changes a stored row as it is under the lock, so that nobody else's edit is undone. `change` gets it as an app
    /// would read it, and as it is in the file.
    pub(super) fn change_row(
        &self,
        key: &str,
        change: impl Fn(&mut ServerRow, &ServerRow) -> Result<()>,
    ) -> Result<StoredServer> {
        let id = self.edit(|draft| {
            let id = draft.before.find_row(key)?.1;
            let (_, stored) = draft.current(id).ok_or_else(|| words::host::entry_not_an_object(id))?;
            let mut row = seal::masked(&stored);
            change(&mut row, &stored)?;
            draft.save_server(row)
        })?;
        self.engine.stored_server(&id)
    }

    fn save_row(&self, row: &ServerRow, baseline: &Baseline) -> Result<StoredServer> {
        // The edit runs again if the file changes meanwhile. It fails if that change was to this very row.
        let mut first_seen = None;
        let id = self.edit(|draft| {
            let row = self.engine.complete_row(row.clone(), &draft.before.rows);
            let replaced = row.id.as_ref().and_then(|id| draft.before.row(id)).cloned();
            if *first_seen.get_or_insert_with(|| replaced.clone()) != replaced {
                return Err(edited_meanwhile());
            }
            draft.save_server(baseline.rebase(row, draft.before)?)
        })?;
        self.engine.unsaved_ids.lock().retain(|_, unsaved| *unsaved != id);
        self.engine.stored_server(&id)
    }
}

impl Host {
    /// `None` if there is no such row now. A write that is under way may yet add it.
    pub(super) fn stored_id(&self, server: &str) -> Option<String> {
        Some(self.usable_engine().ok()?.store.settings().find_row(server).ok()?.1.into())
    }

    /// Sets the master switch. Off ends every connection, process, call and prompt at once, even if it cannot be saved.
    pub fn set_enabled(&self, enabled: bool) -> Operation<()> {
        self.engine()
            .write(vec![Intent::Switch(enabled)], move |write| write.followed(write.engine.store.set_enabled(enabled)))
    }

    /// The settings file, which need not exist yet. A host without a `home` has none.
    pub fn settings_path(&self) -> Option<std::path::PathBuf> {
        self.engine().store.paths().next().cloned()
    }

    /// The stored rows, in order. [`status`](Self::status) has the servers of every source.
    pub fn servers(&self) -> Result<Vec<StoredServer>> {
        let roster = self.engine().roster()?;
        Ok(roster
            .items
            .iter()
            .map(|item| &*item.listed)
            .filter(|listed| listed.source == Source::Stored)
            .map(Into::into)
            .collect())
    }

    /// One stored row, by name or id.
    pub fn server(&self, server: &str) -> Result<StoredServer> {
        let engine = self.usable_engine()?;
        engine.stored_server(engine.store.settings().find_row(server)?.1)
    }

    /// The name that a new row with this title would get.
    pub fn preview_name(&self, title: &str) -> Result<String> {
        let engine = self.usable_engine()?;
        Ok(engine.free_name(title, None, &engine.store.settings().rows))
    }

    /// Every problem that the row would have if it were saved.
    pub fn check_server(&self, row: ServerRow) -> Result<Vec<Problem>> {
        let engine = self.usable_engine()?;
        let mut others = engine.store.settings().rows.clone();
        let mut row = engine.complete_row(row, &others);
        let stored = others.iter().find(|other| other.id == row.id);
        seal::inherit(&mut row, stored);
        others.retain(|other| other.id != row.id);
        let Listed { name, mut problems, .. } = Listed::new(Source::Stored, row, engine.options.allow_commands);
        let others = engine.list_with(&others);
        let holder =
            others.iter().find(|other| other.source != Source::Managed && other.name.eq_ignore_ascii_case(&name));
        if !name.is_empty()
            && let Some(holder) = holder
        {
            problems.push(name_clash(&name, holder.source));
        }
        Ok(problems)
    }

    /// Adds a row, or replaces the one with its id. A row with problems is kept too, and skipped.
    /// With `keep_secrets`, its secrets follow it to a new address or command.
    /// A key in an argument or in the address, as in `--api-key` or `?token=`, moves to `secrets`.
    pub fn save_server(&self, row: ServerRow) -> Operation<StoredServer> {
        let baseline = match self.usable_engine() {
            Ok(engine) => engine.store.baseline(),
            Err(error) => return Operation::ready(Err(error)),
        };
        self.engine().write(Intent::of_row(&row), move |write| {
            write.engine.learn_address_of(&row);
            write.save_row(&row, &baseline)
        })
    }

    /// Switches one stored row on or off.
    pub fn set_server_enabled(&self, server: &str, enabled: bool) -> Operation<StoredServer> {
        let key = server.to_owned();
        let intent = self.stored_id(server).map(|id| Intent::Enabled(id, enabled));
        self.engine().write(Vec::from_iter(intent), move |write| {
            write.change_row(&key, |row, _| {
                row.enabled = enabled;
                row.other.retain(|key, _| key != "enabled" && key != "disabled");
                Ok(())
            })
        })
    }

    /// Sets a stored row's variable, header, `client_secret` or `${secret:KEY}`. `env.KEY` and `headers.KEY` add one.
    pub fn set_secret(&self, server: &str, key: &str, value: &str) -> Operation<StoredServer> {
        let (server, key, value) = (server.to_owned(), key.to_owned(), value.to_owned());
        self.engine().write(Vec::new(), move |write| {
            write.change_row(&server, |row, stored| {
                check_secret_fields(stored).and_then(|()| row.set_secret(&key, value.clone()))
            })
        })
    }

    /// Removes a stored row, by id or name, with its secrets, sign-in, answers, links and catalog.
    pub fn remove_server(&self, server: &str) -> Operation<()> {
        // With an unreadable file it is bound to fail, so the server is not stopped for it.
        let intents = match self.stored_id(server) {
            Some(id) if self.engine().store.error().is_none() => vec![Intent::Remove(id)],
            _ => Vec::new(),
        };
        let key = server.to_owned();
        self.engine().write(intents, move |write| {
            write.edit(|draft| {
                let id = draft.remove_server(&key)?;
                // The links to an id that two sources use belong to the row that won it.
                if !write.engine.list_with(&[]).iter().any(|other| other.source == Source::Declared && other.id == id) {
                    draft.unlink(&id);
                }
                Ok(())
            })
        })
    }
}
