//! What a child sees of the app's environment, and where its program is found.

use std::collections::HashMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::{Launch, login_shell};
use crate::system::variables::OF_LOGIN_SHELL;
use crate::words::process as words;
use crate::{Error, Result};

/// Identity, folders, locale, desktop, proxies and certificates: what programs need, and nobody's keys.
const INHERITED: &str = "HOME USER LOGNAME SHELL TERM TMPDIR TZ LANG LANGUAGE LC_ALL LC_CTYPE LC_MESSAGES \
    DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR XDG_STATE_HOME \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE \
    CURL_CA_BUNDLE APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA \
    PROGRAMFILES PROGRAMFILES(X86) SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR";

/// Where installers put programs, under the user's home unless absolute.
const USUAL_FOLDERS: [&str; 11] = [
    ".local/bin",
    ".cargo/bin",
    ".bun/bin",
    ".deno/bin",
    ".volta/bin",
    ".asdf/shims",
    ".local/share/mise/shims",
    ".npm-global/bin",
    "AppData/Roaming/npm",
    "/opt/homebrew/bin",
    "/usr/local/bin",
];

pub(crate) fn inherited(pass_env: &[String]) -> impl Iterator<Item = (OsString, OsString)> {
    let names = || INHERITED.split_whitespace().chain(pass_env.iter().map(String::as_str));
    env::vars_os().filter(move |(name, _)| names().any(|allowed| name.eq_ignore_ascii_case(allowed)))
}

/// Replaces a leading `~` or `~/`, as a shell would have.
pub(crate) fn expand_home(text: &str) -> String {
    if let Some(rest) = text.strip_prefix('~')
        && rest.chars().next().is_none_or(std::path::is_separator)
        && let Some(home) = dirs::home_dir()
    {
        return format!("{}{rest}", home.display());
    }
    text.to_owned()
}

pub(super) struct Located {
    pub(super) program: PathBuf,
    /// The `PATH` to hand it.
    pub(super) path: OsString,
    /// The login shell's variables, if the search took in its `PATH`.
    pub(super) shell: Option<&'static HashMap<String, String>>,
}

/// Blocks while the login shell is asked.
pub(super) fn locate(launch: &Launch) -> Result<Located> {
    let row_path = launch.env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let of_row: Vec<_> = row_path.iter().flat_map(|(_, path)| env::split_paths(path)).collect();
    let of_app: Vec<_> = env::var_os("PATH").iter().flat_map(env::split_paths).collect();
    let here = env::current_dir().unwrap_or_default().join(launch.cwd.as_deref().unwrap_or(Path::new("")));
    let find_in = |folders: &IndexSet<PathBuf>| which::which_in(&launch.command, Some(joined(folders)), &here).ok();

    // Asking the login shell takes a while, so an app that was started from a shell does it only as a last resort.
    let mut shell = None;
    let mut of_shell = Vec::new();
    let mut folders = search_order(&of_row, &of_shell, &of_app);
    let mut found = find_in(&folders);
    if found.is_none() || of_app.iter().all(|folder| is_system_folder(folder)) {
        let attempt = login_shell::ask();
        // A shell that always hangs must not hold up every start that can do without it.
        let outcome = if attempt.follows_failure && found.is_some() { Ok(()) } else { attempt.wait() };
        if let Err(failure) = outcome
            && found.is_none()
            && !launch.command.contains(std::path::is_separator)
        {
            let error = failure.within(|cause| words::command_needs_shell(&launch.command, cause));
            return Err(error.advise(words::retry_or_give_path()));
        }
        shell = OF_LOGIN_SHELL.get();
        of_shell.extend(shell.and_then(|shell| shell.get("PATH")).into_iter().flat_map(env::split_paths));
        folders = search_order(&of_row, &of_shell, &of_app);
        found = find_in(&folders);
    }
    let program = found.ok_or_else(|| not_found(&launch.command, &joined(&folders)))?;

    // A script such as `npx` has its interpreter beside it, which must win over an older one of the system.
    let beside = program.parent().unwrap_or(&here).to_owned();
    if beside.ends_with("bin") && !of_row.iter().chain(&of_shell).chain(&of_app).any(|folder| *folder == beside) {
        let after_row = folders.iter().take_while(|folder| of_row.contains(folder)).count();
        folders.insert_before(after_row, beside);
    } else {
        folders.insert(beside);
    }
    Ok(Located { program, path: joined(&folders), shell })
}

fn search_order(of_row: &[PathBuf], of_shell: &[PathBuf], of_app: &[PathBuf]) -> IndexSet<PathBuf> {
    let folders = of_row.iter().chain(of_shell).chain(of_app).cloned().chain(usual_folders());
    // An empty entry would mean the working folder.
    folders.filter(|folder| !folder.as_os_str().is_empty()).collect()
}

fn joined(folders: &IndexSet<PathBuf>) -> OsString {
    env::join_paths(folders).unwrap_or_default()
}

fn is_system_folder(folder: &Path) -> bool {
    ["/usr", "/bin", "/sbin", "/snap"].iter().any(|root| folder.starts_with(root))
}

fn usual_folders() -> impl Iterator<Item = PathBuf> {
    let home = dirs::home_dir().unwrap_or_default();
    let version = |folder: &PathBuf| -> Vec<u32> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        name.trim_start_matches('v').split('.').filter_map(|number| number.parse().ok()).collect()
    };
    let nodes = home.join(".nvm/versions/node").read_dir().into_iter().flatten().flatten();
    let newest_node = nodes.map(|entry| entry.path()).max_by_key(version).map(|folder| folder.join("bin"));
    let usual = USUAL_FOLDERS.map(|folder| home.join(folder));
    usual.into_iter().chain(newest_node).filter(|folder| folder.is_absolute() && folder.is_dir())
}

fn not_found(command: &str, path: &OsString) -> Error {
    let error = if command.contains(std::path::is_separator) {
        words::command_not_executable(command)
    } else {
        words::command_not_found(command, path.display())
    };
    error.advise(if command.contains(' ') { words::move_arguments() } else { words::install_command() })
}
