//! Chats and their replies.

use toolberth::Reply;

use crate::boundary::{give, later, now};
use crate::error::tberth_status;
use crate::handles::{self, tberth_chat, tberth_error, tberth_operation, tberth_reply, tberth_value};
use crate::text::{tberth_json, tberth_string};

/// The chat's id, as a string. It stays the same when the chat is saved and reopened.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_chat_id(
    chat: tberth_chat,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(chat.id(), out, error)
}

/// Begins the reply to a person's message. The outcome is a `tberth_reply`. `options` may have `app_tools`, `strict`,
/// `timeout` and limits such as `max_rounds`.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_chat_reply(
    chat: tberth_chat,
    message: tberth_string,
    options: tberth_json,
) -> tberth_operation {
    later!(chat.reply(message, options))
}

/// What a leading `@name` would do to a message: its `server` and `message`.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_chat_preview(
    chat: tberth_chat,
    message: tberth_string,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(chat.preview(message), out, error)
}

/// Lists the chat's tools as an array, for a framework that owns the loop.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_chat_tools(chat: tberth_chat) -> tberth_operation {
    later!(chat.tools())
}

/// Calls one of `tberth_chat_tools` for the model, under trust. The outcome is a tool's result, even for a refusal.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_chat_call_tool(
    chat: tberth_chat,
    name: tberth_string,
    arguments: tberth_json,
) -> tberth_operation {
    later!(chat.call_tool(name, arguments))
}

/// Every call of the chat so far, as an array.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_chat_records(
    chat: tberth_chat,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(chat.records(), out, error)
}

/// What reopens this chat, as the option `state`.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_chat_state(
    chat: tberth_chat,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(chat.state(), out, error)
}

/// The reply's id, as a string.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_reply_id(
    reply: tberth_reply,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(reply.id(), out, error)
}

/// The person's text less its `@name`, as a string.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_reply_message(
    reply: tberth_reply,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(reply.message(), out, error)
}

/// That text as a message in the chat's format.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_reply_user_message(
    reply: tberth_reply,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(reply.user_message(), out, error)
}

/// The provider's `tools`, as an array. It is the same in every round.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_reply_tools(
    reply: tberth_reply,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(reply.tools(), out, error)
}

/// The request's fields for tools: `{"tools": [...]}`, or `{}` when there are none.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_reply_request(
    reply: tberth_reply,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(reply.request(), out, error)
}

/// Whether the model has had its last word, or the reply has stopped.
///
/// Any thread; it does not block. Nothing to free.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_reply_done(
    reply: tberth_reply,
    out: Option<&mut bool>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    give(out, error, || Ok(handles::get::<Reply>(reply)?.is_done()))
}

/// Why the reply ended early, as a string to show, or `null`.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_reply_stopped(
    reply: tberth_reply,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(reply.stopped(), out, error)
}

/// What a person may want to know, as an array of `kind`, `server` and `message`.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_reply_notices(
    reply: tberth_reply,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(reply.notices(), out, error)
}

/// The reply's calls so far, as an array.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_reply_records(
    reply: tberth_reply,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(reply.records(), out, error)
}

/// The whole result of a call, by its record's `id` or `call_id`, or `null`.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_reply_result(
    reply: tberth_reply,
    id: tberth_string,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(reply.result(id), out, error)
}

/// Runs the calls in the provider's whole response. The outcome is the array of messages to append: the model's turn,
/// then the results.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_reply_run(reply: tberth_reply, response: tberth_json) -> tberth_operation {
    later!(reply.run(response))
}

/// Runs an array of calls with `id`, `name` and `arguments`. The outcome is the array of result messages.
///
/// Any thread; it does not block. The operation is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_reply_run_calls(reply: tberth_reply, calls: tberth_json) -> tberth_operation {
    later!(reply.run_calls(calls))
}

/// The calls of the last round that are to the app's own tools, as an array.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_reply_app_calls(
    reply: tberth_reply,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(reply.app_calls(), out, error)
}

/// Takes a string, `{"error": TEXT}` or `{"item": OBJECT}` for each of `tberth_reply_app_calls`, as an array. Gives
/// the round's messages again, now whole.
///
/// Any thread; it does not block. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_reply_complete(
    reply: tberth_reply,
    results: tberth_json,
    out: Option<&mut tberth_value>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    now!(reply.complete(results), out, error)
}

/// Stops the reply: its calls are cancelled and its prompts withdrawn. A run still gives every call a result.
///
/// Any thread; it does not block. Nothing to free.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_reply_cancel(reply: tberth_reply, error: Option<&mut tberth_error>) -> tberth_status {
    now!(reply.cancel(), error)
}
