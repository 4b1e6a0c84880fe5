// toolberth: the MCP host that any app can embed.
//
//     tberth_host_open(tberth_cstr(options), &host, &error);
//     tberth_operation_wait(tberth_host_call(host, "git", "git_status", arguments, TBERTH_NONE), &result, &error);
//     tberth_value_text(result, &text);
//
// Handles. Each one that you get is yours: release it with `tberth_free`, in any order and from any thread. A freed
// handle, or one of the wrong kind, gives `TBERTH_INVALID`. Zero is never a handle.
//
// Arguments. Strings and JSON are UTF-8, and are not used after the function returns.
//
// Failure. A function that returns a status writes `*out` only on `TBERTH_OK`, and `*error` only on failure. `error`
// may be NULL. A function that returns an operation always returns one; its failure comes as its outcome.
//
// Threads. The library never calls your code. After `fork`, an inherited host gives `TBERTH_CLOSED`.

#ifndef TOOLBERTH_H
#define TOOLBERTH_H

// Generated from ffi/src by `make header`.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Optional JSON that is left out.
#define TBERTH_NONE tberth_cstr(NULL)

// A `timeout_ms` that never passes.
#define TBERTH_FOREVER (-1)

// How a function went. From `TBERTH_INVALID` on, these are the kinds of error. The numbers are stable.
typedef enum {
    // It worked.
    TBERTH_OK = 0,
    // No message came in time, or the value has no such part. This is no failure, so no error is made.
    TBERTH_EMPTY = 1,
    // An argument, handle, option or server row is wrong.
    TBERTH_INVALID = 2,
    // No server, assistant or prompt has that name.
    TBERTH_NOT_FOUND = 3,
    // The server or the whole host is switched off.
    TBERTH_DISABLED = 4,
    // The server could not be started or reached.
    TBERTH_CONNECT = 5,
    // The connection ended before the answer came.
    TBERTH_DISCONNECTED = 6,
    // A time limit passed.
    TBERTH_TIMEOUT = 7,
    // The app cancelled the operation.
    TBERTH_CANCELLED = 8,
    // The host is closed, or was inherited through `fork`.
    TBERTH_CLOSED = 9,
    // The server answered with a JSON-RPC error.
    TBERTH_SERVER = 10,
    // The server answered with an HTTP error status.
    TBERTH_HTTP = 11,
    // The server broke the protocol.
    TBERTH_PROTOCOL = 12,
    // The server needs a sign-in first.
    TBERTH_NEEDS_SIGN_IN = 13,
    // A sign-in was tried and failed.
    TBERTH_SIGN_IN = 14,
    // A settings file could not be read or written.
    TBERTH_SETTINGS = 15,
    // The secret store could not be read or written.
    TBERTH_SECRET = 16,
    // A stated limit of size, depth or number was passed.
    TBERTH_LIMIT = 17,
    // A bug in toolberth.
    TBERTH_INTERNAL = 18,
} tberth_status;

// What a message says.
typedef enum {
    // The operation worked. This is its last message.
    TBERTH_MESSAGE_DONE = 0,
    // The operation failed. This is its last message.
    TBERTH_MESSAGE_FAILED = 1,
    // A call made progress: `progress`, `total`, `message`.
    TBERTH_MESSAGE_PROGRESS = 2,
    // A model's call changed: `id`, `server`, `tool`, `state` and the rest of its record.
    TBERTH_MESSAGE_RECORD = 3,
    // A person is needed: `server`, and a `kind` of `approval`, `form`, `url` or `sign_in`.
    TBERTH_MESSAGE_PROMPT = 4,
    // A prompt needs no answer any more.
    TBERTH_MESSAGE_WITHDRAWN = 5,
    // Something happened in the host; `kind` says what.
    TBERTH_MESSAGE_EVENT = 6,
} tberth_message_kind;

// UTF-8 with a length in bytes. Print it with `"%.*s"`: it need not end in a NUL.
typedef struct {
    const char *data;
    size_t length;
} tberth_text;

// UTF-8 that ends in a NUL.
typedef const char *tberth_string;

// A handle of any kind.
typedef uint64_t tberth_handle;

// A failure, with its cause and its cure.
typedef tberth_handle tberth_error;

// The text of one JSON value. With a length of zero it is left out.
typedef tberth_text tberth_json;

// A JSON value, such as a tool's result. It never changes, and outlives its host.
typedef tberth_handle tberth_value;

// Binary data.
typedef struct {
    const uint8_t *data;
    size_t length;
} tberth_bytes;

// Work that has started. Wait for it, read its messages one by one, or add it to an inbox.
typedef tberth_handle tberth_operation;

// What an operation says next.
typedef struct {
    tberth_message_kind kind;
    // Which operation it is from: what `tberth_inbox_add` gave.
    uint64_t id;
    // The id of the prompt that is raised or withdrawn, or else zero.
    uint64_t prompt;
    // Yours to free. The outcome if the operation is done, an error if it failed, and otherwise a JSON object.
    tberth_handle payload;
} tberth_message;

// One ordered queue for the messages of many operations.
typedef tberth_handle tberth_inbox;

#if defined(_WIN32)
// An event handle, for `WaitForMultipleObjects`.
typedef void *tberth_descriptor;
#endif

#if !defined(_WIN32)
// A file descriptor, for `poll`.
typedef int tberth_descriptor;
#endif

// A list of servers and everything that runs them.
typedef tberth_handle tberth_host;

// One conversation with a model.
typedef tberth_handle tberth_chat;

// Everything between a person's message and the model's last word on it.
typedef tberth_handle tberth_reply;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Measures a string, so that it can be passed as JSON. NULL gives `TBERTH_NONE`.
//
// Any thread. The result points into `string`.
tberth_text tberth_cstr(tberth_string string);

// The library's version, such as `0.1.0`.
//
// Any thread. The string is static.
const char *tberth_version(void);

// Releases a handle of any kind. Zero is ignored.
//
// A host is closed first, which blocks as `tberth_host_close` does; its chats and replies then give `TBERTH_CLOSED`.
// An operation is cancelled, and so are those in an inbox.
//
// Any thread, even while another waits on the handle: that wait ends. Text borrowed from the handle ends with it.
tberth_status tberth_free(tberth_handle handle);

// The name of a `tberth_status`, such as `not_found`.
//
// Any thread. The string is static.
const char *tberth_status_name(int status);

// The status that came with the error.
//
// Any thread. Nothing to free.
tberth_status tberth_error_kind(tberth_error error);

// The whole message: server, cause and hint. Never NULL.
//
// Any thread. The string is borrowed from the error.
const char *tberth_error_message(tberth_error error);

// What happened. Never NULL.
//
// Any thread. The string is borrowed from the error.
const char *tberth_error_cause(tberth_error error);

// What to do about it, or NULL.
//
// Any thread. The string is borrowed from the error.
const char *tberth_error_hint(tberth_error error);

// The name of the server concerned, or NULL.
//
// Any thread. The string is borrowed from the error.
const char *tberth_error_server(tberth_error error);

// Whether the call may have reached the tool, so that repeating it could do its work twice.
//
// Any thread. Nothing to free.
bool tberth_error_may_have_run(tberth_error error);

// The JSON-RPC code of a `TBERTH_SERVER` error, the status of a `TBERTH_HTTP` one, or else zero.
//
// Any thread. Nothing to free.
int64_t tberth_error_code(tberth_error error);

// The `data` of a JSON-RPC error, or a length of zero.
//
// Any thread. The text is borrowed from the error.
tberth_json tberth_error_data(tberth_error error);

// The value's JSON, without a copy. A tool's result is exactly as the server sent it.
//
// Any thread. The text is borrowed from the value.
tberth_status tberth_value_json(tberth_value value, tberth_json *out);

// A string's content, or a tool's text blocks joined by line breaks. A NUL follows it. Any other value, such as
// `null`, gives `TBERTH_EMPTY`.
//
// Any thread. The text is borrowed from the value.
tberth_status tberth_value_text(tberth_value value, tberth_text *out);

// The bytes that a string holds in base64, such as an image's `data` or a resource's `blob`. Any other value gives
// `TBERTH_EMPTY`.
//
// Any thread. The bytes are borrowed from the value.
tberth_status tberth_value_bytes(tberth_value value, tberth_bytes *out);

// Whether the tool reported that it failed. The value must be a tool's result.
//
// Any thread. Nothing to free.
tberth_status tberth_value_is_error(tberth_value value, bool *out);

// An object's member, such as a result's `content` or `structuredContent`. One that is absent or `null` gives
// `TBERTH_EMPTY`.
//
// Any thread. `*out` is yours, and outlives `value`.
tberth_status tberth_value_get(tberth_value value, tberth_string key, tberth_value *out);

// The length of an array.
//
// Any thread. Nothing to free.
tberth_status tberth_value_count(tberth_value value, size_t *out);

// An array's element. An index past the end gives `TBERTH_EMPTY`.
//
// Any thread. `*out` is yours, and outlives `value`.
tberth_status tberth_value_at(tberth_value value, size_t index, tberth_value *out);

// Waits for the operation's end, dismissing any prompt. With a NULL `out` the outcome is discarded.
//
// Any thread; it blocks, and meanwhile another may cancel the operation. It frees `operation`, whatever the outcome.
// `*out` is yours: a value, or the reply that `tberth_chat_reply` began.
tberth_status tberth_operation_wait(tberth_operation operation, tberth_handle *out, tberth_error *error);

// The operation's next message, or `TBERTH_EMPTY` after `timeout_ms`.
//
// Any thread; it blocks unless `timeout_ms` is zero. The message's `payload` is yours, and so is `operation` still.
tberth_status tberth_operation_next(tberth_operation operation,
                                    int32_t timeout_ms,
                                    tberth_message *out,
                                    tberth_error *error);

// Answers a prompt as `tberth_host_answer` does, for code that has no host at hand.
//
// Any thread; it does not block. Nothing to free.
tberth_status tberth_operation_answer(tberth_operation operation,
                                      uint64_t prompt,
                                      tberth_json answer,
                                      tberth_error *error);

// Stops the work and tells the server. The operation then ends with `TBERTH_CANCELLED`, unless it had ended already.
//
// Any thread; it does not block. `operation` is still yours.
tberth_status tberth_operation_cancel(tberth_operation operation);

// Says that this thread is handling a message with this `id`, or none if it is zero, and gives the id that it replaces.
// Meanwhile a call through that message's chat fails at once, where waiting for it would never end.
//
// Any thread; it does not block. Nothing to free.
uint64_t tberth_set_handling(uint64_t id);

// Makes an empty inbox. It can serve operations of any number of hosts.
//
// Any thread. `*out` is yours.
tberth_status tberth_inbox_open(tberth_inbox *out, tberth_error *error);

// Sends an operation's messages to the inbox. `*id`, unless `id` is NULL, gets the number that they will carry.
//
// Any thread; it does not block. It frees `operation`, and on failure cancels it.
tberth_status tberth_inbox_add(tberth_inbox inbox, tberth_operation operation, uint64_t *id, tberth_error *error);

// The oldest unread message, or `TBERTH_EMPTY` after `timeout_ms`.
//
// Any thread; it blocks unless `timeout_ms` is zero, and each message goes to one caller. Its `payload` is yours.
tberth_status tberth_inbox_next(tberth_inbox inbox, int32_t timeout_ms, tberth_message *out, tberth_error *error);

// Cancels the operation that was added as `id`. Its last message still arrives.
//
// Any thread; it does not block. Nothing to free.
tberth_status tberth_inbox_cancel(tberth_inbox inbox, uint64_t id);

// What to wait on: it is readable while a message is unread. Then call `tberth_inbox_next` until `TBERTH_EMPTY`.
//
// Any thread. The descriptor is borrowed from the inbox: do not read or close it.
tberth_status tberth_inbox_descriptor(tberth_inbox inbox, tberth_descriptor *out);

// Opens a host, with one background thread. No server starts yet. `options` may have `servers` (an `mcpServers`
// map), `config`, `home`, `call_timeout` in seconds, and every other option of a host.
//
// Any thread; it may read files. `*out` is yours.
tberth_status tberth_host_open(tberth_json options, tberth_host *out, tberth_error *error);

// Ends every operation and stops every server, killing what is left after `close_timeout`. It can be repeated.
//
// Any thread; it blocks until that is done. `host` is still yours.
tberth_status tberth_host_close(tberth_host host);

// Lists a server's tools, as an array. Known tools come at once, unless `refresh` is set.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_list_tools(tberth_host host, tberth_string server, bool refresh);

// Calls a tool, starting its server if need be. The outcome is the tool's result. `arguments` and `options` (`timeout`
// in seconds, `check_output`) are optional objects.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_call(tberth_host host,
                                  tberth_string server,
                                  tberth_string tool,
                                  tberth_json arguments,
                                  tberth_json options);

// A tool's arguments from text, typed by its schema. `pairs` is an array such as `[["count", "3"]]`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_arguments_from(tberth_host host,
                                            tberth_string server,
                                            tberth_string tool,
                                            tberth_json pairs);

// Asks what a server says about itself, including its `instructions`. This starts it.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_server_info(tberth_host host, tberth_string server);

// What a server's tools cost in each request: `tool_count`, `bytes` and `tokens`. `format` may be NULL for MCP's own.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_tool_cost(tberth_host host, tberth_string server, tberth_string format);

// Opens a chat. `options` may have `format`, `servers`, `mode`, `assistant`, `pin_tools`, `parallel`, `state`, and
// `approver`: true if you answer its approval prompts.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_chat(tberth_host host, tberth_json options, tberth_chat *out, tberth_error *error);

// Answers a prompt. An approval takes one of the JSON strings `"once"`, `"chat_tool"`, `"chat"`, `"always_tool"`,
// `"always"` and `"deny"`, or `{"deny_because": REASON}`. The others take `"accept"`, `"decline"`, `{"accept": VALUES}`
// or `{"callback": ADDRESS}`. `TBERTH_NONE` dismisses it. A prompt that was answered or withdrawn gives
// `TBERTH_NOT_FOUND`.
//
// Any thread; it does not block. Nothing to free.
tberth_status tberth_host_answer(tberth_host host, uint64_t prompt, tberth_json answer, tberth_error *error);

// Closes the host. The operation ends when every server is gone.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_shutdown(tberth_host host);

// The switches, and every server's state.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_status(tberth_host host, tberth_value *out, tberth_error *error);

// The last lines of a server's log, as an array, with its secrets masked.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_logs(tberth_host host, tberth_string server, tberth_value *out, tberth_error *error);

// Subscribes to the host's events, and to prompts that belong to no call. The operation ends only by failing:
// cancelled, closed, or too far behind.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_events(tberth_host host);

// Replaces the declared servers with an `mcpServers` map. Those that did not change keep running.
//
// Any thread; it does not block. Nothing to free.
tberth_status tberth_host_set_servers(tberth_host host, tberth_json servers, tberth_error *error);

// Replaces the servers that come from an account with an array of `name`, `url`, `bearer` and so on.
//
// Any thread; it does not block. Nothing to free.
tberth_status tberth_host_set_managed_servers(tberth_host host, tberth_json servers, tberth_error *error);

// Stops everything as the master switch does, without touching the stored switch.
//
// Any thread; it does not block. Nothing to free.
tberth_status tberth_host_set_suspended(tberth_host host, bool suspended, tberth_error *error);

// Signs in to a server. The operation raises a prompt with the address to open, and ends when the browser comes back,
// so read its messages rather than wait for it.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_login(tberth_host host, tberth_string server);

// `tberth_host_login` for a row that need not be saved.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_login_row(tberth_host host, tberth_json server);

// Forgets a server's tokens, and the tools that were listed with them.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_logout(tberth_host host, tberth_string server);

// Lists a server's resources, as an array.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_list_resources(tberth_host host, tberth_string server);

// Lists a server's resource templates, as an array.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_list_resource_templates(tberth_host host, tberth_string server);

// Reads a resource. The outcome is an object with its `contents`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_read_resource(tberth_host host, tberth_string server, tberth_string uri);

// Asks for an event whenever a resource changes.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_subscribe(tberth_host host, tberth_string server, tberth_string uri);

// Ends a subscription to a resource.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_unsubscribe(tberth_host host, tberth_string server, tberth_string uri);

// Lists a server's prompts, as an array.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_list_prompts(tberth_host host, tberth_string server);

// Fills in a server's prompt from an optional object of strings. The outcome is an object with its `messages`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_get_prompt(tberth_host host,
                                        tberth_string server,
                                        tberth_string name,
                                        tberth_json arguments);

// Suggests values for an argument. `request` has `prompt` or `template`, `argument`, `value` and `context`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_complete(tberth_host host, tberth_string server, tberth_json request);

// Sets the master switch. Off ends every connection, process, call and prompt.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_set_enabled(tberth_host host, bool enabled);

// The stored rows, as an array, with a marker in place of each secret.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_servers(tberth_host host, tberth_value *out, tberth_error *error);

// One stored row, by name or id.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_server(tberth_host host, tberth_string server, tberth_value *out, tberth_error *error);

// The path of the settings file as a string, or `null` for a host without a `home`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_settings_path(tberth_host host, tberth_value *out, tberth_error *error);

// The name that a new row with this title would get, as a string.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_preview_name(tberth_host host, tberth_string title, tberth_value *out, tberth_error *error);

// Every problem that the row would have if it were saved, as an array.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_check_server(tberth_host host, tberth_json row, tberth_value *out, tberth_error *error);

// Connects afresh, lists the tools and disconnects. The outcome is as for `tberth_host_server_info`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_test_server(tberth_host host, tberth_string server);

// `tberth_host_test_server` for a row that need not be saved.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_test_server_row(tberth_host host, tberth_json server);

// Adds a row, or replaces the one with its `id`. The outcome is the stored row.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_save_server(tberth_host host, tberth_json row);

// Switches one stored row on or off. The outcome is the row.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_set_server_enabled(tberth_host host, tberth_string server, bool enabled);

// Sets a stored row's trust to `ask`, `always` or `never`. A change, or `ask`, forgets its stored answers. The outcome
// is the row.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_set_trust(tberth_host host, tberth_string server, tberth_string trust);

// Sets a stored row's variable, header, `client_secret` or `${secret:KEY}`. The keys `env.KEY` and `headers.KEY` add
// one. The outcome is the row.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_set_secret(tberth_host host, tberth_string server, tberth_string key, tberth_string value);

// Removes a stored row, by name or id, with its secrets, sign-in, answers and links.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_remove_server(tberth_host host, tberth_string server);

// The stored assistants, as an array.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_assistants(tberth_host host, tberth_value *out, tberth_error *error);

// Adds an assistant, or replaces the one with its `id`. The outcome is the stored assistant.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_save_assistant(tberth_host host, tberth_json assistant);

// Removes an assistant and its links.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_remove_assistant(tberth_host host, tberth_string id);

// The answers `always` and `always_tool` that are on record, as an array with an entry for each server.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_answers(tberth_host host, tberth_value *out, tberth_error *error);

// Forgets a server's stored answers, so that it is asked about again.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_revoke_answer(tberth_host host, tberth_string server);

// The assistants, for a backup. It holds no server, secret or switch.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_export_backup(tberth_host host, tberth_value *out, tberth_error *error);

// Adds or replaces the assistants of a backup.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_restore_backup(tberth_host host, tberth_json backup);

// Finds the server lists of other apps, including those in the folder `project`, which may be NULL.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_find_imports(tberth_host host, tberth_string project);

// Reports what `tberth_host_import_servers` would do. Nothing is stored.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_preview_import(tberth_host host, tberth_json source);

// Stores a list's new servers, all or none. `source` has `path` or `text`, and may have `dialect` and `only`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_import_servers(tberth_host host, tberth_json source);

// The chat's id, as a string. It stays the same when the chat is saved and reopened.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_chat_id(tberth_chat chat, tberth_value *out, tberth_error *error);

// Begins the reply to a person's message. The outcome is a `tberth_reply`. `options` may have `app_tools`, `strict`,
// `timeout` and limits such as `max_rounds`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_chat_reply(tberth_chat chat, tberth_string message, tberth_json options);

// What a leading `@name` would do to a message: its `server` and `message`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_chat_preview(tberth_chat chat, tberth_string message, tberth_value *out, tberth_error *error);

// Lists the chat's tools as an array, for a framework that owns the loop.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_chat_tools(tberth_chat chat);

// Calls one of `tberth_chat_tools` for the model, under trust. The outcome is a tool's result, even for a refusal.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_chat_call_tool(tberth_chat chat, tberth_string name, tberth_json arguments);

// Every call of the chat so far, as an array.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_chat_records(tberth_chat chat, tberth_value *out, tberth_error *error);

// What reopens this chat, as the option `state`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_chat_state(tberth_chat chat, tberth_value *out, tberth_error *error);

// The reply's id, as a string.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_id(tberth_reply reply, tberth_value *out, tberth_error *error);

// The person's text less its `@name`, as a string.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_message(tberth_reply reply, tberth_value *out, tberth_error *error);

// That text as a message in the chat's format.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_user_message(tberth_reply reply, tberth_value *out, tberth_error *error);

// The provider's `tools`, as an array. It is the same in every round.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_tools(tberth_reply reply, tberth_value *out, tberth_error *error);

// The request's fields for tools: `{"tools": [...]}`, or `{}` when there are none.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_request(tberth_reply reply, tberth_value *out, tberth_error *error);

// Whether the model has had its last word, or the reply has stopped.
//
// Any thread; it does not block. Nothing to free.
tberth_status tberth_reply_done(tberth_reply reply, bool *out, tberth_error *error);

// Why the reply ended early, as a string to show, or `null`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_stopped(tberth_reply reply, tberth_value *out, tberth_error *error);

// What a person may want to know, as an array of `kind`, `server` and `message`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_notices(tberth_reply reply, tberth_value *out, tberth_error *error);

// The reply's calls so far, as an array.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_records(tberth_reply reply, tberth_value *out, tberth_error *error);

// The whole result of a call, by its record's `id` or `call_id`, or `null`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_result(tberth_reply reply, tberth_string id, tberth_value *out, tberth_error *error);

// Runs the calls in the provider's whole response. The outcome is the array of messages to append: the model's turn,
// then the results.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_reply_run(tberth_reply reply, tberth_json response);

// Runs an array of calls with `id`, `name` and `arguments`. The outcome is the array of result messages.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_reply_run_calls(tberth_reply reply, tberth_json calls);

// The calls of the last round that are to the app's own tools, as an array.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_app_calls(tberth_reply reply, tberth_value *out, tberth_error *error);

// Takes a string, `{"error": TEXT}` or `{"item": OBJECT}` for each of `tberth_reply_app_calls`, as an array. Gives
// the round's messages again, now whole.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_complete(tberth_reply reply, tberth_json results, tberth_value *out, tberth_error *error);

// Stops the reply: its calls are cancelled and its prompts withdrawn. A run still gives every call a result.
//
// Any thread; it does not block. Nothing to free.
tberth_status tberth_reply_cancel(tberth_reply reply, tberth_error *error);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TOOLBERTH_H */
