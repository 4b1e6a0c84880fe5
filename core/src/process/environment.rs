//! What a child sees of the app's environment, and where its program is found.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::Launch;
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

/// The program's full path, and the `PATH` to hand it.
pub(super) fn locate(launch: &Launch) -> Result<(PathBuf, OsString)> {
    let row_path = launch.env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let of_row: Vec<_> = row_path.iter().flat_map(|(_, path)| env::split_paths(path)).collect();
    let of_app: Vec<_> = env::var_os("PATH").iter().flat_map(env::split_paths).collect();
    let here = env::current_dir().unwrap_or_default().join(launch.cwd.as_deref().unwrap_or(Path::new("")));
    let find_in = |folders: &IndexSet<PathBuf>| which::which_in(&launch.command, Some(joined(folders)), &here).ok();

    // Asking the login shell takes a while, so an app that was started from a shell does it only as a last resort.
    let mut of_shell: &[PathBuf] = &[];
    let mut folders = search_order(&of_row, of_shell, &of_app);
    let mut found = if of_app.iter().all(|folder| is_system_folder(folder)) { None } else { find_in(&folders) };
    if found.is_none() {
        of_shell = login_shell_folders();
        folders = search_order(&of_row, of_shell, &of_app);
        found = find_in(&folders);
    }
    let program = found.ok_or_else(|| not_found(&launch.command, &joined(&folders)))?;

    // A script such as `npx` has its interpreter beside it, which must win over an older one of the system.
    let beside = program.parent().unwrap_or(&here).to_owned();
    if beside.ends_with("bin") && !of_row.iter().chain(of_shell).chain(&of_app).any(|folder| *folder == beside) {
        let after_row = folders.iter().take_while(|folder| of_row.contains(folder)).count();
        folders.insert_before(after_row, beside);
    } else {
        folders.insert(beside);
    }
    Ok((program, joined(&folders)))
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

fn login_shell_folders() -> &'static [PathBuf] {
    #[cfg(unix)]
    return super::login_shell::folders();
    #[cfg(windows)]
    return &[];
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
