//! Finds known secrets in a text, however they are escaped, and replaces them. Both masks are built on it.

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::spelling::Unescaped;

/// The most bytes that escapes make of one, with room for JSON inside JSON.
const MOST_GROWTH: usize = 16;

/// Where a text has to stand in order to count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Placement {
    Anywhere,
    /// Not inside a longer word or number.
    Apart,
    /// Between the `:` and the `@` of an address.
    InAddress,
}

#[derive(Default)]
pub(super) struct Finder {
    /// `None` if there is nothing to find.
    searcher: Option<AhoCorasick>,
    places: Vec<Placement>,
}

impl Finder {
    pub(super) fn new<'a>(secrets: impl IntoIterator<Item = (&'a str, Placement)>) -> Self {
        let mut patterns = Vec::new();
        let mut places = Vec::new();
        for (secret, place) in secrets {
            let mut spellings = vec![secret.as_bytes().to_vec(), secret.replace(' ', "+").into_bytes()];
            // A secret with a backslash loses it together with the text's escapes.
            spellings.extend(Unescaped::new(secret).map(|plain| plain.bytes).filter(|bytes| bytes.len() > 3));
            spellings.dedup();
            places.extend(spellings.iter().map(|_| place));
            patterns.extend(spellings);
        }
        if patterns.is_empty() {
            return Self::default();
        }
        // The faster kind of automaton takes megabytes for one long token.
        let searcher = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(&patterns);
        Self { searcher: Some(searcher.expect("settings are smaller than an automaton's limit")), places }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.searcher.is_none()
    }

    /// How far past a point in a text a secret can reach that begins before it.
    pub(super) fn reach(&self) -> usize {
        self.searcher.as_ref().map_or(0, |searcher| (searcher.max_pattern_len() + 1) * MOST_GROWTH)
    }

    /// Where the secrets stand, in no order and perhaps overlapping.
    pub(super) fn find(&self, text: &str) -> Vec<Range<usize>> {
        if self.is_empty() {
            return Vec::new();
        }
        let mut found: Vec<_> = self.find_as_spelled(text.as_bytes()).collect();
        if let Some(plain) = Unescaped::new(text) {
            found.extend(self.find_as_spelled(&plain.bytes).map(|part| plain.source_of(part)));
        }
        found
    }

    fn find_as_spelled<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        let matches = self.searcher.iter().flat_map(move |searcher| searcher.find_overlapping_iter(text));
        matches
            .filter(move |found| {
                let neighbours = [text[..found.start()].last(), text.get(found.end())];
                match self.places[found.pattern()] {
                    Placement::Anywhere => true,
                    Placement::Apart => !neighbours.into_iter().flatten().any(u8::is_ascii_alphanumeric),
                    Placement::InAddress => neighbours == [Some(&b':'), Some(&b'@')],
                }
            })
            .map(|found| found.range())
    }
}

/// The first `bytes` of `text`, with `mask` in place of each secret. One that begins before the cut goes whole, so no
/// half of it shows. Also gives how much of `text` that covers.
pub(super) fn masked_start<'a>(text: &'a str, bytes: usize, finders: &[&Finder], mask: &str) -> (Cow<'a, str>, usize) {
    let cut = text.floor_char_boundary(bytes);
    let reach = finders.iter().map(|finder| finder.reach()).max().unwrap_or_default();
    let searched = &text[..text.floor_char_boundary(cut.saturating_add(reach))];
    let mut found: Vec<_> = finders.iter().flat_map(|finder| finder.find(searched)).collect();
    found.retain(|secret| secret.start < cut);
    if found.is_empty() {
        return (text[..cut].into(), cut);
    }
    found.sort_unstable_by_key(|secret| secret.start);
    let mut masked = String::new();
    let mut covered = 0;
    for secret in found {
        let (start, end) = (text.floor_char_boundary(secret.start), text.ceil_char_boundary(secret.end));
        if start >= covered {
            masked.extend([&text[covered..start], mask]);
        }
        covered = covered.max(end);
    }
    masked.push_str(&text[covered.min(cut)..cut]);
    (masked.into(), covered.max(cut))
}

/// The masked start of `text`, and an ellipsis if there was more.
pub(super) fn excerpt(text: &str, bytes: usize, finders: &[&Finder], mask: &str) -> String {
    let text = text.trim();
    let (start, covered) = masked_start(text, bytes, finders, mask);
    if covered < text.len() { format!("{start}…") } else { start.into_owned() }
}
