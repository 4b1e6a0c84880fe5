//! Text on its way in and out.

use std::ffi::{CStr, c_char};
use std::ptr;

use toolberth::Result;

use crate::error::invalid;

/// UTF-8 that ends in a NUL.
#[repr(transparent)]
pub struct tberth_string(*const c_char);

/// UTF-8 with a length in bytes. Print it with `"%.*s"`: it need not end in a NUL.
#[repr(C)]
pub struct tberth_text {
    data: *const c_char,
    length: usize,
}

/// The text of one JSON value. With a length of zero it is left out.
pub type tberth_json = tberth_text;

impl tberth_string {
    pub(crate) fn optional(&self, name: &str) -> Result<Option<&str>> {
        self.bytes().map(|bytes| utf8(bytes, name)).transpose()
    }

    pub(crate) fn read(&self, name: &str) -> Result<&str> {
        self.optional(name)?.ok_or_else(|| null(name))
    }

    fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: only C makes this type, and it promises a string that ends in a NUL and outlives the call.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }
}

impl tberth_text {
    pub(crate) const NONE: Self = Self { data: ptr::null(), length: 0 };

    /// For C to read while the owner of `text` lives.
    pub(crate) fn lend(text: &str) -> Self {
        Self { data: text.as_ptr().cast(), length: text.len() }
    }

    pub(crate) fn read(&self, name: &str) -> Result<&str> {
        match self.length {
            0 => Ok(""),
            _ if self.data.is_null() => Err(null(name)),
            length if isize::try_from(length).is_err() => Err(invalid(format!("`{name}` has a negative length"))),
            // SAFETY: only arguments from C are read, and it promises `length` bytes that outlive the call.
            length => utf8(unsafe { std::slice::from_raw_parts(self.data.cast(), length) }, name),
        }
    }
}

pub(crate) fn null(name: &str) -> toolberth::Error {
    invalid(format!("`{name}` is NULL"))
}

fn utf8<'a>(bytes: &'a [u8], name: &str) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|error| {
        invalid(format!("`{name}` is not UTF-8 at byte {}", error.valid_up_to())).with_hint("Convert it first.")
    })
}

/// Measures a string, so that it can be passed as JSON. NULL gives `TBERTH_NONE`.
///
/// Any thread. The result points into `string`.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_cstr(string: tberth_string) -> tberth_text {
    tberth_text { data: string.0, length: string.bytes().map_or(0, <[u8]>::len) }
}

/// The library's version, such as `0.1.0`.
///
/// Any thread. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
