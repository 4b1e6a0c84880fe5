//! Signing in to a server, and out.

use super::{Host, ServerRef};
use crate::operation::blocking;
use crate::{ErrorKind, Operation};

impl Host {
    /// Signs in. The operation raises a prompt with the address to open, and ends when the browser comes back.
    /// A row that is not yet saved keeps its sign-in when it is.
    pub fn login(&self, server: impl Into<ServerRef>) -> Operation<()> {
        let (engine, server) = (self.engine().clone(), server.into());
        self.engine().operations.start(|waiter| async move {
            let is_new_row = matches!(&server, ServerRef::Row(row) if row.id.is_none());
            let listed = engine.listed_for(server)?;
            if is_new_row {
                engine.unsaved_ids.lock().extend(listed.row.url.clone().map(|url| (url, listed.id.clone())));
            }
            let active = || engine.pool.roster().by_id(&listed.id).and_then(|item| item.server.clone().ok());
            // The active server has seen the challenges, such as one for more scopes.
            let trial = engine.pool.trial(listed.clone())?;
            let server = active().filter(|active| active.listed().row == listed.row).unwrap_or_else(|| trial.0.clone());
            let signing_in = async {
                let authorizer = server.authorizer().await?;
                match server.lease().await {
                    Err(error) if matches!(error.kind(), ErrorKind::Connect | ErrorKind::Timeout) => Err(error),
                    _ => authorizer.login(&waiter).await,
                }
            };
            let outcome = server.context.stopped.run_until_cancelled(signing_in).await;
            let stopped = || Err(server.context.stop_reason().unwrap_or_else(crate::Error::closed));
            outcome.unwrap_or_else(stopped).map_err(|error| error.about(&listed.name))?;
            if let Some(active) = active() {
                active.forget_account().await;
                active.start();
            }
            Ok(())
        })
    }

    /// Forgets a server's tokens, and the tools that were listed with them.
    pub fn logout(&self, server: &str) -> Operation<()> {
        let (engine, key) = (self.engine().clone(), server.to_owned());
        self.engine().operations.start(|_| async move {
            let roster = engine.roster()?;
            let item = roster.find(&key)?;
            if let Ok(server) = &item.server {
                server.authorizer().await.map_err(|error| error.about(&item.listed.name))?.logout().await?;
                server.forget_account().await;
                return Ok(());
            }
            let id = item.listed.id.clone();
            blocking(move || crate::auth::forget(&engine.options, &engine.pool.shared.vault, &id)).await
        })
    }
}
