//! The API by name, as the bindings use it.

use toolberth::{ErrorKind, Host, HostOptions, bridge};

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
