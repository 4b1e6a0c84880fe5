//! Whether an edit changes how a server connects.

use crate::ServerRow;
use crate::settings::{Listed, seal};

fn target(listed: &Listed) -> impl PartialEq {
    let ServerRow { name, command, args, cwd, url, transport, .. } = &listed.row;
    (listed.source, listed.account(), name, command, args, cwd, url, transport)
}

fn credentials(row: &ServerRow) -> impl PartialEq {
    (&row.env, &row.headers, &row.oauth, &row.secrets, seal::revision(row))
}

/// `unseal` reads a row's secrets. It is needed only when those that a person typed into the file have moved to the
/// vault, where they are still the same ones.
pub(super) fn must_reconnect(old: &Listed, new: &Listed, unseal: impl Fn(&ServerRow) -> Option<ServerRow>) -> bool {
    let only_moved = || {
        seal::has_literals(&old.row)
            && seal::has_markers(&new.row)
            && unseal(&old.row).zip(unseal(&new.row)).is_some_and(|(old, new)| credentials(&old) == credentials(&new))
    };
    target(old) != target(new) || credentials(&old.row) != credentials(&new.row) && !only_moved()
}

#[test]
fn only_name_address_command_and_credentials_count() {
    use serde_json::json;
    let listed = |change: serde_json::Value| {
        let mut fields = json!({ "name": "a", "command": "x", "env": { "KEY": "typed" } });
        fields.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        Listed::new(crate::Source::Stored, serde_json::from_value(fields).unwrap(), true)
    };
    let unseal =
        |row: &ServerRow| Some(listed(json!({ "env": { "KEY": seal::revision(row).unwrap_or("typed") } })).row);
    for (change, reconnects) in [
        (json!({ "title": "A", "trust": "never", "disabled_tools": ["t"], "icon": "x" }), false),
        (json!({ "env": { "KEY": { "secret": true } }, "secrets_revision": "typed" }), false),
        (json!({ "env": { "KEY": { "secret": true } }, "secrets_revision": "other" }), true),
        (json!({ "env": { "KEY": "other" } }), true),
        (json!({ "name": "b" }), true),
        (json!({ "command": "y" }), true),
        (json!({ "args": ["-v"] }), true),
        (json!({ "cwd": "/" }), true),
        (json!({ "command": null, "url": "http://localhost/" }), true),
    ] {
        assert_eq!(must_reconnect(&listed(json!({})), &listed(change.clone()), unseal), reconnects, "{change}");
    }
}
