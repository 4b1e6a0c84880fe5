//! Storing secrets, and hiding them.

mod mask;
mod system;
mod vault;

pub(crate) use mask::{MASK, Masker};
pub use vault::SecretStore;
pub(crate) use vault::{Change, Vault};
