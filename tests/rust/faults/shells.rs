//! Real login shells, for an app that was opened from the desktop.

use serde_json::json;

use super::launch::{install, install_runner};
use crate::support::apart::with_environment;
use crate::support::{declaring, open, row, text_of};

/// The login file adds the folder, and the file for interactive shells exports the token.
async fn finds_server_and_token(files: &[(&str, &str)]) {
    install_runner("odd place", "some-npx");
    for (file, script) in files {
        install(file, &format!("echo Welcome\n{script}\n"));
    }
    let host = open(declaring([row(json!({ "name": "s", "command": "some-npx", "env": { "KEY": "${env:TOKEN}" } }))]));
    assert_eq!(text_of(&host, "s", "env", json!({ "name": "KEY" })).await, "a=b c");
}

/// `None` if it is not installed. The test's second process has it as `SHELL`.
fn path_of(shell: &str) -> Option<String> {
    let folders = std::env::var_os("PATH")?;
    let on_path = std::env::split_paths(&folders).map(|folder| folder.join(shell));
    let mut places = on_path.chain(std::env::var_os("SHELL").map(Into::into));
    Some(places.find(|path| path.ends_with(shell) && path.exists())?.to_str()?.into())
}

#[test]
#[ignore = "needs bash"]
fn slow_bash() {
    with_environment(&[("SHELL", &path_of("bash").unwrap())], async || {
        let interactive = "case $- in *i*) export TOKEN='a=b c';; esac";
        let login = r#"PATH="$HOME/odd place:$PATH"; . ~/.bashrc"#;
        finds_server_and_token(&[(".bash_profile", login), (".bashrc", interactive)]).await;
    });
}

#[test]
#[ignore = "needs zsh"]
fn slow_zsh() {
    with_environment(&[("SHELL", &path_of("zsh").unwrap())], async || {
        let login = r#"path=("$HOME/odd place" $path)"#;
        finds_server_and_token(&[(".zprofile", login), (".zshrc", "export TOKEN='a=b c'")]).await;
    });
}

#[test]
#[ignore = "needs fish"]
fn slow_fish() {
    with_environment(&[("SHELL", &path_of("fish").unwrap())], async || {
        let config = "status is-login; and set -x PATH \"$HOME/odd place\" $PATH\n\
            status is-interactive; and set -x TOKEN 'a=b c'";
        finds_server_and_token(&[(".config/fish/config.fish", config)]).await;
    });
}

#[test]
#[ignore = "needs tcsh"]
fn slow_tcsh() {
    with_environment(&[("SHELL", &path_of("tcsh").unwrap())], async || {
        let login = r#"setenv PATH "${HOME}/odd place:${PATH}""#;
        finds_server_and_token(&[(".login", login), (".tcshrc", "if ($?prompt) setenv TOKEN 'a=b c'")]).await;
    });
}

#[test]
#[ignore = "needs nushell"]
fn slow_nushell() {
    let Some(shell) = path_of("nu") else { return println!("skipped: `nu` is not installed") };
    with_environment(&[("SHELL", &shell)], async || {
        let login = "$env.PATH = ($env.PATH | prepend ($env.HOME + '/odd place'))";
        let files = [(".config/nushell/login.nu", login), (".config/nushell/config.nu", "$env.TOKEN = 'a=b c'")];
        finds_server_and_token(&files).await;
    });
}
