//! Tells `reconcile` whether an edit of a row changes how its server connects.

use crate::secrets::Vault;
use crate::settings::{Listed, seal};
use crate::{ServerRow, Source};

fn target(listed: &Listed) -> impl PartialEq {
    let ServerRow { name, command, args, cwd, url, transport, ca_file, client_cert, allow_http, .. } = &listed.row;
    (listed.source, listed.account(), name, command, args, cwd, url, transport, ca_file, client_cert, allow_http)
}

fn credentials(row: &ServerRow) -> impl PartialEq {
    (&row.env, &row.headers, &row.oauth, &row.client_key, &row.secrets, seal::revision(row))
}

#[derive(Debug, PartialEq)]
pub(super) enum Edit {
    Harmless,
    NeedsReconnect,
    /// Secrets that a person typed into the file have moved to the vault. Only reading it tells if they changed.
    Doubtful,
}

pub(super) fn judge_edit(old: &Listed, new: &Listed) -> Edit {
    if target(old) != target(new) {
        Edit::NeedsReconnect
    } else if credentials(&old.row) == credentials(&new.row) || only_refreshes_a_token(old, new) {
        Edit::Harmless
    } else if seal::has_literals(&old.row) && seal::has_markers(&new.row) {
        Edit::Doubtful
    } else {
        Edit::NeedsReconnect
    }
}

/// An app that signs in by itself hands over each new token in a declared row's header.
fn only_refreshes_a_token(old: &Listed, new: &Listed) -> bool {
    new.takes_fresh_headers() && old.row.apart_from_header_tokens() == new.row.apart_from_header_tokens()
}

impl Listed {
    pub(super) fn takes_fresh_headers(&self) -> bool {
        self.source == Source::Declared && self.row.url.is_some()
    }
}

/// Secrets that cannot be read count as changed. Blocks.
pub(super) fn have_same_secrets(old: &ServerRow, new: &ServerRow, vault: &Vault) -> bool {
    match (seal::unseal(old, vault), seal::unseal(new, vault)) {
        (Ok(old), Ok(new)) => credentials(&old) == credentials(&new),
        _ => false,
    }
}

#[test]
fn only_name_address_command_and_credentials_count() {
    use serde_json::json;
    let listed = |change: serde_json::Value| {
        let mut fields = json!({ "name": "a", "command": "x", "env": { "KEY": "typed" } });
        fields.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        Listed::new(Source::Stored, serde_json::from_value(fields).unwrap(), true)
    };
    for (change, reconnects) in [
        (json!({ "title": "A", "trust": "never", "disabled_tools": ["t"], "icon": "x" }), false),
        (json!({ "env": { "KEY": "other" } }), true),
        (json!({ "name": "b" }), true),
        (json!({ "command": "y" }), true),
        (json!({ "args": ["-v"] }), true),
        (json!({ "cwd": "/" }), true),
        (json!({ "command": null, "url": "http://localhost/" }), true),
    ] {
        assert_eq!(
            judge_edit(&listed(json!({})), &listed(change.clone())) == Edit::NeedsReconnect,
            reconnects,
            "{change}"
        );
    }
}
