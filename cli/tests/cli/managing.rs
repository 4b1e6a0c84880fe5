//! Adding, changing and checking servers.

use insta::assert_snapshot;
use serde_json::Value;

use crate::shell::{Remote, Shell};

#[test]
fn a_server_is_added_changed_and_removed() {
    assert_snapshot!(Shell::new().run("
        toolberth list
        toolberth add 'My Tools' -- fixture-server --era legacy
        toolberth test my-tools
        toolberth trust my-tools always
        toolberth disable my-tools
        toolberth list
        toolberth call my-tools pid
        toolberth enable my-tools
        toolberth remove my-tols
        toolberth remove my-tools --json
        toolberth list --json
    "), @r#"
    $ toolberth list
    ! There are no servers yet. Bring yours with `toolberth import`, or see `toolberth add --help`.
    $ toolberth add 'My Tools' -- fixture-server --era legacy
    ! Added `my-tools`. Try it with `toolberth test my-tools`.
    ! Created ~/settings/settings.json and turned the master switch on.
    $ toolberth test my-tools
    my-tools: 25 tools, MCP 2025-11-25, fixture-server 1.0.0
    $ toolberth trust my-tools always
    ! A model's calls to `my-tools` run without approval.
    $ toolberth disable my-tools
    ! `my-tools` is off.
    $ toolberth list
    NAME      STATE  TRUST   COMMAND OR ADDRESS
    my-tools  off    always  fixture-server --era legacy
    $ toolberth call my-tools pid
    ! error: server `my-tools`: it is switched off
    ! hint: Turn it on with `toolberth enable my-tools`.
    [3]
    $ toolberth enable my-tools
    ! `my-tools` is on.
    $ toolberth remove my-tols
    ! error: there is no stored server `my-tols`
    ! hint: Did you mean `my-tools`?
    [2]
    $ toolberth remove my-tools --json
    {"removed":"my-tools"}
    ! Removed `my-tools` and its secrets.
    $ toolberth list --json
    {"enabled":true,"suspended":false,"settings_error":null,"watch_error":null,"servers":[]}
    "#);
}

#[test]
fn a_switch_that_was_turned_off_stays_off() {
    assert_snapshot!(Shell::new().run("
        toolberth disable
        toolberth add fx -- fixture-server
        toolberth doctor
        toolberth enable
        toolberth doctor
    "), @"
    $ toolberth disable
    ! The master switch is off.
    $ toolberth add fx -- fixture-server
    ! Added `fx`. Try it with `toolberth test fx`.
    ! note: The master switch is off, so no server runs. Turn it on with `toolberth enable`.
    $ toolberth doctor
    ! error: MCP is switched off
    ! hint: Turn it on with `toolberth enable`.
    [3]
    $ toolberth enable
    ! The master switch is on.
    $ toolberth doctor
    NAME  RESULT  DETAIL
    fx    ok      25 tools, MCP 2026-07-28, fixture-server 1.0.0
    ");
}

#[test]
fn the_default_home_is_in_the_config_folder() {
    let shell = Shell::new();
    shell.run("unset TOOLBERTH_HOME; toolberth add fx -- fixture-server");
    let folder = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    assert!(shell.read(&format!("{folder}/toolberth/settings.json")).contains("fixture-server"));
}

#[test]
fn a_wrong_row_is_refused_before_any_secret_is_asked_for() {
    let shell = Shell::with_fixtures();
    let before = shell.read("settings/settings.json");
    assert_snapshot!(shell.run("
        toolberth add FX --url ftp://127.0.0.1 --header Authorization
        toolberth add db -- db-server '${secret:dsn}'
        toolberth add db --env KEY -- db-server
        toolberth add db 2>&1 | head -2
        toolberth trust fx sometimes
    "), @"
    $ toolberth add FX --url ftp://127.0.0.1 --header Authorization
    ! error: `FX` was not added
    ! hint: The address must start with `https://` or `http://`.
    !   The name `FX` is taken by another server; choose another.
    [2]
    $ toolberth add db -- db-server '${secret:dsn}'
    ! error: `db` was not added
    ! hint: The secret `dsn` has no value; enter it with `--secret NAME`.
    [2]
    $ toolberth add db --env KEY -- db-server
    ! error: no value was given for `KEY`
    ! hint: Type it at the prompt, or pipe in one line for each value that is asked for.
    [2]
    $ toolberth add db 2>&1 | head -2
    error: the following required arguments were not provided:
      <COMMAND>...
    $ toolberth trust fx sometimes
    ! error: invalid value 'sometimes' for '<LEVEL>'
    !   [possible values: ask, always, never]
    !
    ! For more information, try '--help'.
    [2]
    ");
    assert_eq!(shell.read("settings/settings.json"), before);
}

#[test]
fn secrets_come_from_stdin_and_stay_out_of_the_settings() {
    let shell = Shell::new();
    assert_snapshot!(shell.run(r#"
        printf 'hunter22\r\nhunter33\n' | toolberth add fx -e A -e B=hunter44 -e 'C=${secret:c}' --secret c -- fixture-server
        for name in A B C; do toolberth call fx env name=$name; done
        echo hunter55 | toolberth secret fx A
        toolberth call fx env name=A
        toolberth add db -- db-server --token hunter66 postgres://me:hunter77@db
        toolberth add open --plain -e LEVEL=debug -- fixture-server
        toolberth list
    "#), @r"
    $ printf 'hunter22\r\nhunter33\n' | toolberth add fx -e A -e B=hunter44 -e 'C=${secret:c}' --secret c -- fixture-server
    ! Added `fx`. Try it with `toolberth test fx`.
    ! Created ~/settings/settings.json and turned the master switch on.
    $ for name in A B C; do toolberth call fx env name=$name; done
    hunter22
    hunter44
    hunter33
    $ echo hunter55 | toolberth secret fx A
    ! Saved `A` for `fx`.
    $ toolberth call fx env name=A
    hunter55
    $ toolberth add db -- db-server --token hunter66 postgres://me:hunter77@db
    ! Added `db`. Try it with `toolberth test db`.
    $ toolberth add open --plain -e LEVEL=debug -- fixture-server
    ! Added `open`. Try it with `toolberth test open`.
    $ toolberth list
    NAME  STATE  TRUST  COMMAND OR ADDRESS
    fx    on     ask    fixture-server
    db    on     ask    db-server --token ${secret:token} postgres://me:${secret:password}@db
    open  on     ask    fixture-server
    ");
    let settings = shell.read("settings/settings.json");
    assert!(!settings.contains("hunter") && settings.contains("debug"), "{settings}");
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_keychain_nothing_is_stored_and_the_way_out_is_named() {
    let shell = Shell::new();
    let no_keychain = "DBUS_SESSION_BUS_ADDRESS=unix:path=$HOME/no-bus TOOLBERTH_SECRET_STORE=system";
    let transcript = shell.run(&format!("{no_keychain} toolberth add fx -e KEY=hunter22 -- fixture-server"));
    assert!(transcript.contains("`--secret-store` to `file`") && transcript.ends_with("[3]\n"), "{transcript}");
    assert_eq!(shell.read("settings/settings.json"), "");
}

#[test]
fn a_relative_command_works_from_any_folder() {
    let shell = Shell::new();
    shell.write("project/server.sh", "exec fixture-server");
    assert_snapshot!(shell.run("
        toolberth add here -- sh server.sh
        cd / && toolberth call here cwd
    "), @"
    $ toolberth add here -- sh server.sh
    ! Added `here`. Try it with `toolberth test here`.
    ! Created ~/settings/settings.json and turned the master switch on.
    $ cd / && toolberth call here cwd
    ~/project
    ");
}

#[test]
fn a_remote_server_gets_its_header_or_asks_for_a_sign_in() {
    let shell = Shell::new();
    let remote = Remote::start(&shell, "raw-server --http --fault bearer=hunter22");
    let script = "
        echo 'Bearer hunter22' | toolberth add with --url URL --header Authorization
        toolberth call with echo text=in
        toolberth add without --url URL
        toolberth test without
        toolberth logout without
    ";
    assert_snapshot!(shell.run(&script.replace("URL", &remote.url)).replace(&remote.url, "URL"), @"
    $ echo 'Bearer hunter22' | toolberth add with --url URL --header Authorization
    ! Added `with`. Try it with `toolberth test with`.
    ! Created ~/settings/settings.json and turned the master switch on.
    $ toolberth call with echo text=in
    in
    $ toolberth add without --url URL
    ! Added `without`. Try it with `toolberth test without`.
    $ toolberth test without
    ! error: server `without`: the handshake failed: it needs a sign-in (HTTP 401 Unauthorized)
    ! hint: Sign in with `toolberth login without`, or put a key in `headers` if the server takes one.
    [3]
    $ toolberth logout without
    ! Signed out of `without`.
    ");
}

#[test]
fn doctor_gives_a_cure_for_each_fault() {
    let shell = Shell::with_fixtures();
    shell.run(
        "
        toolberth disable raw
        toolberth add dies -- raw-server --fault exit-at-start
        toolberth add missing -- /no/such/program
        toolberth add unset -e 'KEY=${env:NOT_SET}' -- fixture-server
    ",
    );
    assert_snapshot!(shell.run("toolberth doctor\ntoolberth test unset"), @"
    $ toolberth doctor
    NAME     RESULT  DETAIL
    fx       ok      25 tools, MCP 2026-07-28, fixture-server 1.0.0
    raw      off
    dies     failed  the handshake failed: it exited (exit status: 1)
    missing  failed  the command `/no/such/program` was not found, or is not exe…
    unset    failed  its row is not usable
    !
    ! error: server `dies`: the handshake failed: it exited (exit status: 1). Its last output:
    !     API_KEY is not set
    ! hint: Run its command in a terminal to see why, and check its arguments and environment.
    !
    ! error: server `missing`: the command `/no/such/program` was not found, or is not executable
    ! hint: Install it, or set `command` to its full path.
    !
    ! error: server `unset`: its row is not usable
    ! hint: The environment variable `NOT_SET` is not set; set it, or enter the value instead.
    [3]
    $ toolberth test unset
    ! error: server `unset`: its row is not usable
    ! hint: The environment variable `NOT_SET` is not set; set it, or enter the value instead.
    [3]
    ");
    let report: Value =
        serde_json::from_slice(&shell.command("toolberth doctor --json").output().unwrap().stdout).unwrap();
    assert_eq!(report["servers"][0]["info"]["tool_count"], 25);
    assert_eq!(report["servers"][3]["error"]["kind"], "connect");
}

#[test]
fn doctor_tests_servers_side_by_side() {
    let shell = Shell::new();
    // Neither starts until the other has.
    shell.run(
        "
        mkfifo ~/meet
        toolberth add a -- sh -c 'echo > ~/meet; exec fixture-server'
        toolberth add b -- sh -c 'cat ~/meet > /dev/null; exec fixture-server'
    ",
    );
    assert_snapshot!(shell.run("toolberth doctor --timeout 60"), @"
    $ toolberth doctor --timeout 60
    NAME  RESULT  DETAIL
    a     ok      25 tools, MCP 2026-07-28, fixture-server 1.0.0
    b     ok      25 tools, MCP 2026-07-28, fixture-server 1.0.0
    ");
}

#[test]
fn unreadable_settings_are_reported_and_kept() {
    let shell = Shell::new();
    let broken = "{\n  \"servers\": [}";
    shell.write("settings/settings.json", broken);
    assert_snapshot!(shell.run("toolberth list\ntoolberth add fx -- fixture-server"), @"
    $ toolberth list
    ! error: ~/settings/settings.json, line 2, column 15: Unexpected close brace
    ! hint: Correct the text there. toolberth does not overwrite a file that it cannot read.
    [3]
    $ toolberth add fx -- fixture-server
    ! error: ~/settings/settings.json, line 2, column 15: Unexpected close brace
    ! hint: Correct the text there. toolberth does not overwrite a file that it cannot read.
    [3]
    ");
    assert_eq!(shell.read("settings/settings.json"), broken);
}

#[test]
fn every_command_has_examples_and_completions() {
    let shell = Shell::new();
    let help = shell.run("toolberth --help");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert_snapshot!(commands.join(" "), @"add import list tools call test doctor login logout secret enable disable trust remove completions");
    let completions = shell.run("toolberth completions bash");
    for command in commands {
        assert!(shell.run(&format!("toolberth {command} --help")).contains("\nExample"), "{command}");
        assert!(completions.contains(&format!("toolberth,{command})")), "{command}");
    }
}

#[test]
#[ignore = "needs curl and `make tools`"]
fn login_lasts_until_logout() {
    let (shell, root) = (Shell::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    let remote = Remote::start(&shell, &format!("'{root}/.tools/peers/bin/python' '{root}/tests/sign_in/server.py'"));
    shell.run(&format!("toolberth add notes --url {}/mcp", remote.url));
    // curl plays the browser.
    assert_snapshot!(shell.run(r#"
        toolberth login notes 2>&1 | while read -r line; do case $line in http*) curl -sL "$line" > /dev/null;; *) echo "$line";; esac; done
        toolberth test notes > /dev/null
        toolberth logout notes
        toolberth test notes 2> /dev/null
    "#), @r#"
    $ toolberth login notes 2>&1 | while read -r line; do case $line in http*) curl -sL "$line" > /dev/null;; *) echo "$line";; esac; done
    To sign in, open this address:
    Signed in to `notes`.
    $ toolberth test notes > /dev/null
    $ toolberth logout notes
    ! Signed out of `notes`.
    $ toolberth test notes 2> /dev/null
    [3]
    "#);
}

#[test]
fn a_secret_goes_to_the_store_that_the_home_has_on_record() {
    let transcript = Shell::new().run(
        "echo hunter22 | toolberth add fx -e A -e B=old -- fixture-server
        echo lost | toolberth --secret-store memory secret fx B
        echo new | env -u TOOLBERTH_SECRET_STORE toolberth secret fx B
        for name in A B; do toolberth call fx env name=$name; done",
    );
    assert!(
        transcript.contains("keeps its secrets in the `file` store") && transcript.ends_with("hunter22\nnew\n"),
        "{transcript}"
    );
}
