//! The messages of `bridge`.

messages! {
    "bridge";
    bad_arguments(method, reason) -> Invalid: "could not read the arguments of `{method}`: {reason}";
    bad_host_options(reason) -> Invalid: "could not read the host's options: {reason}";
    bad_call_options(reason) -> Invalid: "could not read the call's options: {reason}";
    bad_answer(reason) -> Invalid: "could not read the answer: {reason}";
    bad_level(reason) -> Invalid: "could not read the level: {reason}";
    other_subscriber() -> Invalid: "this program has a `tracing` subscriber of its own",
        "Read toolberth's events there.";
}
