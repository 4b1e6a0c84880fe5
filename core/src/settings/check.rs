//! Finds all the problems of a row. Each row is checked when the list is merged, and when an app asks.

use reqwest::header::{HeaderName, HeaderValue};
use url::Url;

use super::keys::{FIELDS, field_meant_by};
use super::reference::{self, Part};
use super::seal::{self, SECRET_FIELDS};
use crate::policy::is_valid_name;
use crate::system::variables;
use crate::words::{self, Phrase};
use crate::{Entry, Problem, Result, ServerRow, Transport};

/// How much of the machine a row may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Nothing,
    /// It may run a command and read the app's environment.
    Environment,
    /// It may also read the variables of the login shell.
    LoginShell,
}

impl Reach {
    /// The value of `${env:…}` for such a row, as far as it is known now.
    pub(crate) fn variable(self, name: &str, fallback: Option<&str>) -> Option<String> {
        match self {
            Self::Nothing => None,
            Self::Environment if fallback.is_none() => std::env::var(name).ok(),
            Self::Environment | Self::LoginShell => variables::value(name, fallback),
        }
    }
}

pub(crate) fn check(row: &ServerRow, reach: Reach) -> Vec<Problem> {
    let mut checker = RowChecker { row, found: Vec::new() };
    for (field, wanted) in FIELDS.iter().filter(|(field, _)| !row.other.is_empty() && row.other.contains_key(*field)) {
        checker.found.push(Problem::new(field, "type", format!("`{field}` must be {wanted}.")));
    }
    for (key, field) in row.unknown_keys().filter_map(|key| Some((key, field_meant_by(key)?))) {
        checker.found.push(Problem::new(field, "misspelled", format!("`{key}` is not a field; write `{field}`.")));
    }
    // Where a row leads can depend on a variable that is yet to come. `seal::unseal` decides in any case.
    if seal::has_moved(row) && !(reach == Reach::LoginShell && row.awaited_variable().is_some()) {
        let message = "Its secrets were given for another address or command. Enter them again with `set_secret`, \
            or save the row with `keep_secrets`.";
        checker.add("secrets", "moved", message);
    }
    match &row.name {
        None => checker.add("name", "missing", "Give the server a name or a title."),
        Some(name) if !is_valid_name(name) => {
            checker.add("name", "shape", "A name has 1 to 32 letters, digits, `_` and `-`.")
        }
        Some(_) => {}
    }
    checker.check_target(reach != Reach::Nothing);
    checker.check_entries();
    checker.check_references(reach);
    checker.found
}

/// A field with secrets that has the wrong shape can be neither sealed nor changed in part.
pub(crate) fn check_secret_fields(row: &ServerRow) -> Result<()> {
    let error = match SECRET_FIELDS.into_iter().find(|field| row.other.contains_key(*field)) {
        None => return Ok(()),
        Some("oauth") => words::settings::malformed_oauth(),
        Some("client_key") => words::settings::malformed_client_key(),
        Some(field) => words::settings::malformed_entries(field),
    };
    Err(error.advise(words::settings::correct_secret_field()))
}

/// The problems' messages, as the hint of an error.
pub(super) fn as_hint(problems: &[Problem]) -> Phrase {
    let messages: Vec<_> = problems.iter().map(|problem| problem.message.as_str()).collect();
    words::settings::problems(messages.join(" "))
}

struct RowChecker<'a> {
    row: &'a ServerRow,
    found: Vec<Problem>,
}

impl RowChecker<'_> {
    fn add(&mut self, field: &str, kind: &str, message: impl Into<String>) {
        let problem = Problem::new(field, kind, message);
        // A field of the wrong type has been reported as that.
        if !self.row.other.contains_key(field) && !self.found.contains(&problem) {
            self.found.push(problem);
        }
    }

    fn check_target(&mut self, may_use_machine: bool) {
        let ServerRow { command, url, transport, args, env, cwd, headers, oauth, other, .. } = self.row;
        let local_hints = !args.is_empty() || !env.is_empty() || cwd.is_some() || other.contains_key("command");
        let remote_hints = !headers.is_empty() || oauth.is_some() || other.contains_key("url");
        let wants_command = transport.map_or(url.is_none() && local_hints, |transport| transport == Transport::Stdio);
        let wants_url = transport.map_or(command.is_none() && remote_hints, |transport| transport != Transport::Stdio);
        let neither = command.is_none() && url.is_none() && !wants_command && !wants_url;
        if command.is_none() && (wants_command || neither) {
            self.add("command", "missing", "Give the command that starts the server.");
        }
        if url.is_none() && (wants_url || neither) {
            self.add("url", "missing", if neither { "Or give its address." } else { "Give the server's address." });
        }
        if command.is_some() && url.is_some() {
            self.add("url", "conflict", "Give either a command or an address, not both.");
        }
        if command.is_some() && !may_use_machine {
            self.add("command", "not_allowed", "This app does not let stored servers run commands (`allow_commands`).");
        }
        if self.row.client_key.is_some() && self.row.client_cert.is_none() {
            self.add("client_cert", "missing", "Give the certificate that `client_key` belongs to.");
        }
        // An address with references is checked once they are expanded.
        let Some(url) = url.as_deref().filter(|url| !url.starts_with("${")) else { return };
        let lower_case = url.trim().to_lowercase();
        if !lower_case.starts_with("http://") && !lower_case.starts_with("https://") {
            self.add("url", "scheme", "The address must start with `https://` or `http://`.");
        } else if let Err(error) = Url::parse(url)
            && !reference::has_references(url.trim())
        {
            self.add("url", "shape", format!("The address is not valid: {error}."));
        }
    }

    fn check_entries(&mut self) {
        for name in self.row.env.keys().filter(|name| name.is_empty() || name.contains(['=', '\0'])) {
            let start = name.split('=').next().unwrap_or_default();
            self.add("env", "name", format!("The variable name `{start}` is empty or holds a `=`."));
        }
        for (name, entry) in &self.row.headers {
            if HeaderName::try_from(name).is_err() {
                self.add("headers", "name", "A header's name has only letters, digits and `-`.");
            } else if entry.text().is_some_and(|value| HeaderValue::try_from(value.trim()).is_err()) {
                self.add(
                    "headers",
                    "value",
                    format!("The value of `{name}` holds a line break or another control character."),
                );
            }
        }
    }

    fn check_references(&mut self, reach: Reach) {
        let secrets = &self.row.secrets;
        for part in self.row.references() {
            match part {
                Part::Env { name, .. } if reach == Reach::Nothing => {
                    self.add("env", "not_allowed", format!("This app does not let stored servers read `{name}` from its environment (`allow_commands`)."));
                }
                Part::Env { name, fallback: None } if reach.variable(name, None).is_none() => {
                    self.add(
                        "env",
                        "unset",
                        format!("The environment variable `{name}` is not set; set it, or enter the value instead."),
                    );
                }
                Part::Secret(name) if secrets.get(name).is_none_or(|entry| *entry == Entry::Deleted) => {
                    self.add(
                        "secrets",
                        "missing",
                        format!("The secret `{name}` has no value; enter it with `set_secret`."),
                    );
                }
                _ => {}
            }
        }
    }
}
