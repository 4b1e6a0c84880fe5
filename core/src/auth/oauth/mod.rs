//! OAuth for one HTTP server, behind its `Authorizer`.
//! rmcp finds the issuer and builds the address to sign in at. The rest is here.

mod address_guard;
mod authorizer;
mod callback;
mod client;
mod issuer;
mod login;
mod token_keeper;
mod token_request;
mod web;

use std::time::SystemTime;

pub(crate) use authorizer::Authorizer;

use crate::words::Phrase;
use crate::{Error, ErrorKind, words};

/// A failed sign-in that has no better hint than to check the settings.
fn failed(cause: Phrase) -> Error {
    Error::of(ErrorKind::SignIn, cause).advise(words::auth::check_settings())
}

/// Seconds since 1970. Unlike the monotonic clock, this one runs while the machine sleeps.
fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}
