//! A command or an address that a person typed gets the care that an imported one gets.

use std::path::Path;

use super::dialect::{Dialect, GENERIC};
use super::entry::working_folder;
use super::values::Values;
use super::variables::Form;
use crate::{Entry, ServerRow};

const OWN_REFERENCES: Dialect = Dialect { forms: &[Form::Native], ..GENERIC };

impl ServerRow {
    /// Replaces secrets in `args` and `url` with `${secret:NAME}`, and puts them in `secrets`. It finds a value whose
    /// flag or key says so, as in `--api-key` and `?token=`, and a password before `@`.
    #[must_use]
    pub fn with_secrets_apart(mut self) -> Self {
        let mut values = Values::new(&OWN_REFERENCES, None, None);
        values.secrets = self.secrets;
        let previous = std::iter::once("").chain(self.args.iter().map(String::as_str));
        self.args =
            self.args.iter().zip(previous).map(|(arg, previous)| values.conceal("args", arg, previous).0).collect();
        self.url = self.url.map(|url| values.conceal("url", &url, "").0);
        Self { secrets: values.secrets, ..self }
    }

    /// Sets the variable, header or `client_secret` that `key` names, and otherwise the value of `${secret:KEY}`.
    /// Returns what it set, such as `env.KEY`, which also serves as a key.
    pub fn set_secret(&mut self, key: &str, value: String) -> String {
        let reference = format!("${{secret:{key}}}");
        let is_awaited = self.secrets.contains_key(key) || serde_json::json!(self).to_string().contains(&reference);
        let is_named =
            |label: &str| label == key || label.split_once('.').is_some_and(|(_, name)| name.eq_ignore_ascii_case(key));
        if let Some((label, entry)) = self.entries_mut().find(|(label, _)| !is_awaited && is_named(label)) {
            *entry = Entry::Text(value);
            return label;
        }
        self.secrets.insert(key.into(), Entry::Text(value));
        format!("secrets.{key}")
    }

    /// Makes a command that was typed in `folder` work from anywhere. A relative `cwd` is taken from there, and
    /// without a `cwd` the server runs there if the command or an argument names a file in it.
    #[must_use]
    pub fn relative_to(self, folder: &Path) -> Self {
        let words: Vec<_> = self.command.iter().chain(&self.args).cloned().collect();
        Self { cwd: working_folder(self.cwd, &words, &mut Values::new(&OWN_REFERENCES, None, Some(folder))), ..self }
    }
}
