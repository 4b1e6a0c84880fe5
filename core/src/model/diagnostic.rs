//! What the core's `tracing` events look like to an app that is not written in Rust.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shape;

/// How much a diagnostic matters. A listener gets its own level and those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DiagnosticLevel {
    /// Something failed, and no caller was told.
    Warn,
    /// A server started or stopped, or settings changed.
    Info,
    /// Detail, and the wire of a host that has `trace_wire`.
    Debug,
}

/// One line for a developer's log. Its words and fields may change in any release.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Diagnostic {
    /// When it happened.
    #[schemars(with = "shape::UnixTime")]
    pub time: f64,
    /// How much it matters.
    pub level: DiagnosticLevel,
    /// The part of toolberth that it is from, such as `pool` or `wire`.
    pub area: String,
    /// What happened, and then each of `fields` as `name=value`. It is one line, with control characters spelled out.
    pub message: String,
    /// Its values by name, such as `server`.
    pub fields: BTreeMap<String, String>,
    /// How many diagnostics before this one a slow reader missed.
    pub skipped: u64,
}
