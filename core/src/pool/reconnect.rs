//! Tells `reconcile` whether an edit of a row changes how its server connects.

use crate::ServerRow;
use crate::secrets::Vault;
use crate::settings::{Listed, seal};

fn target(listed: &Listed) -> impl PartialEq {
    let ServerRow { name, command, args, cwd, url, transport, .. } = &listed.row;
    (listed.source, listed.account(), name, command, args, cwd, url, transport)
}

fn credentials(row: &ServerRow) -> impl PartialEq {
    (&row.env, &row.headers, &row.oauth, &row.secrets, seal::revision(row))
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
    } else if credentials(&old.row) == credentials(&new.row) {
        Edit::Harmless
    } else if seal::has_literals(&old.row) && seal::has_markers(&new.row) {
        Edit::Doubtful
    } else {
        Edit::NeedsReconnect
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
        Listed::new(crate::Source::Stored, serde_json::from_value(fields).unwrap(), true)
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
