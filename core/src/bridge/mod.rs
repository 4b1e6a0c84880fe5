//! The whole API by name, with arguments as JSON, so that each binding only translates.
//!
//! Every method gives an [`Operation`] of an [`Output`]. One that the table does not mark `later` has already ended, so
//! any thread may wait for it. This module is for bindings; an app in Rust has no need of it.

mod described;
mod description;
mod diagnostics;
#[cfg(fuzzing)]
pub mod fuzzing;
mod methods;
mod output;
mod table;

pub use description::{Description, Method, describe};
pub use diagnostics::diagnostics;
pub use methods::{chat, host, reply};
pub use output::Output;
use serde::de::DeserializeOwned;

pub use crate::operation::{set_handling, while_handling};
use crate::words::bridge as words;
pub use crate::words::{Template, templates};
use crate::{Answer, CallOptions, DiagnosticLevel, Error, Host, Json, Operation, Result};

/// Opens a host. `options` is [`HostOptions`](crate::HostOptions) as a JSON object.
pub fn open(options: &str) -> Result<Host> {
    Host::open(read(options).map_err(words::bad_host_options)?)
}

/// `call` without its wrapping in a JSON object, for speed. Empty `arguments` or `options` mean none.
pub fn call(host: &Host, server: &str, tool: &str, arguments: String, options: &str) -> Operation<Output> {
    let start = || {
        let arguments = if arguments.is_empty() { Json::NULL } else { Json::parse(arguments)? };
        let options =
            if options.is_empty() { CallOptions::default() } else { read(options).map_err(words::bad_call_options)? };
        Ok(host.call_with(server, tool, arguments, options))
    };
    Output::later(start().unwrap_or_else(|error| Operation::ready(Err(error))))
}

/// Reads an [`Answer`]: `"once"` or `true`, `"chat_tool"`, `"chat"`, `"always_tool"`, `"always"`, `"deny"` or `false`,
/// `{"deny_because": REASON}`, `"accept"`, `"decline"`, `"dismiss"` or `null`, `{"accept": VALUES}`, or an address,
/// alone or as `{"callback": ADDRESS}`.
pub fn answer(json: &str) -> Result<Answer> {
    match json.trim() {
        "null" => Ok(Answer::Dismiss),
        "true" => Ok(Answer::Once),
        "false" => Ok(Answer::Deny),
        "\"accept\"" => Ok(Answer::Accept(None)),
        // No word has a colon, and every address does.
        json if json.starts_with('"') && json.contains(':') => {
            read(json).map(Answer::Callback).map_err(words::bad_answer)
        }
        json => read(json).map_err(words::bad_answer),
    }
}

/// Reads `warn`, `info` or `debug`.
pub fn diagnostic_level(name: &str) -> Result<DiagnosticLevel> {
    read(Json::of(name).as_str()).map_err(words::bad_level)
}

/// Panics on the caller's thread or inside an operation, so that each binding can test that this is an error.
#[cfg(debug_assertions)]
pub fn force_panic(host: &Host, in_operation: bool) -> Operation<Output> {
    assert!(in_operation, "forced panic");
    host.engine().operations.start(|_| async { panic!("forced panic") })
}

/// Runs a binding's entry point, turning a panic into an error.
pub fn guard<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::panicked()))
}

/// Empty text stands for `{}`. The error is the reason, with the path to the key that is wrong.
fn read<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    // The line and column are in JSON that a binding wrote, which its user never saw.
    let without_place = |error: &dyn std::error::Error| {
        let reason = error.to_string();
        reason.rsplit_once(" at line ").map_or(&*reason, |(why, _)| why).to_owned()
    };
    let mut reader = serde_json::Deserializer::from_str(if json.is_empty() { "{}" } else { json });
    let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| without_place(&error))?;
    reader.end().map_err(|error| without_place(&error))?;
    Ok(value)
}
