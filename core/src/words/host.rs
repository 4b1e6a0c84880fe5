//! The messages of `host`.

messages! {
    "host";
    no_thread(reason) -> Limit: "could not start the host's thread: {reason}",
        "Close other hosts, or raise the limits on open files and threads.";
    config_with_home() -> Invalid: "`config` and `home` cannot be combined",
        "Import the file to keep its servers under `home`.";
    suspended() -> Disabled: "the host is suspended", "Resume it with `set_suspended`.";
    switched_off() -> Disabled: "MCP is switched off", "Turn it on with `set_enabled`.";

    arguments_not_an_object() -> Invalid: "a tool's arguments must be a JSON object";
    entry_not_an_object(id) -> Invalid: "the entry `{id}` is not an object", "Correct or remove it.";

    restriction_not_saved(cause): "what it turns off stays off until the host closes, but that is not saved: {cause}";
    saved_but_answer_remains(cause): "the change was saved, but an answer that it ends remains: {cause}";
    saved_but_leftover_remains(cause): "the change was saved, but something that it removes remains: {cause}";
}
