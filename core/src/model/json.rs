//! JSON kept as it was sent, so that key order, unknown fields and huge integers survive.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use bytes::Bytes;
use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{Object, from_base64, shape};
use crate::Result;
use crate::words::common as words;

/// The text of one valid JSON value. Clones and parts share the same bytes.
#[derive(Clone, PartialEq, Eq, Hash, JsonSchema)]
#[schemars(inline, with = "shape::AnyJson")]
pub struct Json(pub(super) Bytes);

impl Json {
    /// `{}`
    pub const EMPTY_OBJECT: Self = Self(Bytes::from_static(b"{}"));
    /// `null`
    pub const NULL: Self = Self(Bytes::from_static(b"null"));

    /// Checks `text` without decoding it. Half a surrogate pair becomes U+FFFD.
    pub fn parse(text: impl Into<String>) -> Result<Self> {
        let text = Bytes::from(text.into());
        scan(text, |text, parser| Ok(Self(text.slice(skip(parser)?))))
    }

    /// Encodes a value.
    pub fn encode(value: &(impl Serialize + ?Sized)) -> Result<Self> {
        let bytes = serde_json::to_vec(value).map_err(words::not_encodable)?;
        Ok(Self(bytes.into()))
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        // SAFETY: every constructor takes whole UTF-8 text, and parts are cut at ASCII punctuation.
        unsafe { std::str::from_utf8_unchecked(&self.0) }
    }

    /// Decodes the value, for example into a `serde_json::Value` or a struct of your own.
    pub fn decode<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        serde_json::from_str(self.as_str()).map_err(words::not_decodable)
    }

    /// Whether this is an object.
    pub fn is_object(&self) -> bool {
        self.0.starts_with(b"{")
    }

    /// Whether this is an array.
    pub fn is_array(&self) -> bool {
        self.0.starts_with(b"[")
    }

    /// Whether this is a string.
    pub fn is_string(&self) -> bool {
        self.0.starts_with(b"\"")
    }

    /// Whether this is `null`.
    pub fn is_null(&self) -> bool {
        self.as_str() == "null"
    }

    /// The content of a string, copied only if it has escapes.
    pub fn string(&self) -> Option<Cow<'_, str>> {
        let inside = self.as_str().strip_prefix('"')?.strip_suffix('"')?;
        if memchr::memchr(b'\\', inside.as_bytes()).is_none() {
            return Some(inside.into());
        }
        // The parser unescapes into its tape, which is then taken rather than copied.
        let mut parser = Jiter::with_tape(&self.0, Vec::with_capacity(inside.len()));
        let length = parser.next_str().ok()?.len();
        let tape = parser.into_tape();
        // SAFETY: a tape of the string's length is that string, which the parser has just given out as a `str`.
        (tape.len() == length).then(|| unsafe { String::from_utf8_unchecked(tape) }.into())
    }

    /// The content of a string, or the text of any other value.
    pub(crate) fn as_text(&self) -> String {
        self.string().map_or_else(|| self.to_string(), String::from)
    }

    /// The bytes that a string holds in base64, such as an image's `data` or a resource's `blob`.
    pub fn base64(&self) -> Option<Vec<u8>> {
        from_base64(&self.string()?)
    }

    /// An object's member, unless it is absent or `null`. Use [`Json::object`] to read several.
    pub fn get(&self, key: &str) -> Option<Self> {
        self.object()?.get(key)
    }

    /// An object's members.
    pub fn object(&self) -> Option<Object> {
        Object::read(&self.0, &mut Jiter::new(&self.0), false).ok()
    }

    /// An array's elements. Any other value has none.
    pub fn elements(&self) -> Vec<Self> {
        self.each_element(|parser| Ok(Self(self.0.slice(skip(parser)?)))).collect()
    }

    /// An array's elements as objects, in one pass; `None` stands for an element of another type.
    pub(crate) fn objects(&self) -> Vec<Option<Object>> {
        self.each_object().collect()
    }

    pub(super) fn each_object(&self) -> impl Iterator<Item = Option<Object>> {
        self.each_element(|parser| Object::read_if_object(&self.0, parser, false))
    }

    fn each_element<T>(&self, mut read: impl FnMut(&mut Jiter) -> Result<T, JiterError>) -> impl Iterator<Item = T> {
        let mut parser = Jiter::new(&self.0);
        std::iter::from_fn(move || {
            let next = if parser.current_index() == 0 { parser.next_array() } else { parser.array_step() };
            next.ok()?.and_then(|_| read(&mut parser).ok())
        })
        .fuse()
    }

    /// [`object`](Self::object) for the result of a request.
    pub(crate) fn result_object(&self) -> Option<Object> {
        Object::read(&self.0, &mut Jiter::new(&self.0), true).ok().filter(|result| !result.is_too_wide())
    }

    /// Encodes one of our own types, whose serialisation cannot fail.
    pub(crate) fn of(value: &(impl Serialize + ?Sized)) -> Self {
        Self::encode(value).expect("our types have only string keys")
    }

    /// Wraps text that was put together from valid JSON.
    pub(crate) fn assembled(text: String) -> Self {
        Self(text.into())
    }

    /// The array of `elements`.
    pub fn array<'a>(elements: impl IntoIterator<Item = &'a Self>) -> Self {
        let elements: Vec<_> = elements.into_iter().map(Self::as_str).collect();
        let mut text = String::with_capacity(elements.iter().map(|element| element.len() + 1).sum::<usize>() + 2);
        text.push('[');
        for element in elements {
            let comma = if text.len() > 1 { "," } else { "" };
            text.extend([comma, element]);
        }
        text.push(']');
        Self::assembled(text)
    }

    /// The object of `members`, whose values keep their every byte.
    pub fn object_of<'a>(members: impl IntoIterator<Item = (&'a str, &'a Self)>) -> Self {
        let mut text = String::from("{");
        for (key, value) in members {
            let comma = if text.len() > 1 { "," } else { "" };
            text.extend([comma, Self::of(key).as_str(), ":", value.as_str()]);
        }
        text.push('}');
        Self::assembled(text)
    }

    /// The part of `text` that `parser` passes over next. `text` comes from [`scan`].
    pub(crate) fn read(text: &Bytes, parser: &mut Jiter) -> Result<Self, JiterError> {
        Ok(Self(text.slice(skip(parser)?)))
    }
}

pub(super) fn skip(parser: &mut Jiter) -> Result<Range<usize>, JiterError> {
    let kind = parser.peek()?;
    let start = parser.current_index();
    parser.known_skip(kind)?;
    Ok(start..parser.current_index())
}

/// Runs `read` over one whole JSON text, after mending what strict parsers would choke on:
/// bytes that are not UTF-8 and halves of surrogate pairs.
pub(crate) fn scan<T>(mut text: Bytes, read: impl Fn(&Bytes, &mut Jiter) -> Result<T, JiterError>) -> Result<T> {
    if simdutf8::basic::from_utf8(&text).is_err() {
        text = String::from_utf8_lossy(&text).into_owned().into();
    }
    let whole = |text: &Bytes| {
        let mut parser = Jiter::new(text);
        let value = read(text, &mut parser)?;
        parser.finish().map(|()| value)
    };
    let outcome = whole(&text).or_else(|error| match without_lone_surrogates(&text) {
        Some(mended) => whole(&mended),
        None => Err(error),
    });
    outcome.map_err(|error| match error.error_type {
        JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) => words::json_too_deep(),
        _ => words::broken_json(&error.error_type, error.get_position(&Jiter::new(&text))),
    })
}

/// `None` if there was nothing to mend.
fn without_lone_surrogates(text: &[u8]) -> Option<Bytes> {
    let unit_at = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut mended: Option<Vec<u8>> = None;
    let mut at = 0;
    while let Some(found) = text.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match (unit_at(at), unit_at(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                mended.get_or_insert_with(|| text.to_vec())[at..at + 6].copy_from_slice(b"\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended.map(Bytes::from)
}

impl From<serde_json::Value> for Json {
    fn from(value: serde_json::Value) -> Self {
        Self::of(&value)
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(self.as_str()).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text: Box<str> = Box::<RawValue>::deserialize(deserializer)?.into();
        Self::parse(text).map_err(serde::de::Error::custom)
    }
}
