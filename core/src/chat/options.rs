//! How to open a chat, and how to begin a reply.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::options::optional_seconds;
use crate::model::shape;
use crate::operation::PromptHandler;
use crate::{Answer, Format, Json, Mode, Prompt};

/// How to open a chat. It names an `assistant`, or gives `mode` and `servers` itself.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ChatOptions {
    /// The provider's format. By default that of `state`, or else MCP's own.
    pub format: Option<Format>,
    /// The id of a stored assistant, whose later changes the chat follows.
    pub assistant: Option<String>,
    /// Which servers the chat gets.
    pub mode: Option<Mode>,
    /// The linked servers, by name or id.
    pub servers: Option<Vec<String>>,
    /// Whether the app answers approval prompts. If not, a call that needs one is refused.
    pub approver: bool,
    /// Keeps the first list of tools for the whole chat, or never keeps one. By default an Anthropic chat keeps its list
    /// from the first answer that holds reasoning.
    pub pin_tools: Option<bool>,
    /// Runs the model's calls side by side, so that they may take effect in any order.
    pub parallel: Option<bool>,
    /// What [`Chat::state`](crate::Chat::state) gave, to go on from.
    #[schemars(with = "Option<shape::JsonObject>")]
    pub state: Option<Json>,
    /// Answers prompts whenever one of the chat's operations is awaited or waited for.
    #[serde(skip)]
    pub on_prompt: Option<PromptHandler>,
}

impl ChatOptions {
    /// A chat in `format`, with no servers yet.
    pub fn new(format: Format) -> Self {
        Self { format: Some(format), ..Self::default() }
    }

    /// Links servers.
    #[must_use]
    pub fn servers(self, servers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { servers: Some(servers.into_iter().map(Into::into).collect()), ..self }
    }

    /// Sets the mode.
    #[must_use]
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode: Some(mode), ..self }
    }

    /// Sets the approver, which also gets a server's forms. It runs in the task that awaits the operation.
    #[must_use]
    pub fn approve<F>(self, approver: impl Fn(Prompt) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        Self { approver: true, on_prompt: Some(Arc::new(move |prompt| approver(prompt).boxed())), ..self }
    }
}

/// What one reply does differently. In JSON, `timeout` is in seconds.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReplyOptions {
    /// The names of the app's own tools. They count against the provider's limit, and their calls are left to the app.
    pub app_tools: Vec<String>,
    /// Makes a late or failed server an error rather than a notice.
    pub strict: bool,
    /// Replaces the provider's limit on the number of tools. Past it the model gets tool search.
    pub max_tools: Option<usize>,
    /// Replaces the host's `max_tool_bytes`.
    pub max_tool_bytes: Option<usize>,
    /// Replaces the host's `max_rounds`.
    pub max_rounds: Option<usize>,
    /// Replaces the host's `max_result_bytes`.
    pub max_result_bytes: Option<usize>,
    /// Replaces the host's `max_reply_bytes`.
    pub max_reply_bytes: Option<usize>,
    /// Replaces the host's `call_timeout`.
    #[serde(deserialize_with = "optional_seconds")]
    #[schemars(with = "Option<shape::Seconds>")]
    pub timeout: Option<Duration>,
    /// Replaces the chat's `parallel`.
    pub parallel: Option<bool>,
    /// Says that the app has dropped the earlier images from the history, so that their room is free again.
    pub reset_images: bool,
}
