//! Printing. Data goes to stdout and the rest to stderr, and no control character of a server's or a file's to either.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use console::{Style, Term};
use serde::Serialize;
use toolberth::{Error, Json};

use crate::glossary::translated;
use crate::outcome::{Outcome, Stop};

/// Text of several lines, with control characters spelled out.
pub fn block(text: &str) -> Cow<'_, str> {
    escaped(text, |character, rest| {
        character == '\n' || character == '\t' || character == '\r' && rest.starts_with('\n')
    })
}

/// Text on one line, with control characters spelled out.
pub fn line(text: &str) -> String {
    escaped(&text.replace(['\n', '\r', '\t'], " "), |_, _| false).into_owned()
}

/// Spells them as JSON does, so that JSON stays valid.
fn escaped(text: &str, keep: impl Fn(char, &str) -> bool) -> Cow<'_, str> {
    let reorders = |character| matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let (mut safe, mut done) = (String::new(), 0);
    for (at, character) in text.char_indices().filter(|(_, next)| next.is_control() || reorders(*next)) {
        let end = at + character.len_utf8();
        if !keep(character, &text[end..]) {
            safe.extend([&text[done..at], &format!("\\u{:04x}", u32::from(character))]);
            done = end;
        }
    }
    if done == 0 { text.into() } else { (safe + &text[done..]).into() }
}

/// Writes to stdout as it is.
pub fn raw(bytes: &[u8]) -> Outcome {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Stop::ClosedPipe,
        _ => Stop::io(format!("could not write the output: {error}")),
    })
}

/// Prints data that may come from anywhere.
pub fn text(text: &str) -> Outcome {
    raw(block(text).as_bytes())?;
    if text.is_empty() || text.ends_with('\n') { Ok(()) } else { raw(b"\n") }
}

/// An object whose keys keep their order, as those of `serde_json::json!` do not.
macro_rules! object {
    ($($key:literal: $value:expr),*) => {
        toolberth::Json::object_of([$(($key, &toolberth::Json::encode(&$value).expect("our values have string keys"))),*])
    };
}
pub(crate) use object;

pub fn json(value: &impl Serialize) -> Outcome {
    // In JSON a raw carriage return can only be white space.
    text(&Json::encode(value)?.as_str().replace('\r', " "))
}

/// Writes to stderr as it is. There is nowhere to report that this failed.
pub fn aside(text: impl Display) {
    _ = io::stderr().write_all(text.to_string().as_bytes());
}

/// Tells the person what happened.
pub fn say(text: impl Display) {
    aside(folded(&block(&text.to_string()), "") + "\n");
}

fn labelled(label: &str, style: Style, text: &str) {
    let text = folded(&format!("{label} {}", block(text).replace('\n', "\n  ")), "  ");
    aside(format!("{}{}\n", style.bold().for_stderr().apply_to(label), &text[label.len()..]));
}

/// Breaks lines between words to fit a terminal. A long word stays whole, so that an address can be copied.
fn folded(text: &str, indent: &str) -> String {
    let Some((_, width)) = Term::stderr().size_checked() else { return text.into() };
    let options = textwrap::Options::new(usize::from(width).saturating_sub(1))
        .subsequent_indent(indent)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    // Each line by itself, because those after the first have their indent already.
    text.split('\n').map(|line| textwrap::fill(line, &options)).collect::<Vec<_>>().join("\n")
}

pub fn note(text: &str) {
    labelled("note:", Style::new().yellow(), text);
}

pub fn error(error: &Error) {
    let server = error.server().map(|server| format!("server `{server}`: ")).unwrap_or_default();
    labelled("error:", Style::new().red(), &(server + error.cause()));
    if error.may_have_run() {
        note("The call may have run and was not repeated.");
    }
    if let Some(hint) = error.hint() {
        labelled("hint:", Style::new().cyan(), &translated(error.hint_code(), hint, error.server()));
    }
}

/// `1 tool`, `2 tools`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Words as a person would type them.
pub fn command_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quoted = words.into_iter().map(|word| match word.as_ref() {
        word if word.is_empty() || word.contains(char::is_whitespace) => format!("'{word}'"),
        word => word.into(),
    });
    quoted.collect::<Vec<_>>().join(" ")
}
