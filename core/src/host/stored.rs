//! The user's stored list of servers.

use serde::{Serialize, Serializer};

use super::{Engine, Host};
use crate::catalog::disk;
use crate::policy::derive_name;
use crate::settings::{Listed, check_secret_fields, name_clash, seal};
use crate::{Entry, Error, Operation, Problem, Result, ServerRow, Source};

/// A stored row as an editor shows it, with a marker in place of each secret.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StoredServer {
    /// Change it and save it again.
    #[serde(flatten, serialize_with = "each_key_once")]
    pub row: ServerRow,
    /// Why it is skipped.
    pub problems: Vec<Problem>,
}

/// A value of the wrong type in `other` stands in for the default that was read in its place.
fn each_key_once<S: Serializer>(row: &ServerRow, serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::json!(row).serialize(serializer)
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
        let seat = roster.seats.iter().find(|seat| seat.listed.source == Source::Stored && seat.listed.id == id);
        seat.map(|seat| StoredServer::from(&*seat.listed)).ok_or_else(|| Error::not_found("stored server", id, []))
    }

    /// Changes a stored row as it is under the lock, so that nobody else's edit is undone. `change` gets it as an app
    /// would read it, and as it is in the file.
    pub(super) fn change_row(
        &self,
        key: &str,
        change: impl FnOnce(&mut ServerRow, &ServerRow) -> Result<()>,
    ) -> Result<StoredServer> {
        let id = self.edit(|draft| {
            let id = draft.before.find_row(key)?.1;
            let (_, stored) = draft.current(id).ok_or_else(|| {
                Error::invalid(format!("the entry `{id}` is not an object")).with_hint("Correct or remove it.")
            })?;
            let mut row = seal::masked(&stored);
            change(&mut row, &stored)?;
            draft.save_server(row)
        })?;
        self.stored_server(&id)
    }

    /// Fills in what a row from the app leaves to us.
    pub(super) fn complete_row(&self, mut row: ServerRow, stored: &[ServerRow]) -> ServerRow {
        // A row that was read comes back with these.
        row.other.shift_remove("problems");
        row.id = row.id.or_else(|| self.unsaved_ids.lock().get(row.url.as_ref()?).cloned());
        row.name = row.name.or_else(|| Some(self.free_name(row.title.as_ref()?, row.id.as_deref(), stored)));
        // A key that was typed into the file stays while other secrets are bound to that command line.
        let binds_secrets = |old: &ServerRow| {
            old.id == row.id
                && old.command.is_some()
                && row.args.starts_with(&old.args)
                && old.entries().any(|(_, entry)| matches!(entry, Entry::Secret | Entry::Text(_)))
                && old.with_secrets_apart().is_some()
        };
        row.with_secrets_apart().filter(|_| !stored.iter().any(binds_secrets)).unwrap_or(row)
    }
}

impl Host {
    /// Sets the master switch. Off ends every connection, process, call and prompt, even if it cannot be saved.
    pub fn set_enabled(&self, enabled: bool) -> Operation<()> {
        self.engine().on_store(move |engine| {
            let saved = engine.store.set_enabled(enabled);
            engine.reconcile(|sources| sources.held_off = saved.is_err() && (sources.held_off || !enabled));
            saved.map_err(|error| match enabled {
                true => error,
                false => {
                    error.map_cause(|cause| format!("MCP is off until the host closes, but that is not saved: {cause}"))
                }
            })
        })
    }

    /// The settings file, which need not exist yet. A host without a `home` has none.
    pub fn settings_path(&self) -> Option<std::path::PathBuf> {
        self.engine().store.paths().next().cloned()
    }

    /// The stored rows, in order. [`status`](Self::status) has the servers of every source.
    pub fn servers(&self) -> Result<Vec<StoredServer>> {
        let roster = self.engine().roster()?;
        Ok(roster
            .seats
            .iter()
            .map(|seat| &*seat.listed)
            .filter(|listed| listed.source == Source::Stored)
            .map(Into::into)
            .collect())
    }

    /// One stored row, by name or id.
    pub fn server(&self, server: &str) -> Result<StoredServer> {
        let engine = self.engine();
        engine.roster().and_then(|_| engine.stored_server(engine.store.settings().find_row(server)?.1))
    }

    /// The name that a new row with this title would get.
    pub fn preview_name(&self, title: &str) -> Result<String> {
        let engine = self.engine();
        engine.roster().map(|_| engine.free_name(title, None, &engine.store.settings().rows))
    }

    /// Every problem that the row would have if it were saved.
    pub fn check_server(&self, row: ServerRow) -> Result<Vec<Problem>> {
        let engine = self.engine();
        engine.roster()?;
        let mut others = engine.store.settings().rows.clone();
        let mut row = engine.complete_row(row, &others);
        let stored = others.iter().find(|other| other.id == row.id);
        seal::inherit(&mut row, stored);
        others.retain(|other| other.id != row.id);
        let Listed { name, mut problems, .. } = Listed::new(Source::Stored, row, engine.options.allow_commands);
        let others = engine.list_with(&others);
        let holder =
            others.iter().find(|other| other.source != Source::Managed && other.name.eq_ignore_ascii_case(&name));
        problems.extend(holder.filter(|_| !name.is_empty()).map(|holder| name_clash(&name, holder.source)));
        Ok(problems)
    }

    /// Adds a row, or replaces the one with its id. A row with problems is kept too, and skipped.
    /// With `keep_secrets`, its secrets follow it to a new address or command.
    /// A key in an argument or in the address, as in `--api-key` or `?token=`, moves to `secrets`.
    pub fn save_server(&self, row: ServerRow) -> Operation<StoredServer> {
        self.engine().on_store(move |engine| {
            let id = engine.edit(|draft| draft.save_server(engine.complete_row(row, &draft.before.rows)))?;
            engine.unsaved_ids.lock().retain(|_, unsaved| *unsaved != id);
            engine.stored_server(&id)
        })
    }

    /// Switches one stored row on or off.
    pub fn set_server_enabled(&self, server: &str, enabled: bool) -> Operation<StoredServer> {
        let key = server.to_owned();
        self.engine().on_store(move |engine| {
            engine.change_row(&key, |row, _| {
                row.enabled = enabled;
                row.other.retain(|key, _| key != "enabled" && key != "disabled");
                Ok(())
            })
        })
    }

    /// Sets a stored row's variable, header, `client_secret` or `${secret:KEY}`. `env.KEY` and `headers.KEY` add one.
    pub fn set_secret(&self, server: &str, key: &str, value: &str) -> Operation<StoredServer> {
        let (server, key, value) = (server.to_owned(), key.to_owned(), value.to_owned());
        self.engine().on_store(move |engine| {
            engine.change_row(&server, |row, stored| {
                check_secret_fields(stored).and_then(|()| row.set_secret(&key, value))
            })
        })
    }

    /// Removes a stored row, by id or name, with its secrets, sign-in, answers, links and catalog.
    pub fn remove_server(&self, server: &str) -> Operation<()> {
        let key = server.to_owned();
        self.engine().on_store(move |engine| {
            let mut removed = None;
            let edited = engine.edit(|draft| {
                let id = draft.remove_server(&key)?;
                // What is kept under an id that two sources use belongs to the row that won it.
                if !engine.list_with(&[]).iter().any(|other| other.source == Source::Declared && other.id == id) {
                    draft.unlink(removed.insert(id));
                }
                Ok(())
            });
            // Once the row is gone nobody can ask again, so one failure must not stop the other steps.
            let Some(id) = removed.filter(|id| engine.store.settings().row(id).is_none()) else { return edited };
            engine.options.home.as_ref().inspect(|home| disk::store(&disk::path(home, &id), None));
            edited
                .and(crate::auth::forget(&engine.options, &engine.pool.shared.vault, &id))
                .and(engine.store.revoke(&id))
        })
    }
}
