//! Text to a JSON value, whichever of the three syntaxes it is in.

use std::path::Path;

use serde_json::Value;

use super::yaml;
use crate::settings::jsonc;
use crate::{Error, ErrorKind, Result};

const CURE: &str = "Correct the text there and try again.";

enum Syntax {
    Json,
    Toml,
    Yaml,
}

pub(super) fn parse(text: &str, path: Option<&Path>, origin: &str) -> Result<Value> {
    let named = match path.and_then(Path::extension).unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("json" | "jsonc") => Some(Syntax::Json),
        Some("toml") => Some(Syntax::Toml),
        Some("yaml" | "yml") => Some(Syntax::Yaml),
        _ => None,
    };
    // Further down in TOML or YAML, a fence is part of some prompt.
    let may_be_fenced = matches!(named, None | Some(Syntax::Json)) || is_fence(first_line(text));
    let inside = may_be_fenced.then(|| fenced(text)).flatten();
    let text = inside.as_deref().unwrap_or(text);
    let document = match named.unwrap_or_else(|| guess(first_line(text))) {
        Syntax::Json => json(text, origin),
        Syntax::Toml => toml(text, origin),
        Syntax::Yaml => yaml::parse(text, origin),
    };
    document.map_err(|error| match text.contains(['\u{a0}', '“', '”']) {
        true => {
            error.with_hint(format!("{CURE} It has no-break spaces or curly quotes, as text from a web page does."))
        }
        false => error.with_hint(CURE),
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
fn json(text: &str, origin: &str) -> Result<Value> {
    let text = text.trim_end().trim_end_matches(',');
    let braced = first_line(text).starts_with('"').then(|| format!("{{{text}\n}}"));
    jsonc::parse(braced.as_deref().unwrap_or(text), origin)
}

fn toml(text: &str, origin: &str) -> Result<Value> {
    // The error's own `Display` quotes the line, which may hold a secret.
    toml::from_str(text).map_err(|error: toml::de::Error| {
        let before = &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        unreadable(origin, before.split('\n').count() as u64, column as u64, error.message())
    })
}

pub(super) fn unreadable(origin: &str, line: u64, column: u64, cause: &str) -> Error {
    Error::new(ErrorKind::Settings, format!("{origin}, line {line}, column {column}: {cause}"))
}
