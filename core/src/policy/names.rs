//! The names of servers, and of their tools as the model sees them.

use crate::model::digest::digest;

const LONGEST_NAME: usize = 32;
const LONGEST_DERIVED_NAME: usize = 24;
const LONGEST_TOOL_NAME: usize = 64;
const DIGEST_DIGITS: usize = 10;

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || character == '-'
}

pub(crate) fn is_valid_name(name: &str) -> bool {
    (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_name_character)
}

/// The name for a row that has only a title. `is_taken` gets lower-case names.
pub(crate) fn derive_name(title: &str, is_taken: impl Fn(&str) -> bool) -> String {
    Namer::default().derive(title, is_taken)
}

/// Derives many names in linear time, by going on from the number that each stem has reached.
#[derive(Default)]
pub(crate) struct Namer(std::collections::HashMap<String, usize>);

impl Namer {
    pub(crate) fn derive(&mut self, title: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let lower = title.to_lowercase();
        let words = lower.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let joined = words.collect::<Vec<_>>().join("-");
        let stem = match joined[..joined.len().min(LONGEST_DERIVED_NAME)].trim_end_matches('-') {
            "" => "server",
            stem => stem,
        };
        let name = |number| if number == 1 { stem.to_owned() } else { format!("{stem}-{number}") };
        let number = self.0.entry(stem.to_owned()).or_insert(1);
        while is_taken(&name(*number)) {
            *number += 1;
        }
        name(*number)
    }
}

/// The candidate that a mistyped `name` most likely meant.
pub(crate) fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LEAST_LIKENESS: f64 = 0.7;
    let name = name[..name.floor_char_boundary(2 * LONGEST_TOOL_NAME)].to_lowercase();
    let scored =
        candidates.into_iter().map(|candidate| (strsim::jaro_winkler(&name, &candidate.to_lowercase()), candidate));
    scored
        .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, nearest)| nearest)
}

/// The name that the model sees. It depends on the three arguments alone, and two pairs never share one.
pub(crate) fn model_name(prefix: &str, server: &str, tool: &str) -> String {
    let plain = format!("{prefix}{server}__{tool}");
    let mut safe: String =
        plain.chars().map(|character| if is_name_character(character) { character } else { '_' }).collect();
    if !safe.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
        safe.insert(0, '_');
    }
    let ambiguous = server.contains("__") || server.ends_with('_') || ends_in_digest(&plain);
    if safe == plain && plain.len() <= LONGEST_TOOL_NAME && !ambiguous {
        return plain;
    }
    safe.truncate(LONGEST_TOOL_NAME - DIGEST_DIGITS - 1);
    format!("{safe}_{}", &digest([server, tool])[..DIGEST_DIGITS])
}

/// Such a name could pose as another tool's altered one.
fn ends_in_digest(name: &str) -> bool {
    name.rsplit_once('_')
        .is_some_and(|(_, end)| end.len() == DIGEST_DIGITS && end.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_give_names() {
        for (title, name) in [
            ("GitHub Issues", "github-issues"),
            ("  github.com/x/y ", "github-com-x-y"),
            ("读取", "server"),
            ("A very long title that goes on and on", "a-very-long-title-that-g"),
            ("Taken", "taken-3"),
        ] {
            assert_eq!(derive_name(title, |name| ["taken", "taken-2"].contains(&name)), name);
        }
    }

    #[test]
    fn ordinary_pairs_are_joined_unchanged() {
        assert_eq!(model_name("", "git", "git_status"), "git__git_status");
        assert_eq!(model_name("mcp__", "git", "status"), "mcp__git__status");
    }

    #[test]
    fn awkward_pairs_get_legal_and_distinct_names() {
        let (long_a, long_b) = ("x".repeat(70) + "a", "x".repeat(70) + "b");
        let altered = model_name("", "a", "b.c");
        let pairs = [
            ("a", "b__c"),
            ("a__b", "c"),
            ("a_", "b"),
            ("a", "_b"),
            ("a", "读取"),
            ("a", "写入"),
            ("a", "b.c"),
            ("a", "b_c"),
            ("a", &altered["a__".len()..]),
            ("1a", "b"),
            ("_1a", "b"),
            ("a", &long_a),
            ("a", &long_b),
        ];
        let names: std::collections::HashSet<_> =
            pairs.iter().map(|(server, tool)| model_name("", server, tool)).collect();
        assert_eq!(names.len(), pairs.len());
        for name in names {
            assert!(name.len() <= 64 && name.chars().all(is_name_character), "{name}");
            assert!(name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_'), "{name}");
        }
    }
}
