//! The TLS settings of one client, and what a failed TLS handshake means to a person.

use std::error::Error as StdError;
use std::sync::Arc;

use rustls::sign::SingleCertAndKey;
use rustls::{CertificateError, ClientConfig};
use url::Url;

use super::trust::{Trust, lacks_authority};
use super::{Security, certificate_files};
use crate::model::error::chain;
use crate::words::system as words;
use crate::{Error, Result};

/// Unless it `is_needed`, no file is read, since that takes longer than many calls. Blocks.
pub(super) fn config(url: &Url, security: &Security, is_needed: bool) -> Result<ClientConfig> {
    // It is handed to each client, because the process's default provider is the app's to choose.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but it builds with only a C compiler")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let trust = if is_needed {
        let listed = security.ca_file.as_deref().map(certificate_files::authorities).transpose()?;
        Trust::load(listed.unwrap_or_default(), &provider).map_err(words::http_setup_failed)?
    } else {
        Trust::nobody(&provider)
    };
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder =
        builder.map_err(words::http_setup_failed)?.dangerous().with_custom_certificate_verifier(Arc::new(trust));
    // reqwest uses these settings for an HTTPS proxy too, and rustls does not say who asks for the certificate.
    let may_identify = url.scheme() == "https" && security.own_origins.contains(&url.origin());
    let mut config = match (&security.client_cert, security.client_key.as_deref()) {
        (Some(certificate), key) if may_identify => {
            let identity = certificate_files::identity(certificate, key)?;
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
        }
        _ => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

/// The error with its cure, if it is one of TLS. No request has reached the server then.
pub(super) fn explain(error: &reqwest::Error, url: &Url, security: &Security) -> Option<Error> {
    let origin = url.origin().ascii_serialization();
    // In TLS 1.3 the refusal of a client comes after the handshake, and HTTP/2 passes on only its text.
    let text = error.source().map(chain)?;
    match text.split_once("received fatal alert: ").map(|(_, alert)| alert) {
        Some("HandshakeFailure") => return Some(words::tls_handshake_refused(origin)),
        Some("ProtocolVersion" | "InsufficientSecurity") => return Some(words::tls_too_old(origin)),
        Some(alert) if alert.contains("Certificate") || matches!(alert, "UnknownCA" | "AccessDenied") => {
            return Some(security.refusal_of_client(url));
        }
        _ => {}
    }
    let cause = super::cause::<rustls::Error>(error)?;
    Some(match cause {
        _ if lacks_authority(cause) => words::unknown_authority(origin),
        rustls::Error::InvalidCertificate(reason) => match reason {
            CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
                words::certificate_for_another_name(origin)
            }
            CertificateError::Expired
            | CertificateError::ExpiredContext { .. }
            | CertificateError::NotValidYet
            | CertificateError::NotValidYetContext { .. } => words::certificate_out_of_date(origin),
            _ => words::certificate_refused(origin, reason),
        },
        rustls::Error::PeerIncompatible(_) => words::tls_too_old(origin),
        rustls::Error::InvalidMessage(_) if error.is_connect() => words::not_tls(origin),
        _ => return None,
    })
}
