//! An object's members, located in one pass and decoded when they are read.

use std::borrow::Cow;
use std::ops::Range;

use bytes::Bytes;
use jiter::{Jiter, JiterError, Peek};

use super::Json;
use super::json::skip;

/// A JSON object whose members have been located but not decoded.
#[derive(Clone, Debug)]
pub struct Object {
    json: Json,
    /// `None` if there are more than `MOST_LOCATED`. They are then found anew for each use.
    members: Option<Vec<Member>>,
    /// A list of a result, as the pass that checked it found it.
    list: Option<Box<List>>,
}

/// Where its key is, with the quotes, and its value.
type Member = (Range<usize>, Range<usize>);

/// The places of tiny members would take several times the room of their text.
pub(crate) const MOST_LOCATED: usize = 256;
const ROOM_FOR_PLACES: usize = 4 << 20;

#[derive(Clone, Debug)]
struct List {
    key: &'static str,
    length: usize,
    /// Unless there are too many. `None` stands for an entry that is no object.
    entries: Option<Vec<Option<Object>>>,
}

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
        self.places().map(|(key, value)| (self.key(&key), Json(self.json.0.slice(value))))
    }

    pub(crate) fn is_too_wide(&self) -> bool {
        self.members.is_none()
    }

    fn places(&self) -> impl Iterator<Item = Member> {
        let (text, mut parser) = (&self.json.0, self.is_too_wide().then(|| Jiter::new(&self.json.0)));
        let found_anew = std::iter::from_fn(move || {
            let parser = parser.as_mut()?;
            let key = if parser.current_index() == 0 { parser.next_object_bytes() } else { parser.next_key_bytes() };
            let inside = place_of(key.ok()??, text);
            Some((inside.start - 1..inside.end + 1, skip(parser).ok()?))
        });
        self.members.iter().flatten().cloned().chain(found_anew)
    }

    fn find(&self, key: &str) -> Option<Range<usize>> {
        // A longer one cannot spell the key, however it is escaped, and it may be huge.
        let is_key = |found: &Range<usize>| found.len() <= 6 * key.len() + 2 && self.key(found) == key;
        let (_, value) = match &self.members {
            Some(members) => members.iter().rfind(|(found, _)| is_key(found)).cloned(),
            None => self.places().filter(|(found, _)| is_key(found)).last(),
        }?;
        (&self.json.0[value.clone()] != b"null").then_some(value)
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
        let located = self.list.take_if(|list| list.key == key).and_then(|list| list.entries);
        Some(located.unwrap_or_else(|| list.each_object().take(most).collect()))
    }

    /// How many entries a result has under `key`, if they were counted when it was read.
    pub(super) fn length_of(&self, key: &str) -> Option<usize> {
        self.list.as_ref().filter(|list| list.key == key).map(|list| list.length)
    }

    /// Visits the objects in the list under `key`, without holding all of them at once.
    pub(super) fn for_each_in(&self, key: &str, visit: impl FnMut(Self)) {
        match self.list.as_ref().filter(|list| list.key == key).and_then(|list| list.entries.as_ref()) {
            Some(entries) => entries.iter().flatten().cloned().for_each(visit),
            None => self.get(key).iter().flat_map(Json::each_object).flatten().for_each(visit),
        }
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
        let (mut members, mut list) = (Some(Vec::new()), None::<Box<List>>);
        let mut key = parser.next_object_bytes()?.map(|key| place_of(key, text));
        while let Some(inside) = key {
            let (kind, from) = (parser.peek()?, parser.current_index());
            let is_wanted =
                |(key, _): &(&str, _)| is_result && kind == Peek::Array && text[inside.clone()] == *key.as_bytes();
            match READ_AHEAD.into_iter().find(is_wanted) {
                // The count of a result's blocks must not be displaced.
                Some((key, most)) if list.as_ref().is_none_or(|list| list.key != "content" || key == "content") => {
                    list = Some(Box::new(Self::read_ahead(text, parser, key, most)?));
                }
                _ => parser.known_skip(kind)?,
            }
            members.take_if(|members| members.len() == MOST_LOCATED);
            if let Some(members) = &mut members {
                let key = inside.start - 1 - start..inside.end + 1 - start;
                members.push((key, from - start..parser.current_index() - start));
            }
            key = parser.next_key_bytes()?.map(|key| place_of(key, text));
        }
        Ok(Self { json: Json(text.slice(start..parser.current_index())), members, list })
    }

    /// A list of more than `most` entries is only checked, as is one whose places would outgrow its text.
    fn read_ahead(text: &Bytes, parser: &mut Jiter, key: &'static str, most: usize) -> Result<List, JiterError> {
        let (mut entries, mut length, mut places_bytes) = (Some(Vec::new()), 0, 0);
        let mut next = parser.known_array()?;
        while let Some(kind) = next {
            entries.take_if(|entries| entries.len() == most || places_bytes > text.len().max(ROOM_FOR_PLACES));
            match &mut entries {
                Some(entries) => {
                    let entry = Self::read_if_object(text, parser, false)?;
                    places_bytes += entry.as_ref().and_then(|entry| entry.members.as_deref()).map_or(0, size_of_val);
                    entries.push(entry);
                }
                None => parser.known_skip(kind)?,
            }
            length += 1;
            next = parser.array_step()?;
        }
        Ok(List { key, length, entries })
    }
}

fn place_of(part: &[u8], text: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}
