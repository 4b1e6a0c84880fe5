//! Decides which of a list's rows to add, and under which names. `host` then stores them or shows a preview.

use std::collections::{HashMap, HashSet};

use super::dialect::GENERIC;
use super::{ImportAction, ImportReport, Reading, security};
use crate::policy::Namer;
use crate::settings::reference::{self, Part};
use crate::{Entry, ServerRow};

pub(crate) struct Plan {
    pub additions: Vec<ServerRow>,
    pub report: ImportReport,
}

/// A row is already there if one with its title or name runs the same thing. Secrets cannot be compared, and two
/// titles for one command are how people keep two accounts apart.
fn identities(row: &ServerRow) -> impl Iterator<Item = (String, [Option<String>; 3], Vec<String>)> {
    let target = [row.command.clone(), row.cwd.clone(), row.url.clone()];
    row.title.iter().chain(&row.name).map(move |label| (label.to_lowercase(), target.clone(), row.args.clone()))
}

pub(crate) fn plan(reading: Reading, existing: &[ServerRow], allow_commands: bool) -> Plan {
    let Reading { mut rows, mut notes, mut previews, dialect } = reading;
    let present: HashMap<_, _> = existing.iter().flat_map(|row| identities(row).map(move |key| (key, row))).collect();
    let mut taken: HashSet<_> = existing.iter().flat_map(|row| &row.name).map(|name| name.to_lowercase()).collect();

    // Names that the list gives come first, so that a derived one never takes their place.
    for (row, preview) in rows.iter_mut().zip(&mut previews) {
        let title = &preview.title;
        let twin = identities(row).find_map(|key| present.get(&key));
        if let Some(twin) = twin {
            preview.action = ImportAction::Present;
            preview.name = twin.name.clone().unwrap_or_default();
        } else if !allow_commands && let Some(need) = needs_permission(row) {
            preview.action = ImportAction::NotAllowed;
            notes.push(format!("`{title}` is skipped: it {need}, and this app does not set `allow_commands`."));
        } else if let Some(name) = &row.name
            && taken.insert(name.to_lowercase())
        {
            preview.name.clone_from(name);
        }
    }
    let mut additions = Vec::new();
    let mut namer = Namer::default();
    for (mut row, preview) in rows.into_iter().zip(&mut previews) {
        if preview.name.is_empty() {
            preview.name = namer.derive(row.name.as_ref().unwrap_or(&preview.title), |name| taken.contains(name));
        }
        if preview.action == ImportAction::Add {
            if let Some(wanted) = row.name.replace(preview.name.clone()).filter(|wanted| *wanted != preview.name) {
                notes
                    .push(format!("`{}` is named `{}`, as another server is `{wanted}`.", preview.title, preview.name));
            }
            // No app stands behind such a list, and it may be a stranger's.
            if dialect.id == GENERIC.id
                && row.enabled
                && let Some(field) = security::needs_consent(&row)
            {
                (row.enabled, preview.enabled) = (false, false);
                let title = &preview.title;
                notes
                    .push(format!("`{title}`: `{field}` changes whom it trusts, so an import stores it switched off."));
            }
            taken.insert(preview.name.to_lowercase());
            additions.push(row);
        }
    }
    Plan { additions, report: ImportReport { servers: previews, notes, dialect: dialect.id.into() } }
}

fn needs_permission(row: &ServerRow) -> Option<&'static str> {
    if row.command.is_some() {
        return Some("runs a command");
    }
    let client_secret = row.oauth.iter().flat_map(|oauth| &oauth.client_secret);
    let texts = row.headers.values().chain(client_secret).chain(&row.client_key).filter_map(Entry::text);
    let texts = texts.chain(&row.ca_file).chain(&row.client_cert);
    let mut parts = row.url.iter().chain(texts).flat_map(|text| reference::parts(text));
    let reads_environment = parts.any(|part| matches!(part, Part::Env { .. }));
    reads_environment.then_some("reads the environment")
}
