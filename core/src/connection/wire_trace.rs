//! The diagnostics that `trace_wire` turns on. The transports report every message here; headers and addresses never.

use std::borrow::Cow;

use jiter::Jiter;
use reqwest::{Method, StatusCode};

use super::ServerContext;
use super::outgoing::BEFORE_FORM_VALUES;

const TARGET: &str = "toolberth::wire";
const MOST_SHOWN_BYTES: usize = 16 * 1024;

#[inline]
pub(super) fn sent(context: &ServerContext, text: &[u8]) {
    if context.options.trace_wire {
        message(context, "sent", text.len(), text);
    }
}

#[inline]
pub(super) fn received(context: &ServerContext, text: &[u8]) {
    if context.options.trace_wire && !text.trim_ascii().is_empty() {
        message(context, "received", text.len(), text);
    }
}

/// Shows no text: the little that is kept of such a message could end in half a secret.
pub(super) fn received_too_large(context: &ServerContext, bytes: usize) {
    if context.options.trace_wire {
        message(context, "received", bytes, b"[too large]");
    }
}

#[inline]
pub(super) fn http_response(context: &ServerContext, method: &Method, status: StatusCode) {
    if context.options.trace_wire {
        tracing::debug!(target: TARGET, server = %context.name, %method, status = status.as_u16(), "http response");
    }
}

#[cold]
fn message(context: &ServerContext, direction: &str, bytes: usize, text: &[u8]) {
    let masked = || context.masker.excerpt(&without_form_values(String::from_utf8_lossy(text)), MOST_SHOWN_BYTES);
    tracing::debug!(target: TARGET, server = %context.name, direction, bytes, text = %masked(), "message");
}

/// What a person typed into a form is private. It stands in an answer, or in a request's `inputResponses`.
fn without_form_values(text: Cow<'_, str>) -> Cow<'_, str> {
    let mut shown = String::new();
    let mut rest = &*text;
    while let Some((before, values)) = rest.split_once(BEFORE_FORM_VALUES) {
        shown.extend([before, BEFORE_FORM_VALUES, r#""[left out]""#]);
        let mut parser = Jiter::new(values.as_bytes());
        // If the end of the values cannot be found, all the rest is left out too.
        rest = if parser.next_skip().is_ok() { &values[parser.current_index()..] } else { "" };
    }
    if shown.is_empty() { text } else { (shown + rest).into() }
}
