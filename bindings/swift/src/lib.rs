//! [`toolberth::bridge`] for Swift, through uniffi. After a change here, run `make generate-swift`.
//!
//! Only handles, numbers and plain strings cross, because uniffi moves those whole. It writes records,
//! options and lists into a buffer item by item, which would cost more than a small call does.

mod object;
mod operation;
mod value;

use std::fmt;

use toolberth::{Error, ErrorKind, Json, bridge};

use crate::operation::BridgeOperation;
use crate::value::BridgeValue;

uniffi::setup_scaffolding!();

/// Every export can fail, since uniffi would otherwise turn a panic into a crash.
#[derive(Debug, uniffi::Error)]
pub enum BridgeFailure {
    /// The core's error.
    Core { json: String },
}

impl From<Error> for BridgeFailure {
    fn from(error: Error) -> Self {
        Self::Core { json: Json::encode(&error).expect("an error is JSON").to_string() }
    }
}

impl fmt::Display for BridgeFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Core { json } = self;
        f.write_str(json)
    }
}

fn guard<T>(work: impl FnOnce() -> toolberth::Result<T>) -> Result<T, BridgeFailure> {
    Ok(bridge::guard(work)?)
}

fn mismatch() -> Error {
    Error::new(ErrorKind::Internal, "the Swift module asked for something that its native library does not have")
        .with_hint("Build both from the same version of toolberth.")
}

/// The text, if it is one JSON value.
#[uniffi::export]
fn bridge_check_json(text: String) -> Result<String, BridgeFailure> {
    guard(|| Ok(Json::parse(text)?.as_str().into()))
}

/// Empty if the text is not base64.
#[uniffi::export]
fn bridge_from_base64(text: &str) -> Result<BridgeValue, BridgeFailure> {
    guard(|| Ok(BridgeValue::Bytes(toolberth::from_base64(text).unwrap_or_default())))
}

/// An operation whose updates are the diagnostics of every host.
#[uniffi::export]
fn bridge_diagnostics(level: &str) -> Result<BridgeOperation, BridgeFailure> {
    guard(|| Ok(BridgeOperation::Method(bridge::diagnostics(bridge::diagnostic_level(level)?))))
}
