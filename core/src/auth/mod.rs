//! OAuth for one HTTP server. rmcp finds the issuer and builds the address to sign in at; the rest is here.

mod callback;
mod client;
mod guard;
mod issuer;
mod keeper;
mod login;
mod store;
mod token;
mod web;

use std::sync::Arc;
use std::time::SystemTime;

use reqwest::header::HeaderValue;
use rmcp::transport::auth::WWWAuthenticateParams;
use tokio_util::task::TaskTracker;
use url::Url;

use crate::operation::Waiter;
use crate::secrets::{Masker, Vault};
use crate::{Error, ErrorKind, HostOptions, OAuth, Result};
use keeper::{Need, TokenKeeper};
use store::Place;

/// Issuers answer with whole web pages.
const MAX_CAUSE_BYTES: usize = 600;

pub(crate) struct Setup {
    pub id: String,
    pub name: String,
    pub title: String,
    pub url: Url,
    /// What [`account`] gave when this was made.
    pub account: String,
    /// With `client_secret` resolved to its text.
    pub oauth: OAuth,
    pub options: Arc<HostOptions>,
    pub vault: Vault,
    pub masker: Arc<Masker>,
    /// A closing host waits for these, so that a refresh under way is saved.
    pub tasks: TaskTracker,
}

/// One for each HTTP server, kept across its reconnections while its address and account stay the same.
pub(crate) struct Authorizer(Arc<TokenKeeper>);

impl Authorizer {
    pub(crate) fn new(setup: Setup) -> Self {
        client::configured_secret(&setup.oauth).into_iter().for_each(|secret| setup.masker.learn_token(secret));
        Self(Arc::new(TokenKeeper::new(setup)))
    }

    pub(crate) fn setup(&self) -> &Setup {
        &self.0.setup
    }

    /// The `Authorization` value for the next request, refreshed first if it has expired.
    pub(crate) async fn authorization(&self) -> Result<Option<HeaderValue>> {
        let header = match self.0.at_hand() {
            Some(header) => header,
            None => Box::pin(self.0.renew(Need::Request)).await.map_err(|error| self.present(error))?,
        };
        // The connection's session and tools are the other account's, so the request needs a new one.
        if self.0.has_new_account() {
            return Err(self.present(Error::new(ErrorKind::Disconnected, "somebody has signed in or out")));
        }
        Ok(header)
    }

    /// The server answered 401, or 403 for want of a scope, to a request that carried `sent`.
    /// `Ok` means that there is a new token to try.
    pub(crate) async fn refused(&self, sent: Option<&HeaderValue>, status: u16, challenge: Option<&str>) -> Result<()> {
        let mut scopes = String::new();
        if let Some(challenge) = challenge {
            let named = WWWAuthenticateParams::parse(challenge, &self.0.setup.url).scope;
            scopes = named.filter(|_| status == 403).unwrap_or_default();
            self.0.remember(challenge, &scopes);
        }
        let need = if status == 403 { Need::Scopes(sent.cloned()) } else { Need::Replacement(sent.cloned()) };
        let header = Box::pin(self.0.renew(need)).await.map_err(|error| self.present(error))?;
        if header.is_some() && header.as_ref() != sent {
            return Ok(());
        }
        let cause = match (status, sent) {
            (403, _) if !scopes.is_empty() => format!("the sign-in does not cover the scopes `{scopes}`"),
            (403, _) => "the sign-in does not cover this request".to_owned(),
            (_, Some(_)) => "the sign-in is no longer valid".to_owned(),
            (_, None) => "it needs a sign-in".to_owned(),
        };
        let cure = "Sign in with `login`, or put a key in `headers` if the server takes one.";
        Err(self.present(Error::new(ErrorKind::NeedsSignIn, cause).with_hint(cure).with_code(status.into())))
    }

    /// Dropping the future cancels the sign-in.
    pub(crate) async fn login(&self, waiter: &Waiter) -> Result<()> {
        let setup = &self.0.setup;
        let login = async {
            if setup.oauth.client_credentials {
                return self.0.renew(Need::Replacement(None)).await.map(|_| ());
            }
            login::login(&self.0, waiter).await
        };
        let limit = setup.options.login_timeout;
        let outcome = tokio::time::timeout(limit, Box::pin(login)).await.unwrap_or_else(|_| {
            let cause = format!("the sign-in was not finished in time (`login_timeout` is {} s)", limit.as_secs_f64());
            Err(Error::new(ErrorKind::Timeout, cause).with_hint("Sign in again, also if the browser showed an error."))
        });
        outcome.map_err(|error| self.present(error))
    }

    /// Forgets the tokens and the registration.
    pub(crate) async fn logout(&self) -> Result<()> {
        self.0.logout().await.map_err(|error| self.present(error))
    }

    /// Causes quote the issuer, so they are masked, cut and kept to one line.
    fn present(&self, error: Error) -> Error {
        let Setup { name, masker, .. } = &self.0.setup;
        error.map_cause(|cause| masker.excerpt(cause, MAX_CAUSE_BYTES).replace(char::is_control, " ")).about(name)
    }
}

/// Changes whenever someone signs in or out, in any process. Empty if nobody has, or without a `home`. Blocks.
pub(crate) fn account(options: &HostOptions, id: &str) -> Result<String> {
    Place::new(options, id).account()
}

/// The tokens that a sign-in left in the secret store. Blocks.
pub(crate) fn stored_tokens(options: &HostOptions, vault: &Vault, id: &str) -> Result<Vec<String>> {
    let record = Place::new(options, id).load(vault)?;
    Ok(record.iter().flat_map(store::Record::secrets).cloned().collect())
}

/// Removes what a sign-in left, when its server is removed. Blocks.
pub(crate) fn forget(options: &HostOptions, vault: &Vault, id: &str) -> Result<()> {
    let place = Place::new(options, id);
    place.sign_out(vault)?;
    place.remove_marker()
}

/// Forgets a sign-in and leaves its tokens, which belong to the home that this one is a copy of. Blocks.
pub(crate) fn disown(options: &HostOptions, id: &str) -> Result<()> {
    Place::new(options, id).remove_marker()
}

/// Blocks.
pub(crate) fn may_be_signed_in(options: &HostOptions, id: &str) -> bool {
    Place::new(options, id).may_hold_record().unwrap_or(true)
}

pub(crate) fn is_sign_in_key(key: &str) -> bool {
    key.starts_with(store::KEY_START)
}

fn failed(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::SignIn, cause).with_hint("Check the server's address and `oauth`, or tell whoever runs it.")
}

fn issuer_changed(old: &str, new: &str) -> Error {
    failed(format!("the server now signs in through {new}, but `oauth.client_id` was used with {old}"))
        .with_hint("Set a client of the new issuer, or use `logout` if the same one holds there.")
}

/// Seconds since 1970. Unlike the monotonic clock, this one runs while the machine sleeps.
fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}
