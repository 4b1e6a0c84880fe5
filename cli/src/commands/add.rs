//! `add`

use std::io::IsTerminal;

use toolberth::{Entries, Entry, HostOptions, OAuth, ServerRow};

use super::Context;
use crate::args::{Add, Security, SignIn};
use crate::input;
use crate::outcome::{Outcome, Stop};

impl Context<'_> {
    pub(super) fn add(&self, add: Add) -> Outcome {
        // A value that is left out is a marker until the rest is known to be right.
        let entries = |given: &[String], separators: &[char]| -> Entries {
            let typed = |value: &str| if add.plain { Entry::Plain(value.into()) } else { value.into() };
            let entry = |text: &String| match text.find(separators).map(|at| text.split_at(at)) {
                Some((name, value)) if value.starts_with(':') => (name.into(), typed(value[1..].trim_start())),
                Some((name, value)) => (name.into(), typed(&value[1..])),
                None => (text.clone(), Entry::Secret),
            };
            given.iter().map(entry).collect()
        };
        let mut row = match (&add.url, &add.command[..]) {
            (_, [command, args @ ..]) => ServerRow::command(&add.name, command, args),
            (url, []) => ServerRow::url(&add.name, url.as_deref().unwrap_or_default()),
        };
        row.env = entries(&add.env, &['=']);
        row.headers = entries(&add.header, &[':', '=']);
        row.secrets = add.secret.iter().map(|name| (name.clone(), Entry::Secret)).collect();
        (row.cwd, row.transport) = (add.cwd, add.transport);
        row.tool_trust = add.tool_trust.into_iter().collect();
        row.call_timeout = add.call_timeout;
        row.connect_timeout = add.connect_timeout;
        row.idle_timeout = add.idle_timeout;
        row.oauth = oauth(add.sign_in);
        secure(&mut row, add.security)?;
        if let Ok(folder) = std::env::current_dir() {
            row = row.relative_to(&folder);
        }

        // A variable may well be set where the server is used.
        let problems = self.host.check_server(row.clone())?.into_iter().filter(|problem| problem.code != "env.unset");
        // There is no row yet that `toolberth secret` could change.
        let cures = problems.map(|problem| problem.message.replace("`set_secret`", "`--secret NAME`"));
        let cures: Vec<_> = cures.collect();
        if !cures.is_empty() {
            return Err(Stop::misuse(format!("`{}` was not added", add.name), cures.join("\n")));
        }
        for (label, entry) in row.entries_mut().filter(|(_, entry)| **entry == Entry::Secret) {
            // The key comes last, so it can take all the lines that are left.
            *entry = Entry::Text(match label.split_once('.') {
                Some((_, name)) => input::secret(name)?,
                None => piped_key()?,
            });
        }
        self.adding(|| {
            self.save(self.host.save_server(row), |name| {
                format!("Added `{name}`. Try it with `toolberth test {name}`.")
            })
        })
    }
}

fn oauth(given: SignIn) -> Option<OAuth> {
    let oauth = OAuth {
        client_id: given.client_id,
        client_secret: given.client_secret.then_some(Entry::Secret),
        issuer: given.issuer,
        assume_pkce: given.assume_pkce,
        omit_resource: given.omit_resource,
        params: given.oauth_param.into_iter().collect(),
        ..OAuth::default()
    };
    Some(oauth).filter(|oauth| *oauth != OAuth::default())
}

fn secure(row: &mut ServerRow, given: Security) -> Outcome {
    let Security { ca_file, client_cert, client_key, allow_http } = given;
    for (flag, value) in [("--ca-file", &ca_file), ("--client-cert", &client_cert), ("--client-key", &client_key)] {
        if value.as_ref().is_some_and(|value| value.starts_with("--") || value.contains("-----BEGIN")) {
            return Err(Stop::misuse(
                format!("`{flag}` takes the path of a file"),
                "Other programs can read arguments. Name the file, or pipe a key to `--client-key -`.",
            ));
        }
    }
    (row.ca_file, row.client_cert, row.allow_http) = (ca_file, client_cert, allow_http);
    row.client_key = client_key.map(|path| if path == "-" { Entry::Secret } else { Entry::Plain(path) });
    Ok(())
}

/// Not from a terminal, which would show a pasted key.
fn piped_key() -> Outcome<String> {
    let is_piped = !std::io::stdin().is_terminal();
    let key = if is_piped { input::text(HostOptions::default().max_settings_bytes)? } else { String::new() };
    if !key.contains("-----BEGIN") {
        return Err(Stop::misuse("no key was piped in", "Pipe the PEM text to `--client-key -`, or name its file."));
    }
    Ok(key)
}
