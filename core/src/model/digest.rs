//! Stable digests and fresh ids.

use sha2::{Digest, Sha256};

/// 32 hex digits that depend on the parts and on where each ends. They are stored, so never change the recipe.
pub(crate) fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let hash = hasher.finalize();
    format!("{:032x}", hash[..16].iter().fold(0u128, |number, byte| number << 8 | u128::from(*byte)))
}

/// 16 hex digits from the system's generator, which a `fork` does not duplicate.
pub(crate) fn fresh_id() -> String {
    format!("{:016x}", getrandom::u64().expect("the system has a random generator"))
}
