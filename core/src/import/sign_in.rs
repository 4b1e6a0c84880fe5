//! An entry's settings for signing in, in each app's spelling.

use super::dialect::{GEMINI, GENERIC, LIBRECHAT};
use super::fields::{SkipReason, UnreadFields, bare_text};
use super::values::Values;
use super::variables::{self, Form};
use crate::config::scalar;
use crate::model::ordered::Value;
use crate::{Entry, OAuth, ServerRow};

const ID_KEYS: &[&str] = &["oauth.client_id", "oauth.clientId", "auth.CLIENT_ID", "oauthClientId", "client_id"];
const SCOPE_KEYS: &[&str] =
    &["oauth.scopes", "oauth.scope", "oauth.oauthScopes", "auth.scopes", "oauthScopes", "scopes"];
/// With these an app sends the client's secret to one place, whichever issuer the server names.
const PINNING_KEYS: &[&str] = &["oauth.token_url", "oauth.tokenUrl", "oauth.authServerMetadataUrl"];

pub(super) fn read(fields: &mut UnreadFields, values: &mut Values, row: &mut ServerRow) -> Result<(), SkipReason> {
    let scopes = fields.texts(SCOPE_KEYS)?.unwrap_or_default();
    let grant = fields.text(&["oauthGrantType"])?;
    let mut oauth = OAuth {
        client_id: fields.text(ID_KEYS)?,
        client_secret: client_secret(fields, values)?.map(Entry::Text),
        client_metadata_url: fields.text(&["oauth.client_metadata_url", "oauth.clientMetadataUrl"])?,
        scopes: scopes.iter().flat_map(|scopes| scopes.split_whitespace()).map(str::to_owned).collect(),
        redirect_uri: redirect_uri(fields)?,
        client_credentials: fields.flag(&["oauth.client_credentials"])
            || grant.as_deref() == Some("client_credentials"),
        ..OAuth::default()
    };
    read_departures(fields, values, &mut oauth)?;
    if oauth.client_id.as_ref().is_some_and(|id| !variables::find(id, values.dialect.forms).is_empty()) {
        values.note("`oauth.client_id` holds a variable, which is not expanded there; write the id itself".into());
    }
    if oauth.client_secret.is_some() && oauth.issuer.is_none() && fields.has(PINNING_KEYS) {
        row.enabled = false;
        values.note(
            "its client secret would go to any issuer that the server names, so it is off; set `oauth.issuer`".into(),
        );
    }
    row.oauth = Some(oauth).filter(|oauth| *oauth != OAuth::default());
    if values.dialect.id == LIBRECHAT.id {
        row.headers.extend(key_header(fields, values)?);
    }
    Ok(())
}

/// The settings that loosen a check. Each counts only in the lists of an app that obeys it.
fn read_departures(fields: &mut UnreadFields, values: &Values, oauth: &mut OAuth) -> Result<(), SkipReason> {
    if values.dialect.id == GENERIC.id {
        oauth.issuer = fields.text(&["oauth.issuer"])?;
        oauth.assume_pkce = fields.flag(&["oauth.assume_pkce"]);
        oauth.omit_resource = fields.flag(&["oauth.omit_resource"]);
        let params = fields.entries(&["oauth.params"], &mut Vec::new())?;
        oauth.params = params.into_iter().filter_map(|(name, value)| Some((name, bare_text(value)?))).collect();
    } else if values.dialect.id == GEMINI.id {
        oauth.issuer = fields.text(&["oauth.issuer"])?;
        let audiences = fields.texts(&["oauth.audiences"])?.filter(|audiences| !audiences.is_empty());
        oauth.params.extend(audiences.map(|audiences| ("audience".into(), audiences.join(" "))));
    } else if values.dialect.id == LIBRECHAT.id {
        oauth.assume_pkce = fields.flag(&["oauth.skip_code_challenge_check"]);
    }
    Ok(())
}

fn client_secret(fields: &mut UnreadFields, values: &mut Values) -> Result<Option<String>, SkipReason> {
    // Goose names one of the entry's own variables, or a secret in its keychain.
    if values.dialect.forms.contains(&Form::Own)
        && let Some(name) = fields.text(&["client_secret_key"])?
    {
        values.own.entry(name.clone()).or_default();
        return Ok(Some(values.translate("client_secret_key", &format!("${{{name}}}"))));
    }
    let secret = fields.text(&["oauth.client_secret", "oauth.clientSecret", "auth.CLIENT_SECRET"])?;
    Ok(secret.map(|secret| values.translate("oauth.client_secret", &secret)))
}

/// An app that takes only a port has a host and a path of its own, and the client is registered with those.
fn redirect_uri(fields: &mut UnreadFields) -> Result<Option<String>, SkipReason> {
    let mut address = fields.text(&["oauth.redirect_uri", "oauth.redirectUri", "oauth.callback_url"])?;
    for (key, host, path) in [
        ("oauth.callbackPort", "localhost", "/callback"),
        ("oauth.callback_port", "127.0.0.1", "/callback"),
        ("auth.redirectPort", "127.0.0.1", "/"),
    ] {
        address = address.or(fields.text(&[key])?.map(|port| format!("http://{host}:{port}{path}")));
    }
    Ok(address)
}

/// Codex has one callback for all its servers, at the top of its file.
pub(super) fn use_common_callback(document: &Value, row: &mut ServerRow, values: &mut Values) {
    let by_port =
        || scalar(&document["mcp_oauth_callback_port"]).map(|port| format!("http://127.0.0.1:{port}/callback"));
    let Some(address) = scalar(&document["mcp_oauth_callback_url"]).or_else(by_port) else { return };
    if row.url.is_none() || row.oauth.as_ref().is_some_and(|oauth| oauth.redirect_uri.is_some()) {
        return;
    }
    if !address.starts_with("http:") {
        values
            .note("toolberth does not listen on `mcp_oauth_callback_url`, so the app has to catch the sign-in".into());
    }
    row.oauth.get_or_insert_default().redirect_uri = Some(address);
}

/// LibreChat's `apiKey`, which it sends as a header. Without a `key`, each user gives their own.
fn key_header(fields: &mut UnreadFields, values: &mut Values) -> Result<Option<(String, Entry)>, SkipReason> {
    let Some(kind) = fields.text(&["apiKey.authorization_type"])? else { return Ok(None) };
    fields.take(&["apiKey.source"]);
    let key = match fields.text(&["apiKey.key"])? {
        Some(key) => values.translate("apiKey.key", &key),
        None => values.ask_for_kept("apiKey"),
    };
    let custom = fields.text(&["apiKey.custom_header"])?.filter(|_| kind == "custom");
    let scheme = match kind.as_str() {
        "bearer" => "Bearer ",
        "basic" => "Basic ",
        _ => "",
    };
    // As a secret of its own it is masked whatever the header is called.
    let key = if key.contains("${") { key } else { values.keep("apiKey", &key) };
    Ok(Some((custom.unwrap_or("Authorization".into()), Entry::Text(format!("{scheme}{key}")))))
}
