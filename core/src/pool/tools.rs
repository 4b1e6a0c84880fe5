//! A server's current catalog: from disk at first, then from each connection and each change.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::time::Instant;

use super::Server;
use crate::catalog::{Catalog, Rendered};
use crate::config::options::FOREVER;
use crate::connection::{Connection, param_headers};
use crate::operation::sized;
use crate::timing::patience;
use crate::{Error, ErrorKind, Event, Format, Result, Tool};

pub(super) struct Tools {
    catalog: Catalog,
    /// Who was signed in when it was listed.
    account: String,
    fresh_until: Option<Instant>,
}

impl Server {
    /// Never waits for the server.
    pub(crate) fn known_tools(&self) -> Option<Catalog> {
        self.read_from_disk.get_or_init(|| {
            if let Some((catalog, era, account)) = self.load_catalog() {
                self.lifecycle.lock().era = era;
                *self.tools.lock() = Some(Tools { catalog, account, fresh_until: None });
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

    /// One of this server's catalogs as a model gets it.
    pub(crate) fn rendered(&self, catalog: &Catalog, format: Format) -> Arc<Rendered> {
        let (listed, mask) = (self.listed(), self.context.masker.for_model());
        catalog.rendered(format, &mask, &self.context.options.tool_prefix, &listed.id, &listed.name)
    }

    /// Whether [`rendered`](Self::rendered) would take no time worth leaving the thread for.
    pub(crate) fn is_quick_to_render(&self, format: Format) -> bool {
        self.known_tools().is_none_or(|catalog| catalog.is_quick_to_render(format, &self.context.masker.for_model()))
    }

    /// What the running server lists, with every change that it has announced. `refresh` asks again in any case.
    pub(crate) async fn live_tools(self: &Arc<Self>, refresh: bool) -> Result<Catalog> {
        // A new connection has just listed.
        let refresh = refresh && self.lifecycle.lock().connection.is_some();
        self.with_connection(|connection| async move { self.list_tools_in_time(&connection, refresh).await }).await
    }

    /// What the server lists on this connection, with every change that it has announced.
    pub(crate) async fn tools_on(&self, connection: &Connection) -> Result<Catalog> {
        self.list_tools_in_time(connection, false).await
    }

    pub(super) async fn list_tools_in_time(&self, connection: &Connection, always: bool) -> Result<Catalog> {
        let limit = self.context.options.call_timeout;
        let due = Instant::now() + limit.min(FOREVER);
        patience::before(due, limit, self.list_tools(connection, always)).await.unwrap_or_else(|| {
            Err(Error::new(ErrorKind::Timeout, format!("it did not list its tools within {limit:?}"))
                .with_hint("If it needs longer, raise `call_timeout`."))
        })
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
        let mirrors_headers = connection.mirrors_headers();
        let compare = move || {
            let objection = |tool: &Tool| mirrors_headers.then(|| param_headers::mirrors(tool).err()).flatten();
            let listed = Catalog::new(listing.entries, objection);
            // An unchanged list keeps the old snapshot, and with it everything that was rendered.
            known.filter(|known| *known == listed).map_or((listed, true), |known| (known, false))
        };
        let (catalog, is_changed) = sized(listing.bytes, compare).await?;
        unfinished.0 = None;
        let fresh_until = listing.fresh_for.map(|fresh_for| Instant::now() + fresh_for.min(FOREVER));
        let account = self.authorizer.lock().as_ref().map(|known| known.setup().account.clone()).unwrap_or_default();
        *self.tools.lock() = Some(Tools { catalog: catalog.clone(), account: account.clone(), fresh_until });
        if is_changed {
            catalog.notices().iter().for_each(|notice| self.context.log(&format!("[toolberth] {notice}")));
            self.context.events.emit(|| Event::Tools { server: self.context.name.clone(), tool_count: catalog.len() });
            self.store_catalog(catalog.clone(), connection.era, &account).await;
        }
        Ok(catalog)
    }

    /// What was listed for another account goes.
    pub(super) fn keep_tools_only_of(&self, account: &str) {
        self.tools.lock().take_if(|tools| tools.account != account);
    }

    pub(super) fn forget_tools(&self) {
        self.known_tools();
        *self.tools.lock() = None;
        self.delete_stored_catalog();
    }
}

/// An announced change still counts after a listing that failed or was cancelled.
struct StaleUnlessListed<'a>(Option<&'a Server>);

impl Drop for StaleUnlessListed<'_> {
    fn drop(&mut self) {
        self.0.inspect(|server| server.context.tools_are_stale.store(true, Ordering::SeqCst));
    }
}
