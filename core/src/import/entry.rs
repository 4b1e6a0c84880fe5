//! Turns one entry of any dialect into a row. Each key that is not taken over gets a note.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;

use super::dialect::GENERIC;
use super::roots::ListEntry;
use super::values::Values;
use super::variables::{self, Form};
use super::{ImportAction, ImportedServer};
use crate::config::scalar;
use crate::model::ordered::{Map, Value};
use crate::policy::is_valid_name;
use crate::settings::{RESTRICTING_FIELDS, field_meant_by, reference};
use crate::{Entries, Entry, OAuth, ServerRow, Transport, Trust};

// Of two keys in one entry, the earlier here wins.
pub(super) const COMMAND_KEYS: &[&str] = &["command", "cmd", "command.path", "transport.command"];
pub(super) const URL_KEYS: &[&str] = &["httpUrl", "baseUrl", "serverUrl", "url", "uri", "transport.url"];
const ENV_KEYS: &[&str] = &["env", "envs", "environment", "command.env", "transport.env"];
const HEADER_KEYS: &[&str] = &["headers", "http_headers", "requestOptions.headers", "transport.headers"];
/// Keys whose members are read as `key.member`.
const GROUPS: &[&str] = &["command", "transport", "requestOptions", "oauth", "auth"];
const APPROVAL_KEYS: &[&str] = &["alwaysAllow", "autoApprove", "trust", "disabledAutoApproveTools"];

type SkipReason = String;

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
    row.enabled = is_on(&mut fields, values);
    row.enabled_tools = fields.texts(&["enabled_tools", "enabledTools", "includeTools"])?;
    // For Goose alone, an empty list allows every tool.
    row.enabled_tools = row.enabled_tools.or(fields.texts(&["available_tools"])?.filter(|tools| !tools.is_empty()));
    for key in ["disabled_tools", "disabledTools", "excludeTools"] {
        row.disabled_tools.extend(fields.texts(&[key])?.unwrap_or_default());
    }

    row.tool_trust = tool_trust(&mut fields, values)?;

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

/// A list can restrict tools, but it cannot approve them.
fn tool_trust(fields: &mut UnreadFields, values: &mut Values) -> Result<IndexMap<String, Trust>, SkipReason> {
    let Some((key, given)) = fields.take(&["tool_trust"]) else { return Ok(IndexMap::new()) };
    let mut entries = IndexMap::<String, Trust>::deserialize(given)
        .map_err(|_| format!("`{key}` must be a map from tools to `ask` or `never`"))?;
    if entries.values().any(|trust| *trust == Trust::Always) {
        values.note(format!("`always` in `{key}` is not carried over; calls need approval here"));
    }
    entries.retain(|_, trust| *trust != Trust::Always);
    Ok(entries)
}

/// The value of a variable that was given as a bare text, and not as `{"plain": …}`.
fn bare_text(entry: Entry) -> Option<String> {
    if let Entry::Text(text) = entry { Some(text) } else { None }
}

fn is_on(fields: &mut UnreadFields, values: &mut Values) -> bool {
    let mut is_on = true;
    for (key, means_on) in [("enabled", true), ("isActive", true), ("disabled", false)] {
        let Some((_, value)) = fields.take(&[key]) else { continue };
        is_on &= match scalar(&value).unwrap_or_default().trim().to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => means_on,
            "false" | "no" | "off" | "0" => !means_on,
            _ => {
                values.note(format!("`{key}` is neither true nor false, so the server is off"));
                false
            }
        };
    }
    is_on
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
    for name in fields.texts(&["env_vars"])?.unwrap_or_default() {
        row.env.entry(name.clone()).or_insert_with(|| Entry::Text(format!("${{env:{name}}}")));
    }
    for name in fields.texts(&["env_keys"])?.unwrap_or_default() {
        let why = format!("{} keeps `{name}` elsewhere", values.dialect.app);
        row.env.entry(name.clone()).or_insert_with(|| Entry::Text(values.ask(&name, &why)));
    }
    Ok(())
}

/// A project's servers run in the project. Those of another file run beside it if they name something there.
pub(super) fn working_folder(written: Option<String>, words: &[String], values: &mut Values) -> Option<String> {
    let escaped = |folder: &Path| reference::escape(&folder.to_string_lossy());
    let base = values.project.or(values.folder);
    let Some(written) = written else {
        let is_beside = |folder: &Path, index: usize, word: &String| {
            let is_path = index > 0 || word.contains(['/', '\\']);
            is_path && !word.is_empty() && Path::new(word).is_relative() && folder.join(word).exists()
        };
        let needs = |folder: &&Path| words.iter().enumerate().any(|(index, word)| is_beside(folder, index, word));
        return values.project.or(values.folder.filter(needs)).map(escaped);
    };
    let cwd = values.translate("cwd", &written);
    let is_anchored = cwd.starts_with(['/', '\\', '~', '$']) || cwd.get(1..2) == Some(":");
    match base {
        Some(base) if !is_anchored => {
            let joined: PathBuf = Path::new(&escaped(base)).join(cwd).components().collect();
            Some(joined.to_string_lossy().into_owned())
        }
        _ => Some(cwd),
    }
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
        row.headers.extend(bare_text(variable).map(|name| (header, Entry::Text(format!("${{env:{name}}}")))));
    }
    if let Some(name) = fields.text(&["bearer_token_env_var"])? {
        row.headers.insert("Authorization".into(), Entry::Text(format!("Bearer ${{env:{name}}}")));
    }
    row.oauth = oauth(fields, values)?;
    Ok(())
}

fn oauth(fields: &mut UnreadFields, values: &mut Values) -> Result<Option<OAuth>, SkipReason> {
    let secret = fields.text(&["oauth.client_secret", "oauth.clientSecret", "auth.CLIENT_SECRET"])?;
    let scopes = fields.texts(&["oauth.scopes", "oauth.scope", "auth.scopes", "scopes"])?.unwrap_or_default();
    let port = fields.text(&["oauth.callbackPort"])?;
    let oauth = OAuth {
        client_id: fields.text(&["oauth.client_id", "oauth.clientId", "auth.CLIENT_ID"])?,
        client_secret: secret.map(|secret| Entry::Text(values.translate("oauth.client_secret", &secret))),
        client_metadata_url: fields.text(&["oauth.client_metadata_url"])?,
        scopes: scopes.iter().flat_map(|scopes| scopes.split_whitespace()).map(str::to_owned).collect(),
        redirect_uri: fields
            .text(&["oauth.redirect_uri", "oauth.redirectUri"])?
            .or(port.map(|port| format!("http://localhost:{port}/callback"))),
        client_credentials: fields.text(&["oauth.client_credentials"])?.is_some_and(|flag| flag == "true"),
        ..OAuth::default()
    };
    if oauth.client_id.as_ref().is_some_and(|id| !variables::find(id, values.dialect.forms).is_empty()) {
        values.note("`oauth.client_id` holds a variable, which is not expanded there; write the id itself".into());
    }
    Ok(Some(oauth).filter(|oauth| *oauth != OAuth::default()))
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

/// A value whose loss changes nothing.
fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}

/// A list of texts, where one text is a list of one.
fn texts(key: &str, value: &Value) -> Result<Vec<String>, SkipReason> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(scalar).collect::<Option<_>>().ok_or_else(|| format!("`{key}` must be a list of texts"))
}

/// The keys of an entry that are not yet read.
struct UnreadFields(Map<String, Value>);

impl UnreadFields {
    fn of(entry: &Value) -> Result<Self, SkipReason> {
        let mut fields = Map::new();
        for (key, value) in entry.as_object().ok_or("it is not an entry with a command or an address")? {
            match value {
                Value::Object(group) if GROUPS.contains(&key.as_str()) => {
                    fields.extend(group.iter().map(|(name, value)| (format!("{key}.{name}"), value.clone())))
                }
                _ => _ = fields.insert(key.clone(), value.clone()),
            }
        }
        Ok(Self(fields))
    }

    fn has(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.0.get(*key).is_some_and(|value| !is_empty(value)))
    }

    /// The first of these keys that has a value. An empty list counts only if nothing else is there.
    fn take(&mut self, keys: &[&'static str]) -> Option<(&'static str, Value)> {
        let empty_list = || keys.iter().find(|key| self.0.get(**key).is_some_and(Value::is_array));
        let key = keys.iter().find(|key| self.has(&[key])).or_else(empty_list)?;
        Some((key, self.0.shift_remove(*key)?))
    }

    fn text(&mut self, keys: &[&'static str]) -> Result<Option<String>, SkipReason> {
        self.take(keys).map(|(key, value)| scalar(&value).ok_or_else(|| format!("`{key}` must be a text"))).transpose()
    }

    fn texts(&mut self, keys: &[&'static str]) -> Result<Option<Vec<String>>, SkipReason> {
        self.take(keys).map(|(key, value)| texts(key, &value)).transpose()
    }

    /// `dropped` gets the names whose values are not texts.
    fn entries(&mut self, keys: &[&'static str], dropped: &mut Vec<String>) -> Result<Entries, SkipReason> {
        let members = match self.take(keys) {
            Some((_, Value::Object(members))) => members,
            Some((key, value)) if !is_empty(&value) => {
                return Err(format!("`{key}` must be a map from names to texts"));
            }
            _ => Map::new(),
        };
        let mut entries = Entries::new();
        for (name, value) in members {
            match Entry::deserialize(value) {
                Ok(entry @ (Entry::Text(_) | Entry::Plain(_))) => _ = entries.insert(name, entry),
                _ => dropped.push(name),
            }
        }
        Ok(entries)
    }
}
