//! Binary data as servers send it.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

/// Decodes an image's `data` or a resource's `blob`. Servers also wrap its lines, leave out its padding, use the
/// alphabet of addresses, or send a whole `data:` address.
pub fn from_base64(text: &str) -> Option<Vec<u8>> {
    let text = text.strip_prefix("data:").and_then(|url| url.split_once(',')).map_or(text, |(_, rest)| rest);
    let plain = text.bytes().filter(|byte| *byte != b'=' && !byte.is_ascii_whitespace()).map(|byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        byte => byte,
    });
    let decode = |text: &[u8]| BASE64_STANDARD_NO_PAD.decode(text).ok();
    decode(text.trim_end_matches('=').as_bytes()).or_else(|| decode(&plain.collect::<Vec<_>>()))
}
