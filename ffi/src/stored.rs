//! A host's stored settings.

use crate::boundary::{later, method, now, start};
use crate::error::tberth_status;
use crate::handles::{tberth_error, tberth_host, tberth_operation, tberth_value};
use crate::text::{tberth_json, tberth_string};

/// Sets the master switch. Off ends every connection, process, call and prompt.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_set_enabled(host: tberth_host, enabled: bool) -> tberth_operation {
    later!(host.set_enabled(enabled))
}

/// The stored rows, as an array, with a marker in place of each secret.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_servers(
    host: tberth_host,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(host.servers(), out, error)
}

/// One stored row, by name or id.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_server(
    host: tberth_host,
    server: tberth_string,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(host.server(server), out, error)
}

/// The path of the settings file as a string, or `null` for a host without a `home`.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_settings_path(
    host: tberth_host,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(host.settings_path(), out, error)
}

/// The name that a new row with this title would get, as a string.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_preview_name(
    host: tberth_host,
    title: tberth_string,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(host.preview_name(title), out, error)
}

/// Every problem that the row would have if it were saved, as an array.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_check_server(
    host: tberth_host,
    row: tberth_json,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(host.check_server(row), out, error)
}

/// Connects afresh, lists the tools and disconnects. The outcome is as for `tberth_host_server_info`.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_test_server(host: tberth_host, server: tberth_string) -> tberth_operation {
    later!(host.test_server(server))
}

/// `tberth_host_test_server` for a row that need not be saved.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_test_server_row(host: tberth_host, server: tberth_json) -> tberth_operation {
    later!(host.test_server(server))
}

/// Adds a row, or replaces the one with its `id`. The outcome is the stored row.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_save_server(host: tberth_host, row: tberth_json) -> tberth_operation {
    later!(host.save_server(row))
}

/// Switches one stored row on or off. The outcome is the row.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_set_server_enabled(
    host: tberth_host,
    server: tberth_string,
    enabled: bool,
) -> tberth_operation {
    later!(host.set_server_enabled(server, enabled))
}

/// Sets a stored row's trust to `ask`, `always` or `never`. A change, or `ask`, forgets its stored answers. The outcome
/// is the row.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_set_trust(
    host: tberth_host,
    server: tberth_string,
    trust: tberth_string,
) -> tberth_operation {
    later!(host.set_trust(server, trust))
}

/// Sets a stored row's variable, header, `client_secret` or `${secret:KEY}`. The keys `env.KEY` and `headers.KEY` add
/// one. The outcome is the row.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_set_secret(
    host: tberth_host,
    server: tberth_string,
    key: tberth_string,
    value: tberth_string,
) -> tberth_operation {
    later!(host.set_secret(server, key, value))
}

/// Removes a stored row, by name or id, with its secrets, sign-in, answers and links.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_remove_server(host: tberth_host, server: tberth_string) -> tberth_operation {
    later!(host.remove_server(server))
}

/// The stored assistants, as an array.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_assistants(
    host: tberth_host,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(host.assistants(), out, error)
}

/// Adds an assistant, or replaces the one with its `id`. The outcome is the stored assistant.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_save_assistant(host: tberth_host, assistant: tberth_json) -> tberth_operation {
    later!(host.save_assistant(assistant))
}

/// Removes an assistant and its links.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_remove_assistant(host: tberth_host, id: tberth_string) -> tberth_operation {
    later!(host.remove_assistant(id))
}

/// The answers `always` and `always_tool` that are on record, as an array with an entry for each server.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_answers(
    host: tberth_host,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(host.answers(), out, error)
}

/// Forgets a server's stored answers, so that it is asked about again.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_revoke_answer(host: tberth_host, server: tberth_string) -> tberth_operation {
    later!(host.revoke_answer(server))
}

/// The assistants, for a backup. It holds no server, secret or switch.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_export_backup(
    host: tberth_host,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(host.export_backup(), out, error)
}

/// Adds or replaces the assistants of a backup.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_restore_backup(host: tberth_host, backup: tberth_json) -> tberth_operation {
    later!(host.restore_backup(backup))
}

/// Finds the server lists of other apps, including those in the folder `project`, which may be NULL.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_find_imports(host: tberth_host, project: tberth_string) -> tberth_operation {
    start(|| {
        let project = project.optional("project")?;
        Ok(method!(host.find_imports(project)))
    })
}

/// Reports what `tberth_host_import_servers` would do. Nothing is stored.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_preview_import(host: tberth_host, source: tberth_json) -> tberth_operation {
    later!(host.preview_import(source))
}

/// Stores a list's new servers, all or none. `source` has `path` or `text`, and may have `dialect` and `only`.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_import_servers(host: tberth_host, source: tberth_json) -> tberth_operation {
    later!(host.import_servers(source))
}
