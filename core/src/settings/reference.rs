//! Parses the references in a row's values: `${env:NAME}`, `${env:NAME:-fallback}`, `${env:NAME?}` and
//! `${secret:NAME}`. Everything else is literal, and a second `$` in front makes one of these literal too.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part<'a> {
    Literal(&'a str),
    Env { name: &'a str, fallback: Option<&'a str> },
    Secret(&'a str),
}

pub(crate) fn parts(text: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    let mut done = 0;
    // Bounds the search for a closing brace, which keeps many unclosed references linear.
    let closable = &text[..text.rfind('}').map_or(0, |last| last + 1)];
    for (start, _) in closable.match_indices("${") {
        let rest = &closable[start + 2..];
        let Some(kind) = ["env:", "secret:"].into_iter().find(|kind| start >= done && rest.starts_with(kind)) else {
            continue;
        };
        let before = &text[done..start];
        if let Some(before) = before.strip_suffix('$') {
            parts.extend([Part::Literal(before), Part::Literal("$")]);
            done = start + 1;
            continue;
        }
        let inside = rest[kind.len()..].split('}').next().unwrap_or_default();
        parts.push(Part::Literal(before));
        parts.push(match (kind, inside.split_once(":-")) {
            ("env:", Some((name, fallback))) => Part::Env { name, fallback: Some(fallback) },
            ("env:", None) if inside.ends_with('?') => {
                Part::Env { name: &inside[..inside.len() - 1], fallback: Some("") }
            }
            ("env:", None) => Part::Env { name: inside, fallback: None },
            _ => Part::Secret(inside),
        });
        done = start + 2 + kind.len() + inside.len() + 1;
    }
    parts.push(Part::Literal(&text[done..]));
    parts.retain(|part| *part != Part::Literal(""));
    parts
}

/// Whether the text is one `${env:NAME?}`, whose variable or header is left out if it gives nothing.
pub(crate) fn is_optional(text: &str) -> bool {
    text.ends_with("?}") && matches!(parts(text)[..], [Part::Env { fallback: Some(""), .. }])
}

/// Text that expands to exactly `literal`.
pub(crate) fn escape(literal: &str) -> String {
    let (closable, rest) = literal.split_at(literal.rfind('}').map_or(0, |last| last + 1));
    closable.replace("${env:", "$${env:").replace("${secret:", "$${secret:") + rest
}

pub(crate) fn has_references(text: &str) -> bool {
    parts(text).iter().any(|part| !matches!(part, Part::Literal(_)))
}

/// Whether the text holds nothing secret itself, as in `Bearer ${env:TOKEN}`.
pub(crate) fn only_refers(text: &str) -> bool {
    let harmless = |literal: &str| {
        let word = literal.trim_matches(|character: char| !character.is_alphanumeric());
        ["", "bearer", "basic", "token"].iter().any(|scheme| word.eq_ignore_ascii_case(scheme))
    };
    text.is_empty()
        || has_references(text)
            && parts(text).iter().all(|part| match part {
                Part::Literal(literal) | Part::Env { fallback: Some(literal), .. } => harmless(literal),
                _ => true,
            })
}
