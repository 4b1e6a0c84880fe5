//! Reading an error from C.

use std::ffi::c_char;
use std::ptr;
use std::sync::{Arc, OnceLock};

use toolberth::{Error, ErrorKind, Json};

use crate::handles::{self, tberth_error};
use crate::status::{NAMES, tberth_status};
use crate::text::{tberth_json, tberth_text};

pub(crate) fn invalid(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, cause)
}

/// An error, and its texts as C strings.
pub(crate) struct Failure {
    error: Error,
    json: OnceLock<Json>,
    message: String,
    cause: String,
    hint: Option<String>,
    server: Option<String>,
}

impl Failure {
    pub(crate) fn of(error: Error) -> Arc<Self> {
        // A server's output may hold a NUL, which would cut off the cure.
        let terminated = |text: &str| text.replace('\0', "\u{fffd}") + "\0";
        Arc::new(Self {
            message: terminated(&error.to_string()),
            cause: terminated(error.cause()),
            hint: error.hint().map(terminated),
            server: error.server().map(terminated),
            json: OnceLock::new(),
            error,
        })
    }
}

fn read<T>(error: tberth_error, part: impl FnOnce(&Failure) -> Option<T>) -> Option<T> {
    part(&*handles::get::<Arc<Failure>>(error).ok()?)
}

fn string(error: tberth_error, part: impl FnOnce(&Failure) -> Option<&String>) -> Option<*const c_char> {
    read(error, |failure| Some(part(failure)?.as_ptr().cast()))
}

const NO_ERROR: *const c_char = c"the handle is not an error".as_ptr();

/// The name of a `tberth_status`, such as `not_found`.
///
/// Any thread. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_status_name(status: std::ffi::c_int) -> *const c_char {
    usize::try_from(status).ok().and_then(|status| NAMES.get(status)).unwrap_or(&c"unknown").as_ptr()
}

/// The status that came with the error.
///
/// Any thread. Nothing to free.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_error_kind(error: tberth_error) -> tberth_status {
    read(error, |failure| Some(failure.error.kind())).unwrap_or(ErrorKind::Invalid).into()
}

/// The whole message: server, cause and hint. Never NULL.
///
/// Any thread. The string is borrowed from the error.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_error_message(error: tberth_error) -> *const c_char {
    string(error, |failure| Some(&failure.message)).unwrap_or(NO_ERROR)
}

/// What happened. Never NULL.
///
/// Any thread. The string is borrowed from the error.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_error_cause(error: tberth_error) -> *const c_char {
    string(error, |failure| Some(&failure.cause)).unwrap_or(NO_ERROR)
}

/// What to do about it, or NULL.
///
/// Any thread. The string is borrowed from the error.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_error_hint(error: tberth_error) -> *const c_char {
    string(error, |failure| failure.hint.as_ref()).unwrap_or(ptr::null())
}

/// The name of the server concerned, or NULL.
///
/// Any thread. The string is borrowed from the error.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_error_server(error: tberth_error) -> *const c_char {
    string(error, |failure| failure.server.as_ref()).unwrap_or(ptr::null())
}

/// Whether the call may have reached the tool, so that repeating it could do its work twice.
///
/// Any thread. Nothing to free.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_error_may_have_run(error: tberth_error) -> bool {
    read(error, |failure| Some(failure.error.may_have_run())).unwrap_or_default()
}

/// The JSON-RPC code of a `TBERTH_SERVER` error, the status of a `TBERTH_HTTP` one, or else zero.
///
/// Any thread. Nothing to free.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_error_code(error: tberth_error) -> i64 {
    read(error, |failure| failure.error.code()).unwrap_or_default()
}

/// The `data` of a JSON-RPC error, or a length of zero.
///
/// Any thread. The text is borrowed from the error.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_error_data(error: tberth_error) -> tberth_json {
    read(error, |failure| Some(tberth_text::lend(failure.error.data()?.as_str()))).unwrap_or(tberth_text::NONE)
}

/// The whole `Error`, with its stable codes and their parameters, or a length of zero.
///
/// Any thread. The text is borrowed from the error.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_error_json(error: tberth_error) -> tberth_json {
    let lend = |failure: &Failure| {
        let json = failure.json.get_or_init(|| Json::encode(&failure.error).unwrap_or(Json::NULL));
        Some(tberth_text::lend(json.as_str()))
    };
    read(error, lend).unwrap_or(tberth_text::NONE)
}
