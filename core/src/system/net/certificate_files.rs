//! Reads a row's certificates and key, in the forms in which people save them. Everything here blocks.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

use crate::Result;
use crate::words::system as words;

/// A bundle of every public authority is a tenth of this.
const MAX_FILE_BYTES: usize = 4 << 20;
const PEM_START: &str = "-----BEGIN";

pub(super) fn authorities(ca_file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    certificates_in(&read(ca_file, "ca_file")?, "ca_file")
}

/// `key` is PEM text or a path. Without it, the key is looked for beside the certificate.
pub(super) fn identity(certificate_file: &Path, key: Option<&str>) -> Result<CertifiedKey> {
    let certificate_bytes = read(certificate_file, "client_cert")?;
    let mut chain = certificates_in(&certificate_bytes, "client_cert")?;
    let key = match key {
        Some(text) if text.contains(PEM_START) => key_in(text.as_bytes())?,
        Some(path) => key_in(&read(Path::new(path), "client_key")?)?,
        None => key_in(&certificate_bytes)?,
    };
    let key = rustls::crypto::ring::sign::any_supported_type(&key).map_err(|_| words::unusable_client_key())?;
    // rustls's own comparison refuses version 1 certificates, which `openssl x509 -req` has long made by default.
    if let Some(public_key) = key.public_key() {
        let own = chain.iter().position(|certificate| memchr::memmem::find(certificate, &public_key).is_some());
        // The key's own certificate must come first, wherever it stands in the file.
        chain[..=own.ok_or_else(words::client_key_does_not_fit)?].rotate_right(1);
    }
    Ok(CertifiedKey::new(chain, key))
}

/// Errors name the row's `field` and not the path, which may be a key that was pasted without its first line.
fn read(path: &Path, field: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)) {
        Ok(size) if size > MAX_FILE_BYTES => Err(words::certificate_file_too_large(field, MAX_FILE_BYTES)),
        Ok(_) => Ok(bytes),
        Err(error) => Err(words::certificate_file_unreadable(field, error)),
    }
}

/// `None` if the bytes are not PEM. Undoes a byte order mark, UTF-16, indentation, and line breaks written as `\n`.
fn pem_text(bytes: &[u8]) -> Option<String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    // Files that were joined may have a mark in the middle, or no line break between them.
    let text = text.replace("\\r", "").replace("\\n", "\n").replace(PEM_START, &format!("\n{PEM_START}"));
    let lines = text.lines().map(|line| line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}'));
    text.contains(PEM_START).then(|| lines.flat_map(|line| [line, "\n"]).collect())
}

fn certificates_in(bytes: &[u8], field: &str) -> Result<Vec<CertificateDer<'static>>> {
    let mut found: Vec<_> = match pem_text(bytes) {
        Some(text) => CertificateDer::pem_slice_iter(text.as_bytes()).flatten().collect(),
        None => vec![CertificateDer::from(bytes.to_vec())],
    };
    found.retain(|certificate| webpki::anchor_from_trusted_cert(certificate).is_ok());
    if found.is_empty() { Err(words::no_certificate(field)) } else { Ok(found) }
}

fn key_in(bytes: &[u8]) -> Result<PrivateKeyDer<'static>> {
    let key = match pem_text(bytes) {
        Some(text) if text.contains("BEGIN ENCRYPTED PRIVATE KEY") || text.contains("Proc-Type: 4,ENCRYPTED") => {
            return Err(words::client_key_encrypted());
        }
        Some(text) => PrivateKeyDer::from_pem_slice(text.as_bytes()).ok(),
        None => PrivateKeyDer::try_from(bytes.to_vec()).ok(),
    };
    key.ok_or_else(words::no_client_key)
}
