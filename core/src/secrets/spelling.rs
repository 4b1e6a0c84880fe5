//! Undoes the escapes of JSON, addresses and HTML, so that `finder` finds a secret in any mixture of them.

use std::ops::Range;

/// A text without its escapes. It is only searched, so it need not be UTF-8.
pub(super) struct Unescaped {
    pub(super) bytes: Vec<u8>,
    /// For each escape: where its meaning is in `bytes`, and where it was in the text.
    escapes: Vec<(Range<usize>, Range<usize>)>,
}

impl Unescaped {
    /// `None` if the text has no escapes.
    pub(super) fn new(text: &str) -> Option<Self> {
        let mut plain = Self { bytes: Vec::new(), escapes: Vec::new() };
        let mut copied = 0;
        for at in memchr::memchr3_iter(b'\\', b'%', b'&', text.as_bytes()) {
            if at < copied {
                continue;
            }
            let Some((meaning, length)) = read_escape(&text[at..]) else { continue };
            plain.bytes.extend(&text.as_bytes()[copied..at]);
            let start = plain.bytes.len();
            match meaning {
                Decoded::Character(character) => plain.bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
                Decoded::Byte(byte) => plain.bytes.push(byte),
                Decoded::Nothing => {}
            }
            copied = at + length;
            plain.escapes.push((start..plain.bytes.len(), at..copied));
        }
        if plain.escapes.is_empty() {
            return None;
        }
        plain.bytes.extend(&text.as_bytes()[copied..]);
        Some(plain)
    }

    /// The part of the text that spells this part of `bytes`.
    pub(super) fn source_of(&self, part: Range<usize>) -> Range<usize> {
        self.source_of_byte(part.start).start..self.source_of_byte(part.end - 1).end
    }

    fn source_of_byte(&self, at: usize) -> Range<usize> {
        let earlier = self.escapes.partition_point(|(meaning, _)| meaning.start <= at);
        match self.escapes[..earlier].last() {
            None => at..at + 1,
            Some((meaning, source)) if meaning.contains(&at) => source.clone(),
            Some((meaning, source)) => {
                let start = source.end + (at - meaning.end);
                start..start + 1
            }
        }
    }
}

enum Decoded {
    Character(char),
    Byte(u8),
    Nothing,
}

/// The escape that `text` begins with, and its length.
fn read_escape(text: &str) -> Option<(Decoded, usize)> {
    match text.as_bytes()[0] {
        b'\\' => Some(read_backslashes(text)),
        b'%' => Some((Decoded::Byte(hex(text.get(1..3)?)? as u8), 3)),
        _ => read_entity(text),
    }
}

/// JSON inside JSON doubles its backslashes, so any number of them counts as one.
fn read_backslashes(text: &str) -> (Decoded, usize) {
    let rest = text.trim_start_matches('\\');
    let slashes = text.len() - rest.len();
    if let Some((first, length)) = read_utf16_unit(text) {
        let is_half = char::from_u32(first.into()).is_none();
        let (second, more) = if is_half { read_utf16_unit(&text[length..]).unwrap_or_default() } else { (0, 0) };
        if let Some(Ok(character)) = char::decode_utf16([first, second]).next() {
            return (Decoded::Character(character), length + more);
        }
    }
    let character = match rest.bytes().next() {
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        Some(quoted @ (b'"' | b'\'' | b'/')) => quoted.into(),
        _ => return (Decoded::Nothing, slashes),
    };
    (Decoded::Character(character), slashes + 1)
}

fn read_utf16_unit(text: &str) -> Option<(u16, usize)> {
    let rest = text.strip_prefix('\\')?.trim_start_matches('\\').strip_prefix('u')?;
    Some((hex(rest.get(..4)?)? as u16, text.len() - rest.len() + 4))
}

fn read_entity(text: &str) -> Option<(Decoded, usize)> {
    const LONGEST_ENTITY: usize = 10;
    let end = text.bytes().take(LONGEST_ENTITY).position(|byte| byte == b';')?;
    let character = match &text[1..end] {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" => '"',
        "apos" => '\'',
        name => match name.strip_prefix("#x") {
            Some(digits) => char::from_u32(hex(digits)?)?,
            None => char::from_u32(name.strip_prefix('#')?.parse().ok()?)?,
        },
    };
    Some((Decoded::Character(character), end + 1))
}

fn hex(digits: &str) -> Option<u32> {
    if digits.starts_with('+') { None } else { u32::from_str_radix(digits, 16).ok() }
}
