//! The whole API by name, with arguments as JSON, so that each binding only translates.
//!
//! Every method gives an [`Operation`](crate::Operation) of an [`Output`]. Those that [`METHODS`] marks as `immediate`
//! have already ended, so any thread may wait for them.

#[cfg(fuzzing)]
pub mod fuzzing;
mod methods;
mod output;

pub use methods::{METHODS, Method, chat, host, reply};
pub use output::Output;
use serde::de::DeserializeOwned;

pub use crate::operation::{set_handling, while_handling};
pub use crate::words::{Template, templates};
use crate::{Answer, CallOptions, Error, Host, Json, Operation, Result};

/// Opens a host. `options` is [`HostOptions`](crate::HostOptions) as a JSON object.
pub fn open(options: &str) -> Result<Host> {
    Host::open(read(options, "the host's options")?)
}

/// `call` without its wrapping in a JSON object, for speed. Empty `arguments` or `options` mean none.
pub fn call(host: &Host, server: &str, tool: &str, arguments: String, options: &str) -> Operation<Output> {
    let start = || {
        let arguments = if arguments.is_empty() { Json::NULL } else { Json::parse(arguments)? };
        let options = if options.is_empty() { CallOptions::default() } else { read(options, "the call's options")? };
        Ok(host.call_with(server, tool, arguments, options))
    };
    start().unwrap_or_else(|error| Operation::ready(Err(error))).erase()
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
        json if json.starts_with('"') && json.contains(':') => read(json, "the answer").map(Answer::Callback),
        json => read(json, "the answer"),
    }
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

/// Empty text stands for `{}`.
fn read<T: DeserializeOwned>(json: &str, what: &str) -> Result<T> {
    let mut reader = serde_json::Deserializer::from_str(if json.is_empty() { "{}" } else { json });
    let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| error.to_string());
    value.and_then(|value| reader.end().map(|()| value).map_err(|error| error.to_string())).map_err(|error| {
        // The place is in JSON that a binding wrote, which its user never saw.
        Error::invalid(format!(
            "could not read {what}: {}",
            error.rsplit_once(" at line ").map_or(&*error, |(why, _)| why)
        ))
    })
}
