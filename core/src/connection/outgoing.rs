//! The text of every message that goes to a server. This is the one place that writes JSON by hand: arguments may be
//! huge and must keep their bytes, so they are copied into place and never decoded.

use std::fmt::Write;
use std::sync::Arc;

use reqwest::header::{HeaderMap, HeaderValue};

use super::http::VERSION;
use super::{Caller, param_headers};
use crate::Json;
use crate::model::ordered::Value;

/// What stands before the values of a filled-in form. The wire trace finds them by it.
pub(super) const BEFORE_FORM_VALUES: &str = r#"{"action":"accept","content":"#;

/// The members of an object without its braces, so that more can follow.
#[derive(Clone)]
pub(super) struct Members(String);

impl Members {
    pub(super) const NONE: &Self = &Self(String::new());

    pub(super) fn of(object: &Value) -> Self {
        let text = Json::of(object);
        Self(text.as_str()[1..text.as_str().len() - 1].to_owned())
    }

    pub(super) fn of_tool_call(name: &str, arguments: &Json) -> Self {
        Self([r#""name":"#, Json::of(name).as_str(), r#","arguments":"#, arguments.as_str()].concat())
    }

    /// `key` must need no escaping.
    pub(super) fn push(&mut self, key: &'static str, value: &Json) {
        self.0.extend([comma_after(&self.0), "\"", key, "\":", value.as_str()]);
    }
}

/// What the 2026 protocol sends with every request, in place of a session.
pub(super) struct Stamp {
    pub(super) version: &'static str,
    pub(super) meta: Members,
}

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) method: &'static str,
    pub(super) params: &'a Members,
    /// The tool, prompt, resource or task concerned.
    pub(super) subject: Option<&'a str>,
    pub(super) headers: Option<&'a HeaderMap>,
    pub(super) stamp: Option<&'a Stamp>,
    /// `None` for a request that the connection makes for itself.
    pub(super) caller: Option<&'a Arc<Caller>>,
    /// A refusal is expected, and says nothing about the connection.
    pub(super) is_tentative: bool,
}

impl<'a> Request<'a> {
    pub(super) fn new(method: &'static str, params: &'a Members, stamp: Option<&'a Stamp>) -> Self {
        Self { method, params, stamp, subject: None, headers: None, caller: None, is_tentative: false }
    }

    pub(super) fn text(&self, id: u64) -> String {
        let Members(params) = self.params;
        let meta = self.stamp.map_or("", |stamp| &stamp.meta.0);
        let mut text = String::with_capacity(params.len() + meta.len() + 160);
        _ = write!(text, r#"{{"jsonrpc":"2.0","id":{id},"method":"{}","params":{{{params}"#, self.method);
        if self.caller.is_some() || self.stamp.is_some() {
            text.extend([comma_after(params), r#""_meta":{"#, meta]);
            if self.caller.is_some() {
                _ = write!(text, r#"{}"progressToken":{id}"#, comma_after(meta));
            }
            text.push('}');
        }
        text + "}}"
    }

    pub(super) fn http_headers(&self) -> HeaderMap {
        let mut headers = self.headers.cloned().unwrap_or_default();
        if let Some(stamp) = self.stamp {
            headers.insert(VERSION, HeaderValue::from_static(stamp.version));
            headers.insert("mcp-method", HeaderValue::from_static(self.method));
            if let Some(subject) = self.subject {
                headers.insert("mcp-name", param_headers::encode(subject));
            }
        }
        headers
    }
}

fn comma_after(members: &str) -> &'static str {
    if members.is_empty() { "" } else { "," }
}

pub(super) fn notification(method: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","method":"{method}"}}"#)
}

pub(super) fn cancellation(id: u64) -> String {
    format!(r#"{{"jsonrpc":"2.0","method":"notifications/cancelled","params":{{"requestId":{id}}}}}"#)
}

/// Our result or error for the server's request `id`.
pub(super) fn answer(id: &Json, outcome: Result<Json, Json>) -> String {
    match outcome {
        Ok(result) => format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#),
        Err(error) => format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#),
    }
}

pub(super) fn filled_in_form(values: &Json) -> Json {
    Json::assembled([BEFORE_FORM_VALUES, values.as_str(), "}"].concat())
}
