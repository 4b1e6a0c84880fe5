//! A host, and what it does with servers.

use toolberth::{Host, bridge};

use crate::boundary::{finish, give, later, method, now, start};
use crate::error::tberth_status;
use crate::handles::{self, tberth_chat, tberth_error, tberth_host, tberth_operation, tberth_value};
use crate::text::{tberth_json, tberth_string};

/// Opens a host, with one background thread. No server starts yet. `options` may have `servers` (an `mcpServers`
/// map), `config`, `home`, `call_timeout` in seconds, and every other option of a host.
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

/// Lists a server's tools, as an array. Known tools come at once, unless `refresh` is set.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_list_tools(host: tberth_host, server: tberth_string, refresh: bool) -> tberth_operation {
    later!(host.list_tools(server, refresh))
}

/// Calls a tool, starting its server if need be. The outcome is the tool's result. `arguments` and `options` (`timeout`
/// in seconds, `check_output`) are optional objects.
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

/// A tool's arguments from text, typed by its schema. `pairs` is an array such as `[["count", "3"]]`.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_arguments_from(
    host: tberth_host,
    server: tberth_string,
    tool: tberth_string,
    pairs: tberth_json,
) -> tberth_operation {
    later!(host.arguments_from(server, tool, pairs))
}

/// Asks what a server says about itself, including its `instructions`. This starts it.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_server_info(host: tberth_host, server: tberth_string) -> tberth_operation {
    later!(host.server_info(server))
}

/// What a server's tools cost in each request: `tool_count`, `bytes` and `tokens`. `format` may be NULL for MCP's own.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_tool_cost(
    host: tberth_host,
    server: tberth_string,
    format: tberth_string,
) -> tberth_operation {
    start(|| {
        let format = format.optional("format")?;
        Ok(method!(host.tool_cost(server, format)))
    })
}

/// Opens a chat. `options` may have `format`, `servers`, `mode`, `assistant`, `pin_tools`, `parallel`, `state`, and
/// `approver`: true if you answer its approval prompts.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_chat(
    host: tberth_host,
    options: tberth_json,
    out: Option<&mut tberth_chat>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(host.chat(options), out, error)
}

/// Answers a prompt. An approval takes one of the JSON strings `"once"`, `"chat_tool"`, `"chat"`, `"always_tool"`,
/// `"always"` and `"deny"`, or `{"deny_because": REASON}`. The others take `"accept"`, `"decline"`, `{"accept": VALUES}`
/// or `{"callback": ADDRESS}`. `TBERTH_NONE` dismisses it. A prompt that was answered or withdrawn gives
/// `TBERTH_NOT_FOUND`.
///
/// Any thread; it does not block. Nothing to free.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_answer(
    host: tberth_host,
    prompt: u64,
    answer: tberth_json,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(host.answer(prompt, answer), error)
}

/// Closes the host. The operation ends when every server is gone.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_shutdown(host: tberth_host) -> tberth_operation {
    later!(host.shutdown())
}

/// The switches, and every server's state.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_status(
    host: tberth_host,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(host.status(), out, error)
}

/// The last lines of a server's log, as an array, with its secrets masked.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_logs(
    host: tberth_host,
    server: tberth_string,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(host.logs(server), out, error)
}

/// Subscribes to the host's events, and to prompts that belong to no call. The operation ends only by failing:
/// cancelled, closed, or too far behind.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_events(host: tberth_host) -> tberth_operation {
    later!(host.events())
}

/// Replaces the declared servers with an `mcpServers` map. Those that did not change keep running.
///
/// Any thread; it does not block. Nothing to free.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_set_servers(
    host: tberth_host,
    servers: tberth_json,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(host.set_servers(servers), error)
}

/// Replaces the servers that come from an account with an array of `name`, `url`, `bearer` and so on.
///
/// Any thread; it does not block. Nothing to free.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_set_managed_servers(
    host: tberth_host,
    servers: tberth_json,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(host.set_managed_servers(servers), error)
}

/// Stops everything as the master switch does, without touching the stored switch.
///
/// Any thread; it does not block. Nothing to free.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_set_suspended(
    host: tberth_host,
    suspended: bool,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(host.set_suspended(suspended), error)
}

/// Signs in to a server. The operation raises a prompt with the address to open, and ends when the browser comes back,
/// so read its messages rather than wait for it.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_login(host: tberth_host, server: tberth_string) -> tberth_operation {
    later!(host.login(server))
}

/// `tberth_host_login` for a row that need not be saved.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_login_row(host: tberth_host, server: tberth_json) -> tberth_operation {
    later!(host.login(server))
}

/// Forgets a server's tokens, and the tools that were listed with them.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_logout(host: tberth_host, server: tberth_string) -> tberth_operation {
    later!(host.logout(server))
}

/// Lists a server's resources, as an array.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_list_resources(host: tberth_host, server: tberth_string) -> tberth_operation {
    later!(host.list_resources(server))
}

/// Lists a server's resource templates, as an array.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_list_resource_templates(host: tberth_host, server: tberth_string) -> tberth_operation {
    later!(host.list_resource_templates(server))
}

/// Reads a resource. The outcome is an object with its `contents`.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_read_resource(
    host: tberth_host,
    server: tberth_string,
    uri: tberth_string,
) -> tberth_operation {
    later!(host.read_resource(server, uri))
}

/// Asks for an event whenever a resource changes.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_subscribe(
    host: tberth_host,
    server: tberth_string,
    uri: tberth_string,
) -> tberth_operation {
    later!(host.subscribe(server, uri))
}

/// Ends a subscription to a resource.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_unsubscribe(
    host: tberth_host,
    server: tberth_string,
    uri: tberth_string,
) -> tberth_operation {
    later!(host.unsubscribe(server, uri))
}

/// Lists a server's prompts, as an array.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_list_prompts(host: tberth_host, server: tberth_string) -> tberth_operation {
    later!(host.list_prompts(server))
}

/// Fills in a server's prompt from an optional object of strings. The outcome is an object with its `messages`.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_get_prompt(
    host: tberth_host,
    server: tberth_string,
    name: tberth_string,
    arguments: tberth_json,
) -> tberth_operation {
    later!(host.get_prompt(server, name, arguments))
}

/// Suggests values for an argument. `request` has `prompt` or `template`, `argument`, `value` and `context`.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_host_complete(
    host: tberth_host,
    server: tberth_string,
    request: tberth_json,
) -> tberth_operation {
    later!(host.complete(server, request))
}

/// For tests, in debug builds only.
///
/// cbindgen:ignore
#[cfg(debug_assertions)]
#[unsafe(no_mangle)]
pub extern "C" fn tberth_force_panic(host: tberth_host, in_operation: bool) -> tberth_operation {
    start(|| Ok(bridge::force_panic(&handles::get(host)?, in_operation)))
}
