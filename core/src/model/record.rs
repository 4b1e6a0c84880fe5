//! The account of a call, for drawing and for saving with a chat.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Json, shape};

/// How far a call has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Progress {
    /// Grows with each report.
    pub progress: f64,
    /// What `progress` will reach, if the server knows.
    pub total: Option<f64>,
    /// The server's words.
    pub message: Option<String>,
    /// How many reports before this one a slow reader missed.
    #[serde(default)]
    pub skipped: u64,
}

/// Where a model's call stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallState {
    /// Waiting for approval, or for the calls before it.
    Waiting,
    /// Sent, or about to be.
    Running,
    /// The tool answered.
    Done,
    /// The tool reported an error, or the call could not be made or finished.
    Failed,
    /// Trust, the person or a limit did not let it run.
    Refused,
    /// The app stopped it.
    Cancelled,
}

impl CallState {
    /// Whether nothing more will happen to the call.
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Waiting | Self::Running)
    }
}

/// One call by the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CallRecord {
    /// Unique, unlike some providers' ids.
    pub id: String,
    /// The provider's id for the call.
    pub call_id: String,
    /// The reply that it belongs to.
    pub reply_id: String,
    /// The chat that it belongs to.
    pub chat_id: String,
    /// The server's name, unless the model named a tool that it was not offered.
    pub server: Option<String>,
    /// That server's title.
    pub title: Option<String>,
    /// The server's own name for the tool, or else the name that the model used.
    pub tool: String,
    /// The arguments. Those that are broken or very large are kept as a string of their beginning.
    pub arguments: Json,
    /// Where it stands.
    pub state: CallState,
    /// The latest progress.
    pub progress: Option<Progress>,
    /// Seconds from the start of the call to its end, without the wait for approval.
    #[schemars(with = "Option<shape::Seconds>")]
    pub duration: Option<f64>,
    /// The start of what the model was told.
    pub outcome: Option<String>,
    /// Why there is no result, if toolberth could not get one. A tool's own error has none.
    pub error: Option<crate::Error>,
}
