//! A server's link to `auth`: its authorizer, who is signed in, and what must go when that changes.

use std::sync::Arc;

use url::Url;

use super::expand::Expander;
use super::{Pool, Server};
use crate::auth::{self, Authorizer, Setup};
use crate::connection::{Address, Credentials, Endpoint};
use crate::settings::Listed;
use crate::system::net::Security;
use crate::{Entry, Result, Source, words};

impl Pool {
    /// An authorizer for a row that need not be active. Nothing is connected to.
    pub(crate) async fn authorizer_of(&self, listed: Arc<Listed>) -> Result<Arc<Authorizer>> {
        listed.check_problems()?;
        Server::new(&self.shared, listed, false).authorizer().await
    }

    /// Learns who has signed in or out in other processes. Blocks.
    pub(crate) fn reload_sign_ins(&self) {
        let roster = self.roster();
        let rows = roster.items.iter().map(|item| (&*item.listed.id, &*item.listed.name, &item.listed.row));
        self.shared.sign_ins.reload(rows);
    }
}

impl Server {
    pub(super) fn authorizer_for(
        &self,
        url: &Url,
        security: &Security,
        expander: &Expander,
    ) -> Result<Arc<Authorizer>> {
        let account = self.account()?;
        let listed = self.listed();
        self.keep_tools_only_of(&account);
        let still_holds = |known: &Arc<Authorizer>| known.setup().account == account && known.setup().url == *url;
        if let Some(authorizer) = self.authorizer.lock().clone().filter(still_holds) {
            return Ok(authorizer);
        }
        let mut oauth = expander.row.oauth.clone().unwrap_or_default();
        if let Some(secret) = &oauth.client_secret {
            oauth.client_secret = expander.entry(secret)?.map(Entry::Text);
        }
        let authorizer = Authorizer::new(Setup {
            id: listed.id.clone(),
            name: listed.name.clone(),
            title: listed.title().into(),
            url: url.clone(),
            account,
            oauth,
            is_trial: !self.in_roster,
            security: security.clone(),
            options: self.shared.options.clone(),
            vault: self.shared.vault.clone(),
            sign_ins: self.shared.sign_ins.clone(),
            masker: self.context.masker.clone(),
            tasks: self.shared.tasks.clone(),
        });
        Ok(self.authorizer.lock().insert(Arc::new(authorizer)).clone())
    }

    /// For `login` and `logout`.
    pub(crate) async fn authorizer(&self) -> Result<Arc<Authorizer>> {
        match self.resolve().await? {
            Endpoint::Address(Address { credentials: Credentials::SignIn(authorizer), .. }) => Ok(authorizer),
            _ => Err(words::pool::has_no_sign_in()),
        }
    }

    /// Who is signed in, as far as the stored files tell.
    pub(super) fn account(&self) -> Result<String> {
        let listed = self.listed();
        let signs_in = listed.row.url.is_some() && listed.source != Source::Managed;
        if signs_in { auth::account(&self.context.options, &listed.id) } else { Ok(String::new()) }
    }

    /// After a sign-in or a sign-out, the tools and the connection belong to someone else.
    pub(crate) async fn forget_account(&self) {
        loop {
            let changed = self.changed.notified();
            let connection = self.lifecycle.lock().connection.clone();
            let Some(connection) = connection else { break };
            connection.retire(words::pool::sign_in_changed());
            changed.await;
        }
        self.forget_tools();
    }
}
