//! The messages of `pool` and `catalog`. "It" is the server that the error names.

messages! {
    "pool";
    switched_off() -> Disabled: "it is switched off", "Turn it on with `set_server_enabled`.";
    switched_off_or_removed() -> Disabled: "it was switched off or removed";
    settings_changed() -> Disconnected: "its settings were changed";

    environment_forbidden(variable) -> Invalid: "it may not read `{variable}` from the environment",
        "That needs `allow_commands`.";
    variable_not_set(variable) -> Invalid: "the environment variable `{variable}` is not set",
        "Set it, or enter the value instead.";
    variable_needs_shell(variable, cause): "the app's environment has no `{variable}`, and {cause}";
    retry_or_enter_value(): "Try again, or enter the value instead.";
    secret_not_set(key) -> Secret: "the secret `{key}` has no value", "Enter it with `set_secret`.";
    bad_address() -> Invalid: "its address is not a valid http(s) address once expanded", "Check what it refers to.";
    bad_header(header) -> Invalid: "the header `{header}` holds a control character", "Enter it again.";

    has_no_sign_in() -> Invalid: "it has no sign-in",
        "A local server takes its keys from `env`, and a managed one its bearer from the app.";
    sign_in_changed() -> NeedsSignIn: "the sign-in has changed", "Sign in with `login`.";

    handshake_timed_out(limit): "it did not start and shake hands within {limit}";
    listing_timed_out(limit): "it did not list its tools within {limit}";
    raise_connect_timeout():
        "Check that it is an MCP server and waits for no input. If it is just slow, raise `connect_timeout`.";
    raise_call_timeout(): "If it needs longer, raise `call_timeout`.";
    listing_failed(cause): "listing its tools failed: {cause}";

    unlisted_tool_did_you_mean(tool, nearest): "It lists no tool `{tool}`. Did you mean `{nearest}`?";
    unlisted_tool_none_yet(tool): "It lists no tool `{tool}`. There are none yet.";
    unlisted_tool_check_the_name(tool, count):
        "It lists no tool `{tool}`. Check the name against the {count} that there are.";
    unlisted_tool_there_are(tool, known): "It lists no tool `{tool}`. There are: {known}.";
    output_mismatch(reason): "the structured result does not fit the tool's `outputSchema`: {reason}";
    output_missing(): "the structured result does not fit the tool's `outputSchema`: there is none";

    tool_left_out(tool, reason): "its tool `{tool}` is left out: {reason}";
    description_cut(tool): "its tool `{tool}` has its description cut short";
    name_holds_credential(): "its name holds a credential";
    nameless_tools_left_out(count): "tools without a name are left out ({count})";
}
