//! `settings.json` and `answers.json`, and the checks and secrets of server rows.
//! `host` changes them through [`Store`], and `pool` runs the merged list.

mod answers;
mod assistant;
mod baseline;
mod check;
mod contents;
mod custody;
mod destination;
mod document;
mod draft;
mod holds;
mod intent;
pub(crate) mod jsonc;
mod keys;
mod listed;
mod managed;
pub(crate) mod reference;
pub(crate) mod seal;
mod sealer;
mod store;
mod sweep;
mod values;
mod watch;

pub use answers::RememberedAnswer;
pub(crate) use answers::{Scope, fingerprint};
pub use assistant::Assistant;
pub(crate) use baseline::{Baseline, edited_meanwhile};
pub(crate) use check::{Reach, check, check_secret_fields};
pub(crate) use contents::Settings;
pub(crate) use draft::Draft;
pub(crate) use intent::Intent;
pub(crate) use keys::{RESTRICTING_FIELDS, field_meant_by};
pub(crate) use listed::{Listed, merge, name_clash, name_rows};
pub use managed::ManagedServer;
pub(crate) use store::Store;
pub(crate) use watch::Watch;
