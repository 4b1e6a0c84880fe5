//! All that `pool` and `connection` see of OAuth. Every error leaves through here, and is masked on its way.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::HeaderValue;
use rmcp::transport::auth::WWWAuthenticateParams;

use super::token_keeper::{Need, TokenKeeper};
use super::{client, handover, login, refresh};
use crate::auth::Setup;
use crate::operation::Waiter;
use crate::{Error, ErrorKind, Result, Tokens, words};

/// Issuers answer with whole web pages.
const MAX_CAUSE_BYTES: usize = 600;
/// How long a sign-out waits for the issuer.
const REVOCATION_TIMEOUT: Duration = Duration::from_secs(10);

/// One for each HTTP server, kept across its reconnections while its address and account stay the same.
pub(crate) struct Authorizer {
    keeper: Arc<TokenKeeper>,
}

impl Authorizer {
    pub(crate) fn new(setup: Setup) -> Self {
        if let Some(secret) = client::configured_secret(&setup.oauth) {
            setup.masker.learn_token(secret);
        }
        Self { keeper: Arc::new(TokenKeeper::new(setup)) }
    }

    pub(crate) fn setup(&self) -> &Setup {
        &self.keeper.setup
    }

    /// The `Authorization` value for the next request, refreshed first if it has expired.
    pub(crate) async fn authorization(&self) -> Result<Option<HeaderValue>> {
        let header = match self.keeper.at_hand() {
            Some(header) => header,
            None => Box::pin(self.keeper.renew(Need::Request)).await.map_err(|error| self.present(error))?,
        };
        // The connection's session and tools are the other account's, so the request needs a new one.
        if self.keeper.has_new_account() {
            return Err(self.present(words::auth::account_changed()));
        }
        Ok(header)
    }

    /// The server answered 401, or 403 for want of a scope, to a request that carried `sent`.
    /// `Ok` means that there is a new token to try.
    pub(crate) async fn refused(&self, sent: Option<&HeaderValue>, status: u16, challenge: Option<&str>) -> Result<()> {
        let mut scopes = String::new();
        let challenge = challenge.unwrap_or_default();
        if status == 403 {
            scopes = WWWAuthenticateParams::parse(challenge, &self.setup().url).scope.unwrap_or_default();
        }
        let renewals = self.keeper.renewals();
        self.keeper.remember(challenge, &scopes).await;
        let need = if status == 403 { Need::Scopes(sent.cloned()) } else { Need::Replacement(sent.cloned()) };
        let header = Box::pin(self.keeper.renew(need)).await.map_err(|error| self.present(error))?;
        if header.is_some() && (header.as_ref() != sent || self.keeper.renewals() != renewals) {
            return Ok(());
        }
        let cause = match (status, sent) {
            (403, _) if !scopes.is_empty() => words::auth::scopes_not_covered(scopes),
            (403, _) => words::auth::request_not_covered(),
            (_, Some(_)) => words::auth::sign_in_expired(),
            (_, None) => words::auth::needs_sign_in(),
        };
        let error = Error::of(ErrorKind::NeedsSignIn, cause).advise(words::auth::sign_in_or_use_key());
        Err(self.present(error.with_code(status.into())))
    }

    /// Dropping the future cancels the sign-in.
    pub(crate) async fn login(&self, waiter: &Waiter) -> Result<()> {
        let setup = &self.keeper.setup;
        let login = async {
            if setup.oauth.client_credentials {
                return self.keeper.renew(Need::Replacement(None)).await.map(|_| ());
            }
            login::login(&self.keeper, waiter).await
        };
        let limit = setup.options.login_timeout;
        let outcome = tokio::time::timeout(limit, Box::pin(login)).await;
        let outcome = outcome.unwrap_or_else(|_| Err(words::auth::timed_out(limit.as_secs_f64())));
        outcome.map_err(|error| self.present(error))
    }

    /// Stores tokens that the app already holds, in place of any earlier sign-in.
    pub(crate) async fn set_tokens(&self, tokens: Tokens) -> Result<()> {
        let record = handover::record_of(self.setup(), &self.keeper.binding, tokens);
        let stored = async { self.keeper.finish_login(record?).await };
        stored.await.map_err(|error| self.present(error))
    }

    /// Forgets the tokens and the registration, then runs `forgotten` while the issuer is asked to revoke the tokens.
    pub(crate) async fn logout(&self, forgotten: impl Future<Output = ()>) -> Result<()> {
        let record = self.keeper.logout().await.map_err(|error| self.present(error))?;
        let revoke = async {
            let Some(record) = record else { return };
            let setup = self.setup();
            record.secrets().for_each(|secret| setup.masker.learn_token(secret));
            let fits_row = self.keeper.fits(&record);
            let revocation = Box::pin(refresh::revoke(setup, record, fits_row));
            let error = match tokio::time::timeout(REVOCATION_TIMEOUT, revocation).await {
                Ok(Ok(())) => return,
                Ok(Err(error)) => self.present(error).to_string(),
                Err(elapsed) => elapsed.to_string(),
            };
            tracing::warn!(server = %setup.name, error, "the tokens are forgotten, but may still be valid");
        };
        futures_util::future::join(forgotten, revoke).await;
        Ok(())
    }

    /// Causes quote the issuer, so they are masked, cut and kept to one line.
    fn present(&self, error: Error) -> Error {
        let Setup { name, masker, .. } = self.setup();
        let excerpt = |text: &str| masker.excerpt(text, MAX_CAUSE_BYTES).replace(char::is_control, " ");
        let shown = excerpt(error.cause());
        let is_cut = shown.ends_with('…');
        let mask = |text: &str| {
            let mut text = excerpt(text);
            // A parameter keeps no more than the cause shows of it.
            while is_cut && !shown.contains(&text) {
                text.pop();
            }
            text
        };
        error.masked(mask).about(name)
    }
}
