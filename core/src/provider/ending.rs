//! How a model's answer ended, which decides whether its calls may run.

use super::text::clipped;
use crate::policy::visible_name;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum TurnEnding {
    #[default]
    Normal,
    /// The provider wants the turn sent back, and goes on from there.
    Paused,
    /// Its calls may be incomplete or unwanted. The sentence is for the person and the model alike.
    Stopped(String),
}

impl TurnEnding {
    /// For one of a provider's reasons that means trouble.
    pub(super) fn stopped(reason: &str) -> Self {
        let what = match reason.to_ascii_lowercase().as_str() {
            "length" | "model_length" | "max_tokens" | "max_output_tokens" | "continuation" => {
                "was cut off by the token limit"
            }
            "model_context_window_exceeded" => "was cut off because the context window is full",
            "refusal" => "is a refusal",
            "content_filter" | "safety" | "recitation" | "blocklist" | "prohibited_content" | "spii" => {
                "was stopped by the provider's filter"
            }
            "malformed_function_call" => "has a call that the provider could not parse",
            _ => "did not end normally",
        };
        Self::Stopped(format!("The model's answer {what} ({}).", visible_name(&clipped(reason, 300))))
    }
}
