//! The messages about secrets and their stores. A `store` is `file` or `memory`; the system's has an app name instead.

messages! {
    "secrets";
    file_store_needs_home() -> Invalid: "the `file` secret store needs a folder", "Also set `home`.";
    damaged() -> Secret: "a stored secret is damaged", "Enter it or sign in again.";
    damaged_file(path, line, column) -> Secret: "{path}, line {line}, column {column}: the secrets file is damaged",
        "Restore it, or delete it and enter the secrets again.";
    too_large(): "the secrets would be too large";

    system_read_failed(reason) -> Secret: "could not read a secret with the system's secret store: {reason}";
    system_save_failed(reason) -> Secret: "could not save a secret with the system's secret store: {reason}";
    unlock_system_store(): "Unlock or install it (on Linux, a Secret Service such as gnome-keyring), refer to a \
        variable with `${{env:NAME}}`, or set `secret_store` to `file` (unencrypted) or `memory`.";
    system_store_not_built() -> Secret: "toolberth was built without its `system-secrets` feature",
        "Turn that feature on in the app's `Cargo.toml`, or set `secret_store` to `file` (unencrypted) or `memory`.";

    missing(key) -> Secret: "the secret `{key}` is not in the secret store";
    given_for_elsewhere(key) -> Secret:
        "the secret `{key}` was given for another address or command, so it is not sent";
    enter_again(): "Enter it again with `set_secret`.";
    not_sent() -> Secret: "its secrets are not sent";
    how_to_add(suggestion, key): "{suggestion} A new one is `env.{key}` or `headers.{key}`.";

    home_uses_other_store(home_store, store) -> Secret:
        "this home keeps its secrets in the `{home_store}` store, not in the `{store}` store";
    home_uses_system_store(home_app_name, store) -> Secret: "this home keeps its secrets in the `system` store under \
        the app name `{home_app_name}`, not in the `{store}` store";
    home_avoids_system_store(home_store, app_name) -> Secret: "this home keeps its secrets in the `{home_store}` \
        store, not in the `system` store under the app name `{app_name}`";
    home_uses_other_app_name(home_app_name, app_name) -> Secret: "this home keeps its secrets in the `system` store \
        under the app name `{home_app_name}`, not in the `system` store under the app name `{app_name}`";
    use_store_of_home(file): "Leave out `secret_store` and `app_name`, or give the home's. To begin anew in another \
        store, delete {file} and each `secrets_revision` in settings.json, and enter the secrets again.";

    not_in_store(store) -> Secret:
        "the secrets that were saved earlier are not in the `{store}` store, and may be in another";
    not_in_system_store(app_name) -> Secret: "the secrets that were saved earlier are not in the `system` store under \
        the app name `{app_name}`, and may be in another";
    open_with_earlier_store(): "Open the home once with the app or the `secret_store` that saved them. If they are \
        lost, delete the `secrets_revision` of their rows in settings.json and enter them again.";

    not_deleted_from_store(store) -> Secret: "its secrets are not in the `{store}` store";
    not_deleted_from_system_store(app_name) -> Secret:
        "its secrets are not in the `system` store under the app name `{app_name}`";
    deleted_later(): "They are deleted when the home is next opened with its own `secret_store` and `app_name`.";
}
