//! The messages of `settings` and `config`.

messages! {
    "settings";
    syntax(path, line, column, reason) -> Settings: "{path}, line {line}, column {column}: {reason}",
        "Correct the text there. toolberth does not overwrite a file that it cannot read.";
    repeated_key(path, line, key, first_line) -> Settings:
        "{path}, line {line}: `{key}` is already set in line {first_line}",
        "Keep one of the two. toolberth does not overwrite a file that it cannot read.";
    empty_file(path) -> Settings: "{path}: it is empty; write `{{}}` in it or delete it";
    not_an_object(path) -> Settings: "{path}: it must hold one JSON object";
    not_a_list(path, key) -> Settings: "{path}: `{key}` must be a list";
    not_a_boolean(path, key) -> Settings: "{path}: `{key}` must be true or false";
    correct_the_file(): "Correct the file. toolberth does not overwrite one that it cannot read.";
    other_format(path, format, supported) -> Settings:
        "{path}: it has format {format}, and this version writes format {supported}", "Update the app to change it.";
    file_keeps_changing(path) -> Settings: "{path}: it keeps being edited", "Save again. Nothing was changed.";
    file_too_large(path): "{path} would be too large";
    not_watched(path, reason) -> Settings:
        "changes to {path} from outside are noticed only while the host is in use: {reason}",
        "Raise the system's limit on file watches.";
    no_home() -> Invalid: "this host stores nothing", "Open it with a `home`, or use `set_servers`.";

    not_a_backup(cause): "this is not a backup: {cause}";
    newer_backup(format) -> Invalid: "the backup has the newer format {format}", "Update the app.";

    unusable_row() -> Invalid: "its row is not usable";
    unusable_assistant(name) -> Invalid: "the assistant `{name}` is not usable";
    unusable_unnamed_assistant() -> Invalid: "the assistant is not usable";
    problems(messages): "{messages}";
    ambiguous_server(key, first_name, second_id) -> Invalid: "`{key}` is one server's id and another's name",
        "Say `{first_name}` for the first or `{second_id}` for the second.";
    row_edited_meanwhile() -> Settings: "the row was edited in the file while it was being saved",
        "Read it again, and then save it. Nothing was changed.";
    malformed_entries(field) -> Invalid: "`{field}` must be a map from names to strings";
    malformed_client_key() -> Invalid: "`client_key` must be a path, or the key as text";
    malformed_oauth() -> Invalid: "`oauth` must be an object with `client_id`, `client_secret`, `client_metadata_url`, \
        `scopes`, `redirect_uri` or `client_credentials`";
    correct_secret_field(): "Correct it. As it is, its secrets could not be kept out of the file.";
}
