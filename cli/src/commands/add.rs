//! `add`

use toolberth::{Entries, Entry, OAuth, ServerRow};

use super::Context;
use crate::args::Add;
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
        let client_secret = add.client_secret.then_some(Entry::Secret);
        row.oauth = add.client_id.map(|id| OAuth { client_id: Some(id), client_secret, ..OAuth::default() });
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
            *entry = Entry::Text(input::secret(label.split_once('.').map_or(&*label, |(_, name)| name))?);
        }
        self.adding(|| {
            self.save(self.host.save_server(row), |name| {
                format!("Added `{name}`. Try it with `toolberth test {name}`.")
            })
        })
    }
}
