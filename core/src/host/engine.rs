//! The state behind a `Host`: its three sources of servers, and the pool that follows them.
//! The host's methods and its chats share one engine.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::writer::Writer;
use crate::auth::SignIns;
use crate::operation::{Events, Operations, Waiter, blocking};
use crate::pool::{Pool, Roster, Server, SharedServices};
use crate::process::login_shell;
use crate::secrets::Vault;
use crate::settings::{Listed, Scope, Settings, Store, Watch, merge, name_rows};
use crate::system::files;
use crate::timing::locks::SharedLock;
use crate::{
    Error, Event, HostOptions, ImportSource, ManagedServer, Operation, Result, ServerRow, Servers, Source, words,
};

pub(crate) struct Engine {
    pub(crate) options: Arc<HostOptions>,
    pub(crate) operations: Arc<Operations>,
    pub(crate) events: Arc<Events>,
    pub(crate) store: Arc<Store>,
    pub(crate) pool: Pool,
    /// Held while an image is decoded, which bounds the memory for that.
    pub(crate) image_turn: SharedLock,
    /// Held while the pool reconciles, so that changes take effect in order. Never while a file or a keychain is used.
    sources: Mutex<Sources>,
    pub(super) watch: Option<Watch>,
    pub(super) writer: Writer,
    /// The ids that rows got by signing in before they were saved, by address.
    pub(super) unsaved_ids: Mutex<HashMap<String, String>>,
    pub(super) closing: CancellationToken,
}

/// What the app hands over, as against what is stored.
#[derive(Default)]
pub(super) struct Sources {
    from_config: Vec<ServerRow>,
    declared: Vec<ServerRow>,
    pub(super) managed: Vec<ManagedServer>,
    pub(super) suspended: bool,
    closed: bool,
    has_asked_shell: bool,
    /// The settings that the pool has last followed.
    followed: Arc<Settings>,
}

impl Sources {
    pub(super) fn declare(&mut self, servers: Servers) {
        self.declared = [servers.0, self.from_config.clone()].concat();
        name_rows(&mut self.declared);
    }
}

impl Engine {
    pub(super) fn open(mut options: HostOptions, runtime: Handle) -> Result<Arc<Self>> {
        let mut sources = Sources::default();
        if let Some(config) = &options.config {
            if options.home.is_some() {
                return Err(words::host::config_with_home());
            }
            sources.from_config = crate::import::read(&ImportSource::path(config), options.max_settings_bytes)?.rows;
        }
        sources.declare(std::mem::take(&mut options.servers));
        options.home = options.home.as_deref().map(absolute_home).transpose()?;

        let options = Arc::new(options);
        let vault = Vault::new(&options)?;
        let events = Arc::<Events>::default();
        let store = Arc::new(Store::open(&options, vault.clone()));
        let sign_ins = Arc::new(SignIns::open(options.home.as_deref(), events.clone()));
        let markers = sign_ins.folder().map(|folder| folder.join(Watch::ANY_FILE));
        let watch = match &options.home {
            Some(home) if options.watch => Some(Watch::start(home, store.paths().cloned().chain(markers).collect())),
            _ => None,
        };
        // For a change between the first reading and the start of the watch.
        store.reload();
        sign_ins.reload([]);
        let engine = Arc::new(Self {
            operations: Operations::new(runtime.clone(), options.max_queued_events),
            pool: Pool::new(SharedServices {
                options: options.clone(),
                runtime: runtime.clone(),
                events: events.clone(),
                vault,
                sign_ins,
                tasks: Default::default(),
                process_turns: Default::default(),
                start_turns: Arc::default(),
                subscriptions: Mutex::default(),
                credentials: Arc::default(),
            }),
            options,
            events,
            store,
            image_turn: SharedLock::default(),
            sources: Mutex::new(sources),
            watch,
            writer: Writer::default(),
            unsaved_ids: Mutex::default(),
            closing: CancellationToken::new(),
        });
        engine.reconcile();
        if engine.watch.is_some() {
            runtime.spawn(engine.clone().follow_files());
        }
        if engine.options.home.is_some() {
            engine.sweep_later();
        }
        Ok(engine)
    }

    async fn follow_files(self: Arc<Self>) {
        let Some(watch) = &self.watch else { return };
        while self.closing.run_until_cancelled(watch.woken()).await.is_some() {
            let engine = self.clone();
            let follow = move || {
                let is_touched = engine.watch.as_ref().is_some_and(Watch::renew);
                if is_touched {
                    engine.pool.reload_sign_ins();
                }
                if is_touched && (engine.store.reload() || engine.is_behind()) {
                    tracing::info!("the settings files have changed");
                    engine.reconcile();
                    engine.sweep_later();
                }
                Ok(())
            };
            _ = blocking(follow).await;
        }
        watch.stop();
    }

    /// Checks the rows again once the login shell has answered, be it to this host's question or to a later one.
    async fn follow_shell(self: Arc<Self>) {
        if self.closing.run_until_cancelled(login_shell::answered()).await.is_some() {
            let follow = move || {
                self.reconcile();
                Ok(())
            };
            _ = blocking(follow).await;
        }
    }

    /// A secret is bound to the address that it is saved for, which may stand in the person's profile. Blocks.
    pub(super) fn learn_address_of(&self, row: &ServerRow) {
        let address = ServerRow { url: row.url.clone(), ..ServerRow::default() };
        if self.options.allow_commands && address.awaited_variable().is_some() {
            // After a failure the secret is bound to no real address, and is not sent until it is entered again.
            _ = login_shell::ask().wait();
        }
    }

    /// Has the pool follow the stored settings as they are now.
    pub(super) fn reconcile(self: &Arc<Self>) {
        self.change_sources(|_| ());
    }

    /// Makes the change and has the pool follow. Every change to any source ends here.
    pub(super) fn change_sources(self: &Arc<Self>, change: impl FnOnce(&mut Sources)) {
        let mut sources = self.sources.lock();
        change(&mut sources);
        sources.followed = self.store.settings();
        let off = if sources.closed {
            Some(Error::closed())
        } else if sources.suspended {
            Some(words::host::suspended())
        } else if !self.store.is_enabled() {
            Some(words::host::switched_off())
        } else {
            None
        };
        let wanted = self.list(&sources, &sources.followed.rows);
        let needs_shell = off.is_none() && wanted.iter().any(|listed| listed.row.enabled && listed.awaits_shell());
        if needs_shell && !std::mem::replace(&mut sources.has_asked_shell, true) {
            login_shell::ask();
            self.pool.shared.runtime.spawn(self.clone().follow_shell());
        }
        self.pool.reconcile(wanted, off);
        if self.options.trace_wire {
            // Learns the credentials that are in memory before any server can repeat one.
            self.pool.mask();
        }
        if !sources.closed {
            self.settle_answers();
        }
        if self.pool.has_doubts() {
            self.write_later(Self::settle_doubts);
        }
    }

    /// Whether the store has read settings that the pool has not followed. A write or a sweep reads the file too, and
    /// the watch then finds nothing new in it.
    fn is_behind(&self) -> bool {
        !Arc::ptr_eq(&self.sources.lock().followed, &self.store.settings())
    }

    /// Replaces the servers whose secrets turn out to have changed in an edit. Blocks.
    pub(super) fn settle_doubts(self: &Arc<Self>) {
        if self.pool.settle_doubts() {
            self.reconcile();
        }
    }

    /// Deletes what no row needs any more. Blocks.
    pub(super) fn sweep(self: &Arc<Self>) -> Result<()> {
        let roster = self.pool.roster();
        let answers = self.store.remembered_answers();
        // What is kept under an id that two sources use belongs to the row that won it.
        let swept = self.store.sweep(|id| roster.by_id(id).is_some_and(|item| item.listed.source != Source::Stored));
        if self.is_behind() || answers != self.store.remembered_answers() {
            self.reconcile();
        }
        swept
    }

    fn sweep_later(self: &Arc<Self>) {
        self.write_later(|engine| {
            if let Err(error) = engine.sweep() {
                tracing::warn!(%error, "what removed servers left behind could not be deleted");
            }
        });
    }

    /// Makes the stored answers follow the rows, and tells the app.
    fn settle_answers(self: &Arc<Self>) {
        let roster = self.pool.roster();
        if self.store.follow_rows(|id| roster.by_id(id).map(|item| &*item.listed)) {
            self.write_amended_answers();
        }
        self.events.emit(|| Event::Settings { error: self.store.error() });
    }

    /// Stores a person's answer. Blocks.
    pub(crate) fn remember(self: &Arc<Self>, server: &Listed, identity: &str, scope: Scope) -> Result<()> {
        self.store.remember(server, identity, scope)?;
        // The row's trust may have changed during the write.
        self.settle_answers();
        Ok(())
    }

    /// In the background. If it fails, the amendments still hold in this host and go with the next write.
    pub(crate) fn write_amended_answers(self: &Arc<Self>) {
        self.write_later(|engine| {
            if let Err(error) = engine.store.write_amendments() {
                tracing::warn!(%error, "changes to the remembered answers could not be stored");
            }
        });
    }

    fn list(&self, sources: &Sources, stored: &[ServerRow]) -> Vec<Arc<Listed>> {
        let roster = self.pool.roster();
        let known = |id: &str| roster.by_id(id).map(|item| &item.listed);
        let (declared, from_config) = sources.declared.split_at(sources.declared.len() - sources.from_config.len());
        merge(declared, from_config, stored, &sources.managed, self.options.allow_commands, known)
    }

    /// The list as it would be with other stored rows.
    pub(super) fn list_with(&self, stored: &[ServerRow]) -> Vec<Arc<Listed>> {
        self.list(&self.sources.lock(), stored)
    }

    /// Whether the master switch is on, and whether the host is suspended.
    pub(super) fn switches(&self) -> (bool, bool) {
        let sources = self.sources.lock();
        (self.store.is_enabled(), sources.suspended)
    }

    /// Fails once the host is closed, and in a forked child.
    pub(crate) fn roster(&self) -> Result<Arc<Roster>> {
        self.operations.creator.check()?;
        if let Some(watch) = &self.watch {
            watch.check_soon();
        }
        if self.closing.is_cancelled() { Err(Error::closed()) } else { Ok(self.pool.roster()) }
    }

    /// Starts an operation on the active server that `key` names.
    pub(super) fn on_server<T, F>(
        self: &Arc<Self>,
        key: &str,
        work: impl FnOnce(Arc<Server>, Waiter) -> F,
    ) -> Operation<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        match self.roster().and_then(|roster| roster.server(key)) {
            Ok(server) if self.options.trace_wire => self.operations.start(|waiter| {
                let (engine, work) = (self.clone(), Box::pin(work(server, waiter)));
                async move {
                    // A request may carry the credential of a row that has never started.
                    engine.pool.mask();
                    engine.pool.read_stored_credentials().await;
                    work.await
                }
            }),
            Ok(server) => self.operations.start(|waiter| work(server, waiter)),
            Err(error) => Operation::ready(Err(error)),
        }
    }

    /// Starts an operation that reads files.
    pub(super) fn read_files<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Operation<T> {
        let engine = self.clone();
        self.operations.start(|_| blocking(move || work(&engine)))
    }

    /// Ends every operation and starts to stop every server.
    pub(super) fn begin_closing(self: &Arc<Self>) {
        self.operations.close();
        self.closing.cancel();
        self.change_sources(|sources| sources.closed = true);
        self.pool.shared.tasks.close();
        self.writer.busy.close();
    }
}

/// Made absolute at once, because the app may change its working folder later.
fn absolute_home(home: &Path) -> Result<PathBuf> {
    let home: PathBuf = match home.to_str() {
        Some(text) => crate::process::expand_home(text).into(),
        None => home.into(),
    };
    std::path::absolute(&home).map_err(|error| files::failure(files::Action::Use, &home, &error))
}
