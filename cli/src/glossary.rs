//! Some of the core's messages name one of its methods or options. These are the same things on the command line.

use crate::output;

/// The core's name, ours, and the codes of the messages in which it stands.
const NAMES: &[(&str, &str, &[&str])] = &[
    ("set_enabled", "toolberth enable", &["host.switched_off.hint"]),
    ("set_server_enabled", "toolberth enable SERVER", &["pool.switched_off.hint"]),
    (
        "set_secret",
        "toolberth secret SERVER KEY",
        &["pool.secret_not_set.hint", "secrets.enter_again", "secrets.missing", "secrets.moved", "settings.problems"],
    ),
    (
        "login",
        "toolberth login SERVER",
        &[
            "auth.sign_in_again",
            "auth.sign_in_or_use_key",
            "connection.check_authorization_header",
            "pool.sign_in_changed.hint",
        ],
    ),
    ("logout", "toolberth logout SERVER", &["auth.issuer_changed.hint"]),
    ("call_timeout", "--timeout", &["connection.no_answer_in_time.hint", "pool.raise_call_timeout"]),
    ("connect_timeout", "--timeout", &["pool.raise_connect_timeout"]),
    ("warm_timeout", "--timeout", &["chat.tools_late.hint"]),
    ("max_call_time", "--timeout", &["connection.unfinished_in_time.hint"]),
    (
        "secret_store",
        "--secret-store",
        &[
            "secrets.deleted_later",
            "secrets.open_with_earlier_store",
            "secrets.unlock_system_store",
            "secrets.use_store_of_home",
        ],
    ),
];

/// The message with this code, in the command line's words.
pub fn translated(code: Option<&str>, message: &str, server: Option<&str>) -> String {
    let Some((name, ours, _)) = NAMES.iter().find(|(_, _, codes)| code.is_some_and(|code| codes.contains(&code)))
    else {
        return message.into();
    };
    let ours = ours.replace("SERVER", &output::command_line([server.unwrap_or("SERVER")]));
    // The last one, because a notice begins with the server's name, which may be the same word.
    match message.rsplit_once(&format!("`{name}`")) {
        Some((before, after)) => format!("{before}`{ours}`{after}"),
        None => message.into(),
    }
}
