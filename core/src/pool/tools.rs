//! A server's current catalog: from disk at first, then from each connection and each change.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::time::Instant;

use super::Server;
use crate::catalog::{Catalog, disk};
use crate::connection::{Connection, param_headers};
use crate::options::FOREVER;
use crate::{Error, ErrorKind, Event, Result, Source, Tool};

pub(super) struct Tools {
    catalog: Catalog,
    fresh_until: Option<Instant>,
}

impl Server {
    /// Never waits for the server.
    pub(crate) fn known_tools(&self) -> Option<Catalog> {
        self.read_from_disk.get_or_init(|| {
            let stored = self.catalog_path().and_then(|path| disk::load(&path, &self.catalog_key(&self.account())));
            if let Some((catalog, era)) = stored {
                self.standing.lock().era = era;
                *self.tools.lock() = Some(Tools { catalog, fresh_until: None });
            }
        });
        self.tools.lock().as_ref().map(|tools| tools.catalog.clone())
    }

    /// The same, and has a running server refresh a catalog that is past its time to live.
    pub(crate) fn warm_tools(&self) -> Option<Catalog> {
        let catalog = self.known_tools()?;
        let _runtime = self.shared.runtime.enter();
        let expired = self.tools.lock().as_mut()?.fresh_until.take_if(|until| *until <= Instant::now());
        expired.inspect(|_| self.context.mark_tools_stale());
        Some(catalog)
    }

    /// What the running server lists, with every change that it has announced. `refresh` asks again in any case.
    pub(crate) async fn live_tools(self: &Arc<Self>, refresh: bool) -> Result<Catalog> {
        // A new connection has just listed.
        let refresh = refresh && self.standing.lock().connection.is_some();
        let limit = self.context.options.call_timeout;
        self.with_connection(|connection| async move {
            tokio::time::timeout(limit, self.list_tools(&connection, refresh)).await.unwrap_or_else(|_| {
                Err(Error::new(ErrorKind::Timeout, format!("it did not list its tools within {limit:?}"))
                    .with_hint("If it needs longer, raise `call_timeout`."))
            })
        })
        .await
    }

    /// Unless `always`, lists only if the catalog is known to be stale.
    pub(super) async fn list_tools(&self, connection: &Connection, always: bool) -> Result<Catalog> {
        let _turn = self.listing.lock().await;
        let stale = self.context.tools_are_stale.swap(false, Ordering::SeqCst);
        let known = self.known_tools();
        if let Some(known) = known.clone().filter(|_| !stale && !always) {
            return Ok(known);
        }
        let mut unfinished = StaleUnlessListed(Some(self).filter(|_| stale));
        let listing = connection.list("tools", "tools/list", "tools").await?;
        unfinished.0 = None;
        let objection =
            |tool: &Tool| connection.mirrors_headers().then(|| param_headers::mirrors(tool).err()).flatten();
        let listed = Catalog::new(listing.entries, objection);
        // An unchanged list keeps the old snapshot, and with it everything that was rendered.
        let unchanged = known.filter(|known| *known == listed);
        let catalog = unchanged.clone().unwrap_or(listed);
        let fresh_until = listing.fresh_for.map(|fresh_for| Instant::now() + fresh_for.min(FOREVER));
        *self.tools.lock() = Some(Tools { catalog: catalog.clone(), fresh_until });
        if unchanged.is_none() {
            catalog.notices().iter().for_each(|notice| self.context.log(&format!("[toolberth] {notice}")));
            self.context.events.emit(|| Event::Tools { server: self.context.name.clone(), tool_count: catalog.len() });
            self.store_catalog(&catalog, connection).await;
        }
        Ok(catalog)
    }

    async fn store_catalog(&self, catalog: &Catalog, connection: &Connection) {
        let Some(path) = self.catalog_path() else { return };
        let account = self.authorizer.lock().as_ref().map(|(account, _)| account.clone());
        let (key, catalog, era) = (self.catalog_key(&account.unwrap_or_default()), catalog.clone(), connection.era);
        let context = self.context.clone();
        let store = move || {
            let entry = disk::encode(&key, &catalog, &era, |text| context.masker.finds_secret_in(text));
            if entry.is_none() {
                context.log("[toolberth] its tools are not cached, because they quote one of its secret values");
            }
            disk::store(&path, entry.as_deref());
        };
        _ = self.shared.tasks.spawn_blocking(store).await;
    }

    /// After a sign-in or a sign-out, the tools and the connection belong to someone else.
    pub(crate) async fn forget_account(&self) {
        let reason = Error::new(ErrorKind::NeedsSignIn, "the sign-in has changed").with_hint("Sign in with `login`.");
        loop {
            let changed = self.changed.notified();
            let connection = self.standing.lock().connection.clone();
            let Some(connection) = connection else { break };
            connection.retire(reason.clone());
            changed.await;
        }
        self.known_tools();
        *self.tools.lock() = None;
        self.catalog_path().inspect(|path| disk::store(path, None));
    }

    /// An account's tools are stored only if the app says whose they are.
    fn catalog_path(&self) -> Option<PathBuf> {
        let listed = self.listed();
        let storable = self.in_roster && (listed.source != Source::Managed || listed.account().is_some());
        Some(disk::path(self.context.options.home.as_ref().filter(|_| storable)?, &listed.id))
    }
}

/// An announced change still counts after a listing that failed or was cancelled.
struct StaleUnlessListed<'a>(Option<&'a Server>);

impl Drop for StaleUnlessListed<'_> {
    fn drop(&mut self) {
        self.0.inspect(|server| server.context.tools_are_stale.store(true, Ordering::SeqCst));
    }
}
