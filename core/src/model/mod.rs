//! Plain values that every layer shares.

mod binary;
mod diagnostic;
pub(crate) mod digest;
pub(crate) mod error;
pub(crate) mod json;
mod object;
pub(crate) mod ordered;
mod pairs;
mod prompt;
mod record;
mod result;
pub(crate) mod shape;
mod status;
mod tokens;
mod tool;

pub use binary::from_base64;
pub use diagnostic::{Diagnostic, DiagnosticLevel};
pub use error::{Error, ErrorKind, Result};
pub use json::Json;
pub(crate) use object::MOST_LOCATED;
pub use object::Object;
pub use prompt::{Answer, Prompt, Question};
pub use record::{CallRecord, CallState, Progress};
pub use result::{Content, ToolResult};
pub use status::{Event, Problem, ServerInfo, ServerStatus, Source, State, Status};
pub(crate) use tokens::{DEEPEST_PORTABLE, Flaw};
pub use tool::Tool;
