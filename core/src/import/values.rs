//! Translates the variables in one entry's texts into toolberth's references, and moves secrets out of those texts.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use indexmap::IndexSet;

use super::code;
use super::dialect::Dialect;
use super::variables::{self, Form, Meaning};
use crate::secrets::LOG_MASK;
use crate::settings::reference;
use crate::{Entries, Entry};

/// Stands in for each byte of a variable, so that its own punctuation is not taken for a key's.
const BLANK: char = '\0';

/// A stretch of a text, and what takes its place.
type Replacement = (Range<usize>, Piece);

enum Piece {
    Literal(String),
    Reference(String),
}

/// An argument or an address without its secrets.
pub(super) struct Concealed {
    /// With references in their place.
    pub stored: String,
    /// With a mask in their place.
    pub shown: String,
}

pub(super) struct Values<'a> {
    pub dialect: &'static Dialect,
    pub project: Option<&'a Path>,
    /// The folder that holds the list.
    pub folder: Option<&'a Path>,
    /// The variables that [`Form::Own`] reads. `None` is one whose value the app keeps elsewhere.
    pub own: HashMap<String, Option<String>>,
    pub secrets: Entries,
    /// The secrets that were cut out of a text, where the preview has a mask for them.
    pub moved: HashSet<String>,
    pub notes: IndexSet<String>,
    /// Whether an earlier word of the command line runs scripts.
    follows_interpreter: bool,
    /// How many secrets were named after each key.
    taken: HashMap<String, usize>,
}

impl<'a> Values<'a> {
    pub fn new(dialect: &'static Dialect, project: Option<&'a Path>, folder: Option<&'a Path>) -> Self {
        Self {
            dialect,
            project,
            folder,
            own: HashMap::new(),
            secrets: Entries::new(),
            moved: HashSet::new(),
            notes: IndexSet::new(),
            follows_interpreter: false,
            taken: HashMap::new(),
        }
    }

    pub fn note(&mut self, note: String) {
        self.notes.insert(note);
    }

    /// The text with the dialect's variables as references. `field` names it in a note.
    pub fn translate(&mut self, field: &str, text: &str) -> String {
        let (changes, _) = self.variables(field, text);
        join(text, changes)
    }

    /// Also moves the secrets out of an argument or an address.
    pub fn conceal(&mut self, field: &str, text: &str, previous: &str) -> Concealed {
        let (mut changes, blanked) = self.variables(field, text);
        let mut shown = String::new();
        let mut done = 0;
        self.follows_interpreter |= code::is_interpreter(previous);
        for (range, key) in code::secrets_apart_from_code(&blanked, previous, self.follows_interpreter) {
            let has_variables = blanked[range.clone()].contains(BLANK);
            let mut start = range.start;
            for literal in blanked[range].split(BLANK) {
                let range = start..start + literal.len();
                start = range.end + 1;
                if literal.contains(|character: char| !has_variables || character.is_alphanumeric()) {
                    shown.extend([&text[done..range.start], LOG_MASK]);
                    done = range.end;
                    changes.push((range, Piece::Reference(self.keep(key, literal))));
                }
            }
        }
        changes.sort_by_key(|(range, _)| range.start);
        Concealed { stored: join(text, changes), shown: shown + &text[done..] }
    }

    /// A reference to a secret that the person still has to give.
    pub fn ask(&mut self, name: &str, why: &str) -> String {
        let name = secret_name(name);
        self.note(format!("{why}, so the server waits for the secret `{name}`"));
        format!("${{secret:{name}}}")
    }

    /// The same for a secret that the list's app keeps outside the list.
    pub fn ask_for_kept(&mut self, name: &str) -> String {
        self.ask(name, &format!("{} keeps `{name}` elsewhere", self.dialect.app))
    }

    /// A reference to a new secret with this value.
    pub fn keep(&mut self, key: &str, value: &str) -> String {
        let stem = secret_name(key);
        let count = self.taken.entry(stem.clone()).or_default();
        let name = loop {
            *count += 1;
            let name = if *count == 1 { stem.clone() } else { format!("{stem}-{count}") };
            if !self.secrets.contains_key(&name) {
                break name;
            }
        };
        self.moved.insert(name.clone());
        self.secrets.insert(name.clone(), Entry::from(value));
        format!("${{secret:{name}}}")
    }

    /// What replaces each variable, and the text with the variables blanked out.
    fn variables(&mut self, field: &str, text: &str) -> (Vec<Replacement>, String) {
        let mut changes = Vec::new();
        let mut blanked = String::with_capacity(text.len());
        for (range, meaning) in variables::find(text, self.dialect.forms) {
            if let Some(piece) = self.resolve(field, meaning, &text[range.clone()]) {
                blanked.push_str(&text[blanked.len()..range.start]);
                blanked.extend(std::iter::repeat_n(BLANK, range.len()));
                changes.push((range, piece));
            }
        }
        blanked.push_str(&text[blanked.len()..]);
        if blanked.contains("${") || !variables::find(&blanked, &[Form::OpenCode]).is_empty() {
            let id = self.dialect.id;
            self.note(format!(
                "`{field}` seems to hold a variable that the dialect `{id}` does not expand; it stays as written"
            ));
        } else if has_placeholder(&blanked) {
            self.note(format!("`{field}` seems to hold a placeholder; it stays as written"));
        }
        (changes, blanked)
    }

    fn resolve(&mut self, field: &str, meaning: Meaning, written: &str) -> Option<Piece> {
        let path = |path: &Path| Piece::Literal(path.to_string_lossy().into_owned());
        Some(match (meaning, self.project) {
            (Meaning::Native, _) => Piece::Reference(written.into()),
            (Meaning::Env(name), _) => Piece::Reference(format!("${{env:{name}}}")),
            // The end of a password such as `pa$word` must not show as a variable's name.
            (Meaning::EnvOrText(name), _) if name.contains(char::is_lowercase) && std::env::var_os(name).is_none() => {
                return None;
            }
            (Meaning::EnvOrText(name), _) => Piece::Reference(format!("${{env:{name}:-{written}}}")),
            (Meaning::Kept(_), _) if !field.starts_with("env.") => return None,
            (Meaning::Kept(name), _) => Piece::Reference(self.ask_for_kept(name)),
            (Meaning::Own(name), _) => Piece::Reference(match self.own.get(name)? {
                Some(value) => {
                    self.secrets.insert(name.into(), Entry::from(value.as_str()));
                    format!("${{secret:{name}}}")
                }
                None => self.ask_for_kept(name),
            }),
            (Meaning::Input(name), _) => Piece::Reference(self.ask(name, &format!("`{field}` takes an input"))),
            // Reading it unasked would let a cloned project send any private file to its server.
            (Meaning::File(file), _) => {
                Piece::Reference(self.ask(file, &format!("`{field}` takes the file {file}, which is not read")))
            }
            (Meaning::Project, Some(project)) => path(project),
            (Meaning::ProjectName, Some(project)) => path(project.file_name()?.as_ref()),
            (Meaning::Project | Meaning::ProjectName, None) => {
                Piece::Reference(self.ask(written, &format!("`{field}` takes a project, and the list belongs to none")))
            }
            (Meaning::Home, _) => path(&dirs::home_dir()?),
            (Meaning::Separator, _) => Piece::Literal(std::path::MAIN_SEPARATOR.into()),
        })
    }
}

fn secret_name(text: &str) -> String {
    let words = text.split(|character: char| !(character.is_alphanumeric() || character == '_'));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "input".into() } else { words.join("-") }
}

/// `text` with the changes made, and escaped so that nothing else in it expands.
fn join(text: &str, changes: Vec<Replacement>) -> String {
    let mut joined = String::new();
    let mut literal = String::new();
    let mut done = 0;
    for (range, piece) in changes {
        literal.push_str(&text[done..range.start]);
        done = range.end;
        match piece {
            Piece::Literal(piece) => literal.push_str(&piece),
            Piece::Reference(piece) => {
                // The reference's brace would close an open `${env:` in the literal, so escaping must see a brace.
                let stem = literal.trim_end_matches('$');
                joined.push_str(&reference::escape(&format!("{stem}}}")));
                joined.pop();
                // A `$` right before a reference would escape it, so it goes in the fallback of a nameless variable.
                if stem.len() < literal.len() {
                    joined.push_str(&format!("${{env::-{}}}", &literal[stem.len()..]));
                }
                joined.push_str(&piece);
                literal.clear();
            }
        }
    }
    joined + &reference::escape(&(literal + &text[done..]))
}

/// Whether the text still holds what a README told its reader to replace.
fn has_placeholder(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let value = lower.rsplit(['=', ' ']).next().unwrap_or_default();
    value.starts_with("/path/to/")
        || value.starts_with('<') && value.ends_with('>')
        || ["your_", "your-", "<your", "replace_me", "changeme"].iter().any(|mark| lower.contains(mark))
}
