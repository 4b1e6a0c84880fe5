//! Decisions, as pure functions.

mod names;
mod selection;
mod trust;

pub(crate) use names::{Namer, derive_name, is_valid_name, model_name, nearest};
pub use selection::Mode;
pub(crate) use selection::mention;
pub use trust::Trust;
pub(crate) use trust::{Remembered, Verdict, decide};
