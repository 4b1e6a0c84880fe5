//! Finds the variables in a text, in each of the ways that apps write them. `values` translates them.

use std::ops::Range;

/// Longer than any real variable. It keeps a text with many unclosed ones linear.
const LONGEST: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// `${env:X}`
    Env,
    /// `${X}` and `${X:-fallback}`
    Braced,
    /// `$X`, which stays as written while `X` is not set.
    Bare,
    /// `$X` and `${X}`, from the entry's own variables.
    Own,
    /// `${input:id}`, and whatever else only a running editor can answer.
    Input,
    /// `${workspaceFolder}`, `${userHome}` and their like.
    Editor,
    /// `${workspaceFolder}` alone.
    Workspace,
    /// `${X}` in a variable's value, for a secret that the app keeps.
    Kept,
    /// `{{X}}`, which the app fills in for each user.
    PerUser,
    /// `${file:path}`
    File,
    /// `{env:X}` and `{file:path}`
    OpenCode,
    /// `${{ secrets.X }}` and `${{ inputs.X }}`
    Mustache,
    /// toolberth's own references.
    Native,
}

pub(super) enum Meaning<'a> {
    /// `X` or `X:-fallback`, from the environment.
    Env(&'a str),
    /// From the environment, or else the text as written.
    EnvOrText(&'a str),
    Own(&'a str),
    Kept(&'a str),
    /// A value that the person has to give.
    Input(&'a str),
    File(&'a str),
    Project,
    ProjectName,
    Home,
    Separator,
    /// Already as toolberth writes it.
    Native,
}

/// The variables of these forms in `text`, in order.
pub(super) fn find<'a>(text: &'a str, forms: &[Form]) -> Vec<(Range<usize>, Meaning<'a>)> {
    let mut found = Vec::new();
    let mut done = 0;
    for (start, _) in text.match_indices(['$', '{']) {
        let rest = &text[start..text.floor_char_boundary(start + LONGEST)];
        if start >= done
            && let Some((length, meaning)) = forms.iter().find_map(|form| form.parse(rest))
        {
            done = start + length;
            found.push((start..done, meaning));
        }
    }
    found
}

impl Form {
    /// The length and the meaning of the variable that `text` starts with.
    fn parse(self, text: &str) -> Option<(usize, Meaning<'_>)> {
        let between = |open: &str, close: &str| {
            let (inside, _) = text.strip_prefix(open)?.split_once(close)?;
            Some((open.len() + inside.len() + close.len(), inside))
        };
        let bare = || {
            let name = text.strip_prefix('$')?.split(|next: char| !is_name_character(next)).next()?;
            is_name(name).then_some((name.len() + 1, name))
        };
        let (length, inside) = match self {
            Self::Bare => bare()?,
            Self::Own => bare().or_else(|| between("${", "}"))?,
            Self::OpenCode => between("{", "}")?,
            Self::PerUser => between("{{", "}}")?,
            Self::Mustache => between("${{", "}}")?,
            Self::Native => between("$${", "}").or_else(|| between("${", "}"))?,
            _ => between("${", "}")?,
        };
        let meaning = match (self, inside.split_once(':')) {
            (Self::Env | Self::OpenCode, Some(("env", name))) if !name.trim().is_empty() => Meaning::Env(name.trim()),
            (Self::File | Self::OpenCode, Some(("file", path))) => Meaning::File(path),
            (Self::Native, Some(("env" | "secret", _))) => Meaning::Native,
            (Self::Input, Some(("input" | "config" | "command", name))) => Meaning::Input(name),
            (Self::Braced, None) if inside == "CLAUDE_PLUGIN_ROOT" => Meaning::Project,
            (Self::Bare, _) => Meaning::EnvOrText(inside),
            (Self::Kept, None) if is_name(inside) => Meaning::Kept(inside),
            (Self::PerUser, None) if is_name(inside) => Meaning::Input(inside),
            (Self::Workspace, None) if inside == "workspaceFolder" => Meaning::Project,
            (Self::Braced, _) if is_name(inside.split(":-").next()?) => Meaning::Env(inside),
            (Self::Own, None) if is_name(inside) => Meaning::Own(inside),
            (Self::Mustache, _) => match inside.trim().split_once('.')? {
                ("secrets" | "inputs", name) => Meaning::Input(name),
                _ => return None,
            },
            (Self::Editor, None) => match inside {
                "workspaceFolder" | "workspaceRoot" => Meaning::Project,
                "workspaceFolderBasename" => Meaning::ProjectName,
                "userHome" => Meaning::Home,
                "pathSeparator" | "/" => Meaning::Separator,
                _ => return None,
            },
            _ => return None,
        };
        Some((length, meaning))
    }
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_name_character)
}
