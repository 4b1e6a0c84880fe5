//! Replacing a row's references by their values, once, at launch.

use crate::process::{Launch, expand_home};
use crate::secrets::Masker;
use crate::settings::reference::{self, Part};
use crate::{Entries, Entry, Error, ErrorKind, Result, ServerRow};

pub(super) struct Expander<'a> {
    pub(super) row: &'a ServerRow,
    pub(super) may_read_environment: bool,
    pub(super) masker: &'a Masker,
}

impl Expander<'_> {
    pub(super) fn launch(&self, command: &str) -> Result<Launch> {
        // Only a `~` that was typed means the home folder, not one that a reference gives.
        let from_home = |typed: &str, value: String| if typed.starts_with('~') { expand_home(&value) } else { value };
        let path = |text: &str| self.text(text).map(|value| from_home(text, value));
        let env = self.entries(&self.row.env)?.into_iter().map(|(name, value)| match &self.row.env[&name] {
            Entry::Text(typed) | Entry::Plain(typed) => (name, from_home(typed, value)),
            Entry::Secret | Entry::Deleted => (name, value),
        });
        Ok(Launch {
            command: path(command.trim())?,
            args: self.row.args.iter().map(|argument| path(argument)).collect::<Result<_>>()?,
            env: env.collect(),
            cwd: self.row.cwd.as_deref().map(path).transpose()?.map(Into::into),
        })
    }

    pub(super) fn entries(&self, entries: &Entries) -> Result<Vec<(String, String)>> {
        let value =
            |(name, entry): (&String, _)| Some(self.entry(entry).transpose()?.map(|value| (name.clone(), value)));
        entries.iter().filter_map(value).collect()
    }

    pub(super) fn entry(&self, entry: &Entry) -> Result<Option<String>> {
        match entry {
            Entry::Text(text) => self.text(text).inspect(|secret| self.masker.learn(secret)).map(Some),
            Entry::Plain(text) => self.text(text).map(Some),
            Entry::Secret | Entry::Deleted => Ok(None),
        }
    }

    /// What a reference gives is never expanded again.
    pub(super) fn text(&self, text: &str) -> Result<String> {
        let value = |part| match part {
            Part::Literal(literal) => Ok(literal.to_owned()),
            Part::Env { name, .. } if !self.may_read_environment => {
                Err(Error::invalid(format!("it may not read `{name}` from the environment"))
                    .with_hint("That needs `allow_commands`."))
            }
            Part::Env { name, fallback } => match (std::env::var(name), fallback) {
                (Ok(value), _) if !value.is_empty() || fallback.is_none() => Ok(self.secret(value)),
                (_, Some(fallback)) => Ok(fallback.to_owned()),
                _ => Err(Error::invalid(format!("the environment variable `{name}` is not set"))
                    .with_hint("Set it, or enter the value instead.")),
            },
            Part::Secret(name) => match self.row.secrets.get(name) {
                Some(Entry::Text(value)) => Ok(self.secret(value.clone())),
                Some(Entry::Plain(value)) => Ok(value.clone()),
                _ => Err(Error::new(ErrorKind::Secret, format!("the secret `{name}` has no value"))
                    .with_hint("Enter it with `set_secret`.")),
            },
        };
        reference::parts(text).into_iter().map(value).collect()
    }

    fn secret(&self, value: String) -> String {
        self.masker.learn(&value);
        value
    }
}
