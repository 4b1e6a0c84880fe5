// toolberth: the MCP host that any app can embed.
//
//     tberth_host_open(tberth_cstr(options), &host, &error);
//     tberth_operation_wait(tberth_host_call(host, "git", "git_status", arguments, TBERTH_NONE), &result, &error);
//     tberth_value_text(result, &text);
//
// Handles. Each one that you get is yours: release it with `tberth_free`, in any order and from any thread. A freed
// handle, or one of the wrong kind, gives `TBERTH_INVALID`. Zero is never a handle.
//
// Arguments. Strings and JSON are UTF-8, and are not used after the function returns. A name such as `ServerRow` is
// a type of JSON, whose fields are in docs/api.md. What is optional may be NULL or `TBERTH_NONE`.
//
// Failure. A function that returns a status writes `*out` only on `TBERTH_OK`, and `*error` only on failure. `error`
// may be NULL. A function that returns an operation always returns one; its failure comes as its outcome.
//
// Threads. The library never calls your code. After `fork`, an inherited host gives `TBERTH_CLOSED`.

#ifndef TOOLBERTH_H
#define TOOLBERTH_H

// Generated from ffi/src by `make api`.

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
    // An argument, option or server row is wrong.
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
    // A call made progress: a `Progress`.
    TBERTH_MESSAGE_PROGRESS = 2,
    // A model's call changed: a `CallRecord`.
    TBERTH_MESSAGE_RECORD = 3,
    // A person is needed: a `Prompt`.
    TBERTH_MESSAGE_PROMPT = 4,
    // A prompt needs no answer any more.
    TBERTH_MESSAGE_WITHDRAWN = 5,
    // Something happened in the host: an `Event`.
    TBERTH_MESSAGE_EVENT = 6,
    // A line for a developer's log, from `tberth_diagnostics`: a `Diagnostic`.
    TBERTH_MESSAGE_DIAGNOSTIC = 7,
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

// The whole `Error`, with its stable codes and their parameters, or a length of zero.
//
// Any thread. The text is borrowed from the error.
tberth_json tberth_error_json(tberth_error error);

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

// Opens a host, with one background thread. No server starts yet. `options`: optional `HostOptions`.
//
// Any thread; it may read files. `*out` is yours.
tberth_status tberth_host_open(tberth_json options, tberth_host *out, tberth_error *error);

// Ends every operation and stops every server, killing what is left after `close_timeout`. It can be repeated.
//
// Any thread; it blocks until that is done. `host` is still yours.
tberth_status tberth_host_close(tberth_host host);

// Calls a tool, starting its server if need be. The outcome is the tool's result. `arguments`: optional object.
// `options`: optional `CallOptions`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_call(tberth_host host,
                                  tberth_string server,
                                  tberth_string tool,
                                  tberth_json arguments,
                                  tberth_json options);

// Subscribes to the diagnostics of every host in this process. `level` is `warn`, `info` or `debug`. Each comes as a
// `TBERTH_MESSAGE_DIAGNOSTIC`, and the operation ends only when it is cancelled.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_diagnostics(tberth_string level);

// A server's tools. If they are known, this neither waits nor starts the server, unless `refresh` is set. Outcome:
// array of `Tool`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_list_tools(tberth_host host, tberth_string server, bool refresh);

// A tool's arguments from a form's fields or a command line's `key=value`, typed by the running server's schema. A
// value is text unless the schema asks for something else, and then it is read as JSON. A list takes a JSON array, or
// its key once for each item. `pairs`: array of [string, string]. Outcome: object.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_arguments_from(tberth_host host,
                                            tberth_string server,
                                            tberth_string tool,
                                            tberth_json pairs);

// What the server says about itself, including its instructions. This starts it. Outcome: `ServerInfo`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_server_info(tberth_host host, tberth_string server);

// What the server's tools cost in each request. This starts the server unless its tools are known. `format`: optional
// `Format`. Outcome: `ToolCost`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_tool_cost(tberth_host host, tberth_string server, tberth_string format);

// Opens a chat, and starts its servers in the background. `options`: optional `ChatOptions`. Outcome: `Chat`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_chat(tberth_host host, tberth_json options, tberth_chat *out, tberth_error *error);

// Answers a prompt by its id. No answer dismisses it. One that was answered or withdrawn is `not_found`. `answer`:
// optional `Answer`.
//
// Any thread; it does not block. Nothing to free.
tberth_status tberth_host_answer(tberth_host host, uint64_t prompt, tberth_json answer, tberth_error *error);

// Closes the host, and ends when every server is gone. It can be repeated.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_shutdown(tberth_host host);

// The switches, and every server's state. Outcome: `Status`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_status(tberth_host host, tberth_value *out, tberth_error *error);

// The last lines of a server's log, with its secrets masked. Outcome: array of string.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_logs(tberth_host host, tberth_string server, tberth_value *out, tberth_error *error);

// Subscribes to the host's events, and to prompts that belong to no call. It ends only by failing: cancelled, closed,
// or too far behind.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_events(tberth_host host);

// Replaces the declared servers. Those that did not change keep running. `servers`: `Servers`.
//
// Any thread; it does not block. Nothing to free.
tberth_status tberth_host_set_servers(tberth_host host, tberth_json servers, tberth_error *error);

// Replaces the servers that come from an account. A new bearer alone reconnects nothing. `servers`: array of
// `ManagedServer`.
//
// Any thread; it does not block. Nothing to free.
tberth_status tberth_host_set_managed_servers(tberth_host host, tberth_json servers, tberth_error *error);

// Stops everything as the master switch does, without touching the stored switch.
//
// Any thread; it does not block. Nothing to free.
tberth_status tberth_host_set_suspended(tberth_host host, bool suspended, tberth_error *error);

// Sets the master switch. Off ends every connection, process, call and prompt at once, even if it cannot be saved.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_set_enabled(tberth_host host, bool enabled);

// The stored rows, in order. `status` has the servers of every source. Outcome: array of `StoredServer`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_servers(tberth_host host, tberth_value *out, tberth_error *error);

// One stored row, by name or id. Outcome: `StoredServer`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_server(tberth_host host, tberth_string server, tberth_value *out, tberth_error *error);

// The settings file, which need not exist yet. A host without a `home` has none. Outcome: optional path.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_settings_path(tberth_host host, tberth_value *out, tberth_error *error);

// The name that a new row with this title would get. Outcome: string.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_preview_name(tberth_host host, tberth_string title, tberth_value *out, tberth_error *error);

// Every problem that the row would have if it were saved. `row`: `ServerRow`. Outcome: array of `Problem`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_check_server(tberth_host host, tberth_json row, tberth_value *out, tberth_error *error);

// Connects afresh, lists the tools and disconnects. It stores nothing, and also takes a row that is switched off.
// Outcome: `ServerInfo`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_test_server(tberth_host host, tberth_string server);

// Connects afresh, lists the tools and disconnects. It stores nothing, and also takes a row that is switched off.
// `server`: `ServerRow`. Outcome: `ServerInfo`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_test_server_row(tberth_host host, tberth_json server);

// Adds a row, or replaces the one with its id. A row with problems is kept too, and skipped. With `keep_secrets`, its
// secrets follow it to a new address or command. A key in an argument or in the address, as in `--api-key` or
// `?token=`, moves to `secrets`. `row`: `ServerRow`. Outcome: `StoredServer`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_save_server(tberth_host host, tberth_json row);

// Switches one stored row on or off. Outcome: `StoredServer`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_set_server_enabled(tberth_host host, tberth_string server, bool enabled);

// Sets a stored row's trust. A change forgets the answers on record, and so does setting it to ask, since they would
// go on answering for the person. `trust`: `Trust`. Outcome: `StoredServer`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_set_trust(tberth_host host, tberth_string server, tberth_string trust);

// Sets a stored row's variable, header, `client_secret` or `${secret:KEY}`. `env.KEY` and `headers.KEY` add one.
// Outcome: `StoredServer`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_set_secret(tberth_host host, tberth_string server, tberth_string key, tberth_string value);

// Removes a stored row, by id or name, with its secrets, sign-in, answers, links and catalog.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_remove_server(tberth_host host, tberth_string server);

// The stored assistants. One that is mistyped is here too, with its problems. Outcome: array of `Assistant`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_assistants(tberth_host host, tberth_value *out, tberth_error *error);

// Adds an assistant, or replaces the one with its id. `assistant`: `Assistant`. Outcome: `Assistant`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_save_assistant(tberth_host host, tberth_json assistant);

// Removes an assistant and its links.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_remove_assistant(tberth_host host, tberth_string id);

// The answers `always` and `always_tool` that are on record. Outcome: array of `RememberedAnswer`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_answers(tberth_host host, tberth_value *out, tberth_error *error);

// Forgets a server's answers, so that it is asked about again.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_revoke_answer(tberth_host host, tberth_string server);

// The assistants, for a backup. It holds no server, secret or switch. Outcome: object.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_host_export_backup(tberth_host host, tberth_value *out, tberth_error *error);

// Adds or replaces the assistants of a backup, and ignores anything else in it. `backup`: object.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_restore_backup(tberth_host host, tberth_json backup);

// The server lists of other apps on this machine, including those in the folder `project`. `project`: optional path.
// Outcome: array of `FoundList`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_find_imports(tberth_host host, tberth_string project);

// What `import_servers` would do. Nothing is stored. `source`: `ImportSource`. Outcome: `ImportReport`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_preview_import(tberth_host host, tberth_json source);

// Stores the list's new servers, all or none. Nothing starts. `source`: `ImportSource`. Outcome: `ImportReport`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_import_servers(tberth_host host, tberth_json source);

// Signs in. The operation raises a prompt with the address to open, and ends when the browser comes back. A row that
// is not yet saved keeps its sign-in when it is.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_login(tberth_host host, tberth_string server);

// Signs in. The operation raises a prompt with the address to open, and ends when the browser comes back. A row that
// is not yet saved keeps its sign-in when it is. `server`: `ServerRow`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_login_row(tberth_host host, tberth_json server);

// Takes over OAuth tokens that the app already holds, so that nobody has to sign in again. They are kept and refreshed
// like those of `login`. This uses no network, and also works while the server is switched off. `tokens`: `Tokens`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_set_tokens(tberth_host host, tberth_string server, tberth_json tokens);

// Forgets a server's tokens and the tools that were listed with them, and asks the issuer to revoke the tokens.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_logout(tberth_host host, tberth_string server);

// All of a server's resources. Outcome: array of `Resource`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_list_resources(tberth_host host, tberth_string server);

// All of a server's resource templates. Outcome: array of `ResourceTemplate`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_list_resource_templates(tberth_host host, tberth_string server);

// An object with the resource's `contents`. Outcome: `ResourceBody`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_read_resource(tberth_host host, tberth_string server, tberth_string uri);

// Asks for an event whenever the resource changes, also after a reconnection or a suspension. The server then never
// idles.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_subscribe(tberth_host host, tberth_string server, tberth_string uri);

// Ends a subscription.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_unsubscribe(tberth_host host, tberth_string server, tberth_string uri);

// All of a server's prompts. Outcome: array of `PromptTemplate`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_list_prompts(tberth_host host, tberth_string server);

// An object with the prompt's `messages`. `arguments`: optional object of string. Outcome: `FilledPrompt`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_get_prompt(tberth_host host,
                                        tberth_string server,
                                        tberth_string name,
                                        tberth_json arguments);

// An object whose `completion` has the suggested `values`. `request`: `CompletionRequest`. Outcome: `Completion`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_host_complete(tberth_host host, tberth_string server, tberth_json request);

// Stays the same when the chat is saved and reopened. Outcome: string.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_chat_id(tberth_chat chat, tberth_value *out, tberth_error *error);

// Begins the reply to a person's message, waiting a while for tools that are not yet known. `options`: optional
// `ReplyOptions`. Outcome: `Reply`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_chat_reply(tberth_chat chat, tberth_string message, tberth_json options);

// What `@name` would do to a message, for a composer to show. Outcome: `Mention`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_chat_preview(tberth_chat chat, tberth_string message, tberth_value *out, tberth_error *error);

// The chat's tools, waiting a while for those that are not yet known. Outcome: array of `ChatTool`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_chat_tools(tberth_chat chat);

// Calls one of `tools` for the model, under trust and the limit on a result's size. Calls take effect in the order in
// which they are made. A refusal or a failure is a result that says so. `arguments` is an object, or a string that
// holds the model's text. `arguments`: optional any JSON. Outcome: `ToolResult`.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_chat_call_tool(tberth_chat chat, tberth_string name, tberth_json arguments);

// Every call of this chat so far, in order. Outcome: array of `CallRecord`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_chat_records(tberth_chat chat, tberth_value *out, tberth_error *error);

// What reopens this chat with its pinned list and its records. Outcome: object.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_chat_state(tberth_chat chat, tberth_value *out, tberth_error *error);

// Its records carry this as `reply_id`. Outcome: string.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_id(tberth_reply reply, tberth_value *out, tberth_error *error);

// The person's text, less its `@name`. Outcome: string.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_message(tberth_reply reply, tberth_value *out, tberth_error *error);

// That text as a message in the chat's format. Outcome: any JSON.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_user_message(tberth_reply reply, tberth_value *out, tberth_error *error);

// The provider's `tools`, as a JSON array. It is the same in every round. Outcome: array of any JSON.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_tools(tberth_reply reply, tberth_value *out, tberth_error *error);

// The request's fields for tools: `{"tools": […]}`, or `{}` when there are none, since providers refuse an empty
// list. Outcome: object.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_request(tberth_reply reply, tberth_value *out, tberth_error *error);

// Whether the model has had its last word, or the reply has stopped. Outcome: boolean.
//
// Any thread; it does not block. Nothing to free.
tberth_status tberth_reply_done(tberth_reply reply, bool *out, tberth_error *error);

// Why the reply ended early, as a sentence to show. Outcome: optional string.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_stopped(tberth_reply reply, tberth_value *out, tberth_error *error);

// What a person may want to know, such as a server that was late. Outcome: array of `Notice`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_notices(tberth_reply reply, tberth_value *out, tberth_error *error);

// Its calls so far, in the model's order. Outcome: array of `CallRecord`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_records(tberth_reply reply, tberth_value *out, tberth_error *error);

// The whole result of a call, by its record's `id` or `call_id`, however little of it the model got. Outcome: optional
// `ToolResult`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_result(tberth_reply reply, tberth_string id, tberth_value *out, tberth_error *error);

// Takes the provider's whole response and runs its calls. Gives the messages to append: the model's turn as it must be
// replayed, then the results. It fails only if the response cannot be read or the host closes. `response`: any JSON.
// Outcome: array of any JSON.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_reply_run(tberth_reply reply, tberth_json response);

// For apps that decode a stream or a provider themselves. Gives only the result messages. `calls`: array of `Call`.
// Outcome: array of any JSON.
//
// Any thread; it does not block. The operation is yours.
tberth_operation tberth_reply_run_calls(tberth_reply reply, tberth_json calls);

// The calls of the last round that are to the app's own tools, and so have no result yet. Outcome: array of `Call`.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_app_calls(tberth_reply reply, tberth_value *out, tberth_error *error);

// Takes a result for each of `app_calls`, in order. Gives the round's messages again, now whole: append these in place
// of what `run` gave. `results`: array of `AppResult`. Outcome: array of any JSON.
//
// Any thread; it does not block. `*out` is yours.
tberth_status tberth_reply_complete(tberth_reply reply, tberth_json results, tberth_value *out, tberth_error *error);

// Stops the reply: its calls are cancelled and its prompts withdrawn. `run` still gives every call a result.
//
// Any thread; it does not block. Nothing to free.
tberth_status tberth_reply_cancel(tberth_reply reply, tberth_error *error);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TOOLBERTH_H */
