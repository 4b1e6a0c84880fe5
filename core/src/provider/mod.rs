//! Writes tools and results, and reads calls, in each provider's format, for `chat` and `catalog`. It does no I/O.

mod anthropic;
mod definition;
mod ending;
mod format;
mod gemini;
mod image;
mod mcp;
mod openai;
#[cfg(feature = "images")]
mod picture;
mod present;
mod ranking;
mod responses;
mod schema;
pub(crate) mod search;
mod splice;
#[cfg(all(test, feature = "images", feature = "schema-checks"))]
mod tests;
mod text;
mod turn;

pub(crate) use definition::{Definition, define, define_among};
pub(crate) use ending::TurnEnding;
pub use format::Format;
pub(crate) use format::{history, request_fields, result_messages, tool_list, user_message};
pub(crate) use image::{Image, SentImages};
pub(crate) use present::{ModelResult, Presenter};
pub(crate) use ranking::SearchIndex;
pub(crate) use schema::{check_against, is_quick_to_check};
pub(crate) use text::clipped;
pub(crate) use turn::{ModelCall, ModelTurn, read_turn};
