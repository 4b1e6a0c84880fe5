//! What a plain string or number stands for. A field names one of these in `#[schemars(with = "…")]`, so that a binding
//! can give it the language's own type, such as `URL` or `Duration` in Swift.

#![expect(dead_code, reason = "these are only described, never made")]

use schemars::JsonSchema;

#[derive(JsonSchema)]
#[schemars(inline, extend("format" = "path"))]
pub(crate) struct Path(String);

#[derive(JsonSchema)]
#[schemars(inline, extend("format" = "uri"))]
pub(crate) struct Url(String);

#[derive(JsonSchema)]
#[schemars(inline, extend("format" = "base64"))]
pub(crate) struct Base64(String);

#[derive(JsonSchema)]
#[schemars(inline, extend("format" = "seconds"))]
pub(crate) struct Seconds(f64);

#[derive(JsonSchema)]
#[schemars(inline, extend("format" = "unix-time"))]
pub(crate) struct UnixTime(f64);

#[derive(JsonSchema)]
#[schemars(inline, extend("format" = "json-object"))]
pub(crate) struct JsonObject {}

/// The types are spelled out, or a field that is optional could not be told from one that is not.
#[derive(JsonSchema)]
#[schemars(inline, extend("format" = "json", "type" = ["object", "array", "string", "number", "boolean"]))]
pub(crate) struct AnyJson {}
