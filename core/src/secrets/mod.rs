//! Stores secrets for `settings` and `auth`, and masks them in logs, errors and whatever goes to a model.

mod credential;
mod finder;
mod held;
mod masker;
mod naming;
mod register;
mod shape;
mod spelling;
mod spotting;
#[cfg_attr(not(feature = "system-secrets"), path = "system_absent.rs")]
mod system;
mod vault;

pub(crate) use credential::{Credential, Label, credentials_in};
pub(crate) use held::{HeldCredentials, MODEL_MASK, ModelMask};
pub(crate) use masker::{LOG_MASK, Masker};
pub(crate) use register::{KeeperName, Kept, Origin, REGISTER_FILE, Register, owner_of};
pub(crate) use shape::is_issued_key;
pub(crate) use spotting::keyed_secrets;
pub(crate) use vault::{Change, Vault};
