//! The flags of `add` for a row's limits, certificates and sign-in.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::shell::Shell;

const KEY: &str = "-----BEGIN PRIVATE KEY-----\nhunter22\n-----END PRIVATE KEY-----\n";

fn stored_row(shell: &Shell, transcript: &str) -> Value {
    assert!(transcript.contains("Added"), "{transcript}");
    serde_json::from_str::<Value>(&shell.read("settings/settings.json")).unwrap()["servers"][0].take()
}

#[test]
fn each_flag_fills_its_field() {
    let shell = Shell::new();
    let transcript = shell.run(
        "toolberth add a --url https://127.0.0.1/mcp --tool-trust 'del*=never' --tool-trust read=always \
        --call-timeout 600 --connect-timeout 1.5 --idle-timeout 9 --ca-file /ca.pem --client-cert me.pem \
        --client-key me.key --allow-http --issuer https://127.0.0.1/i --assume-pkce --omit-resource \
        --oauth-param audience=a=b",
    );
    let row = stored_row(&shell, &transcript);
    let oauth = json!({
        "issuer": "https://127.0.0.1/i", "assume_pkce": true, "omit_resource": true, "params": { "audience": "a=b" },
    });
    let expected = json!({
        "tool_trust": { "del*": "never", "read": "always" }, "call_timeout": 600, "connect_timeout": 1.5,
        "idle_timeout": 9, "ca_file": "/ca.pem", "allow_http": true, "oauth": oauth,
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&row[field], value, "{field}");
    }
    assert!(row["client_cert"].as_str().unwrap().ends_with("/project/me.pem"));
    assert!(row["client_key"]["plain"].as_str().unwrap().ends_with("/project/me.key"));
}

#[test]
fn a_piped_key_follows_the_other_secrets_into_the_store() {
    let shell = Shell::new();
    shell.write("piped", &format!("first\n{KEY}"));
    let transcript =
        shell.run("toolberth add a --url https://127.0.0.1/mcp -H X-Key --client-cert me.pem --client-key - < ~/piped");
    assert_eq!(stored_row(&shell, &transcript)["client_key"], json!({ "secret": true }));
    assert!(shell.read("settings/secrets.json").contains("hunter22"));
}

#[test]
fn a_key_is_neither_taken_as_an_argument_nor_printed() {
    let shell = Shell::new();
    shell.write("key", KEY);
    assert_snapshot!(shell.run(r#"
        toolberth add a --url https://127.0.0.1/mcp --client-cert me.pem --client-key "$(cat ~/key)"
        toolberth add a --url https://127.0.0.1/mcp --client-cert me.pem --client-key -
        toolberth add a --tool-trust read=maybe -- a
    "#), @r#"
    $ toolberth add a --url https://127.0.0.1/mcp --client-cert me.pem --client-key "$(cat ~/key)"
    ! error: `--client-key` takes the path of a file
    ! hint: Other programs can read arguments. Name the file, or pipe a key to `--client-key -`.
    [2]
    $ toolberth add a --url https://127.0.0.1/mcp --client-cert me.pem --client-key -
    ! error: no key was piped in
    ! hint: Pipe the PEM text to `--client-key -`, or name its file.
    [2]
    $ toolberth add a --tool-trust read=maybe -- a
    ! error: invalid value 'read=maybe' for '--tool-trust <TOOL=ask|always|never>': expected ask, always or never after the =
    !
    ! For more information, try '--help'.
    [2]
    "#);
}
