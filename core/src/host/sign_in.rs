//! The host's methods for signing in to a server, and out. `auth` does the work.

use std::sync::Arc;

use super::{Engine, Host, ServerRef};
use crate::operation::{Waiter, blocking};
use crate::pool::Server;
use crate::{Error, ErrorKind, Operation, Result};

impl Host {
    /// Signs in. The operation raises a prompt with the address to open, and ends when the browser comes back.
    /// A row that is not yet saved keeps its sign-in when it is.
    pub fn login(&self, server: impl Into<ServerRef>) -> Operation<()> {
        let engine = self.engine().clone();
        let server = server.into();
        self.engine().operations.start(|waiter| async move { engine.login(server, &waiter).await })
    }

    /// Forgets a server's tokens, and the tools that were listed with them.
    pub fn logout(&self, server: &str) -> Operation<()> {
        let engine = self.engine().clone();
        let key = server.to_owned();
        self.engine().operations.start(|_| async move {
            let roster = engine.roster()?;
            let item = roster.find(&key)?;
            if let Ok(server) = &item.server {
                server.authorizer().await.map_err(|error| error.about(&item.listed.name))?.logout().await?;
                server.forget_account().await;
            } else {
                let id = item.listed.id.clone();
                blocking(move || crate::auth::forget(&engine.options, &engine.pool.shared.vault, &id)).await?;
            }
            tracing::info!(server = %item.listed.name, "signed out");
            Ok(())
        })
    }
}

impl Engine {
    async fn login(&self, server: ServerRef, waiter: &Waiter) -> Result<()> {
        let is_new_row = matches!(&server, ServerRef::Row(row) if row.id.is_none());
        let listed = self.listed_for(server)?;
        if is_new_row && let Some(url) = &listed.row.url {
            self.unsaved_ids.lock().insert(url.clone(), listed.id.clone());
        }
        let trial = self.pool.trial(listed.clone())?;
        let server = match self.active_server(&listed.id) {
            // The active server has seen the challenges, such as one for more scopes.
            Some(active) if active.listed().row == listed.row => active,
            _ => trial.server.clone(),
        };
        let signing_in = async {
            let authorizer = server.authorizer().await?;
            // Connecting brings the server's challenge, so a refusal is expected here.
            match server.lease().await {
                Err(error) if matches!(error.kind(), ErrorKind::Connect | ErrorKind::Timeout) => Err(error),
                _ => authorizer.login(waiter).await,
            }
        };
        let outcome = server.context.stopped.run_until_cancelled(signing_in).await;
        let stopped = || Err(server.context.stop_reason().unwrap_or_else(Error::closed));
        outcome.unwrap_or_else(stopped).map_err(|error| error.about(&listed.name))?;
        tracing::info!(server = %listed.name, "signed in");
        if let Some(active) = self.active_server(&listed.id) {
            active.forget_account().await;
            active.start();
        }
        Ok(())
    }

    fn active_server(&self, id: &str) -> Option<Arc<Server>> {
        self.pool.roster().by_id(id)?.server.clone().ok()
    }
}
