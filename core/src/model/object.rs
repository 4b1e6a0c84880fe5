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
    /// A list of a result, if its entries were located in the pass that checked it.
    list: Option<Box<List>>,
}

/// Its key, and its entries; `None` stands for one that is no object.
type List = (&'static str, Vec<Option<Object>>);

/// The lists that are spared a second pass, and their most entries. More tools cannot be laid out before their limit
/// is known, and more blocks would slow the apps that never read them.
const READ_AHEAD: [(&str, usize); 2] = [("tools", 1 << 15), ("content", 64)];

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
        Some(self.list.take_if(|list| list.0 == key).map_or_else(|| list.first_objects(most), |list| list.1))
    }

    /// The objects in the list under `key`.
    pub(super) fn objects_in(&self, key: &str) -> Vec<Self> {
        self.clone().take_list(key, usize::MAX).into_iter().flatten().flatten().collect()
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
        let (mut members, mut list) = (Vec::new(), None);
        let mut key = parser.next_object_bytes()?.map(|key| place_of(key, text));
        while let Some(inside) = key {
            let (kind, from) = (parser.peek()?, parser.current_index());
            let is_wanted =
                |(key, _): &(&str, _)| is_result && kind == Peek::Array && text[inside.clone()] == *key.as_bytes();
            match READ_AHEAD.into_iter().find(is_wanted) {
                Some((key, most)) => {
                    list = Self::read_ahead(text, parser, most)?.map(|entries| Box::new((key, entries)))
                }
                None => parser.known_skip(kind)?,
            }
            members
                .push((inside.start - 1 - start..inside.end + 1 - start, from - start..parser.current_index() - start));
            key = parser.next_key_bytes()?.map(|key| place_of(key, text));
        }
        Ok(Self { json: Json(text.slice(start..parser.current_index())), members, list })
    }

    /// A list of more than `most` entries is only checked.
    fn read_ahead(text: &Bytes, parser: &mut Jiter, most: usize) -> Result<Option<Vec<Option<Self>>>, JiterError> {
        let mut entries = Some(Vec::new());
        let mut next = parser.known_array()?;
        while let Some(kind) = next {
            entries.take_if(|entries| entries.len() == most);
            match &mut entries {
                Some(entries) => entries.push(Self::read_if_object(text, parser, false)?),
                None => parser.known_skip(kind)?,
            }
            next = parser.array_step()?;
        }
        Ok(entries)
    }
}

fn place_of(part: &[u8], text: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}
