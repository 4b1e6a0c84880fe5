//! An entry's certificates, and what else changes whom a connection trusts. No file is read here.
//!
//! A key counts only in the lists of an app that obeys it. In any other, nobody has had reason to look at it.

use super::dialect::{CONTINUE, GENERIC};
use super::entry::anchored;
use super::fields::{SkipReason, UnreadFields};
use super::values::Values;
use crate::{Entry, ServerRow};

pub(super) fn read(fields: &mut UnreadFields, values: &mut Values, row: &mut ServerRow) -> Result<(), SkipReason> {
    let (authorities, certificate, key) = if values.dialect.id == GENERIC.id {
        row.allow_http = fields.flag(&["allow_http"]);
        // It may be marked as `{"plain": …}`.
        let key = fields.take(&["client_key"]).map(|(_, key)| key).unwrap_or_default();
        let key = key.as_str().or(key["plain"].as_str()).map(str::to_owned);
        (fields.texts(&["ca_file"])?, fields.text(&["client_cert"])?, key)
    } else if values.dialect.id == CONTINUE.id {
        let client = fields.take(&["requestOptions.clientCertificate"]).map(|(_, client)| client).unwrap_or_default();
        if !client["passphrase"].is_null() {
            values.note("the key's `passphrase` is not carried over; give a key that needs none".into());
        }
        let member = |name: &str| client[name].as_str().map(str::to_owned);
        (fields.texts(&["requestOptions.caBundlePath"])?, member("cert"), member("key"))
    } else {
        return Ok(());
    };
    let authorities = authorities.unwrap_or_default();
    if authorities.len() > 1 {
        values.note("only the first file of authorities is carried over; join them into one".into());
    }
    row.ca_file = authorities.first().and_then(|path| file("ca_file", path, values));
    row.client_cert = certificate.and_then(|path| file("client_cert", &path, values));
    row.client_key = key.map(|key| match key {
        _ if is_plainly_path(&key) => Entry::Plain(anchored("client_key", &key, values)),
        _ if is_inline(&key) => Entry::Text(values.translate("client_key", &key)),
        _ => Entry::Text(anchored("client_key", &key, values)),
    });
    Ok(())
}

fn file(field: &str, written: &str, values: &mut Values) -> Option<String> {
    if is_inline(written) {
        values.note(format!("`{field}` takes a file, so a certificate that stands in the list is not carried over"));
        return None;
    }
    Some(anchored(field, written, values))
}

/// Whether the text is a certificate or key itself.
pub(super) fn is_inline(text: &str) -> bool {
    text.contains("-----") || text.contains('\n') || text.starts_with("data:")
}

/// Whether the text cannot be a key, not even one without its PEM lines: base64 has no dot, and a key's starts with `M`.
pub(super) fn is_plainly_path(text: &str) -> bool {
    !is_inline(text) && (text.contains('.') || text.starts_with(['/', '~']))
}

/// The first field that could show the person's identity to a stranger, or get one a token that is meant for others.
pub(super) fn needs_consent(row: &ServerRow) -> Option<&'static str> {
    let oauth = row.oauth.clone().unwrap_or_default();
    let fields = [
        ("ca_file", row.ca_file.is_some()),
        ("client_cert", row.client_cert.is_some()),
        ("allow_http", row.allow_http),
        ("oauth.issuer", oauth.issuer.is_some()),
        ("oauth.assume_pkce", oauth.assume_pkce),
        ("oauth.omit_resource", oauth.omit_resource),
        ("oauth.params", !oauth.params.is_empty()),
    ];
    fields.into_iter().find_map(|(field, is_set)| is_set.then_some(field))
}
