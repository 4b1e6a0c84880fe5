//! The result of one of the app's own tools, which the app gives to `Reply::complete`.

use schemars::JsonSchema;
use serde::Deserialize;

/// What one of the app's own tools gave. In JSON: a string, `{"error": "…"}`, or `{"item": {…}}`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a string, or an object with `error` or `item`")]
#[non_exhaustive]
pub enum AppResult {
    /// It worked.
    Text(String),
    /// It failed.
    Failure {
        /// What to tell the model.
        error: String,
    },
    /// For a call of OpenAI's Responses whose output is not text, such as `computer_call`.
    Item {
        /// The whole output item, which is sent as it is.
        item: serde_json::Value,
    },
}
