//! The messages of `provider`, and those about arguments that a person typed.

messages! {
    "provider";
    unknown_format(quoted_name, formats) -> Invalid: "there is no format {quoted_name}",
        "Use one of {formats}. OpenRouter, Ollama and compatible endpoints take `openai`.";
    other_format(found, expected) -> Invalid:
        "this response is in the format `{found}`, but the chat's is `{expected}`",
        "Open the chat with the format `{found}`.";
    not_an_answer(format, excerpt) -> Invalid: "this is not a model's answer in the format `{format}`: {excerpt}",
        "Pass the provider's whole response. If you decode a stream yourself, pass its calls to `run_calls`.";

    sent_error(message) -> Invalid: "the provider gave no answer: it sent the error {message}";
    response_unfinished() -> Invalid: "the provider gave no answer: the response has not finished yet";
    prompt_blocked(reason) -> Invalid: "the provider gave no answer: it blocked the prompt for {reason}";
    ask_again(): "Deal with that cause, ask the model again and pass on its new response.";

    // Why a tool is not offered.
    schema_too_large(bytes, limit): "its schema has {bytes} bytes, and the limit is {limit}";
    schema_unreadable(reason): "its schema cannot be read ({reason})";
    references_too_large(limit): "the references in its schema add more than the limit of {limit} bytes";
    schema_not_an_object(): "its schema does not describe an object, as arguments must be";

    unknown_argument(tool, argument, known) -> Invalid: "`{tool}` has no argument `{argument}`", "It takes {known}.";
    wrong_argument_type(argument, types) -> Invalid: "`{argument}` takes one value of type {types}",
        "Write anything but a string as in JSON, such as 3, true, [1, 2] or {{\"a\": 1}}.";
}
