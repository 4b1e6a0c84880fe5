//! A model's call, as the app gives it to `Reply::run_calls` or gets it from `Reply::app_calls`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Json;

/// A call in no provider's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Call {
    /// The provider's id, if it gave one.
    #[serde(default)]
    pub id: Option<String>,
    /// The tool's name as the model sees it.
    pub name: String,
    /// An object, or a string that holds the model's text.
    #[serde(default)]
    pub arguments: Option<Json>,
}
