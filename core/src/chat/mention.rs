//! A message that begins with `@name`, which gets only that server's tools. `Chat` makes these.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a leading `@name` would do to a message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Mention {
    /// The only server whose tools the message gets.
    pub server: Option<String>,
    /// The message as the model gets it.
    pub message: String,
}

/// A message, and the server that its `@name` chose.
pub(super) struct AddressedMessage {
    pub(super) typed: String,
    /// What the model gets.
    pub(super) message: String,
    pub(super) server_id: Option<String>,
}
