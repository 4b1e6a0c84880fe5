//! Statuses and errors.

use std::ffi::c_char;
use std::ptr;
use std::sync::Arc;

use toolberth::{Error, ErrorKind};

use crate::handles::{self, tberth_error};
use crate::text::{tberth_json, tberth_text};

/// How a function went. From `TBERTH_INVALID` on, these are the kinds of error. The numbers are stable.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum tberth_status {
    /// It worked.
    TBERTH_OK = 0,
    /// No message came in time, or the value has no such part. This is no failure, so no error is made.
    TBERTH_EMPTY = 1,
    /// An argument, handle, option or server row is wrong.
    TBERTH_INVALID = 2,
    /// No server, assistant or prompt has that name.
    TBERTH_NOT_FOUND = 3,
    /// The server or the whole host is switched off.
    TBERTH_DISABLED = 4,
    /// The server could not be started or reached.
    TBERTH_CONNECT = 5,
    /// The connection ended before the answer came.
    TBERTH_DISCONNECTED = 6,
    /// A time limit passed.
    TBERTH_TIMEOUT = 7,
    /// The app cancelled the operation.
    TBERTH_CANCELLED = 8,
    /// The host is closed, or was inherited through `fork`.
    TBERTH_CLOSED = 9,
    /// The server answered with a JSON-RPC error.
    TBERTH_SERVER = 10,
    /// The server answered with an HTTP error status.
    TBERTH_HTTP = 11,
    /// The server broke the protocol.
    TBERTH_PROTOCOL = 12,
    /// The server needs a sign-in first.
    TBERTH_NEEDS_SIGN_IN = 13,
    /// A sign-in was tried and failed.
    TBERTH_SIGN_IN = 14,
    /// A settings file could not be read or written.
    TBERTH_SETTINGS = 15,
    /// The secret store could not be read or written.
    TBERTH_SECRET = 16,
    /// A stated limit of size, depth or number was passed.
    TBERTH_LIMIT = 17,
    /// A bug in toolberth.
    TBERTH_INTERNAL = 18,
}

macro_rules! kinds {
    ($($kind:ident $status:ident $name:literal,)*) => {
        impl From<ErrorKind> for tberth_status {
            fn from(kind: ErrorKind) -> Self {
                match kind { $(ErrorKind::$kind => Self::$status,)* _ => Self::TBERTH_INTERNAL }
            }
        }

        const NAMES: &[(tberth_status, &std::ffi::CStr)] = &[
            (tberth_status::TBERTH_OK, c"ok"),
            (tberth_status::TBERTH_EMPTY, c"empty"),
            $((tberth_status::$status, $name),)*
        ];
    };
}

kinds! {
    Invalid TBERTH_INVALID c"invalid",
    NotFound TBERTH_NOT_FOUND c"not_found",
    Disabled TBERTH_DISABLED c"disabled",
    Connect TBERTH_CONNECT c"connect",
    Disconnected TBERTH_DISCONNECTED c"disconnected",
    Timeout TBERTH_TIMEOUT c"timeout",
    Cancelled TBERTH_CANCELLED c"cancelled",
    Closed TBERTH_CLOSED c"closed",
    Server TBERTH_SERVER c"server",
    Http TBERTH_HTTP c"http",
    Protocol TBERTH_PROTOCOL c"protocol",
    NeedsSignIn TBERTH_NEEDS_SIGN_IN c"needs_sign_in",
    SignIn TBERTH_SIGN_IN c"sign_in",
    Settings TBERTH_SETTINGS c"settings",
    Secret TBERTH_SECRET c"secret",
    Limit TBERTH_LIMIT c"limit",
    Internal TBERTH_INTERNAL c"internal",
}

pub(crate) fn invalid(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, cause)
}

/// An error, and its texts as C strings.
pub(crate) struct Failure {
    error: Error,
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
    NAMES.iter().find(|(known, _)| *known as std::ffi::c_int == status).map_or(c"unknown", |(_, name)| name).as_ptr()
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
