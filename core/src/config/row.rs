//! A server as an app or a person describes it. A row may be half typed, so reading one never fails.

use std::fmt;
use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::options::FOREVER;
use super::{Entries, Entry, InOrder, OAuth, scalar, take, to_ordered, to_public};
use crate::model::ordered::{Map, Value, json};
use crate::model::shape;
use crate::policy::is_valid_name;
use crate::{Error, Json, Trust, words};

/// How to reach a server's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Transport {
    /// A child process.
    Stdio,
    /// Streamable HTTP.
    #[serde(alias = "streamable-http", alias = "streamable_http", alias = "streamableHttp")]
    Http,
    /// The HTTP+SSE transport of 2024.
    Sse,
}

impl Transport {
    /// What to try first for an address that comes without a transport.
    pub(crate) fn usual_for(url: &str) -> Self {
        let path = url.split(['?', '#']).next().unwrap_or_default();
        if path.trim_end_matches('/').ends_with("/sse") { Self::Sse } else { Self::Http }
    }
}

/// One server: either `command` with `args`, `env` and `cwd`, or `url` with `headers`, `transport` and `oauth`.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "InOrder<Map<String, Value>>")]
#[schemars(!from, extend("x-kind" = "edited"))]
pub struct ServerRow {
    /// Stays the same through a rename. Leave it out to add a new row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// What the model and `@name` see. Derived from the title if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What people see.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// A row that is off is kept and skipped.
    pub enabled: bool,
    /// Whether the model's calls need approval.
    pub trust: Trust,
    /// The trust of single tools, by name or `*` pattern. The strictest match replaces `trust`, unless that is `Never`.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub tool_trust: IndexMap<String, Trust>,
    /// If given, the only tools that the model gets, by name or `*` pattern.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled_tools: Option<Vec<String>>,
    /// Tools that the model never gets, by name or `*` pattern.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub disabled_tools: Vec<String>,
    /// The program to run. It is never split on spaces, and no shell is involved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Its arguments.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// Its environment, on top of a small base set.
    #[serde(skip_serializing_if = "Entries::is_empty")]
    pub env: Entries,
    /// Its working folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The address to reach.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Headers for every request.
    #[serde(skip_serializing_if = "Entries::is_empty")]
    pub headers: Entries,
    /// The transport to try first. The other is tried if the server refuses it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transport: Option<Transport>,
    /// How to sign in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oauth: Option<OAuth>,
    /// A PEM file of certificates to trust beside the system's, such as a company's own authority.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_file: Option<String>,
    /// A PEM file with the certificate to show to a server that asks for one, and any that link it to its authority.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_cert: Option<String>,
    /// That certificate's private key, as PEM text or the path of a PEM file. Leave it out if `client_cert` holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_key: Option<Entry>,
    /// Lets credentials travel over plain `http:` to an address that is neither this machine nor a private network.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub allow_http: bool,
    /// Replaces the host's `call_timeout`.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_seconds")]
    #[schemars(with = "Option<shape::Seconds>")]
    pub call_timeout: Option<Duration>,
    /// Replaces the host's `connect_timeout`.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_seconds")]
    #[schemars(with = "Option<shape::Seconds>")]
    pub connect_timeout: Option<Duration>,
    /// Replaces the host's `idle_timeout`.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_seconds")]
    #[schemars(with = "Option<shape::Seconds>")]
    pub idle_timeout: Option<Duration>,
    /// The values of `${secret:NAME}` references.
    #[serde(skip_serializing_if = "Entries::is_empty")]
    pub secrets: Entries,
    /// For checking, testing or saving: carries the stored secrets over to a new address or command. It is not stored.
    #[serde(skip_serializing)]
    pub keep_secrets: bool,
    /// Keys that toolberth does not know, and known ones of the wrong type. Both survive a rewrite.
    #[serde(flatten)]
    #[schemars(skip)]
    pub other: serde_json::Map<String, serde_json::Value>,
}

impl Default for ServerRow {
    fn default() -> Self {
        Self::from_fields(Map::new())
    }
}

impl ServerRow {
    /// A server that runs as a child process.
    pub fn command(name: &str, command: &str, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let args = args.into_iter().map(Into::into).collect();
        Self { command: Some(command.into()), args, ..Self::default() }.keyed(name)
    }

    /// A server at an address.
    pub fn url(name: &str, url: &str) -> Self {
        Self { url: Some(url.into()), ..Self::default() }.keyed(name)
    }

    /// Takes the key of an `mcpServers` entry as the name, or as the title if it cannot be one.
    pub(crate) fn keyed(mut self, key: &str) -> Self {
        let field = if is_valid_name(key) { &mut self.name } else { &mut self.title };
        field.get_or_insert_with(|| key.into());
        self
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (String, &Entry)> {
        let client_secret = self.oauth.as_ref().and_then(|oauth| oauth.client_secret.as_ref());
        labelled([&self.env, &self.headers, &self.secrets], client_secret, self.client_key.as_ref())
    }

    /// Every value that may be a secret, under a key such as `env.TOKEN` that is unique in the row.
    pub fn entries_mut(&mut self) -> impl Iterator<Item = (String, &mut Entry)> {
        let client_secret = self.oauth.as_mut().and_then(|oauth| oauth.client_secret.as_mut());
        labelled([&mut self.env, &mut self.headers, &mut self.secrets], client_secret, self.client_key.as_mut())
    }

    /// Tells whether the row refers to a `${secret:NAME}`. The secrets' own values are never expanded.
    pub(crate) fn secret_references(&self) -> impl Fn(&str) -> bool + use<> {
        let json = Json::of(&Self { secrets: Entries::new(), ..self.clone() });
        move |name| json.as_str().contains(&format!("${{secret:{name}}}"))
    }

    /// Sets the entry that `key` names, by its label or its bare name. Only a label can add one that nothing refers to.
    pub(crate) fn set_secret(&mut self, key: &str, value: String) -> crate::Result<()> {
        let is_awaited = self.secrets.contains_key(key) || self.secret_references()(key);
        let key = if is_awaited { &format!("secrets.{key}") } else { key };
        let is_named = |label: &str| {
            label == key
                || label.starts_with("headers.") && label.eq_ignore_ascii_case(key)
                || label.split_once('.').is_some_and(|(_, name)| name.eq_ignore_ascii_case(key))
        };
        if let Some((_, entry)) = self.entries_mut().find(|(label, _)| is_named(label)) {
            *entry = Entry::Text(value);
            return Ok(());
        }
        let (entries, name) = match key.split_once('.') {
            Some(("env", name)) => (&mut self.env, name),
            Some(("headers", name)) => (&mut self.headers, name),
            Some(("secrets", name)) => (&mut self.secrets, name),
            None if key == "client_key" => {
                self.client_key = Some(Entry::Text(value));
                return Ok(());
            }
            _ => {
                let labels: Vec<_> = self.entries().map(|(label, _)| label).collect();
                let unknown = Error::not_found("secret", key, labels.iter().map(String::as_str));
                let hint = words::secrets::how_to_add(unknown.hint().unwrap_or_default(), key);
                return Err(unknown.advise(hint));
            }
        };
        entries.insert(name.into(), Entry::Text(value));
        Ok(())
    }
}

fn labelled<'a, E>(
    maps: [impl IntoIterator<Item = (&'a String, E)>; 3],
    client_secret: Option<E>,
    client_key: Option<E>,
) -> impl Iterator<Item = (String, E)> {
    let fields = ["env", "headers", "secrets"].into_iter().zip(maps);
    let entries =
        fields.flat_map(|(field, map)| map.into_iter().map(move |(name, entry)| (format!("{field}.{name}"), entry)));
    let singles = [("oauth.client_secret", client_secret), ("client_key", client_key)];
    entries.chain(singles.into_iter().filter_map(|(label, entry)| Some((label.to_owned(), entry?))))
}

/// An editor's empty text field means "not given", and pasting brings spaces along.
fn take_text(fields: &mut Map<String, Value>, key: &str) -> Option<String> {
    take::<String>(fields, key).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// Zero and less are left to be reported: some apps mean "no limit" by them, and here nothing would ever get done.
fn take_seconds(fields: &mut Map<String, Value>, key: &str) -> Option<Duration> {
    if fields.get(key)?.as_f64().is_some_and(|seconds| seconds <= 0.0) {
        return None;
    }
    take::<f64>(fields, key).map(|seconds| Duration::from_secs_f64(seconds.min(FOREVER.as_secs_f64())))
}

/// A whole number stays one, as a person would type it.
fn as_seconds<S: Serializer>(duration: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
    match duration.unwrap_or_default() {
        whole if whole.subsec_nanos() == 0 => serializer.serialize_u64(whole.as_secs()),
        other => serializer.serialize_f64(other.as_secs_f64()),
    }
}

impl ServerRow {
    /// The row as a JSON object.
    pub(crate) fn to_fields(&self) -> Map<String, Value> {
        match json!(self) {
            Value::Object(fields) => fields,
            _ => unreachable!("a struct is written as an object"),
        }
    }

    /// Reads a JSON object. What is unknown or has the wrong type goes to `other`.
    pub(crate) fn from_fields(mut rest: Map<String, Value>) -> Self {
        let fields = &mut rest;
        if let Some(Value::Array(args)) = fields.get_mut("args") {
            for arg in args {
                if let Some(text) = scalar(arg) {
                    *arg = text.into();
                }
            }
        }
        Self {
            id: take_text(fields, "id"),
            name: take_text(fields, "name"),
            title: take_text(fields, "title"),
            command: take_text(fields, "command"),
            cwd: take_text(fields, "cwd"),
            url: take_text(fields, "url"),
            enabled: take(fields, "enabled").unwrap_or(true) & !take(fields, "disabled").unwrap_or(false),
            trust: take(fields, "trust").unwrap_or_default(),
            tool_trust: take(fields, "tool_trust").unwrap_or_default(),
            enabled_tools: take(fields, "enabled_tools"),
            disabled_tools: take(fields, "disabled_tools")
                .or_else(|| take(fields, "disabledTools"))
                .unwrap_or_default(),
            args: take(fields, "args").unwrap_or_default(),
            env: take(fields, "env").unwrap_or_default(),
            headers: take(fields, "headers").unwrap_or_default(),
            transport: take(fields, "transport").or(take(fields, "type")),
            oauth: take(fields, "oauth"),
            ca_file: take_text(fields, "ca_file"),
            client_cert: take_text(fields, "client_cert"),
            client_key: take(fields, "client_key").filter(|key| *key != Entry::Text(String::new())),
            allow_http: take(fields, "allow_http").unwrap_or_default(),
            call_timeout: take_seconds(fields, "call_timeout"),
            connect_timeout: take_seconds(fields, "connect_timeout"),
            idle_timeout: take_seconds(fields, "idle_timeout"),
            secrets: take(fields, "secrets").unwrap_or_default(),
            keep_secrets: take(fields, "keep_secrets").unwrap_or_default(),
            other: to_public(rest),
        }
    }
}

impl From<InOrder<Map<String, Value>>> for ServerRow {
    fn from(fields: InOrder<Map<String, Value>>) -> Self {
        Self::from_fields(fields.0)
    }
}

impl From<serde_json::Map<String, serde_json::Value>> for ServerRow {
    fn from(fields: serde_json::Map<String, serde_json::Value>) -> Self {
        Self::from_fields(to_ordered(&fields))
    }
}

/// Leaves out arguments, the address and unknown keys, where people also put secrets.
impl fmt::Debug for ServerRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, name, title, enabled, trust, command, env, headers, .. } = self;
        let mut row = f.debug_struct("ServerRow");
        row.field("id", id).field("name", name).field("title", title).field("enabled", enabled).field("trust", trust);
        row.field("command", command).field("env", env).field("headers", headers).finish_non_exhaustive()
    }
}
