//! Whether a certificate may sign others. webpki does not ask that of a root, and does not show a root's extensions.

/// The tag of the extensions among a certificate's fields.
const EXTENSIONS: u8 = 0xa3;
/// The identifier 2.5.29.19.
const BASIC_CONSTRAINTS: Item = (6, &[0x55, 0x1d, 0x13]);
const BOOLEAN: u8 = 1;

/// A tag and its content, in DER.
type Item<'a> = (u8, &'a [u8]);

/// True if it says `CA:TRUE`, or if it has no extensions to say so in, as with old roots of version 1.
pub(super) fn may_sign(certificate: &[u8]) -> bool {
    let Some(fields) = first(certificate).and_then(first) else { return false };
    let Some((_, extensions)) = items(fields).find(|(tag, _)| *tag == EXTENSIONS) else { return true };
    items(first(extensions).unwrap_or_default()).any(|(_, extension)| says_authority(extension))
}

fn says_authority(extension: &[u8]) -> bool {
    let mut parts = items(extension);
    if parts.next() != Some(BASIC_CONSTRAINTS) {
        return false;
    }
    let constraints = parts.last().and_then(|(_, value)| first(value)).unwrap_or_default();
    matches!(items(constraints).next(), Some((BOOLEAN, [1..=u8::MAX])))
}

/// The content of the first item.
fn first(bytes: &[u8]) -> Option<&[u8]> {
    items(bytes).next().map(|(_, content)| content)
}

/// Ends at the first item that is malformed.
fn items(mut bytes: &[u8]) -> impl Iterator<Item = Item<'_>> {
    std::iter::from_fn(move || {
        let (&[tag, size], rest) = bytes.split_first_chunk()?;
        // From 128 on, `size` counts the bytes that hold the length.
        let (length, rest) = match size.checked_sub(128) {
            None => (usize::from(size), rest),
            Some(count) => {
                let (digits, rest) = rest.split_at_checked(count.into())?;
                (digits.iter().fold(0, |length, digit| length << 8 | usize::from(*digit)), rest)
            }
        };
        let (content, rest) = rest.split_at_checked(length)?;
        bytes = rest;
        Some((tag, content))
    })
}
