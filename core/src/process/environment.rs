//! What a child sees of the app's environment, and where its program is found.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::Launch;
use crate::{Error, ErrorKind, Result};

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
    let rest = text.strip_prefix('~').filter(|rest| rest.chars().next().is_none_or(std::path::is_separator));
    rest.and_then(|rest| Some(format!("{}{rest}", dirs::home_dir()?.display()))).unwrap_or_else(|| text.to_owned())
}

/// The program's full path, and the `PATH` to hand it.
pub(super) fn locate(launch: &Launch) -> Result<(PathBuf, OsString)> {
    let own = launch.env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, path)| path.into());
    let split = |path: Option<OsString>| -> Vec<_> { path.iter().flat_map(env::split_paths).collect() };
    let (own, app) = (split(own), split(env::var_os("PATH")));
    let here = env::current_dir().unwrap_or_default().join(launch.cwd.as_deref().unwrap_or(Path::new("")));
    let join = |folders: &IndexSet<PathBuf>| env::join_paths(folders).unwrap_or_default();
    let search = |first: &[PathBuf]| {
        let folders = own.iter().chain(first).chain(&app).cloned().chain(usual_folders());
        // An empty entry would mean the working folder.
        let folders: IndexSet<_> = folders.filter(|folder| !folder.as_os_str().is_empty()).collect();
        which::which_in(&launch.command, Some(join(&folders)), &here)
            .map(|found| (found, folders.clone()))
            .map_err(|_| folders)
    };

    // Asking the shell takes a while, so an app that was started from one does it only as a last resort.
    let system_only = |folder: &PathBuf| ["/usr", "/bin", "/sbin", "/snap"].iter().any(|root| folder.starts_with(root));
    let quick = (!app.iter().all(system_only)).then(|| search(&[]).ok()).flatten();
    let shell = if quick.is_some() { &[] } else { login_shell_folders() };
    match quick.map_or_else(|| search(shell), Ok) {
        Ok((program, mut folders)) => {
            // A script such as `npx` has its interpreter beside it, which must win over an older one of the system.
            let beside = program.parent().unwrap_or(&here).to_owned();
            match beside.ends_with("bin") && !own.iter().chain(shell).chain(&app).any(|folder| *folder == beside) {
                true => {
                    _ = folders.insert_before(folders.iter().take_while(|folder| own.contains(folder)).count(), beside)
                }
                false => _ = folders.insert(beside),
            }
            Ok((program, join(&folders)))
        }
        Err(folders) => Err(not_found(&launch.command, &join(&folders))),
    }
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
    let cause = match command.contains(std::path::is_separator) {
        true => format!("the command `{command}` was not found, or is not executable"),
        false => format!("the command `{command}` was not found in {}", path.display()),
    };
    Error::new(ErrorKind::Connect, cause).with_hint(match command.contains(' ') {
        true => "`command` is the program alone; put its arguments in `args`.",
        false => "Install it, or set `command` to its full path.",
    })
}
