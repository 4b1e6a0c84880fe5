//! The functions that are not plain rows of the table: opening, closing, the fast path of a call, and diagnostics.

use toolberth::{Host, bridge};

use crate::boundary::{finish, give, start};
use crate::handles::{self, tberth_error, tberth_host, tberth_operation};
use crate::status::tberth_status;
use crate::text::{tberth_json, tberth_string};

/// Opens a host, with one background thread. No server starts yet. `options`: optional `HostOptions`.
///
/// Any thread; it may read files. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_open(
    options: tberth_json,
    out: Option<&mut tberth_host>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    give(out, error, || bridge::open(options.read("options")?).map(handles::insert))
}

/// Ends every operation and stops every server, killing what is left after `close_timeout`. It can be repeated.
///
/// Any thread; it blocks until that is done. `host` is still yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_close(host: tberth_host) -> tberth_status {
    finish(None, || handles::get(host).map(|host: Host| host.close()))
}

/// Calls a tool, starting its server if need be. The outcome is the tool's result. `arguments`: optional object.
/// `options`: optional `CallOptions`.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_call(
    host: tberth_host,
    server: tberth_string,
    tool: tberth_string,
    arguments: tberth_json,
    options: tberth_json,
) -> tberth_operation {
    start(|| {
        let (server, tool) = (server.read("server")?, tool.read("tool")?);
        Ok(bridge::call(
            &handles::get(host)?,
            server,
            tool,
            arguments.read("arguments")?.into(),
            options.read("options")?,
        ))
    })
}

/// Subscribes to the diagnostics of every host in this process. `level` is `warn`, `info` or `debug`. Each comes as a
/// `TBERTH_MESSAGE_DIAGNOSTIC`, and the operation ends only when it is cancelled.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_diagnostics(level: tberth_string) -> tberth_operation {
    start(|| Ok(bridge::diagnostics(bridge::diagnostic_level(level.read("level")?)?)))
}

/// For tests, in debug builds only.
///
/// cbindgen:ignore
#[cfg(debug_assertions)]
#[unsafe(no_mangle)]
pub extern "C" fn tberth_force_panic(host: tberth_host, in_operation: bool) -> tberth_operation {
    start(|| Ok(bridge::force_panic(&handles::get(host)?, in_operation)))
}
