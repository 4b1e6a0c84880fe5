//! Text to a JSON value, whichever of the three syntaxes it is in.

use std::path::Path;

use serde_json::Value;

use super::yaml;
use crate::settings::jsonc;
use crate::{Error, ErrorKind, Result};

const CURE: &str = "Correct the text there and try again.";

pub(super) fn parse(text: &str, path: Option<&Path>, origin: &str) -> Result<Value> {
    let extension = path.and_then(Path::extension).unwrap_or_default().to_ascii_lowercase();
    match extension.to_str() {
        Some("toml") => return toml(text, origin),
        Some("yaml" | "yml") => return yaml::parse(text, origin),
        _ => {}
    }
    let text = fenced(text).unwrap_or_else(|| text.to_owned());
    let first = first_line(&text);
    let is_table = first.strip_prefix('[').is_some_and(|rest| rest.starts_with(|next: char| next.is_alphabetic()));
    let assigns = first.find(['=', ':', '{']).is_some_and(|at| first[at..].starts_with('='));
    if extension == "json" || extension == "jsonc" || first.starts_with(['{', '"', '/']) {
        json(&text, origin)
    } else if is_table || assigns {
        toml(&text, origin)
    } else if first.starts_with('[') {
        json(&text, origin)
    } else {
        yaml::parse(&text, origin)
    }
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
    let is_fence = |line: &str| line.trim_start().starts_with("```");
    let start = text.lines().position(is_fence)?;
    let inside: Vec<_> = text.lines().skip(start + 1).take_while(|line| !is_fence(line)).collect();
    Some("\n".repeat(start + 1) + &inside.join("\n"))
}

/// A snippet is often cut out of a larger object: without the outer braces, or with the comma that followed it.
fn json(text: &str, origin: &str) -> Result<Value> {
    let text = text.trim_end().trim_end_matches(',');
    let braced = first_line(text).starts_with('"').then(|| format!("{{{text}\n}}"));
    jsonc::parse(braced.as_deref().unwrap_or(text), origin).map_err(|error| error.with_hint(CURE))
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
    Error::new(ErrorKind::Settings, format!("{origin}, line {line}, column {column}: {cause}")).with_hint(CURE)
}
