//! The messages of `connection`. "It" is the server, whose name the error puts in front.

messages! {
    "connection";
    // The handshake.
    handshake_failed(cause): "the handshake failed: {cause}";
    ended_at_initialize() -> Disconnected: "it ended at `initialize`";
    no_common_version(offered, oldest, newest) -> Connect:
        "it speaks MCP version `{offered}`, and toolberth speaks {oldest} to {newest}", "Update whichever is older.";
    greeting_too_large(limit) -> Limit: "its greeting is past the limit of {limit} bytes";

    // The end of a connection.
    closed() -> Disconnected: "the connection was closed";
    exited(status) -> Disconnected: "it exited ({status})";
    pipes_closed() -> Disconnected: "it closed its input or output";
    run_in_terminal(): "Run its command in a terminal to see why, and check its arguments and environment.";
    stopped_reading() -> Disconnected: "it has stopped reading its input";

    // Calls and their answers.
    no_answer_in_time(limit) -> Timeout: "it gave no answer or progress for {limit}",
        "If it needs longer, raise `call_timeout`.";
    unfinished_in_time(limit) -> Timeout: "it kept reporting progress but did not finish within {limit}",
        "If it needs longer, raise `max_call_time`.";
    too_many_calls(): "too many calls are in flight";
    too_much_queued(): "too much is waiting for it to read";
    message_too_large(): "it sent a message that is too large";
    server_error(number, message) -> Server: "it answered with error {number}: {message}";
    server_error_without_number(message) -> Server: "it answered with an error: {message}";
    unreadable_answer(cause): "its answer is {cause}";
    empty_answer(): "its answer has neither a result object nor an error";
    answer_too_wide(limit) -> Limit: "its answer has more than {limit} keys";
    answer_lacks_key(method, key): "its answer to `{method}` has no `{key}`";
    unknown_result_type(): "its answer has an unknown `resultType`";

    // Requests for input, and tasks.
    too_many_input_rounds(): "it asked for input too often";
    input_request_too_large(limit) -> Limit: "its request for input is past the limit of {limit} bytes";
    input_not_offered(method) -> Protocol: "it needs `{method}`, but this client does not offer that";
    input_not_a_form(method) -> Protocol: "it needs `{method}`, but not a form or an http(s) address";
    provide_input(): "An app can provide forms and roots when it opens the host; sampling is never offered.";
    task_too_large(limit) -> Limit: "its task is past the limit of {limit} bytes";
    task_without_id(): "its task has no `taskId`";
    task_result_not_an_object(): "its task's result is no object";
    task_without_outcome(): "its task ended without a result or an error";
    task_cancelled() -> Server: "it cancelled the task";

    // Lists, completion and subscriptions.
    answer_lacks_list(method, key): "its answer to `{method}` has no `{key}` list";
    list_too_large(key): "its list of {key} is too large";
    too_many_pages(key): "its list of {key} has too many pages";
    too_many_tools(): "it lists too many tools";
    too_many_entries(limit, key) -> Limit: "it lists more than {limit} {key}", "Set the server to offer fewer.";
    completion_needs_one_target() -> Invalid: "a completion takes either `prompt` or `template`";
    subscriptions_not_offered() -> Invalid: "it does not offer subscriptions to resources",
        "Read the resource again instead.";
    subscription_ended() -> Server: "it ended the stream";

    // HTTP.
    unreachable(origin, reason) -> Connect: "could not reach {origin}: {reason}",
        "Check that the server is running, and check the address, the network and any proxy.";
    broke(origin, reason) -> Disconnected: "the connection to {origin} broke: {reason}";
    http_status(status) -> Http: "HTTP {status}";
    http_status_with_page(status, page) -> Http: "HTTP {status}: {page}";
    under_http_status(status, cause): "HTTP {status}: {cause}";
    not_mcp(status) -> Protocol: "it sent no MCP answer, but HTTP {status}";
    not_mcp_with_page(status, page) -> Protocol: "it sent no MCP answer, but HTTP {status}: {page}";
    check_endpoint(): "Check that the address is the MCP endpoint.";
    check_credentials(): "Check its credentials and what they allow.";
    set_final_address(): "It redirects elsewhere, where credentials must not follow. Set `url` to the final address.";
    redirected(status, target) -> Http: "HTTP {status}: it redirects to {target}";
    after_redirect(cause, target): "{cause} (after a redirect to {target})";
    keep_https(): "That would drop the encryption. Set `url` to that address, but with `https:`.";
    call_not_redirected(): "The call was not sent again, since it may have run. If the server has moved, set `url`.";
    try_again_in(seconds): "Try again in {seconds} s.";
    try_again_later(): "Try again later.";
    session_forgotten(status) -> Disconnected: "it has forgotten the session (HTTP {status})";
    no_event_stream() -> Http: "it offers no event stream";
    no_sse_endpoint(): "its event stream names no endpoint on its own origin";
    event_stream_ended() -> Disconnected: "its event stream ended";
    event_stream_cut() -> Disconnected: "its event stream ended before the answer";

    // Credentials.
    bearer_expired() -> NeedsSignIn: "its bearer has expired";
    bearer_refused() -> NeedsSignIn: "it refused its bearer";
    hand_over_bearer(): "Hand over a fresh one with `set_managed_servers`.";
    fresh_credentials_refused() -> NeedsSignIn: "it refused fresh credentials", "Sign in again.";
    check_authorization_header(): "Check its `Authorization` header, or remove that and sign in with `login`.";
    with_refusal(cause, refusal): "{cause} ({refusal})";
}
