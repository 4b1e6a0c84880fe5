//! The table that bindings are checked against is itself complete.

use std::path::Path;

use toolberth::bridge::{self, METHODS};
use toolberth::{ErrorKind, Host, HostOptions};

/// Rust's own spellings of what the table has under another name, or what a binding does by itself.
const RUST_ONLY: [&str; 7] = ["open", "open_on", "close", "call_with", "reply_with", "refresh_tools", "is_done"];

#[test]
fn every_public_method_of_the_core_is_in_the_table() {
    let core = Path::new(env!("CARGO_MANIFEST_DIR")).join("../core/src");
    let mut seen = 0;
    for file in ["host", "chat"].iter().flat_map(|folder| core.join(folder).read_dir().unwrap()) {
        let mut object = String::new();
        for line in std::fs::read_to_string(file.unwrap().path()).unwrap().lines() {
            if let Some(rest) = line.strip_prefix("impl") {
                object = rest.trim_matches([' ', '{']).to_lowercase();
            }
            let name = line.strip_prefix("    pub fn ").and_then(|rest| rest.split(['(', '<']).next());
            if let Some(name) =
                name.filter(|name| ["host", "chat", "reply"].contains(&&*object) && !RUST_ONLY.contains(name))
            {
                assert!(
                    METHODS.iter().any(|method| (method.object, method.name) == (&*object, name)),
                    "{object}.{name}"
                );
                seen += 1;
            }
        }
    }
    assert_eq!(seen + 1, METHODS.len(), "all but `done`");
}

#[test]
fn an_address_is_a_sign_ins_callback() {
    assert_eq!(bridge::answer(r#""app://done?code=1""#), Ok(toolberth::Answer::Callback("app://done?code=1".into())));
    assert!(bridge::answer(r#""yes""#).is_err());
}

#[test]
fn a_wrong_option_or_argument_is_named() {
    for (options, words) in
        [(r#"{"call_timout": 1}"#, "unknown field `call_timout`"), (r#"{"call_timeout": -1}"#, "call_timeout")]
    {
        let error = bridge::open(options).unwrap_err();
        assert!(error.kind() == ErrorKind::Invalid && error.cause().contains(words), "{error}");
    }
    let host = Host::open(HostOptions::default()).unwrap();
    assert!(bridge::host(&host, "logs", "{}").wait().unwrap_err().cause().contains("missing field `server`"));
    assert_eq!(bridge::force_panic(&host, true).wait().unwrap_err().kind(), ErrorKind::Internal);
    assert!(host.status().is_ok());
}
