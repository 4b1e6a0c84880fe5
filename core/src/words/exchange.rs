//! The messages about pages that a person must visit, and about answers that break the rules of stdio.

messages! {
    "exchange";
    page_not_accepted(): "It needs a visit to a page first. Call again and accept the prompt.";
    page_needs_elicitation(): "It needs a visit to a page first. The app must turn on `elicitation` to show it.";
    page_not_finished(limit) -> Timeout: "it was still waiting for the visit to its page after {limit}",
        "Finish there and call again. If that takes longer, raise `login_timeout`.";

    answer_over_lines(): "its answer is spread over several lines";
    error_without_id(cause): "it did not say which request it meant, but {cause}";
}
