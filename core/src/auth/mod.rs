//! Signing in to HTTP servers. `pool` makes an `Authorizer` for each, and `connection` asks it for tokens.
//! The free functions read and remove stored sign-ins, and work without the `sign-in` feature too.

#![cfg_attr(
    not(feature = "sign-in"),
    allow(dead_code, reason = "only `oauth` writes sign-ins and reads all of `Setup`")
)]

#[cfg_attr(not(feature = "sign-in"), path = "without_oauth.rs")]
mod oauth;
mod record;
mod sign_ins;
mod store;
mod tokens;

use std::sync::Arc;

pub(crate) use oauth::Authorizer;
pub(crate) use sign_ins::SignIns;
use store::SignInStore;
pub use tokens::Tokens;
use tokio_util::task::TaskTracker;
use url::Url;

use crate::secrets::{Masker, Vault};
use crate::system::net::Security;
use crate::{HostOptions, OAuth, Result};

/// What an [`Authorizer`] knows of its server and its host.
pub(crate) struct Setup {
    pub id: String,
    pub name: String,
    pub title: String,
    pub url: Url,
    /// What [`account`] gave when this was made.
    pub account: String,
    /// With `client_secret` resolved to its text.
    pub oauth: OAuth,
    /// A server outside the roster, such as that of `test_server`, leaves no challenge on disk.
    pub is_trial: bool,
    /// The row's, which hold for its issuer too.
    pub security: Security,
    pub options: Arc<HostOptions>,
    pub vault: Vault,
    pub sign_ins: Arc<SignIns>,
    pub masker: Arc<Masker>,
    /// A closing host waits for these, so that a refresh under way is saved.
    pub tasks: TaskTracker,
}

/// Changes whenever someone signs in or out, in any process. Empty if nobody has, or without a `home`. Blocks.
pub(crate) fn account(options: &HostOptions, id: &str) -> Result<String> {
    SignInStore::new(options, id).account()
}

/// The tokens that a sign-in left in the secret store. Blocks.
pub(crate) fn stored_tokens(options: &HostOptions, vault: &Vault, id: &str) -> Result<Vec<String>> {
    let record = SignInStore::new(options, id).load(vault)?;
    Ok(record.iter().flat_map(record::Record::secrets).cloned().collect())
}

/// Removes what a sign-in left, when its server is removed. Blocks.
pub(crate) fn forget(options: &HostOptions, vault: &Vault, id: &str) -> Result<()> {
    let store = SignInStore::new(options, id);
    store.sign_out(vault)?;
    store.remove_marker()
}

/// Forgets a sign-in and leaves its tokens, which belong to the home that this one is a copy of. Blocks.
pub(crate) fn disown(options: &HostOptions, id: &str) -> Result<()> {
    SignInStore::new(options, id).remove_marker()
}

/// True also if that cannot be found out. Blocks.
pub(crate) fn may_be_signed_in(options: &HostOptions, id: &str) -> bool {
    SignInStore::new(options, id).may_hold_record().unwrap_or(true)
}

pub(crate) fn is_sign_in_key(key: &str) -> bool {
    key.starts_with(store::KEY_START)
}
