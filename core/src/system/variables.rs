//! Where `${env:NAME}` gets its value: the app's environment, and then what the login shell has answered.
//! Everything that expands, masks or binds a reference reads it here, so that they all see the same value.

use std::collections::HashMap;
use std::sync::OnceLock;

/// `process::login_shell` sets it, once for the whole process.
pub(crate) static OF_LOGIN_SHELL: OnceLock<HashMap<String, String>> = OnceLock::new();

/// Never waits. A reference with a fallback does not look in the shell, or its value would depend on whether
/// something else had happened to ask.
pub(crate) fn value(name: &str, fallback: Option<&str>) -> Option<String> {
    let of_app = std::env::var(name).ok();
    match fallback {
        Some(fallback) => Some(of_app.filter(|value| !value.is_empty()).unwrap_or_else(|| fallback.into())),
        None => of_app.or_else(|| OF_LOGIN_SHELL.get()?.get(name).cloned()),
    }
}

/// Whether there is a login shell whose variables are not yet known.
pub(crate) fn shell_has_yet_to_answer() -> bool {
    cfg!(unix) && OF_LOGIN_SHELL.get().is_none()
}
