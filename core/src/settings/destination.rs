//! The address or command line that a row leads to. `seal` sends a secret only to the one that it was given for.

use url::Url;

use super::reference::{self, Part};
use crate::model::digest::digest;
use crate::system::variables;
use crate::{Entry, ServerRow};

/// The origin, or the folder and command line. `sealed` gives what stands for a named secret that is in the vault.
pub(super) fn destination(row: &ServerRow, sealed: impl Fn(&str) -> Option<String>) -> Vec<String> {
    match (&row.command, &row.url) {
        (Some(command), _) => {
            // Secrets and variables stay unexpanded: they are mostly API keys, and a new key is not a new program.
            let plain = |part| match part {
                Part::Secret(name) => match row.secrets.get(name)? {
                    Entry::Plain(value) => Some(value.clone()),
                    _ => None,
                },
                _ => None,
            };
            let line =
                [row.cwd.as_deref().unwrap_or_default(), command].into_iter().chain(row.args.iter().map(|arg| &**arg));
            ["command".into()].into_iter().chain(line.map(|text| substitute(text, plain))).collect()
        }
        (None, Some(url)) => {
            let url = substitute(url, |part| match part {
                Part::Env { name, fallback } => {
                    variables::value(name, fallback).filter(|value| !value.is_empty() || fallback.is_some())
                }
                Part::Secret(name) => match row.secrets.get(name)? {
                    Entry::Plain(value) | Entry::Text(value) => Some(value.clone()),
                    _ => sealed(name),
                },
                Part::Literal(_) => None,
            });
            let origin = Url::parse(&url).ok().map(|url| url.origin()).filter(url::Origin::is_tuple);
            vec!["origin".into(), origin.map_or(url, |origin| origin.ascii_serialization())]
        }
        (None, None) => Vec::new(),
    }
}

/// Arguments added at the end still reach the same program. Any other change might not.
pub(super) fn covers(given_for: &[String], destination: &[String]) -> bool {
    !given_for.is_empty() && destination.starts_with(given_for)
}

/// Stands for `given_for` in the settings file: its length, and its digest.
pub(super) fn stamp(given_for: &[String]) -> String {
    format!("{}:{}", given_for.len(), digest(given_for))
}

/// [`covers`], for what a stamp stands for.
pub(super) fn stamp_covers(given_for: &str, destination: &[String]) -> bool {
    let length = given_for.split(':').next().and_then(|length| length.parse().ok());
    length.and_then(|length: usize| destination.get(..length)).is_some_and(|start| stamp(start) == given_for)
}

/// A reference without a value stays as it is.
fn substitute<'a>(text: &'a str, value: impl Fn(Part<'a>) -> Option<String>) -> String {
    let spelled = |part| match part {
        Part::Literal(literal) => literal.to_owned(),
        Part::Env { name, fallback: None } => format!("${{env:{name}}}"),
        Part::Env { name, fallback: Some(fallback) } => format!("${{env:{name}:-{fallback}}}"),
        Part::Secret(name) => format!("${{secret:{name}}}"),
    };
    reference::parts(text).into_iter().map(|part| value(part).unwrap_or_else(|| spelled(part))).collect()
}
