//! Lends a server's connection to calls. Taking a lease starts the server, and holding it prevents an idle stop.

use std::ops::Deref;
use std::sync::Arc;

use tokio::time::Instant;

use super::Server;
use crate::connection::Connection;
use crate::{Result, ServerInfo};

/// Keeps a server from stopping for want of use. It starts nothing.
pub(crate) struct InUse<'a>(&'a Server);

impl Drop for InUse<'_> {
    fn drop(&mut self) {
        let mut lifecycle = self.0.lifecycle.lock();
        lifecycle.leases -= 1;
        if lifecycle.leases == 0 {
            lifecycle.last_used = Some(Instant::now());
        }
    }
}

pub(crate) struct Lease<'a> {
    connection: Arc<Connection>,
    _in_use: InUse<'a>,
}

impl Deref for Lease<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

impl Server {
    pub(crate) fn in_use(&self) -> InUse<'_> {
        self.lifecycle.lock().leases += 1;
        InUse(self)
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.lifecycle.lock().ready_connection().is_some()
    }

    /// The ready connection. However many callers wait, there is one try at a time, and they share its outcome.
    pub(crate) async fn lease(self: &Arc<Self>) -> Result<Lease<'_>> {
        let ready = {
            let mut lifecycle = self.lifecycle.lock();
            lifecycle.leases += 1;
            lifecycle.ready_connection().cloned()
        };
        let in_use = InUse(self);
        let connection = match ready {
            Some(connection) => connection,
            None => Box::pin(self.await_connection()).await?,
        };
        Ok(Lease { connection, _in_use: in_use })
    }

    async fn await_connection(self: &Arc<Self>) -> Result<Arc<Connection>> {
        let mut awaited_ending = None;
        loop {
            let changed = self.changed.notified();
            {
                let mut lifecycle = self.lifecycle.lock();
                if let Some(reason) = self.context.stop_reason() {
                    return Err(reason.about(&self.context.name));
                }
                if let Some(connection) = lifecycle.ready_connection() {
                    return Ok(connection.clone());
                }
                // Only the failure of the next try is this caller's. A connection that is still here is dying, and its
                // ending comes before that.
                let dying = u64::from(lifecycle.connection.is_some());
                let awaited_ending = *awaited_ending.get_or_insert(lifecycle.endings + dying + 1);
                if lifecycle.endings >= awaited_ending
                    && let Some(error) = &lifecycle.error
                {
                    return Err(error.clone());
                }
                self.start_locked(&mut lifecycle);
            }
            changed.await;
        }
    }

    /// Runs `work` on the connection. It runs once more, on a new one, only if the server surely never saw it.
    pub(crate) async fn with_connection<'s, T, F>(self: &'s Arc<Self>, work: impl Fn(Lease<'s>) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let mut repeated = false;
        loop {
            match work(self.lease().await?).await {
                Err(error) if error.never_arrived() && !repeated => {
                    tracing::debug!(server = %self.context.name, "a request never arrived and is sent again");
                    repeated = true;
                }
                outcome => return outcome.map_err(|error| error.about(&self.context.name)),
            }
        }
    }

    pub(crate) async fn info(self: &Arc<Self>) -> Result<ServerInfo> {
        let info = self.lease().await?.info.clone();
        Ok(ServerInfo { tool_count: self.known_tools().map_or(0, |tools| tools.len()), ..info })
    }
}
