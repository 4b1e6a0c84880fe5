//! An object's members, located in one pass and decoded when they are read.

use std::borrow::Cow;
use std::ops::Range;

use bytes::Bytes;
use jiter::{Jiter, JiterError, Peek};

use super::Json;

/// A JSON object whose members have been located but not decoded.
#[derive(Clone, Debug)]
pub struct Object {
    json: Json,
    /// Each key with its quotes, and its value.
    members: Vec<(Range<usize>, Range<usize>)>,
    /// The entries of a result's `tools`, if they were located in the pass that checked it.
    tools: Option<Box<[Option<Object>]>>,
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.json == other.json
    }
}

impl Eq for Object {}

impl Object {
    /// The whole object.
    pub fn json(&self) -> &Json {
        &self.json
    }

    /// A member, unless it is absent or `null`. Of repeated keys the last counts.
    pub fn get(&self, key: &str) -> Option<Json> {
        self.find(key).map(|value| Json(self.json.0.slice(value)))
    }

    /// The content of a member that is a string.
    pub fn string(&self, key: &str) -> Option<String> {
        Some(self.get(key)?.string()?.into_owned())
    }

    /// The text of a member, unless it is absent or `null`.
    pub fn raw(&self, key: &str) -> Option<&str> {
        self.find(key).map(|value| &self.json.as_str()[value])
    }

    /// All members, in order.
    pub fn members(&self) -> impl Iterator<Item = (Cow<'_, str>, Json)> {
        self.members.iter().map(|(key, value)| (self.key(key), Json(self.json.0.slice(value.clone()))))
    }

    fn find(&self, key: &str) -> Option<Range<usize>> {
        let (_, value) = self.members.iter().rfind(|(found, _)| self.key(found) == key)?;
        (&self.json.0[value.clone()] != b"null").then(|| value.clone())
    }

    fn key(&self, range: &Range<usize>) -> Cow<'_, str> {
        let quoted = &self.json.as_str()[range.clone()];
        if quoted.bytes().any(|byte| byte == b'\\') {
            return serde_json::from_str::<String>(quoted).unwrap_or_default().into();
        }
        quoted[1..quoted.len() - 1].into()
    }

    /// At most `most` entries of the list under `key`; `None` stands for one that is no object.
    pub(crate) fn take_list(&mut self, key: &str, most: usize) -> Option<Vec<Option<Self>>> {
        let list = self.get(key).filter(Json::is_array)?;
        Some(self.tools.take_if(|_| key == "tools").map_or_else(|| list.first_objects(most), Vec::from))
    }

    /// The value that `parser` passes over next, if it is an object. `text` comes from `json::scan`.
    pub(crate) fn read_if_object(
        text: &Bytes,
        parser: &mut Jiter,
        is_result: bool,
    ) -> Result<Option<Self>, JiterError> {
        match parser.peek()? {
            Peek::Object => Self::read(text, parser, is_result).map(Some),
            _ => parser.next_skip().map(|()| None),
        }
    }

    pub(super) fn read(text: &Bytes, parser: &mut Jiter, is_result: bool) -> Result<Self, JiterError> {
        parser.peek()?;
        let start = parser.current_index();
        let (mut members, mut tools) = (Vec::new(), None);
        let mut key = parser.next_object_bytes()?.map(|key| place_of(key, text));
        while let Some(inside) = key {
            let (kind, from) = (parser.peek()?, parser.current_index());
            match kind {
                Peek::Array if is_result && text[inside.clone()] == *b"tools" => {
                    tools = Self::read_ahead(text, parser)?
                }
                _ => parser.known_skip(kind)?,
            }
            members
                .push((inside.start - 1 - start..inside.end + 1 - start, from - start..parser.current_index() - start));
            key = parser.next_key_bytes()?.map(|key| place_of(key, text));
        }
        Ok(Self { json: Json(text.slice(start..parser.current_index())), members, tools })
    }

    /// Saves a list of tools its second pass. One too long to lay out before its limit is known is only checked.
    fn read_ahead(text: &Bytes, parser: &mut Jiter) -> Result<Option<Box<[Option<Self>]>>, JiterError> {
        const MOST_ENTRIES: usize = 1 << 15;
        let mut entries = Some(Vec::new());
        let mut next = parser.known_array()?;
        while let Some(kind) = next {
            entries.take_if(|entries| entries.len() == MOST_ENTRIES);
            match &mut entries {
                Some(entries) => entries.push(Self::read_if_object(text, parser, false)?),
                None => parser.known_skip(kind)?,
            }
            next = parser.array_step()?;
        }
        Ok(entries.map(Vec::into_boxed_slice))
    }
}

fn place_of(part: &[u8], text: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}
