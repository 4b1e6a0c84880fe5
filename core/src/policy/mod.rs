//! Decisions about names, modes and trust, as pure functions. `chat`, `settings` and `import` call them.

mod names;
mod patterns;
mod selection;
mod trust;
mod visible;

pub(crate) use names::{Namer, derive_name, is_valid_name, model_name, nearest};
pub(crate) use patterns::ToolPatterns;
pub use selection::Mode;
pub(crate) use selection::mention;
pub use trust::Trust;
pub(crate) use trust::{Consent, Remembered, Verdict, decide};
pub(crate) use visible::{visible_json, visible_name, visible_text};
