//! Parses a list as JSON, TOML or YAML, whichever it is. The last two need the `import` feature.

use std::path::Path;

use crate::model::ordered::Value;
use crate::settings::jsonc::{self, SyntaxError};
use crate::{Result, words};

enum Syntax {
    Json,
    Toml,
    Yaml,
}

/// `path` is `None` for pasted text.
pub(super) fn parse(text: &str, path: Option<&Path>) -> Result<Value> {
    let named = match path.and_then(Path::extension).unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("json" | "jsonc") => Some(Syntax::Json),
        Some("toml") => Some(Syntax::Toml),
        Some("yaml" | "yml") => Some(Syntax::Yaml),
        _ => None,
    };
    // Further down in TOML or YAML, a fence is part of some prompt.
    let may_be_fenced = matches!(named, None | Some(Syntax::Json)) || is_fence(first_line(text));
    let inside = if may_be_fenced { fenced(text) } else { None };
    let text = inside.as_deref().unwrap_or(text);
    let document = match named.unwrap_or_else(|| guess(first_line(text))) {
        Syntax::Json => json(text),
        #[cfg(feature = "import")]
        Syntax::Toml => toml(text),
        #[cfg(feature = "import")]
        Syntax::Yaml => super::yaml::parse(text),
        #[cfg(not(feature = "import"))]
        Syntax::Toml | Syntax::Yaml => return Err(words::common::feature_off("import")),
    };
    document.map_err(|SyntaxError { line, column, reason }| {
        let error = match path {
            Some(path) => words::import::syntax_in_file(path.display(), line, column, reason),
            None => words::import::syntax_in_text(line, column, reason),
        };
        if text.contains(['\u{a0}', '“', '”']) {
            error.advise(words::import::correct_web_characters())
        } else {
            error.advise(words::import::correct_the_text())
        }
    })
}

fn guess(first_line: &str) -> Syntax {
    let is_table = first_line.strip_prefix('[').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    let assigns = first_line.find(['=', ':', '{']).is_some_and(|at| first_line[at..].starts_with('='));
    match first_line.chars().next() {
        Some('{' | '"' | '/') => Syntax::Json,
        _ if is_table || assigns => Syntax::Toml,
        Some('[') => Syntax::Json,
        _ => Syntax::Yaml,
    }
}

fn is_fence(line: &str) -> bool {
    line.trim_start().starts_with("```")
}

/// The first line that is more than a comment.
fn first_line(text: &str) -> &str {
    text.lines()
        .map(str::trim)
        .find(|line| !(line.is_empty() || line.starts_with('#') || line.starts_with("//")))
        .unwrap_or("{")
}

/// What stands in the first Markdown code fence, on its own line numbers.
fn fenced(text: &str) -> Option<String> {
    let start = text.lines().position(is_fence)?;
    let inside: Vec<_> = text.lines().skip(start + 1).take_while(|line| !is_fence(line)).collect();
    Some("\n".repeat(start + 1) + &inside.join("\n"))
}

/// A snippet is often cut out of a larger object: without the outer braces, or with the comma that followed it.
fn json(text: &str) -> Result<Value, SyntaxError> {
    let text = text.trim_end().trim_end_matches(',');
    if first_line(text).starts_with('"') {
        jsonc::parse_text(&format!("{{{text}\n}}"))
    } else {
        jsonc::parse_text(text)
    }
}

#[cfg(feature = "import")]
fn toml(text: &str) -> Result<Value, SyntaxError> {
    // The error's own `Display` quotes the line, which may hold a secret.
    toml::from_str(text).map_err(|error: toml::de::Error| {
        let before = &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        SyntaxError { line: before.split('\n').count() as u64, column: column as u64, reason: error.message().into() }
    })
}
