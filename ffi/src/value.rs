//! Values, and enough ways to read them that a small program needs no JSON library.

use std::sync::{Arc, OnceLock};

use toolberth::{Json, Result, ToolResult};

use crate::boundary::give_if_any;
use crate::error::invalid;
use crate::handles::{self, tberth_value};
use crate::status::tberth_status;
use crate::text::{tberth_json, tberth_string, tberth_text};

/// Binary data.
#[repr(C)]
pub struct tberth_bytes {
    data: *const u8,
    length: usize,
}

pub(crate) struct Value {
    content: Content,
    /// With a NUL after it.
    text: OnceLock<Option<String>>,
    elements: OnceLock<Vec<Json>>,
    bytes: OnceLock<Option<Vec<u8>>>,
}

enum Content {
    Json(Json),
    Result(ToolResult),
}

impl Value {
    pub(crate) fn of(json: Json) -> Arc<Self> {
        Self::new(Content::Json(json))
    }

    pub(crate) fn of_result(result: ToolResult) -> Arc<Self> {
        Self::new(Content::Result(result))
    }

    fn new(content: Content) -> Arc<Self> {
        Arc::new(Self { content, text: OnceLock::new(), elements: OnceLock::new(), bytes: OnceLock::new() })
    }

    fn json(&self) -> &Json {
        match &self.content {
            Content::Json(json) => json,
            Content::Result(result) => result.json(),
        }
    }

    fn text(&self) -> Option<&str> {
        let decode = || {
            let mut text = match &self.content {
                Content::Json(json) => json.string()?.into_owned(),
                Content::Result(result) => result.text(),
            };
            text.reserve_exact(1);
            Some(text + "\0")
        };
        self.text.get_or_init(decode).as_ref()?.strip_suffix('\0')
    }

    fn elements(&self) -> Result<&[Json]> {
        let elements = self.json().is_array().then(|| &self.elements.get_or_init(|| self.json().elements())[..]);
        elements.ok_or_else(|| invalid("the value is not an array"))
    }
}

fn read<T>(value: tberth_value, out: Option<&mut T>, part: impl FnOnce(&Value) -> Result<Option<T>>) -> tberth_status {
    give_if_any(out, None, || part(&*handles::get::<Arc<Value>>(value)?))
}

/// The value's JSON, without a copy. A tool's result is exactly as the server sent it.
///
/// Any thread. The text is borrowed from the value.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_value_json(value: tberth_value, out: Option<&mut tberth_json>) -> tberth_status {
    read(value, out, |value| Ok(Some(tberth_text::lend(value.json().as_str()))))
}

/// A string's content, or a tool's text blocks joined by line breaks. A NUL follows it. Any other value, such as
/// `null`, gives `TBERTH_EMPTY`.
///
/// Any thread. The text is borrowed from the value.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_value_text(value: tberth_value, out: Option<&mut tberth_text>) -> tberth_status {
    read(value, out, |value| Ok(value.text().map(tberth_text::lend)))
}

/// The bytes that a string holds in base64, such as an image's `data` or a resource's `blob`. Any other value gives
/// `TBERTH_EMPTY`.
///
/// Any thread. The bytes are borrowed from the value.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_value_bytes(value: tberth_value, out: Option<&mut tberth_bytes>) -> tberth_status {
    read(value, out, |value| {
        let bytes = value.bytes.get_or_init(|| value.json().base64()).as_ref();
        Ok(bytes.map(|bytes| tberth_bytes { data: bytes.as_ptr(), length: bytes.len() }))
    })
}

/// Whether the tool reported that it failed. The value must be a tool's result.
///
/// Any thread. Nothing to free.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_value_is_error(value: tberth_value, out: Option<&mut bool>) -> tberth_status {
    read(value, out, |value| match &value.content {
        Content::Result(result) => Ok(Some(result.is_error())),
        Content::Json(_) => Err(invalid("the value is not a tool's result")),
    })
}

/// An object's member, such as a result's `content` or `structuredContent`. One that is absent or `null` gives
/// `TBERTH_EMPTY`.
///
/// Any thread. `*out` is yours, and outlives `value`.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_value_get(
    value: tberth_value,
    key: tberth_string,
    out: Option<&mut tberth_value>,
) -> tberth_status {
    read(value, out, |value| {
        let object = value.json().object().ok_or_else(|| invalid("the value is not an object"))?;
        Ok(object.get(key.read("key")?).map(Value::of).map(handles::insert))
    })
}

/// The length of an array.
///
/// Any thread. Nothing to free.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_value_count(value: tberth_value, out: Option<&mut usize>) -> tberth_status {
    read(value, out, |value| Ok(Some(value.elements()?.len())))
}

/// An array's element. An index past the end gives `TBERTH_EMPTY`.
///
/// Any thread. `*out` is yours, and outlives `value`.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_value_at(value: tberth_value, index: usize, out: Option<&mut tberth_value>) -> tberth_status {
    read(value, out, |value| Ok(value.elements()?.get(index).cloned().map(Value::of).map(handles::insert)))
}
