//! Looking at every key, string and number of a JSON text.

use std::borrow::Cow;
use std::collections::HashSet;

use jiter::{Jiter, JiterError, Peek};

use super::Json;

/// Well within what the common parsers take, also inside a message or a saved chat.
pub(crate) const DEEPEST_PORTABLE: usize = 100;

/// Why two programs may read a JSON text differently, or one of them not at all.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    RepeatedKey(String),
    TooDeep,
    /// Beyond a double's range.
    HugeNumber,
}

impl From<JiterError> for Flaw {
    /// The text is valid, so only the parser's limit on digits can stop it.
    fn from(_: JiterError) -> Self {
        Self::HugeNumber
    }
}

impl Json {
    /// A repeated key is reported only if there is nothing worse.
    pub(crate) fn flaw(&self) -> Option<Flaw> {
        let mut repeated = None;
        check(&mut Jiter::new(&self.0), 0, &mut repeated).err().or(repeated.map(Flaw::RepeatedKey))
    }

    /// With `change` applied to each key, string and number. A number that changes becomes a string.
    pub(crate) fn with_texts(&self, change: &impl Fn(&str) -> Cow<'_, str>) -> Self {
        let (mut changed, mut rest) = (String::new(), self.as_str());
        while let Some(start) = rest.find(|next: char| next == '"' || next == '-' || next.is_ascii_digit()) {
            let (before, from_token) = rest.split_at(start);
            let mut parser = Jiter::new(from_token.as_bytes());
            let text = match from_token.starts_with('"') {
                true => parser.next_str().map(str::to_owned),
                false => parser.next_skip().map(|()| from_token[..parser.current_index()].to_owned()),
            };
            let Ok(text) = text else { return Self::NULL };
            let (token, after) = from_token.split_at(parser.current_index());
            changed.push_str(before);
            match change(&text) {
                new if new == text => changed.push_str(token),
                new => changed.push_str(Self::of(&new).as_str()),
            }
            rest = after;
        }
        Self::assembled(changed + rest)
    }
}

fn check(parser: &mut Jiter, depth: usize, repeated: &mut Option<String>) -> Result<(), Flaw> {
    match parser.peek()? {
        Peek::Object | Peek::Array if depth == DEEPEST_PORTABLE => return Err(Flaw::TooDeep),
        Peek::Object => {
            let mut keys = HashSet::new();
            let mut next = parser.known_object()?.map(str::to_owned);
            while let Some(key) = next {
                *repeated = repeated.take().or(keys.replace(key));
                check(parser, depth + 1, repeated)?;
                next = parser.next_key()?.map(str::to_owned);
            }
        }
        Peek::Array => {
            let mut next = parser.known_array()?;
            while next.is_some() {
                check(parser, depth + 1, repeated)?;
                next = parser.array_step()?;
            }
        }
        kind if kind.is_num() => {
            if !parser.known_float(kind)?.is_finite() {
                return Err(Flaw::HugeNumber);
            }
        }
        kind => parser.known_skip(kind)?,
    }
    Ok(())
}
