//! What the person types or pipes in.

use std::io::{self, IsTerminal, Read};

use crate::outcome::{Outcome, Stop};
use crate::output;

/// Whether there is a person to ask.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

fn unreadable(error: io::Error) -> Stop {
    match error.kind() {
        io::ErrorKind::Interrupted => Stop::Interrupted,
        _ => Stop::io(format!("could not read stdin: {error}")),
    }
}

fn next_line() -> Outcome<String> {
    let line = io::stdin().lines().next().transpose().map_err(unreadable)?.unwrap_or_default();
    Ok(line.trim_start_matches('\u{feff}').to_owned())
}

/// All of stdin, decoded as a file is.
pub fn text(max_bytes: usize) -> Outcome<String> {
    if is_interactive() {
        output::say(format!(
            "Paste the text, then press {} on a new line.",
            if cfg!(windows) { "Ctrl-Z and Enter" } else { "Ctrl-D" }
        ));
    }
    let mut bytes = Vec::new();
    if io::stdin().take(max_bytes as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)? > max_bytes {
        return Err(Stop::misuse(format!("stdin has more than {max_bytes} bytes"), "Check what is piped in."));
    }
    Ok(toolberth::ImportSource::bytes(&bytes)?.text.unwrap_or_default())
}

/// From a hidden prompt, or from the next line of stdin.
pub fn secret(name: &str) -> Outcome<String> {
    let value = match io::stdin().is_terminal() {
        true => rpassword::prompt_password(format!("{} (hidden): ", output::line(name))).map_err(unreadable)?,
        false => next_line()?,
    };
    if value.is_empty() {
        return Err(Stop::misuse(
            format!("no value was given for `{name}`"),
            "Type it at the prompt, or pipe in one line for each value that is asked for.",
        ));
    }
    Ok(value)
}

pub fn confirm(question: &str) -> Outcome<bool> {
    output::aside(format!("{question} [y/N] "));
    Ok(["y", "yes"].contains(&&*next_line()?.trim().to_lowercase()))
}
