//! JSON that is decoded and keeps its key order, for schemas and settings.
//!
//! serde_json keeps order only under a feature that would change the maps of the whole app. This is its fork's `Value`,
//! with that feature on. Only the types are used: serde_json still reads and writes the text.
//!
//! A [`Json`](super::Json) cannot go into `json!` or come out of a `Value`. Use `Json::decode` and `Json::of`.

pub(crate) use serde_json_lenient::{Map, Value, json};
