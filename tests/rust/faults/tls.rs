//! Private authorities, self-signed servers and client certificates.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rcgen::{CertificateParams, IsCa, KeyPair};
use rustls::version::{TLS12, TLS13};
use serde_json::{Value, json};
use tempfile::TempDir;
use toolberth::{ErrorKind, Host};

use super::tls_front::{Authority, as_authority, authority, config, expired, front, issued, named, self_signed, site};
use super::{assert_error, assert_works, failure};
use crate::support::{Fixture, declaring, new_home, open, row};

fn saved(folder: &TempDir, bytes: impl AsRef<[u8]>) -> String {
    let path = folder.path().join(fastrand::u64(..).to_string());
    std::fs::write(&path, bytes).unwrap();
    path.to_str().unwrap().into()
}

fn host(url: &str, mut fields: Value) -> Host {
    (fields["name"], fields["url"]) = ("s".into(), url.into());
    open(declaring([row(fields)]))
}

async fn assert_refused(host: Host, code: &str, cure: &str) {
    let error = failure(&host, "echo", json!({})).await;
    assert_error(&error, ErrorKind::Connect, cure);
    assert_eq!((error.hint_code(), error.may_have_run()), (Some(&*format!("system.{code}.hint")), false), "{error}");
}

#[tokio::test]
async fn a_private_authority_is_trusted_by_the_row_that_names_it_however_it_was_saved() {
    let (server, folder, company) = (Fixture::raw("--http"), new_home(), authority("company"));
    let pem = company.pem();
    for version in [&TLS12, &TLS13] {
        let url = front(&server, config(&issued(named("localhost"), &company), version, None)).await;
        for bytes in [
            company.der().to_vec(),
            format!("\u{feff}{}", pem.replace('\n', "\r\n")).into(),
            format!("Bag Attributes\n  name: é\n{}{pem}", authority("other").pem().trim()).into(),
            format!("\u{feff}{pem}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ] {
            assert_works(&host(&url, json!({ "ca_file": saved(&folder, bytes) }))).await;
        }
        assert_refused(host(&url, json!({})), "unknown_authority", "`ca_file`").await;
        for (file, code) in [
            (saved(&folder, "hello"), "no_certificate"),
            (saved(&folder, vec![b' '; 5 << 20]), "certificate_file_too_large"),
            (saved(&folder, "") + "-missing", "certificate_file_unreadable"),
        ] {
            assert_refused(host(&url, json!({ "ca_file": file })), code, "`ca_file`").await;
        }
    }
    assert!(rustls::crypto::CryptoProvider::get_default().is_none());
}

#[tokio::test]
async fn names_and_dates_are_checked_also_for_a_certificate_that_is_itself_listed() {
    let (server, folder, company) = (Fixture::raw("--http"), new_home(), authority("company"));
    let own = |params, common_name| self_signed(as_authority(params, common_name));
    let (wrong_name, out_of_date) =
        (Some(("certificate_for_another_name", "`url`")), Some(("certificate_out_of_date", "renewed")));
    for (identity, is_listed, refusal) in [
        (own(named("localhost"), "own"), true, None),
        (self_signed(named("localhost")), true, None),
        (own(CertificateParams::default(), "localhost"), true, None),
        (own(named("localhost"), "own"), false, Some(("unknown_authority", "`ca_file`"))),
        (own(named("other.invalid"), "localhost"), true, wrong_name),
        (own(CertificateParams::default(), "localhost.invalid"), true, wrong_name),
        (own(expired(named("localhost")), "own"), true, out_of_date),
        (issued(named("other.invalid"), &company), false, wrong_name),
        (issued(expired(named("localhost")), &company), false, out_of_date),
    ] {
        let url = front(&server, config(&identity, &TLS13, None)).await;
        let listed = if is_listed { identity.certificate.pem() } else { company.pem() };
        let host = host(&url, json!({ "ca_file": saved(&folder, listed) }));
        match refusal {
            Some((code, cure)) => assert_refused(host, code, cure).await,
            None => assert_works(&host).await,
        }
    }
}

#[tokio::test]
async fn a_listed_certificate_that_is_no_authority_vouches_for_no_other() {
    let (server, folder) = (Fixture::raw("--http"), new_home());
    for is_ca in [IsCa::ExplicitNoCa, IsCa::NoCa] {
        let mut params = as_authority(named("other.invalid"), "other");
        params.is_ca = is_ca;
        let listed = Authority::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let url = front(&server, config(&issued(named("localhost"), &listed), &TLS13, None)).await;
        let host = host(&url, json!({ "ca_file": saved(&folder, listed.pem()) }));
        assert_refused(host, "unknown_authority", "`ca_file`").await;
    }
    // An old root has no extensions in which to say what it is.
    let mut params = as_authority(CertificateParams::default(), "old");
    params.is_ca = IsCa::NoCa;
    let old = Authority::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let url = front(&server, config(&issued(named("localhost"), &old), &TLS13, None)).await;
    assert_works(&host(&url, json!({ "ca_file": saved(&folder, old.pem()) }))).await;
}

#[cfg(unix)]
#[test]
fn the_certificate_variables_are_honoured() {
    use crate::support::apart::{home, with_environment};
    // The app starts in this folder, so the paths can be named before the certificates are made.
    with_environment(&[("SSL_CERT_FILE", "own.pem"), ("SSL_CERT_DIR", "authorities")], async || {
        std::env::set_current_dir(home()).unwrap();
        let (company, own) = (authority("company"), self_signed(as_authority(named("localhost"), "own")));
        std::fs::create_dir("authorities").unwrap();
        std::fs::write("authorities/0123abcd.0", company.pem()).unwrap();
        std::fs::write("own.pem", own.certificate.pem()).unwrap();
        let server = Fixture::raw("--http");
        for identity in [own, issued(named("localhost"), &company)] {
            assert_works(&host(&front(&server, config(&identity, &TLS13, None)).await, json!({}))).await;
        }
    });
}

#[tokio::test]
async fn a_client_certificate_is_shown_and_each_mistake_with_it_is_named() {
    let (server, folder, company) = (Fixture::raw("--http"), new_home(), authority("company"));
    let (me, stranger) = (issued(named("me"), &company), issued(named("me"), &authority("other")));
    let (certificate, key) = (saved(&folder, me.certificate.pem()), me.key.serialize_pem());
    let ca_file = saved(&folder, company.pem());
    for version in [&TLS12, &TLS13] {
        let url = front(&server, config(&issued(named("localhost"), &company), version, Some(&company))).await;
        let with = |certificate: Option<&str>, key: Option<&str>| {
            host(&url, json!({ "ca_file": ca_file, "client_cert": certificate, "client_key": key }))
        };
        for key in [&key, &key.replace('\n', "\\n"), &saved(&folder, &key), &saved(&folder, me.key.serialize_der())] {
            assert_works(&with(Some(&certificate), Some(key))).await;
        }
        assert_works(&with(Some(&saved(&folder, format!("{key}{}{}", company.pem(), me.certificate.pem()))), None))
            .await;

        assert_refused(with(None, None), "client_certificate_wanted", "`client_cert`").await;
        assert_refused(with(Some(&certificate), None), "no_client_key", "`client_key`").await;
        let (other, other_key) = (saved(&folder, stranger.certificate.pem()), stranger.key.serialize_pem());
        assert_refused(with(Some(&other), Some(&other_key)), "client_certificate_refused", "`client_cert`").await;
        assert_refused(with(Some(&certificate), Some(&other_key)), "client_key_does_not_fit", "`client_key`").await;
        let encrypted = key.replace("PRIVATE", "ENCRYPTED PRIVATE");
        assert_refused(with(Some(&certificate), Some(&encrypted)), "client_key_encrypted", "Decrypt").await;
    }
}

#[tokio::test]
async fn an_issuer_elsewhere_is_shown_the_client_certificate_only_if_the_row_names_it() {
    let (folder, company) = (new_home(), authority("company"));
    let tls = || config(&issued(named("localhost"), &company), &TLS13, Some(&company));
    let was_reached = Arc::new(AtomicBool::new(false));
    let reached = was_reached.clone();
    let issuer = site(tls(), move |_| {
        reached.store(true, Ordering::Relaxed);
        None
    });
    let issuer = issuer.await;
    let metadata = Arc::new(std::sync::OnceLock::<String>::new());
    let page = metadata.clone();
    let server = site(tls(), move |path| page.get().filter(|_| path.contains("oauth-protected-resource")).cloned());
    let url = server.await + "/mcp";
    metadata.set(json!({ "resource": url, "authorization_servers": [issuer] }).to_string()).unwrap();

    let me = issued(named("me"), &company);
    let both = saved(&folder, me.certificate.pem() + &me.key.serialize_pem());
    let mut fields = json!({ "ca_file": saved(&folder, company.pem()), "client_cert": both });
    assert_error(&host(&url, fields.clone()).login("s").await.unwrap_err(), ErrorKind::Connect, "`oauth.issuer`");
    assert!(!was_reached.load(Ordering::Relaxed));
    fields["oauth"] = json!({ "issuer": issuer });
    // It has no metadata, so this ends before anyone is asked to open a browser.
    host(&url, fields).login("s").await.unwrap_err();
    assert!(was_reached.load(Ordering::Relaxed));
}

#[tokio::test]
async fn http2_is_offered_and_passes_on_a_refusal_of_the_client() {
    let (server, folder, company) = (Fixture::raw("--http"), new_home(), authority("company"));
    let connect = async |clients| {
        let mut config = config(&issued(named("localhost"), &company), &TLS13, clients);
        config.alpn_protocols = vec![b"h2".to_vec()];
        host(&front(&server, config).await, json!({ "ca_file": saved(&folder, company.pem()) }))
    };
    assert_eq!(failure(&connect(None).await, "echo", json!({})).await.code(), Some(418));
    assert_refused(connect(Some(&company)).await, "client_certificate_wanted", "`client_cert`").await;
}

#[tokio::test]
async fn a_redirect_that_drops_the_encryption_is_refused_and_named() {
    let (plain, folder, own) = (Fixture::raw("--http"), new_home(), self_signed(named("localhost")));
    let target = plain.url().replace("127.0.0.1", "localhost");
    let server = Fixture::raw(&format!("--http --fault redirect={target}"));
    let url = front(&server, config(&own, &TLS13, None)).await;
    let error =
        failure(&host(&url, json!({ "ca_file": saved(&folder, own.certificate.pem()) })), "echo", json!({})).await;
    assert_error(&error, ErrorKind::Http, &target);
    assert_eq!((error.hint_code(), plain.count("connect")), (Some("connection.keep_https"), 0));
}
