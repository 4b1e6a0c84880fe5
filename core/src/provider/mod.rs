//! The model's side: tools out, calls in and results out, in each provider's format. No I/O happens here.

mod anthropic;
mod definition;
mod ending;
mod format;
mod gemini;
mod image;
mod mcp;
mod openai;
mod present;
mod ranking;
mod responses;
mod schema;
pub(crate) mod search;
mod splice;
#[cfg(test)]
mod tests;
mod text;
mod turn;

pub(crate) use definition::{Definition, define, define_among};
pub(crate) use ending::Ending;
pub use format::Format;
pub(crate) use format::{history, request_fields, result_messages, tool_list, user_message};
pub(crate) use image::{Image, SentImages};
pub(crate) use present::{ModelResult, Presenter};
pub(crate) use ranking::Index;
pub(crate) use schema::{check_against, is_quick_to_check};
pub(crate) use text::clipped;
pub(crate) use turn::{ModelCall, Turn, read_turn};
