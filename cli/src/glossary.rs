//! The core's hints name its methods and options in backticks. These are the same things on the command line.

use crate::output;

const NAMES: &[(&str, &str)] = &[
    ("set_enabled", "toolberth enable"),
    ("set_server_enabled", "toolberth enable SERVER"),
    ("set_secret", "toolberth secret SERVER KEY"),
    ("login", "toolberth login SERVER"),
    ("logout", "toolberth logout SERVER"),
    ("call_timeout", "--timeout"),
    ("connect_timeout", "--timeout"),
    ("warm_timeout", "--timeout"),
    ("max_call_time", "--timeout"),
    ("secret_store", "--secret-store"),
];

/// A sentence of the core's, in the command line's words.
pub fn translated(sentence: &str, server: Option<&str>) -> String {
    let server = output::command_line([server.unwrap_or("SERVER")]);
    let translate = |(place, part): (usize, &str)| match NAMES.iter().find(|(name, _)| *name == part) {
        Some((_, ours)) if place % 2 == 1 && part != server => ours.replace("SERVER", &server),
        _ => part.into(),
    };
    sentence.split('`').enumerate().map(translate).collect::<Vec<_>>().join("`")
}
