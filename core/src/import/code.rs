//! Tells code from credentials, so that no mask hides what will run. It goes by looks, and cannot be complete.

use std::ops::Range;

use crate::secrets::{is_issued_key, keyed_secrets};

/// Whether this word of a command line names a program that takes a script as an argument.
pub(super) fn is_interpreter(word: &str) -> bool {
    const NAMES: &[&str] = &[
        "ash",
        "bash",
        "bun",
        "cmd",
        "dash",
        "deno",
        "fish",
        "ksh",
        "lua",
        "node",
        "nodejs",
        "osascript",
        "perl",
        "php",
        "powershell",
        "pwsh",
        "py",
        "python",
        "rscript",
        "ruby",
        "sh",
        "ts-node",
        "tsx",
        "zsh",
    ];
    let file = word.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    let name = file.trim_end_matches(".exe").trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    NAMES.contains(&name)
}

/// Whether the value has a call or a pipeline in it, as hardly any password has.
pub(super) fn is_code(value: &str) -> bool {
    let has = |marks: &[&str]| marks.iter().any(|mark| value.contains(mark));
    has(&["('", "(\"", "(`"]) && value.contains(')') || value.contains(' ') && has(&["$(", "`", "| ", " |", "&& "])
}

/// Whether an interpreter takes this argument for a script.
pub(super) fn is_script(text: &str, previous: &str) -> bool {
    takes_script(previous) || text.starts_with("--eval=")
}

/// The secrets in an argument, in order, less the assignments of a script such as `node -e 'key=run()'`.
pub(super) fn secrets_apart_from_code<'a>(
    text: &'a str,
    previous: &'a str,
    follows_interpreter: bool,
) -> Vec<(Range<usize>, &'a str)> {
    let is_script = follows_interpreter && is_script(text, previous);
    let mut found = keyed_secrets(text, if is_script { "-c" } else { previous });
    found.retain(|(range, _)| {
        let value = &text[range.clone()];
        let is_literal = text[..range.start].ends_with(['\'', '"']) || text[range.end..].starts_with('@');
        let has_syntax = value.contains(['(', '`', '|', '&', '<', '>', '\n']);
        !(is_script && (is_code(value) || has_syntax && !is_literal))
    });
    let mut issued = issued_keys(text);
    issued.retain(|key| {
        let next = found.partition_point(|(range, _)| range.end <= key.start);
        found.get(next).is_none_or(|(range, _)| range.start >= key.end)
    });
    found.extend(issued.into_iter().map(|range| (range, "token")));
    found.sort_by_key(|(range, _)| range.start);
    found
}

/// The words that look like a well-known service's keys, and not like a host, a file or a part of a path.
fn issued_keys(text: &str) -> Vec<Range<usize>> {
    const LONGEST_ENDING: usize = 8;
    let is_separator = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"_-./\\".contains(byte);
    let is_key = |word: &str| {
        is_issued_key(word) && word.rsplit_once('.').is_none_or(|(_, ending)| ending.len() > LONGEST_ENDING)
    };
    let mut found = Vec::new();
    let mut start = 0;
    for word in text.as_bytes().split(is_separator) {
        if str::from_utf8(word).is_ok_and(is_key) {
            found.push(start..start + word.len());
        }
        start += word.len() + 1;
    }
    found
}

/// Such as `-e`, `-lc` and `--eval`.
fn takes_script(flag: &str) -> bool {
    let flag = flag.to_ascii_lowercase();
    let is_short = flag.len() <= 4 && flag.starts_with('-') && !flag.starts_with("--");
    is_short && flag.ends_with(['c', 'e', 'p', 'r'])
        || ["--eval", "--print", "eval", "/c", "-command"].contains(&&*flag)
}
