//! Which servers' certificates are believed: those that a row, the environment or the system vouches for.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use rustls_platform_verifier::Verifier;

use super::authority::may_sign;

/// Other systems have no verifier to ask, only files of certificates.
const SYSTEM_HAS_VERIFIER: bool = cfg!(any(target_vendor = "apple", windows));

#[derive(Debug)]
pub(super) struct Trust {
    /// Every certificate that came from a file.
    listed: Vec<CertificateDer<'static>>,
    /// Those of them that are authorities. The key of a server's own certificate must not vouch for other hosts.
    roots: RootCertStore,
    system: Option<Verifier>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Trust {
    pub(super) fn nobody(provider: &CryptoProvider) -> Self {
        let algorithms = provider.signature_verification_algorithms;
        Self { listed: Vec::new(), roots: RootCertStore::empty(), system: None, algorithms }
    }

    /// What the system and the environment trust, and `listed` too. Blocks.
    pub(super) fn load(
        mut listed: Vec<CertificateDer<'static>>,
        provider: &Arc<CryptoProvider>,
    ) -> Result<Self, Error> {
        listed.extend(from_system_files());
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(listed.iter().filter(|certificate| may_sign(certificate)).cloned());
        let system = SYSTEM_HAS_VERIFIER.then(|| Verifier::new(provider.clone())).transpose()?;
        Ok(Self { listed, roots, system, ..Self::nobody(provider) })
    }

    fn verify_by_files(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        let is_listed = self.listed.iter().any(|listed| listed.as_ref() == certificate.as_ref());
        // One that is itself listed needs no authority, and must not fail for an authority's having the same name.
        let (roots, intermediates) =
            if is_listed { (&RootCertStore::empty(), &[][..]) } else { (&self.roots, intermediates) };
        match verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, self.algorithms.all) {
            // webpki has checked its dates before it looks for an authority.
            Err(error) if is_listed && lacks_authority(&error) => {}
            outcome => outcome?,
        }
        match verify_server_name(&parsed, name) {
            // `openssl req -x509` writes the name into the subject alone, unless it is told otherwise.
            Err(Error::InvalidCertificate(CertificateError::NotValidForNameContext { presented, .. }))
                if is_listed && presented.is_empty() && has_common_name(certificate, &name.to_str()) =>
            {
                Ok(())
            }
            outcome => outcome,
        }
    }
}

/// Those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name, and the system's own where they are files.
fn from_system_files() -> Vec<CertificateDer<'static>> {
    let [has_file, has_folder] = ["SSL_CERT_FILE", "SSL_CERT_DIR"].map(|name| std::env::var_os(name).is_some());
    if SYSTEM_HAS_VERIFIER && !has_file && !has_folder {
        return Vec::new();
    }
    let mut found = rustls_native_certs::load_native_certs();
    for error in &found.errors {
        tracing::debug!(%error, "some trusted certificates could not be read");
    }
    // As in other programs, naming a file does not put the system's folder out of use.
    if !SYSTEM_HAS_VERIFIER && has_file && !has_folder {
        found.certs.extend(rustls_native_certs::load_certs_from_paths(None, Some(Path::new("/etc/ssl/certs"))).certs);
    }
    found.certs
}

/// Whether no known authority has signed the certificate, or it claims to be an authority itself.
pub(super) fn lacks_authority(error: &Error) -> bool {
    match error {
        Error::InvalidCertificate(CertificateError::UnknownIssuer) => true,
        Error::InvalidCertificate(CertificateError::Other(other)) => {
            matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
        }
        _ => false,
    }
}

/// A search of the subject's bytes will do, because it is made only in a certificate that the person has listed.
fn has_common_name(certificate: &CertificateDer<'_>, name: &str) -> bool {
    /// The identifier 2.5.4.3 in DER. A byte for the type of text follows, then one for its length, then the text.
    const COMMON_NAME: [u8; 5] = [6, 3, 0x55, 4, 3];
    let Ok(certificate) = webpki::EndEntityCert::try_from(certificate) else { return false };
    let subject = certificate.subject();
    memchr::memmem::find_iter(subject, &COMMON_NAME).any(|start| match &subject[start + COMMON_NAME.len()..] {
        [_, length, rest @ ..] => {
            rest.get(..*length as usize).is_some_and(|it| it.eq_ignore_ascii_case(name.as_bytes()))
        }
        _ => false,
    })
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Err(by_files) = self.verify_by_files(certificate, intermediates, name, now) else {
            return Ok(ServerCertVerified::assertion());
        };
        let Some(system) = &self.system else { return Err(by_files) };
        system.verify_server_cert(certificate, intermediates, name, ocsp, now).map_err(|by_system| match by_system {
            // The system knows nothing of the files, and has no plain name for most of its refusals.
            Error::InvalidCertificate(CertificateError::UnknownIssuer) => by_files,
            Error::InvalidCertificate(CertificateError::Other(_)) if !lacks_authority(&by_files) => by_files,
            _ => by_system,
        })
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
