//! Storing secrets, and hiding them.

mod credential;
mod finder;
mod held;
mod mask;
mod naming;
mod register;
mod shape;
mod spelling;
mod spotting;
mod system;
mod vault;

pub(crate) use credential::{Credential, Label, credentials_in};
pub(crate) use held::{HeldCredentials, MODEL_MASK, ModelMask};
pub(crate) use mask::{LOG_MASK, Masker};
pub(crate) use register::{Kept, Origin, REGISTER_FILE, Register, owner_of};
pub(crate) use spotting::keyed_secrets;
pub(crate) use vault::{Change, Vault};
