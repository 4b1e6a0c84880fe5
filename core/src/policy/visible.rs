//! Escapes invisible characters in a server's or a model's text, before a prompt, record or notice shows it.

use std::borrow::Cow;
use std::fmt::Write;

use crate::Json;

/// Whether the character steers a terminal, reorders its neighbours or takes no room. The joiners that scripts and
/// emoji need are left alone.
fn misleads(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{061c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}'
            | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

fn escaped(text: &str, is_escaped: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_escaped) {
        return text.into();
    }
    let mut shown = String::new();
    for character in text.chars() {
        if is_escaped(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                _ = write!(shown, "\\u{unit:04x}");
            }
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

/// With such characters written as `\u001b`.
pub(crate) fn visible_name(name: &str) -> Cow<'_, str> {
    escaped(name, misleads)
}

/// The same for text that may have several lines.
pub(crate) fn visible_text(text: &str) -> Cow<'_, str> {
    escaped(text, |character| character != '\n' && misleads(character))
}

/// The same value, with such characters as JSON's escapes. A lone carriage return between tokens would overwrite a
/// terminal's line, so it becomes a space.
pub(crate) fn visible_json(json: Json) -> Json {
    let is_hidden = |character: char| character > '~' && misleads(character);
    match escaped(json.as_str(), is_hidden) {
        Cow::Borrowed(text) if !text.contains('\r') => json,
        text => Json::assembled(text.replace('\r', " ")),
    }
}
