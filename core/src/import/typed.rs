//! Treats a row that a person typed like an imported one: moves secrets out of its command line and anchors its folder.

use std::path::Path;

use super::dialect::{Dialect, GENERIC};
use super::entry::{anchored, working_folder};
use super::security::is_inline;
use super::values::{Concealed, Values};
use super::variables::Form;
use crate::{Entry, ServerRow};

const OWN_REFERENCES: Dialect = Dialect { forms: &[Form::Native], ..GENERIC };

impl ServerRow {
    /// Replaces secrets in `args` and `url` with `${secret:NAME}`, and puts them in `secrets`. It finds a value whose
    /// flag or key says so, as in `--api-key` and `?token=`, and a password before `@`. `None` if there is none.
    pub(crate) fn with_secrets_apart(&self) -> Option<Self> {
        let mut values = Values::new(&OWN_REFERENCES, None, None);
        // A key that is typed over its reference takes that name again, so the command line stays the same.
        let refers_to = self.secret_references();
        values.secrets = self.secrets.clone();
        values.secrets.retain(|name, _| refers_to(name));
        let in_use = values.secrets.len();
        let (args, url) = self.concealed(&mut values, |text| text.stored);
        if values.secrets.len() <= in_use {
            return None;
        }
        let secrets = self.secrets.clone().into_iter().chain(values.secrets).collect();
        Some(Self { args, url, secrets, ..self.clone() })
    }

    /// The command with its arguments, or the address, with those secrets masked.
    pub(crate) fn shown_target(&self) -> Vec<String> {
        let (args, url) = self.concealed(&mut Values::new(&OWN_REFERENCES, None, None), |text| text.shown);
        let mut command = self.command.clone();
        for credential in self.credentials_in_command() {
            command = command.map(|command| command.replace(&credential.text, crate::secrets::LOG_MASK));
        }
        command.into_iter().chain(args).chain(url).collect()
    }

    fn concealed(&self, values: &mut Values, pick: fn(Concealed) -> String) -> (Vec<String>, Option<String>) {
        let previous =
            std::iter::once(self.command.as_deref().unwrap_or_default()).chain(self.args.iter().map(String::as_str));
        let args = self.args.iter().zip(previous).map(|(arg, previous)| pick(values.conceal("args", arg, previous)));
        (args.collect(), self.url.as_ref().map(|url| pick(values.conceal("url", url, ""))))
    }

    /// Makes a command that was typed in `folder` work from anywhere. A relative `cwd` is taken from there, and
    /// without a `cwd` the server runs there if the command or an argument names a file in it. So are the
    /// paths of certificates, and that of a key which is given as `Entry::Plain`.
    #[must_use]
    pub fn relative_to(self, folder: &Path) -> Self {
        let words: Vec<_> = self.command.iter().chain(&self.args).cloned().collect();
        let values = &mut Values::new(&OWN_REFERENCES, None, Some(folder));
        Self {
            cwd: working_folder(self.cwd, &words, values),
            ca_file: self.ca_file.map(|path| anchored("ca_file", &path, values)),
            client_cert: self.client_cert.map(|path| anchored("client_cert", &path, values)),
            client_key: self.client_key.map(|key| match key {
                Entry::Plain(path) if !is_inline(&path) => Entry::Plain(anchored("client_key", &path, values)),
                other => other,
            }),
            ..self
        }
    }
}
