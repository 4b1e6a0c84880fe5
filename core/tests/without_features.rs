//! What needs a feature that is off fails with a clear error, and never passes in silence. `make test-crate` runs this.

#![cfg(not(any(feature = "images", feature = "import", feature = "schema-checks", feature = "system-secrets")))]

use serde_json::json;
use toolberth::{CallOptions, ChatOptions, Format, Host, HostOptions, ImportSource, ServerRow, Trust};

fn with_fixture() -> Host {
    let program = std::env::var("FIXTURE_SERVER").expect("run this with `make test-crate`");
    let row = ServerRow { trust: Trust::Always, ..ServerRow::command("fix", &program, [""; 0]) };
    Host::open(HostOptions {
        servers: [row, ServerRow::url("web", "https://web.test/mcp")].into(),
        ..HostOptions::default()
    })
    .unwrap()
}

#[test]
fn a_check_a_toml_list_and_a_sign_in_name_their_feature() {
    let host = with_fixture();
    let checked = CallOptions { check_output: Some(true), ..CallOptions::default() };
    let errors = [
        host.call_with("fix", "add", json!({ "a": 1, "b": 2 }), checked).wait().unwrap_err(),
        host.preview_import(ImportSource::text("[mcp_servers.a]\ncommand = \"a\"")).wait().unwrap_err(),
        host.logout("web").wait().unwrap_err(),
    ];
    assert_eq!(errors.map(|error| error.parameters()["feature"].clone()), ["schema-checks", "import", "sign-in"]);
}

#[test]
fn a_secret_is_not_stored_elsewhere_instead() {
    let home = tempfile::tempdir().unwrap();
    let host = Host::open(HostOptions { home: Some(home.path().into()), ..HostOptions::default() }).unwrap();
    let mut row = ServerRow::url("web", "https://example.com/mcp");
    row.headers.insert("Authorization".into(), "Bearer 0123456789".into());
    let error = host.save_server(row).wait().unwrap_err();
    assert_eq!((error.cause_code(), host.servers().unwrap()), (Some("secrets.system_store_not_built"), vec![]));
}

#[test]
fn a_model_is_told_of_an_image_that_it_does_not_get() {
    let chat = with_fixture().chat(ChatOptions::new(Format::Anthropic).servers(["fix"])).unwrap();
    let call = json!({ "type": "tool_use", "id": "1", "name": "fix__image", "input": {} });
    let reply = chat.reply("Show it").wait().unwrap();
    let messages = reply.run(json!({ "role": "assistant", "content": [call] })).wait().unwrap();
    assert!(messages[1].as_str().contains("Not shown") && !messages[1].as_str().contains("base64"), "{messages:?}");
    assert!(reply.result("1").unwrap().content().iter().any(|block| block.bytes().is_some()));
}
