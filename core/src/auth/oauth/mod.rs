//! OAuth for one HTTP server, behind its `Authorizer`.

mod address_guard;
mod authorizer;
mod callback;
mod client;
mod documents;
mod handover;
mod invitation;
mod issuer;
mod login;
mod metadata;
mod refresh;
mod resource;
mod token_keeper;
mod token_request;
mod web;

use std::time::SystemTime;

pub(crate) use authorizer::Authorizer;

use super::Setup;
use crate::words::Phrase;
use crate::{Error, ErrorKind, Result, words};

/// The HTTP client for one sign-in, refresh or sign-out.
async fn web_for(setup: &Setup) -> Result<web::Web> {
    web::Web::new(&documents::without_secrets(&setup.url), &setup.security).await
}

/// A failed sign-in that has no better hint than to check the settings.
fn failed(cause: Phrase) -> Error {
    Error::of(ErrorKind::SignIn, cause).advise(words::auth::check_settings())
}

/// Seconds since 1970. Unlike the monotonic clock, this one runs while the machine sleeps.
fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}
