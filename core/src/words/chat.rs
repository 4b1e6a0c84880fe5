//! The messages of `chat`.

messages! {
    "chat";
    assistant_and_servers() -> Invalid: "a chat takes either `assistant`, or `mode` and `servers`";
    state_too_new() -> Invalid: "this chat was saved by a newer version", "Update the app.";
    state_unreadable(cause): "`state` is not what `chat.state()` gave: {cause}";
    app_tool_name_taken(tool) -> Invalid: "the app's tool `{tool}` has the name of an MCP tool",
        "Rename it, or set `tool_prefix`.";
    no_tools_handed_out() -> Invalid: "this chat has handed out no tools", "Call `tools` first.";
    call_from_own_handler() -> Invalid: "a chat's own handler cannot make a call through that chat",
        "Use `host.call`, which waits for no other call.";
    wrong_result_count(results, calls) -> Invalid: "{results} results were given for {calls} calls",
        "Give one for each of `app_calls`, in order.";
    item_in_other_format() -> Invalid: "only the format `openai-responses` takes an `item`", "Give text.";
    server_left_chat() -> Disabled: "its server is no longer part of this chat";
    linked_server_missing() -> NotFound: "it is linked, but no longer in the list";
    tools_late(limit) -> Timeout: "it did not list its tools within {limit}, so they are missing here",
        "It is still starting; wait, or raise `warm_timeout`.";

    // Notices about the whole reply.
    tools_disabled(): "Tools are disabled for this chat.";
    no_linked_servers(): "This chat has no tools because no server is linked to it; link one, or use the mode `auto`.";
    no_tools_offered(cause): "No tools are offered: {cause}";
    tools_by_search(count): "The list lacks {count} tools, so the model finds them by search.";

    // Notices about one server, whose name is put before them.
    addressed_server_unusable(cause): "the message is addressed to it, but {cause}, so no tool can be used";
    addressed_server_untrusted(): "the message is addressed to it, but its trust is `never`, so no tool can be used";
    unmatched_entry(entry, field): "`{entry}` in `{field}` matches none of its tools.";
    mistyped_entry(entry, field, nearest):
        "`{entry}` in `{field}` matches none of its tools. Did you mean `{nearest}`?";
    changes_wait(): "its new or changed tools wait for a new chat, because this one has to keep its list";
    no_approver():
        "a call was refused because the chat has no approver; give it one, or set the server's trust to `always`";
    answer_not_stored(cause): "the answer holds for this chat only: {cause}";
    server_restarted(): "it has started anew since this chat last used it, so what it kept in memory is gone";
}
