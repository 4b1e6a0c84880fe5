//! Questions for a person, and their answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Json, shape};

/// A question that an operation waits on. Answer it by `id`.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Prompt {
    /// Unique in this process.
    pub id: u64,
    /// The name of the server concerned.
    pub server: String,
    /// That server's title. Here and in a tool's name, control and direction characters are spelled as `\u001b`.
    pub title: String,
    /// The chat whose model made the call.
    pub chat_id: Option<String>,
    /// The provider's id for that call.
    pub call_id: Option<String>,
    /// The `id` of that call's record.
    pub record_id: Option<String>,
    /// What is asked.
    #[serde(flatten)]
    pub question: Question,
}

/// What a [`Prompt`] asks.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Question {
    /// May the model's call run? Answer `Once`, one of the wider ways to say yes, or `Deny`.
    Approval {
        /// The server's own name for the tool.
        tool: String,
        /// Exactly the arguments that would be sent.
        arguments: Json,
        /// The server's hints about the tool.
        #[schemars(with = "Option<shape::JsonObject>")]
        annotations: Option<Json>,
        /// Why an earlier answer does not cover this call.
        reason: Option<String>,
    },
    /// The server wants a form filled in. Answer `Accept` with the values, or `Decline`.
    Form {
        /// The server's words.
        message: String,
        /// The JSON Schema of the values.
        #[schemars(with = "shape::JsonObject")]
        schema: Json,
    },
    /// The server wants a page visited. Answer `Accept` once the person agrees to open it, or `Decline`.
    Url {
        /// The server's words.
        message: String,
        /// An `http` or `https` address.
        #[schemars(with = "shape::Url")]
        url: String,
    },
    /// Open this address to sign in. No answer is needed, except `Callback` for a redirect address of your own.
    SignIn {
        /// An `http` or `https` address.
        #[schemars(with = "shape::Url")]
        url: String,
    },
}

/// The answer to a [`Prompt`]. One that does not fit the question counts as `Dismiss`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Answer {
    /// Allow this one call.
    Once,
    /// Allow this tool for the rest of this chat.
    ChatTool,
    /// Allow this server for the rest of this chat.
    Chat,
    /// Allow this tool, as it is now, from now on.
    AlwaysTool,
    /// Allow this server's present tools from now on.
    Always,
    /// Refuse this one call.
    Deny,
    /// Refuse this one call, and tell the model why.
    DenyBecause(String),
    /// Agree, with the values if a form was asked for.
    Accept(Option<Json>),
    /// Refuse a form, a page or a sign-in.
    Decline,
    /// The address that the browser came back to.
    Callback(#[schemars(with = "shape::Url")] String),
    /// The person closed the prompt without choosing.
    #[default]
    Dismiss,
}
