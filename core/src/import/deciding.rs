//! Finds the values that decide what a row runs or where it connects, which `details` must not hide.

use std::collections::HashSet;
use std::ops::Range;

use super::code::{is_interpreter, is_script};
use crate::settings::reference::{self, Part};
use crate::{Entry, ServerRow};

/// A text that repeats a reference to a long value would otherwise expand to gigabytes.
const MOST_EXPANDED_BYTES: usize = 4096;

pub(super) struct Deciding<'a> {
    /// The secrets in the command, its folder or a script.
    pub run: HashSet<&'a str>,
    /// The secrets in the scheme, host or port of the address.
    pub origin: HashSet<&'a str>,
    /// The words of the scripts, among which are the names of the variables that they read.
    pub script_words: HashSet<&'a str>,
}

pub(super) fn of(row: &ServerRow) -> Deciding<'_> {
    let scripts = scripts(row);
    let texts = row.command.iter().chain(&row.cwd).chain(scripts.iter().copied());
    let run: HashSet<_> = texts.flat_map(|text| reference::parts(text)).filter_map(secret_name).collect();
    let code = scripts.into_iter().chain(run.iter().filter_map(|name| row.secrets.get(*name)?.text()));
    let words = code.flat_map(|text| text.split(|character: char| !character.is_alphanumeric() && character != '_'));
    Deciding { script_words: words.collect(), run, origin: in_origin(row) }
}

fn secret_name(part: Part<'_>) -> Option<&str> {
    if let Part::Secret(name) = part { Some(name) } else { None }
}

/// The arguments that an interpreter runs. In `node server.js -p x`, the flag is the server's and not Node's.
fn scripts(row: &ServerRow) -> Vec<&String> {
    let mut scripts = Vec::new();
    let mut previous = String::new();
    let mut is_for_interpreter = false;
    for written in row.command.iter().chain(&row.args) {
        let (word, _) = expanded(row, written);
        if is_for_interpreter && is_script(&word, &previous) {
            scripts.push(written);
        }
        let is_option = word.starts_with('-') || is_script("", &word) || previous.starts_with('-') && previous != "-m";
        is_for_interpreter = is_interpreter(&word) || is_for_interpreter && is_option;
        previous = word;
    }
    scripts
}

fn in_origin(row: &ServerRow) -> HashSet<&str> {
    let (url, secrets) = expanded(row, row.url.as_deref().unwrap_or_default());
    let after_scheme = url.split_once(':').filter(|(scheme, _)| !scheme.contains('/')).map_or(&*url, |(_, rest)| rest);
    let start = url.len() - after_scheme.trim_start_matches(['/', '\\']).len();
    let end = url[start..].find(['/', '\\', '?', '#']).map_or(url.len(), |length| start + length);
    let host = url[start..end].rfind('@').map_or(start, |at| start + at + 1);
    // A user or a password is no part of the origin.
    let decides = |place: &Range<usize>| place.start < start || place.start < end && place.end >= host;
    secrets.into_iter().filter(|(_, place)| decides(place)).map(|(name, _)| name).collect()
}

/// The start of the text as far as the list itself tells it, and where each secret stands in that.
fn expanded<'a>(row: &ServerRow, text: &'a str) -> (String, Vec<(&'a str, Range<usize>)>) {
    let (mut whole, mut secrets) = (String::new(), Vec::new());
    for part in reference::parts(text) {
        let value = match part {
            Part::Literal(text) | Part::Env { fallback: Some(text), .. } => text,
            Part::Env { name, .. } => name,
            Part::Secret(name) => row.secrets.get(name).and_then(Entry::text).map_or("", String::as_str),
        };
        let start = whole.len();
        whole += &value[..value.floor_char_boundary(MOST_EXPANDED_BYTES - start)];
        secrets.extend(secret_name(part).map(|name| (name, start..whole.len())));
    }
    (whole, secrets)
}
