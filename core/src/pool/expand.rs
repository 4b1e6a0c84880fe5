//! Replaces a row's `${…}` references by their values. `resolve` calls this each time that a server starts.

use crate::process::{Launch, expand_home};
use crate::secrets::Masker;
use crate::settings::reference::{self, Part};
use crate::system::net::Security;
use crate::{Entries, Entry, Result, ServerRow, words};

pub(super) struct Expander<'a> {
    pub(super) row: &'a ServerRow,
    pub(super) may_read_environment: bool,
    pub(super) masker: &'a Masker,
}

impl Expander<'_> {
    pub(super) fn launch(&self, command: &str) -> Result<Launch> {
        let mut env = self.entries(&self.row.env)?;
        for (name, value) in &mut env {
            if let Entry::Text(typed) | Entry::Plain(typed) = &self.row.env[&*name] {
                *value = with_home(typed, std::mem::take(value));
            }
        }
        let path = |typed: &str| self.text(typed).map(|value| with_home(typed, value));
        Ok(Launch {
            command: path(command.trim())?,
            args: self.row.args.iter().map(|argument| path(argument)).collect::<Result<_>>()?,
            env,
            cwd: self.row.cwd.as_deref().map(path).transpose()?.map(Into::into),
        })
    }

    pub(super) fn security(&self) -> Result<Security> {
        let expanded = |typed: &String| self.text(typed).map(|value| with_home(typed, value));
        let named = self.row.url.iter().chain(self.row.oauth.iter().flat_map(|oauth| &oauth.issuer));
        let origin = |typed: &String| Some(url::Url::parse(&self.text(typed).ok()?).ok()?.origin());
        Ok(Security {
            own_origins: named.filter_map(origin).collect(),
            ca_file: self.row.ca_file.as_ref().map(expanded).transpose()?.map(Into::into),
            client_cert: self.row.client_cert.as_ref().map(expanded).transpose()?.map(Into::into),
            client_key: self.row.client_key.as_ref().and_then(Entry::text).map(expanded).transpose()?,
            allow_http: self.row.allow_http,
        })
    }

    pub(super) fn entries(&self, entries: &Entries) -> Result<Vec<(String, String)>> {
        let mut values = Vec::new();
        for (name, entry) in entries {
            if let Some(value) = self.entry(entry)? {
                values.push((name.clone(), value));
            }
        }
        Ok(values)
    }

    pub(super) fn entry(&self, entry: &Entry) -> Result<Option<String>> {
        match entry {
            Entry::Text(text) => Ok(Some(self.secret(self.text(text)?))),
            Entry::Plain(text) => self.text(text).map(Some),
            Entry::Secret | Entry::Deleted => Ok(None),
        }
    }

    /// What a reference gives is never expanded again.
    pub(super) fn text(&self, text: &str) -> Result<String> {
        reference::parts(text).into_iter().map(|part| self.part(part)).collect()
    }

    fn part(&self, part: Part) -> Result<String> {
        match part {
            Part::Literal(literal) => Ok(literal.to_owned()),
            Part::Env { name, .. } if !self.may_read_environment => Err(words::pool::environment_forbidden(name)),
            Part::Env { name, fallback } => match (std::env::var(name), fallback) {
                (Ok(value), _) if !value.is_empty() || fallback.is_none() => Ok(self.secret(value)),
                (_, Some(fallback)) => Ok(fallback.to_owned()),
                _ => Err(words::pool::variable_not_set(name)),
            },
            Part::Secret(name) => match self.row.secrets.get(name) {
                Some(Entry::Text(value)) => Ok(self.secret(value.clone())),
                Some(Entry::Plain(value)) => Ok(value.clone()),
                _ => Err(words::pool::secret_not_set(name)),
            },
        }
    }

    /// Has the value masked from now on.
    fn secret(&self, value: String) -> String {
        self.masker.learn(&value);
        value
    }
}

/// Only a `~` that was typed means the home folder, not one that a reference gives.
fn with_home(typed: &str, value: String) -> String {
    if typed.starts_with('~') { expand_home(&value) } else { value }
}
