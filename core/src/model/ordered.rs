//! JSON that is decoded and keeps its key order, for schemas and settings.
//!
//! serde_json keeps order only under a feature that would change the maps of the whole app. This is its fork's `Value`,
//! with that feature on. serde_json still writes the text.
//!
//! A [`Json`](super::Json) cannot go into `json!` or come out of a `Value`. Use `Json::to_value` and `Json::of`.

pub(crate) use serde_json_lenient::{Map, Value, json};

impl super::Json {
    /// With the fork's parser, because serde_json hides numbers from any `Value` but its own if the app has turned on
    /// `arbitrary_precision`. The text is valid already, so that parser's lenience changes nothing.
    pub(crate) fn to_value(&self) -> crate::Result<Value> {
        serde_json_lenient::from_str(self.as_str()).map_err(crate::words::common::not_decodable)
    }
}
