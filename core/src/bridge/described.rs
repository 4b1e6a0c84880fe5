//! The shapes of outcomes that the core never decodes: MCP's own objects, which it passes on as they were sent, and
//! objects with methods. The table names them so that each binding can give them a type.

#![expect(dead_code, reason = "these are only described, never made")]

use schemars::JsonSchema;

use crate::model::shape::{Base64, JsonObject};

/// One conversation with a model. It is an object with methods, not JSON.
#[derive(JsonSchema)]
pub(super) struct Chat;

/// Everything between a person's message and the model's last word on it. It is an object with methods, not JSON.
#[derive(JsonSchema)]
pub(super) struct Reply;

/// A tool's whole result, as sent: MCP's `content`, `structuredContent` and `isError`.
#[derive(JsonSchema)]
pub(super) struct ToolResult;

/// A tool, as its server defines it.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", extend("x-kind" = "sent"))]
pub(super) struct Tool {
    /// The server's own name for the tool.
    name: String,
    /// A name for people.
    title: Option<String>,
    /// What the tool does.
    description: Option<String>,
    /// The schema of the arguments.
    input_schema: JsonObject,
    /// The schema of the structured result.
    output_schema: Option<JsonObject>,
    /// The server's hints, such as `readOnlyHint`. They grant nothing.
    annotations: Option<JsonObject>,
    /// What MCP's extensions say about it.
    #[schemars(rename = "_meta")]
    meta: Option<JsonObject>,
}

/// Something that a server can be asked to read.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", extend("x-kind" = "sent"))]
pub(super) struct Resource {
    /// What to read it by.
    uri: String,
    /// The server's name for it.
    name: String,
    /// A name for people.
    title: Option<String>,
    /// What it holds.
    description: Option<String>,
    /// Its media type.
    mime_type: Option<String>,
}

/// A family of resources.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", extend("x-kind" = "sent"))]
pub(super) struct ResourceTemplate {
    /// Their URI, with `{name}` for each argument.
    uri_template: String,
    /// The server's name for it.
    name: String,
    /// A name for people.
    title: Option<String>,
    /// What they hold.
    description: Option<String>,
    /// Their media type.
    mime_type: Option<String>,
}

/// A resource that has been read.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", extend("x-kind" = "sent"))]
pub(super) struct ResourceBody {
    /// Its parts. Most resources have one.
    contents: Vec<ResourceContents>,
}

/// What a resource holds: `text` or `blob`.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", extend("x-kind" = "sent"))]
pub(super) struct ResourceContents {
    /// The resource.
    uri: String,
    /// Its media type.
    mime_type: Option<String>,
    /// Its text.
    text: Option<String>,
    /// Its bytes.
    blob: Option<Base64>,
}

/// What MCP calls a prompt: messages that a server offers for a person to pick.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", extend("x-kind" = "sent"))]
pub(super) struct PromptTemplate {
    /// What to get it by.
    name: String,
    /// A name for people.
    title: Option<String>,
    /// What it is for.
    description: Option<String>,
    /// Its blanks.
    arguments: Option<Vec<PromptArgument>>,
}

/// A blank to fill in.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", extend("x-kind" = "sent"))]
pub(super) struct PromptArgument {
    /// Its key.
    name: String,
    /// What to put there.
    description: Option<String>,
    /// Whether it must be given.
    required: Option<bool>,
}

/// A prompt template with its blanks filled in.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", extend("x-kind" = "sent"))]
pub(super) struct FilledPrompt {
    /// What it is for.
    description: Option<String>,
    /// Its messages, in order.
    messages: Vec<PromptMessage>,
}

/// One message of a prompt template.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", extend("x-kind" = "sent"))]
pub(super) struct PromptMessage {
    /// `user` or `assistant`.
    role: String,
    /// One content block.
    content: JsonObject,
}

/// A server's answer about an argument.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", extend("x-kind" = "sent"))]
pub(super) struct Completion {
    /// Its suggestions.
    completion: Suggestions,
}

/// A server's suggestions for an argument.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", extend("x-kind" = "sent"))]
pub(super) struct Suggestions {
    /// The suggestions, best first.
    values: Vec<String>,
    /// How many there are in all, if the server says.
    total: Option<usize>,
    /// Whether there are more than these.
    has_more: Option<bool>,
}
