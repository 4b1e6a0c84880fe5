//! Turns one entry of any dialect into a row. Each key that is not taken over gets a note.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::dialect::GENERIC;
use super::fields::{SkipReason, UnreadFields, bare_text, is_empty, texts};
use super::roots::ListEntry;
use super::values::Values;
use super::variables::Form;
use super::{ImportAction, ImportedServer, restrictions, security, sign_in, timeouts};
use crate::model::ordered::Value;
use crate::policy::is_valid_name;
use crate::settings::{RESTRICTING_FIELDS, field_meant_by, reference};
use crate::{Entries, Entry, ServerRow, Transport};

// Of two keys in one entry, the earlier here wins.
pub(super) const COMMAND_KEYS: &[&str] = &["command", "cmd", "command.path", "transport.command"];
pub(super) const URL_KEYS: &[&str] = &["httpUrl", "baseUrl", "serverUrl", "url", "uri", "transport.url"];
const ENV_KEYS: &[&str] = &["env", "envs", "environment", "command.env", "transport.env"];
const HEADER_KEYS: &[&str] = &["headers", "http_headers", "requestOptions.headers", "transport.headers"];
const APPROVAL_KEYS: &[&str] = &["alwaysAllow", "autoApprove", "trust"];

pub(super) fn read(listed: &ListEntry, values: &mut Values) -> Result<(ServerRow, ImportedServer), SkipReason> {
    let mut fields = UnreadFields::of(listed.entry)?;
    let mut row = ServerRow { title: Some(listed.title.clone()), ..ServerRow::default() };
    let mut name = listed.title.clone();
    if values.dialect.id == GENERIC.id {
        name = fields.text(&["name"])?.unwrap_or(name);
        row.title = fields.text(&["title"])?.or(row.title);
        values.secrets.extend(fields.entries(&["secrets"], &mut Vec::new())?);
    } else if fields.0.get("name").is_some_and(|inner| *inner == *name) {
        fields.take(&["name"]);
    }
    row.name = is_valid_name(&name).then_some(name);
    restrictions::read(&mut fields, values, &mut row)?;
    timeouts::read(&mut fields, values, &mut row);

    let mut preview = ImportedServer {
        name: String::new(),
        title: row.title.clone().unwrap_or_default(),
        enabled: row.enabled,
        transport: Transport::Stdio,
        command: None,
        args: None,
        cwd: None,
        url: None,
        env: Vec::new(),
        headers: Vec::new(),
        details: IndexMap::new(),
        action: ImportAction::Add,
    };
    let transport = transport(&mut fields)?;
    let has_command = fields.has(COMMAND_KEYS);
    if fields.has(URL_KEYS) && !(has_command && matches!(transport, None | Some(Transport::Stdio))) {
        remote(&mut fields, transport, values, &mut row, &mut preview)?;
    } else if has_command {
        local(&mut fields, values, &mut row, &mut preview)?;
    } else {
        return Err("it has neither a command nor an address".into());
    }
    preview.env = row.env.keys().cloned().collect();
    preview.headers = row.headers.keys().cloned().collect();
    row.secrets = std::mem::take(&mut values.secrets);
    for (key, value) in fields.0.into_iter().filter(|(_, value)| !is_empty(value)) {
        if APPROVAL_KEYS.contains(&key.as_str()) {
            values.note(format!("`{key}` is not carried over; calls need approval here"));
        } else if let Some(field) = field_meant_by(&key).filter(|field| RESTRICTING_FIELDS.contains(field)) {
            // Dropping it would give the model what the list meant to keep from it.
            values.note(format!("`{key}` looks like `{field}`, so the server does not run until that is corrected"));
            row.other.insert(key, serde_json::json!(value));
        } else {
            values.note(format!("`{key}` is not carried over"));
        }
    }
    Ok((row, preview))
}

fn transport(fields: &mut UnreadFields) -> Result<Option<Transport>, SkipReason> {
    let Some(kind) = fields.text(&["type", "transport", "transportType", "transport.type"])? else { return Ok(None) };
    match kind.trim().to_lowercase().replace(['-', '_'], "").as_str() {
        "stdio" | "local" => Ok(Some(Transport::Stdio)),
        "http" | "streamablehttp" => Ok(Some(Transport::Http)),
        "sse" => Ok(Some(Transport::Sse)),
        "remote" => Ok(None),
        _ => Err(format!("its type is `{kind}`, which is not a server that toolberth can reach")),
    }
}

fn local(
    fields: &mut UnreadFields,
    values: &mut Values,
    row: &mut ServerRow,
    preview: &mut ImportedServer,
) -> Result<(), SkipReason> {
    let mut words = fields.texts(COMMAND_KEYS)?.unwrap_or_default();
    if let Some(command) = words.first_mut() {
        *command = command.trim().into();
    }
    match fields.take(&["args", "command.args", "transport.args"]) {
        Some((key, Value::String(text))) if text.trim().contains(' ') => {
            return Err(format!("`{key}` is one text, and must be a list with an item for each argument"));
        }
        Some((key, args)) => words.extend(texts(key, &args)?),
        None => {}
    }
    let command = values.conceal("command", &words[0], "");
    row.command = Some(command.stored);
    preview.command = Some(command.shown);
    let mut shown_args = Vec::new();
    for (previous, word) in words.iter().zip(&words[1..]) {
        let argument = values.conceal("args", word, previous);
        row.args.push(argument.stored);
        shown_args.push(argument.shown);
    }
    preview.args = Some(shown_args);
    row.cwd = working_folder(fields.text(&["cwd", "transport.cwd"])?, &words, values);
    preview.cwd = row.cwd.clone();

    row.env = translated(fields, ENV_KEYS, "env", values)?;
    for name in passed_variables(fields, values)? {
        row.env.entry(name.clone()).or_insert_with(|| if_set(&name));
    }
    for name in fields.texts(&["env_keys"])?.unwrap_or_default() {
        row.env.entry(name.clone()).or_insert_with(|| Entry::Text(values.ask_for_kept(&name)));
    }
    Ok(())
}

/// Codex's `env_vars`, in which each is a name or `{name, source}`.
fn passed_variables(fields: &mut UnreadFields, values: &mut Values) -> Result<Vec<String>, SkipReason> {
    let Some((key, given)) = fields.take(&["env_vars"]) else { return Ok(Vec::new()) };
    let mut names = Vec::new();
    for item in given.as_array().map_or(std::slice::from_ref(&given), Vec::as_slice) {
        let name = item.as_str().or(item["name"].as_str()).ok_or_else(|| format!("`{key}` must be a list of names"))?;
        if item["source"].is_null() || item["source"] == "local" {
            names.push(name.to_owned());
        } else {
            values.note(format!("`{name}` in `{key}` is not carried over, because it is another machine's"));
        }
    }
    Ok(names)
}

/// A variable or header that is left out while the variable `name` is not set.
fn if_set(name: &str) -> Entry {
    Entry::Text(format!("${{env:{name}?}}"))
}

/// A project's servers run in the project. Those of another file run beside it if they name something there.
pub(super) fn working_folder(written: Option<String>, words: &[String], values: &mut Values) -> Option<String> {
    let Some(written) = written else {
        let is_beside = |folder: &Path, index: usize, word: &String| {
            let is_path = index > 0 || word.contains(['/', '\\']);
            is_path && !word.is_empty() && Path::new(word).is_relative() && folder.join(word).exists()
        };
        let needs = |folder: &&Path| words.iter().enumerate().any(|(index, word)| is_beside(folder, index, word));
        return values.project.or(values.folder.filter(needs)).map(escaped);
    };
    Some(anchored("cwd", &written, values))
}

/// A path of the list, which no longer depends on the folder that the app runs in.
pub(super) fn anchored(field: &str, written: &str, values: &mut Values) -> String {
    let path = values.translate(field, written);
    let is_anchored = path.starts_with(['/', '\\', '~', '$']) || path.get(1..2) == Some(":");
    match values.project.or(values.folder) {
        Some(base) if !is_anchored => {
            let joined: PathBuf = Path::new(&escaped(base)).join(path).components().collect();
            joined.to_string_lossy().into_owned()
        }
        _ => path,
    }
}

fn escaped(folder: &Path) -> String {
    reference::escape(&folder.to_string_lossy())
}

fn remote(
    fields: &mut UnreadFields,
    transport: Option<Transport>,
    values: &mut Values,
    row: &mut ServerRow,
    preview: &mut ImportedServer,
) -> Result<(), SkipReason> {
    let transport = if fields.has(&["httpUrl"]) { Some(Transport::Http) } else { transport };
    let url = fields.text(URL_KEYS)?.unwrap_or_default();
    let url = url.trim();
    // The rest of an address can be checked only once its variables are expanded.
    if let Some((scheme, _)) = url.split_once("://")
        && scheme.chars().all(|character| character.is_ascii_alphabetic())
        && !["http", "https"].contains(&&*scheme.to_lowercase())
    {
        return Err(format!("its address starts with `{scheme}:`, and only `http:` and `https:` can be reached"));
    }
    if values.dialect.forms.contains(&Form::Own) {
        values.own.extend(fields.texts(&["env_keys"])?.into_iter().flatten().map(|name| (name, None)));
        let given = fields.entries(ENV_KEYS, &mut Vec::new())?;
        values.own.extend(given.into_iter().map(|(name, value)| (name, bare_text(value))));
    }
    let usual = Transport::usual_for(url);
    preview.transport = transport.filter(|transport| *transport != Transport::Stdio).unwrap_or(usual);
    row.transport = Some(preview.transport);
    let url = values.conceal("url", url, "");
    row.url = Some(url.stored);
    preview.url = Some(url.shown);

    row.headers = translated(fields, HEADER_KEYS, "headers", values)?;
    for (header, variable) in fields.entries(&["env_http_headers"], &mut Vec::new())? {
        row.headers.extend(bare_text(variable).map(|name| (header, if_set(&name))));
    }
    if let Some(name) = fields.text(&["bearer_token_env_var"])? {
        row.headers.insert("Authorization".into(), Entry::Text(format!("Bearer ${{env:{name}}}")));
    }
    sign_in::read(fields, values, row)?;
    security::read(fields, values, row)
}

fn translated(
    fields: &mut UnreadFields,
    keys: &[&'static str],
    field: &str,
    values: &mut Values,
) -> Result<Entries, SkipReason> {
    let mut dropped = Vec::new();
    let mut entries = fields.entries(keys, &mut dropped)?;
    for name in dropped {
        values.note(format!("`{field}.{name}` is not carried over, because its value is not a text"));
    }
    for (name, entry) in &mut entries {
        if let Entry::Text(text) | Entry::Plain(text) = entry {
            *text = values.translate(&format!("{field}.{name}"), text);
        }
    }
    Ok(entries)
}
