//! The public `Format`, and the functions through which `chat` reaches each provider's module.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ModelCall, ModelResult, ModelTurn, anthropic, gemini, mcp, openai, responses};
use crate::model::ordered::json;
use crate::{Error, Json, Result, words};

/// The shape of the tools, calls and results that a chat exchanges with its model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(into = "&str", try_from = "String")]
#[schemars(!into, !try_from, rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// `openai`: Chat Completions, also at OpenRouter, Ollama and other compatible endpoints.
    OpenAi,
    /// `openai-responses`: OpenAI's Responses API.
    #[schemars(rename = "openai-responses")]
    OpenAiResponses,
    /// `anthropic`: Anthropic's Messages API.
    Anthropic,
    /// `gemini`: Gemini's `generateContent`.
    Gemini,
    /// `mcp`: MCP's own shapes, for a framework or provider of the app's own.
    #[default]
    Mcp,
    /// `none`: for a model that must not get tools.
    None,
}

impl Format {
    pub(super) const ALL: [Self; 6] =
        [Self::OpenAi, Self::OpenAiResponses, Self::Anthropic, Self::Gemini, Self::Mcp, Self::None];
    pub(crate) const COUNT: usize = Self::ALL.len();

    /// How many tools one request may carry, the app's own included.
    pub(crate) fn max_tools(self) -> Option<usize> {
        match self {
            Self::OpenAi | Self::OpenAiResponses => Some(128),
            Self::Gemini => Some(512),
            Self::Anthropic | Self::Mcp | Self::None => None,
        }
    }

    /// Whether the provider binds earlier reasoning to the tool list, so that a chat with any must keep its list.
    pub(crate) fn binds_reasoning_to_tools(self) -> bool {
        self == Self::Anthropic
    }
}

impl From<Format> for &'static str {
    fn from(format: Format) -> Self {
        match format {
            Format::OpenAi => "openai",
            Format::OpenAiResponses => "openai-responses",
            Format::Anthropic => "anthropic",
            Format::Gemini => "gemini",
            Format::Mcp => "mcp",
            Format::None => "none",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str((*self).into())
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|format| <&str>::from(*format) == name).ok_or_else(|| {
            let names = Self::ALL.map(<&str>::from).join("`, `");
            words::provider::unknown_format(format!("{name:?}"), format!("`{names}`"))
        })
    }
}

impl TryFrom<String> for Format {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

/// One element of the provider's tool list.
pub(super) fn tool(format: Format, name: &str, description: &Json, schema: &Json) -> Json {
    let write = match format {
        Format::OpenAi => openai::tool,
        Format::OpenAiResponses => responses::tool,
        Format::Anthropic => anthropic::tool,
        Format::Gemini => gemini::tool,
        Format::Mcp | Format::None => mcp::tool,
    };
    write(&Json::of(name), description, schema)
}

/// The value of a request's `tools`.
pub(crate) fn tool_list<'a>(format: Format, definitions: impl Iterator<Item = &'a Json>) -> Json {
    let mut definitions = definitions.peekable();
    match format {
        Format::None => Json::array([]),
        Format::Gemini if definitions.peek().is_some() => {
            Json::array([&Json::object_of([("functionDeclarations", &Json::array(definitions))])])
        }
        _ => Json::array(definitions),
    }
}

/// A request's fields for `tools`. Providers refuse an empty list.
pub(crate) fn request_fields(tools: &Json) -> Json {
    if tools.as_str() == "[]" { Json::EMPTY_OBJECT } else { Json::object_of([("tools", tools)]) }
}

/// `typed` stands in for a `text` of which nothing is left, where the provider refuses an empty message.
pub(crate) fn user_message(format: Format, text: &str, typed: &str) -> Json {
    let text = if text.is_empty() && matches!(format, Format::Anthropic | Format::Gemini) { typed } else { text };
    Json::of(&match format {
        Format::Gemini => json!({"role": "user", "parts": [{"text": text}]}),
        _ => json!({"role": "user", "content": text}),
    })
}

/// The model's turn as it must be replayed, and then its results.
pub(crate) fn history(format: Format, turn: &ModelTurn, results: &[(&ModelCall, &ModelResult)]) -> Vec<Json> {
    match format {
        Format::OpenAi => openai::history(turn, results),
        _ => turn.replay.iter().cloned().chain(result_messages(format, results)).collect(),
    }
}

/// What follows the model's turn in the history: one result for each call, in the order given.
pub(crate) fn result_messages(format: Format, results: &[(&ModelCall, &ModelResult)]) -> Vec<Json> {
    let messages = match format {
        _ if results.is_empty() => Vec::new(),
        Format::OpenAi => openai::results(results),
        Format::OpenAiResponses => responses::results(results),
        Format::Anthropic => vec![anthropic::results(results)],
        Format::Gemini => vec![gemini::results(results)],
        Format::Mcp | Format::None => mcp::results(results),
    };
    messages.iter().map(Json::of).collect()
}
