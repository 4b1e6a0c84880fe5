//! The messages of `operation`.

messages! {
    "operation";
    outcome_taken() -> Invalid: "this operation has already given its outcome";
    prompt_over(prompt) -> NotFound: "prompt {prompt} was already answered or withdrawn";
    too_many_unread(): "too many messages went unread";
    no_descriptor(reason) -> Limit: "could not make a descriptor for the inbox: {reason}",
        "Raise the limit on open files.";
    runtime_not_running() -> Invalid: "waiting would never end, because this thread is the one that runs the host's runtime",
        "Await the operation, or open the host with `Host::open`, which has a thread of its own.";
}
