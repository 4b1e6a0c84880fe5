//! A whole sign-in with nothing of ours on the other side: `oidc-provider` and two FastMCP servers behind nginx.

use serde_json::{Value, json};
use toolberth::{ErrorKind, Host, Json};

use crate::support::*;

#[test]
#[ignore = "needs nginx, Node and FastMCP"]
fn sign_in_restart_refresh_and_logout_behind_a_companys_proxy() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    let mut network = Process::start(python("company/network.py").arg(folder.path()));
    let url = network.receive();
    let issuer = network.receive();
    let mut ask = |line: &str| {
        network.send(line);
        network.receive()
    };
    let row = json!({
        "url": url,
        "ca_file": file("ca.pem"),
        "client_cert": file("client.pem"),
        "client_key": file("client.key"),
        // The certificate is shown only to an issuer that the row names, and a refresh token takes this `prompt`.
        "oauth": { "issuer": issuer, "params": { "prompt": "consent" } },
    });
    let open = || {
        let options = json!({ "home": file("home"), "secret_store": "file", "servers": { NOTES: row } });
        let host = Host::open(serde_json::from_value(options).unwrap()).unwrap();
        host.set_enabled(true).wait().unwrap();
        host
    };
    let backend = |host: &Host| host.call(NOTES, "backend", Json::NULL).wait().map(|result| result.text());

    let host = open();
    let error = backend(&host).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NeedsSignIn, "{error}");
    let login = Login::begin(&host, NOTES).unwrap();
    assert!(ask(&format!("browse {}", login.url)).contains("You can close this page"));
    login.operation.wait().unwrap();
    let backends: Vec<_> = (0..6).map(|_| backend(&host).unwrap()).collect();
    assert!(backends.iter().all(|name| *name == backends[0]), "the cookie was not kept: {backends:?}");
    host.close();

    let host = open();
    assert_eq!(host.status().unwrap().servers[0].signed_in, Some(true));
    backend(&host).unwrap();
    assert_eq!(ask("tokens"), r#"{"access": [true], "refresh": [true]}"#);
    ask("expire");
    backend(&host).unwrap();
    assert_eq!(ask("tokens"), r#"{"access": [false, true], "refresh": [false, true]}"#);

    host.logout(NOTES).wait().unwrap();
    assert_eq!(ask("tokens"), r#"{"access": [false, false], "refresh": [false, false]}"#);
    assert_eq!(backend(&host).unwrap_err().kind(), ErrorKind::NeedsSignIn);
    host.close();

    let log = std::fs::read_to_string(file("seen.log")).unwrap();
    let seen: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(seen.iter().all(|request| request["tls"] == "TLSv1.3" && request["client"] == "SUCCESS"), "{log}");
    for path in ["/mcp", "/token"] {
        assert!(seen.iter().any(|request| request["path"] == path && request["encoding"] == "gzip"), "{log}");
    }
}
