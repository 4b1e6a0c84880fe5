//! Reads the server lists that other apps wrote, for `host`. Reading one starts nothing and writes nothing.

mod code;
mod deciding;
mod details;
mod dialect;
mod document;
mod entry;
mod fields;
mod outside;
mod places;
mod plan;
mod restrictions;
mod roots;
mod rules;
mod security;
mod sign_in;
mod timeouts;
mod typed;
mod values;
mod variables;
#[cfg(feature = "import")]
mod yaml;

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::dialect::Dialect;
pub(crate) use self::places::find_lists;
pub(crate) use self::plan::{Plan, plan};
use crate::model::shape;
use crate::policy::derive_name;
use crate::system::files;
use crate::{Error, Result, ServerRow, Transport, words};

/// What to import: a file or pasted text.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ImportSource {
    /// A file, which is only read.
    #[schemars(with = "Option<shape::Path>")]
    pub path: Option<PathBuf>,
    /// Text, such as a snippet from a README.
    pub text: Option<String>,
    /// The app that wrote it, one of [`ImportSource::dialects`]. By default the path or the text tells.
    pub dialect: Option<String>,
    /// The titles or names to take. By default all.
    pub only: Option<Vec<String>>,
}

impl ImportSource {
    /// A file.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..Self::default() }
    }

    /// Pasted text.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// Piped or downloaded text, in UTF-8 or in UTF-16 with a BOM.
    pub fn bytes(bytes: &[u8]) -> Result<Self> {
        files::decode(bytes, "the text").map(Self::text)
    }

    /// The values that `dialect` takes.
    pub fn dialects() -> impl Iterator<Item = &'static str> {
        dialect::ALL.iter().map(|dialect| dialect.id)
    }
}

/// Leaves out the text, which may hold secrets.
impl fmt::Debug for ImportSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, dialect, only, .. } = self;
        let mut source = f.debug_struct("ImportSource");
        source.field("path", path).field("dialect", dialect).field("only", only).finish_non_exhaustive()
    }
}

/// Another app's list on this machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FoundList {
    /// The app, as people know it.
    pub app: String,
    /// Its dialect.
    pub dialect: String,
    /// The file.
    #[schemars(with = "shape::Path")]
    pub path: PathBuf,
}

/// What an import does with one server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ImportAction {
    /// It is new, and is stored unless this is a preview.
    Add,
    /// The host already has it.
    Present,
    /// It runs a command or reads the environment, and the host was opened without `allow_commands`.
    NotAllowed,
}

/// One server of a list, in the list's own spelling and with secrets masked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ImportedServer {
    /// Its name in toolberth.
    pub name: String,
    /// Its name in the list.
    pub title: String,
    /// A server that was off stays off.
    pub enabled: bool,
    /// How it is reached.
    pub transport: Transport,
    /// The program that it runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Given whenever `command` is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Vec<String>>,
    /// The folder that it runs in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// Its address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The names of its environment variables.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<String>,
    /// The names of its headers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<String>,
    /// All else that decides what runs and what leaves, by the row's field, such as `env.NODE_OPTIONS`,
    /// `headers.Authorization` or `oauth.issuer`. Variables are in toolberth's spelling, and credentials are masked.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub details: IndexMap<String, String>,
    /// What the import does with it.
    pub action: ImportAction,
}

/// What an import did, or would do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ImportReport {
    /// The list's servers, in its order.
    pub servers: Vec<ImportedServer>,
    /// A sentence for each entry that was skipped, each key that was not carried over and each doubtful value.
    pub notes: Vec<String>,
    /// The dialect that the list was read in.
    pub dialect: String,
}

/// A list as toolberth's rows.
pub(crate) struct Reading {
    pub rows: Vec<ServerRow>,
    pub notes: Vec<String>,
    /// One for each row.
    previews: Vec<ImportedServer>,
    dialect: &'static Dialect,
}

pub(crate) fn read(source: &ImportSource, max_bytes: usize) -> Result<Reading> {
    let text = load(source, max_bytes)?;
    // Messages name the file as it was given.
    let given_path = source.path.as_deref();
    let path = given_path.map(|path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned()));
    let place = path.as_deref().map(places::recognise).unwrap_or_default();
    let known = source.dialect.as_deref().map(dialect::named).transpose()?.or(place.dialect);
    let document = document::parse(&text, given_path)?;
    let list = roots::find(&document, known, given_path)?;
    let dialect = list.dialect;

    let mut reading = Reading { rows: Vec::new(), notes: Vec::new(), previews: Vec::new(), dialect };
    if known.is_none() && dialect.id != dialect::GENERIC.id {
        reading
            .notes
            .push(format!("Read as a list of {}, going by its keys. Name the dialect if that is wrong.", dialect.app));
    }
    if list.entries.is_empty() {
        let origin = given_path.map_or("the text".into(), Path::to_string_lossy);
        reading.notes.push(format!("There are no servers in {origin}."));
    } else if dialect.hides_switches && known.is_some() {
        reading.notes.push(format!("{} does not keep its on and off switches in this file. Check them.", dialect.app));
    }
    let outside = outside::Outside::gather(dialect, &document, &place, max_bytes, &mut reading.notes);
    let mut names = HashSet::new();
    for listed in select(list.entries, source.only.as_deref(), given_path)? {
        let title = &listed.title;
        let project = listed.project.map(Path::new).or(place.project.as_deref());
        let mut values = values::Values::new(dialect, project, place.folder.as_deref());
        match entry::read(&listed, &mut values) {
            Ok((mut row, mut preview)) => {
                outside.restrict(&listed, &mut row, &mut values.notes);
                sign_in::use_common_callback(&document, &mut row, &mut values);
                preview.enabled = row.enabled;
                preview.details = details::of(&row, &values.moved);
                // A repeated name, as two projects in one file may have, is left to be derived.
                row.name.take_if(|name| !names.insert(name.to_lowercase()));
                reading.notes.extend(values.notes.iter().map(|note| format!("`{title}`: {note}.")));
                reading.rows.push(row);
                reading.previews.push(preview);
            }
            Err(why) => reading.notes.push(format!("`{title}` is skipped: {why}.")),
        }
    }
    tracing::debug!(dialect = dialect.id, servers = reading.rows.len(), "a server list was read");
    Ok(reading)
}

fn load(source: &ImportSource, max_bytes: usize) -> Result<String> {
    match (&source.path, &source.text) {
        (Some(path), None) => files::read_text(path, max_bytes)?.ok_or_else(|| words::import::no_file(path.display())),
        (None, Some(text)) if text.len() > max_bytes => {
            Err(Error::past_limit(words::import::text_too_large(), "max_settings_bytes", max_bytes))
        }
        (None, Some(text)) => Ok(text.trim_start_matches('\u{feff}').to_owned()),
        _ => Err(words::import::path_or_text()),
    }
}

fn select<'a>(
    mut entries: Vec<roots::ListEntry<'a>>,
    only: Option<&[String]>,
    path: Option<&Path>,
) -> Result<Vec<roots::ListEntry<'a>>> {
    let Some(only) = only else { return Ok(entries) };
    let mut chosen = HashSet::new();
    for wanted in only {
        let by_title = |title: &String| title == wanted;
        let by_name = |title: &String| title.eq_ignore_ascii_case(wanted) || derive_name(title, |_| false) == *wanted;
        let titles = entries.iter().map(|entry| &entry.title);
        let Some(title) = titles.clone().find(|title| by_title(title)).or(titles.clone().find(|title| by_name(title)))
        else {
            let titles: Vec<_> = titles.take(20).map(|title| format!("`{title}`")).collect();
            let error = match path {
                Some(path) => words::import::no_server_in_file(wanted, path.display()),
                None => words::import::no_server_in_text(wanted),
            };
            return Err(error.advise(words::import::list_has(titles.join(", "))));
        };
        chosen.insert(title.clone());
    }
    entries.retain(|entry| chosen.contains(&entry.title));
    Ok(entries)
}
