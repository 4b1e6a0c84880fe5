//! Finds the credentials among a row's values, for masking, and digests the rest, for remembered answers.

use std::path::{Path, PathBuf};

use url::Url;

use super::Listed;
use super::reference::{self, Part};
use crate::model::digest::digest;
use crate::secrets::{Credential, Label, credentials_in};
use crate::system::variables;
use crate::{Entry, ServerRow};

impl ServerRow {
    /// The credentials among the values that the row holds or refers to. A marker hides its value from this.
    pub(crate) fn credentials(&self) -> Vec<Credential> {
        let mut found = Vec::new();
        for (name, entry) in self.env.iter().chain(&self.headers) {
            if let Entry::Text(text) = entry {
                found.extend(self.credentials_of(Label::Key(name), text));
            }
        }
        if let Some(Entry::Text(text)) = self.oauth.as_ref().and_then(|oauth| oauth.client_secret.as_ref()) {
            found.extend(self.credentials_of(Label::Secret("client_secret"), text));
        }
        if let Some(Entry::Text(text)) =
            self.client_key.as_ref().filter(|key| key.text().is_some_and(|key| key.contains("-----BEGIN")))
        {
            found.extend(self.credentials_of(Label::Secret("client_key"), text));
        }
        for (name, entry) in &self.secrets {
            if let Entry::Text(value) = entry {
                found.extend(credentials_in(Label::Secret(name), value));
            }
        }
        found.extend(self.labelled_args().flat_map(|(label, argument)| self.credentials_of(label, argument)));
        found.extend(self.credentials_in_command());
        found.extend(self.url.iter().flat_map(|url| self.credentials_of(Label::Address, url)));
        found
    }

    /// People put a whole command line into `command`, which the error about it then quotes.
    pub(crate) fn credentials_in_command(&self) -> Vec<Credential> {
        let words: Vec<_> = self.command.as_deref().unwrap_or_default().split_whitespace().collect();
        words.windows(2).flat_map(|pair| self.credentials_of(Label::After(pair[0]), pair[1])).collect()
    }

    /// The parts of every text that may hold a reference.
    pub(super) fn references(&self) -> impl Iterator<Item = Part<'_>> {
        let Self { command, args, cwd, url, env, headers, oauth, ca_file, client_cert, client_key, .. } = self;
        let entries = env.values().chain(headers.values()).chain(oauth.iter().flat_map(|oauth| &oauth.client_secret));
        let texts = command.iter().chain(args).chain(cwd).chain(url).chain(ca_file).chain(client_cert);
        let texts = texts.chain(entries.chain(client_key).filter_map(Entry::text));
        texts.filter(|text| text.contains("${")).flat_map(|text| reference::parts(text))
    }

    /// A variable that the row needs and the app lacks, while the login shell may yet turn out to have it.
    pub(crate) fn awaited_variable(&self) -> Option<&str> {
        self.references().find_map(|part| match part {
            Part::Env { name, fallback: None } if std::env::var(name).is_err() => {
                variables::shell_has_yet_to_answer().then_some(name)
            }
            _ => None,
        })
    }

    fn labelled_args(&self) -> impl Iterator<Item = (Label<'_>, &String)> {
        let previous = std::iter::once("").chain(self.args.iter().map(String::as_str));
        previous.map(Label::After).zip(&self.args)
    }

    /// Those in the expanded text, and those that its references give.
    fn credentials_of(&self, label: Label, text: &str) -> Vec<Credential> {
        let mut found = credentials_in(label, &self.expanded(text));
        for part in reference::parts(text) {
            let label = match part {
                Part::Env { name, .. } => Label::Key(name),
                Part::Secret(name) if matches!(self.secrets.get(name), Some(Entry::Text(_))) => Label::Secret(name),
                _ => continue,
            };
            found.extend(credentials_in(label, &self.value_of(part)));
        }
        found
    }

    /// A reference without a value gives nothing here. It is reported when the server starts.
    fn expanded(&self, text: &str) -> String {
        reference::parts(text).into_iter().map(|part| self.value_of(part)).collect()
    }

    fn value_of(&self, part: Part) -> String {
        match part {
            Part::Literal(literal) => literal.into(),
            Part::Env { name, fallback } => variables::value(name, fallback).unwrap_or_default(),
            Part::Secret(name) => match self.secrets.get(name) {
                Some(Entry::Text(value) | Entry::Plain(value)) => value.clone(),
                _ => String::new(),
            },
        }
    }

    fn expanded_less_credentials(&self, label: Label, text: &str) -> String {
        let mut credentials = self.credentials_of(label, text);
        credentials.retain(Credential::is_certain);
        credentials.sort_by_key(|credential| std::cmp::Reverse(credential.text.len()));
        credentials.iter().fold(self.expanded(text), |rest, credential| rest.replace(&credential.text, "\0"))
    }

    /// All that a row with an address sends, but for the credentials in its headers. Two rows that are equal in this
    /// differ at most by a refreshed token.
    pub(crate) fn apart_from_header_tokens(&self) -> impl PartialEq {
        let header = |(name, entry): (&String, &Entry)| {
            (name.clone(), entry.text().map(|text| self.expanded_less_credentials(Label::Key(name), text)))
        };
        let client_secret = self.oauth.iter().flat_map(|oauth| &oauth.client_secret);
        let others = self.url.iter().chain(client_secret.chain(&self.client_key).filter_map(Entry::text));
        let others: Vec<_> = others.map(|text| self.expanded(text)).collect();
        (self.headers.iter().map(header).collect::<Vec<_>>(), others, &self.oauth)
    }

    /// Whether the app's own working folder decides what runs.
    fn leans_on_working_folder(&self) -> bool {
        let starts_here = |word: &String| {
            let path = word.split_once('=').map_or(word.as_str(), |(_, value)| value);
            path.starts_with("./")
                || path.starts_with("..")
                || Path::new(path).is_relative() && Path::new(path).exists()
        };
        match self.cwd.as_deref().map(|cwd| self.expanded(cwd)) {
            Some(cwd) => !cwd.starts_with('~') && Path::new(&cwd).is_relative(),
            None => self.command.iter().chain(&self.args).any(starts_here),
        }
    }
}

impl Listed {
    /// A digest of all that decides what runs, less the credentials. A person's answers hold only while it stays the
    /// same. `open` is the row with its secrets in place of their markers. It is stored, so never change the recipe.
    pub(crate) fn identity(&self, open: &ServerRow) -> String {
        let Some(command) = &open.command else {
            let url = open.url.as_deref().unwrap_or_default();
            let origin = Url::parse(&open.expanded(url)).map(|url| url.origin().ascii_serialization());
            let address = open.expanded_less_credentials(Label::Address, url);
            return digest([origin.unwrap_or_default(), address, self.account().unwrap_or_default().into()]);
        };
        let here =
            if open.leans_on_working_folder() { std::env::current_dir().unwrap_or_default() } else { PathBuf::new() };
        let folder =
            digest([here.to_string_lossy().into_owned(), open.expanded(open.cwd.as_deref().unwrap_or_default())]);
        let arguments = open.labelled_args().map(|(label, argument)| open.expanded_less_credentials(label, argument));
        let variable = |(name, entry): (&String, &Entry)| match entry {
            Entry::Text(text) => format!("{name}={}", open.expanded_less_credentials(Label::Key(name), text)),
            Entry::Plain(text) => format!("{name}={}", open.expanded(text)),
            Entry::Secret | Entry::Deleted => name.clone(),
        };
        let mut variables: Vec<_> = open.env.iter().map(variable).collect();
        variables.sort();
        digest([open.expanded(command), folder, digest(arguments), digest(variables)])
    }
}
