//! Other apps' lists.

use insta::assert_snapshot;

use crate::shell::Shell;

const LIST: &str = r#"{"mcpServers": {
    "My Tools": {"command": "fixture-server", "env": {"KEY": "hunter22"}, "alwaysAllow": ["echo"]},
    "web": {"url": "http://127.0.0.1/mcp?token=hunter22", "disabled": true},
    "broken": {"args": []}
}}"#;

#[test]
fn a_file_is_previewed_imported_once_and_called() {
    let shell = Shell::new();
    shell.write("project/.roo/mcp.json", LIST);
    assert_snapshot!(shell.run("
        toolberth import .roo/mcp.json --dry-run --json
        find ~ -name settings.json
        toolberth import .roo/mcp.json
        toolberth import .roo/mcp.json --only web
        toolberth call my-tools env name=KEY
    "), @r#"
    $ toolberth import .roo/mcp.json --dry-run --json
    {"servers":[{"name":"my-tools","title":"My Tools","enabled":true,"transport":"stdio","command":"fixture-server","args":[],"cwd":"~/project","env":["KEY"],"details":{"env.KEY":"[secret]"},"action":"add"},{"name":"web","title":"web","enabled":false,"transport":"http","url":"http://127.0.0.1/mcp?token=[secret]","action":"add"}],"notes":["`My Tools`: `alwaysAllow` is not carried over; calls need approval here.","`broken` is skipped: it has neither a command nor an address."],"dialect":"roo"}
    ! Would import 2 servers. Nothing was stored.
    $ find ~ -name settings.json
    $ toolberth import .roo/mcp.json
    NAME      STATE     COMMAND OR ADDRESS
    my-tools  new       fixture-server
                        cwd: ~/project
                        env.KEY: [secret]
    web       new, off  http://127.0.0.1/mcp?token=[secret]
    ! note: `My Tools`: `alwaysAllow` is not carried over; calls need approval here.
    ! note: `broken` is skipped: it has neither a command nor an address.
    ! Imported 2 servers. Check with `toolberth doctor`.
    ! Created ~/settings/settings.json and turned the master switch on.
    $ toolberth import .roo/mcp.json --only web
    NAME  STATE    COMMAND OR ADDRESS
    web   present  http://127.0.0.1/mcp?token=[secret]
    ! There is nothing new to import.
    $ toolberth call my-tools env name=KEY
    hunter22
    "#);
    assert!(!shell.read("settings/settings.json").contains("hunter22"));
}

#[test]
fn found_lists_are_taken_only_after_a_yes() {
    let shell = Shell::new();
    shell.write(".codex/config.toml", "[mcp_servers.mine]\ncommand = 'fixture-server'");
    shell.write(".config/zed/settings.json", r#"{"theme": "One"}"#);
    shell.write("project/.continue/mcpServers/a.yaml", "mcpServers:\n  - {name: ours, command: raw-server}");
    assert_snapshot!(shell.run("
        toolberth import
        toolberth list
        toolberth import --yes
        cd / && HOME=~/project/.continue toolberth import --json
    "), @r#"
    $ toolberth import
    Codex: ~/.codex/config.toml
    NAME  STATE  COMMAND OR ADDRESS
    mine  new    fixture-server

    Continue: ~/project/.continue/mcpServers/a.yaml
    NAME  STATE  COMMAND OR ADDRESS
    ours  new    raw-server
                 cwd: ~/project

    ! Nothing was stored. Take one list with `toolberth import FILE`, or all with `toolberth import --yes`.
    $ toolberth list
    ! There are no servers yet. Bring yours with `toolberth import`, or see `toolberth add --help`.
    $ toolberth import --yes
    Codex: ~/.codex/config.toml
    NAME  STATE  COMMAND OR ADDRESS
    mine  new    fixture-server

    Continue: ~/project/.continue/mcpServers/a.yaml
    NAME  STATE  COMMAND OR ADDRESS
    ours  new    raw-server
                 cwd: ~/project

    ! Created ~/settings/settings.json and turned the master switch on.
    ! Imported 1 server. Check with `toolberth doctor`.
    ! Imported 1 server. Check with `toolberth doctor`.
    $ cd / && HOME=~/project/.continue toolberth import --json
    {"lists":[]}
    ! Found no other app's servers. Name a file, or pipe a snippet to `toolberth import -`.
    "#);
}

#[test]
fn a_pasted_input_is_answered_with_secret() {
    let shell = Shell::new();
    shell.write("snippet", r#""servers": {"fx": {"command": "fixture-server", "env": {"KEY": "${input:api key}"}}}"#);
    assert_snapshot!(shell.run("
        toolberth import - < ~/snippet
        toolberth list
        echo hunter22 | toolberth secret fx api-key
        toolberth call fx env name=KEY
    "), @r#"
    $ toolberth import - < ~/snippet
    NAME  STATE  COMMAND OR ADDRESS
    fx    new    fixture-server
                 env.KEY: ${secret:api-key}
    ! note: Read as a list of VS Code, going by its keys. Name the dialect if that is wrong.
    ! note: `fx`: `env.KEY` takes an input, so the server waits for the secret `api-key`.
    ! Imported 1 server. Check with `toolberth doctor`.
    ! Created ~/settings/settings.json and turned the master switch on.
    $ toolberth list
    NAME  STATE    TRUST  COMMAND OR ADDRESS
    fx    problem  ask    fixture-server
    ! note: `fx`: The secret `api-key` has no value; enter it with `toolberth secret fx KEY`.
    $ echo hunter22 | toolberth secret fx api-key
    ! Saved `api-key` for `fx`.
    $ toolberth call fx env name=KEY
    hunter22
    "#);
}

#[test]
fn an_unreadable_list_gives_its_place() {
    let shell = Shell::new();
    shell.write("project/list.json", "{\n  \"a\": {\"command\": }\n}");
    assert_snapshot!(shell.run("toolberth import list.json\ntoolberth --config none.json list"), @"
    $ toolberth import list.json
    ! error: list.json, line 2, column 20: Unexpected close brace
    ! hint: Correct the text there and try again.
    [3]
    $ toolberth --config none.json list
    ! error: there is no file none.json
    ! hint: Check the path.
    [3]
    ");
}

#[test]
fn config_uses_a_list_in_place_and_stores_nothing() {
    let shell = Shell::new();
    shell.write("project/list.json", LIST);
    assert_snapshot!(shell.run("
        toolberth --config list.json list
        toolberth --config list.json call 'My Tools' env name=KEY
        toolberth --config list.json disable web
        cd && find . -type f
    "), @"
    $ toolberth --config list.json list
    NAME      STATE  TRUST  COMMAND OR ADDRESS
    my-tools  on     ask    fixture-server
    web       off    ask    http://127.0.0.1/mcp?token=${secret:token}
    ! note: `My Tools`: `alwaysAllow` is not carried over; calls need approval here.
    ! note: `broken` is skipped: it has neither a command nor an address.
    $ toolberth --config list.json call 'My Tools' env name=KEY
    hunter22
    $ toolberth --config list.json disable web
    ! error: this command changes settings, and with `--config` nothing is stored
    ! hint: Edit the file itself, or run `toolberth import FILE` and leave out `--config`.
    [2]
    $ cd && find . -type f
    ./project/list.json
    ");
}
