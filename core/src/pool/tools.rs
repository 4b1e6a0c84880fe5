//! A server's current catalog, for `host` and `chat`: from disk at first, then from each connection and change.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use scopeguard::ScopeGuard;
use tokio::time::Instant;

use super::Server;
use crate::catalog::{Catalog, Rendered};
use crate::config::options::FOREVER;
use crate::connection::{Connection, param_headers};
use crate::operation::sized;
use crate::system::variables::shell_has_yet_to_answer;
use crate::timing::patience;
use crate::{Error, ErrorKind, Event, Format, Result, Tool, words};

pub(super) struct KnownTools {
    catalog: Catalog,
    /// Who was signed in when it was listed.
    account: String,
    fresh_until: Option<Instant>,
}

impl Server {
    /// Never waits for the server.
    pub(crate) fn known_tools(&self) -> Option<Catalog> {
        // The stored catalog is bound to the row's variables, so reading it before they are known would miss it.
        if self.read_from_disk.get().is_none() && self.listed().awaits_shell() && shell_has_yet_to_answer() {
            return None;
        }
        self.read_from_disk.get_or_init(|| {
            if let Some((catalog, era, account)) = self.load_catalog() {
                self.lifecycle.lock().era = era;
                *self.tools.lock() = Some(KnownTools { catalog, account, fresh_until: None });
            }
        });
        self.tools.lock().as_ref().map(|tools| tools.catalog.clone())
    }

    /// The same, and has a running server refresh a catalog that is past its time to live.
    pub(crate) fn warm_tools(&self) -> Option<Catalog> {
        let catalog = self.known_tools()?;
        let _runtime = self.shared.runtime.enter();
        let expired = self.tools.lock().as_mut()?.fresh_until.take_if(|until| *until <= Instant::now());
        if expired.is_some() {
            self.context.mark_tools_stale();
        }
        Some(catalog)
    }

    /// One of this server's catalogs as a model gets it.
    pub(crate) fn rendered(&self, catalog: &Catalog, format: Format) -> Arc<Rendered> {
        let listed = self.listed();
        let mask = self.context.masker.for_model();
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
        let limit = self.context.timeouts().call;
        let due = Instant::now() + limit.min(FOREVER);
        patience::before(due, limit, self.list_tools(connection, always)).await.unwrap_or_else(|| {
            let cause = words::pool::listing_timed_out(format!("{limit:?}"));
            Err(Error::of(ErrorKind::Timeout, cause).advise(words::pool::raise_call_timeout()))
        })
    }

    /// Unless `always`, lists only if the catalog is known to be stale.
    pub(super) async fn list_tools(&self, connection: &Connection, always: bool) -> Result<Catalog> {
        let _turn = self.listing.lock().await;
        let stale = self.context.tools_are_stale.swap(false, Ordering::SeqCst);
        let known = self.known_tools();
        if !stale
            && !always
            && let Some(known) = known
        {
            return Ok(known);
        }
        // An announced change still counts after a listing that failed or was cancelled.
        let stay_stale = scopeguard::guard((), |()| {
            self.context.tools_are_stale.fetch_or(stale, Ordering::SeqCst);
        });
        let listing = connection.list("tools", "tools/list", "tools").await?;
        let mirrors_headers = connection.mirrors_headers();
        let compare = move || {
            let objection = |tool: &Tool| if mirrors_headers { param_headers::mirrors(tool).err() } else { None };
            let listed = Catalog::new(listing.entries, objection);
            // An unchanged list keeps the old snapshot, and with it everything that was rendered.
            match known {
                Some(known) if known == listed => (known, false),
                _ => (listed, true),
            }
        };
        let (catalog, is_changed) = sized(listing.bytes, compare).await?;
        ScopeGuard::into_inner(stay_stale);
        let fresh_until = listing.fresh_for.map(|fresh_for| Instant::now() + fresh_for.min(FOREVER));
        let account = self.authorizer.lock().as_ref().map(|known| known.setup().account.clone()).unwrap_or_default();
        *self.tools.lock() = Some(KnownTools { catalog: catalog.clone(), account: account.clone(), fresh_until });
        if is_changed {
            tracing::debug!(server = %self.context.name, tools = catalog.len(), "the list of tools has changed");
            for notice in catalog.notices() {
                self.context.log(&format!("[toolberth] {notice}"));
            }
            self.context.events.emit(|| Event::Tools { server: self.context.name.clone(), tool_count: catalog.len() });
            self.store_catalog(catalog.clone(), connection.era, &account).await;
        }
        Ok(catalog)
    }

    /// Forgets the catalog if it was listed for another account.
    pub(super) fn keep_tools_only_of(&self, account: &str) {
        self.tools.lock().take_if(|tools| tools.account != account);
    }

    pub(super) fn forget_tools(&self) {
        // The disk is read only once. Doing it now keeps a later reading from bringing the tools back.
        self.known_tools();
        *self.tools.lock() = None;
        self.delete_stored_catalog();
    }
}
