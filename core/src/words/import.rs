//! The messages of `import`. Most have one row for a file and one for pasted text.

messages! {
    "import";
    path_or_text() -> Invalid: "an import takes either `path` or `text`";
    no_file(path) -> Settings: "there is no file {path}", "Check the path.";
    text_too_large(): "the text is too large";
    unknown_dialect(dialect, known) -> Invalid: "there is no dialect `{dialect}`", "Use one of: {known}.";

    syntax_in_file(path, line, column, reason) -> Settings: "{path}, line {line}, column {column}: {reason}";
    syntax_in_text(line, column, reason) -> Settings: "the text, line {line}, column {column}: {reason}";
    correct_the_text(): "Correct the text there and try again.";
    correct_web_characters():
        "Correct the text there and try again. It has no-break spaces or curly quotes, as text from a web page does.";

    not_a_map_in_file(path, key) -> Settings: "{path}: `{key}` is not a map of servers";
    not_a_map_in_text(key) -> Settings: "the text: `{key}` is not a map of servers";
    shape_of_map(): "It takes a name and an entry with `command` or `url` for each server.";

    empty_file(path) -> Settings: "{path} is empty";
    empty_text() -> Settings: "the text is empty";
    no_list_in_file(path) -> Settings: "there is no server list in {path}";
    no_list_in_text() -> Settings: "there is no server list in the text";
    shape_of_list(): r#"A list looks like {{"mcpServers": {{"NAME": {{"command": "PROGRAM", "args": []}}}}}}."#;

    no_server_in_file(name, path) -> NotFound: "there is no server `{name}` in {path}";
    no_server_in_text(name) -> NotFound: "there is no server `{name}` in the text";
    list_has(titles): "It has: {titles}.";
}
