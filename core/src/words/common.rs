//! The messages that any layer may give.

messages! {
    "common";
    closed() -> Closed: "the host is closed", "Open a new host.";
    cancelled() -> Cancelled: "the operation was cancelled";
    panicked() -> Internal: "toolberth panicked", "This is a bug; please report it.";
    feature_off(feature) -> Disabled: "toolberth was built without its `{feature}` feature",
        "Turn that feature on in the app's `Cargo.toml`.";

    not_found(what, name) -> NotFound: "there is no {what} `{name}`";
    did_you_mean(nearest): "Did you mean `{nearest}`?";
    none_yet(): "There are none yet.";
    check_the_name(count): "Check the name against the {count} that there are.";
    there_are(known): "There are: {known}.";

    past_limit(cause, option, limit): "{cause} (`{option}` is {limit})";
    raise_limit(option): "If that is expected, raise `{option}` when opening the host.";
    server_bug(): "This is a bug in the server; update it or tell its makers.";
    may_have_run(): "The call may have run and was not repeated.";
    last_output(lines): ". Its last output:{lines}";

    not_encodable(reason) -> Invalid: "not JSON: {reason}";
    not_decodable(reason) -> Invalid: "{reason}";
    broken_json(reason, position) -> Invalid: "not valid JSON: {reason} at {position}";
    no_content(): "the tool's result has no `content` list";
    too_many_blocks(limit) -> Limit: "the tool's result has more than {limit} blocks", "Ask the tool for less.";
    json_too_deep() -> Limit: "JSON is nested past the limit of 200 levels";
}
