//! The host's methods for signing in to a server, and out. `auth` does the work.

use std::sync::Arc;

use super::{Engine, Host, ServerRef};
use crate::operation::{Waiter, blocking};
use crate::pool::Server;
use crate::{Error, ErrorKind, Operation, Result, State, Tokens};

impl Host {
    /// Signs in. The operation raises a prompt with the address to open, and ends when the browser comes back.
    /// A row that is not yet saved keeps its sign-in when it is.
    pub fn login(&self, server: impl Into<ServerRef>) -> Operation<()> {
        let engine = self.engine().clone();
        let server = server.into();
        self.engine().operations.start(|waiter| async move { engine.login(server, &waiter).await })
    }

    /// Takes over OAuth tokens that the app already holds, so that nobody has to sign in again. They are kept and
    /// refreshed like those of `login`. This uses no network, and also works while the server is switched off.
    pub fn set_tokens(&self, server: &str, tokens: Tokens) -> Operation<()> {
        let engine = self.engine().clone();
        let key = server.to_owned();
        self.engine().operations.start(|_| async move { engine.set_tokens(&key, tokens).await })
    }

    /// Forgets a server's tokens and the tools that were listed with them, and asks the issuer to revoke the tokens.
    pub fn logout(&self, server: &str) -> Operation<()> {
        let engine = self.engine().clone();
        let key = server.to_owned();
        self.engine().operations.start(|_| async move { engine.logout(&key).await })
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

    async fn set_tokens(&self, key: &str, tokens: Tokens) -> Result<()> {
        let listed = self.roster()?.find(key)?.listed.clone();
        let authorizer = match self.active_server(&listed.id) {
            Some(active) => active.authorizer().await,
            None => self.pool.authorizer_of(listed.clone()).await,
        };
        authorizer.map_err(|error| error.about(&listed.name))?.set_tokens(tokens).await?;
        tracing::info!(server = %listed.name, "tokens were handed over");
        if let Some(active) = self.active_server(&listed.id) {
            active.forget_account().await;
            if active.state().0 == State::NeedsSignIn {
                active.start();
            }
        }
        Ok(())
    }

    async fn logout(self: Arc<Self>, key: &str) -> Result<()> {
        let roster = self.roster()?;
        let item = roster.find(key)?;
        let listed = &item.listed;
        if let Ok(server) = &item.server {
            let authorizer = server.authorizer().await.map_err(|error| error.about(&listed.name))?;
            authorizer.logout(server.forget_account()).await?;
        } else {
            // While the whole host is off, nothing goes to the network.
            if roster.off.is_none()
                && cfg!(feature = "sign-in")
                && listed.row.url.is_some()
                && let Ok(authorizer) = self.pool.authorizer_of(listed.clone()).await
            {
                authorizer.logout(async {}).await?;
            }
            let (engine, id) = (self.clone(), listed.id.clone());
            blocking(move || crate::auth::forget(&engine.options, &engine.pool.shared.vault, &id)).await?;
            self.pool.shared.sign_ins.note(&listed.id, &listed.name, None);
        }
        tracing::info!(server = %listed.name, "signed out");
        Ok(())
    }

    fn active_server(&self, id: &str) -> Option<Arc<Server>> {
        self.pool.roster().by_id(id)?.server.clone().ok()
    }
}
