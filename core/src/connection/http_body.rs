//! Tells an event stream from a plain message by how the body begins, since servers and gateways mislabel both.

use reqwest::{Response, header};

/// A body that is still blank after this much is what its label says.
const MOST_BYTES_TO_TELL: usize = 1024;
const EVENT_STARTS: [&[u8]; 5] = [b"data:", b"event:", b"id:", b"retry:", b":"];
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) fn is_labelled_as_events(response: &Response) -> bool {
    let kind = response.headers().get(header::CONTENT_TYPE).map(|kind| kind.as_bytes()).unwrap_or_default();
    kind.get(..17).is_some_and(|kind| kind.eq_ignore_ascii_case(b"text/event-stream"))
}

/// Reads into `start` as much as it takes to tell.
pub(super) async fn holds_events(response: &mut Response, start: &mut Vec<u8>) -> reqwest::Result<bool> {
    while start.len() < MOST_BYTES_TO_TELL
        && let Some(chunk) = response.chunk().await?
    {
        start.extend_from_slice(&chunk);
        let text = start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(start).trim_ascii_start();
        if EVENT_STARTS.iter().any(|field| text.starts_with(field)) {
            return Ok(true);
        } else if matches!(text.first(), Some(b'{' | b'[')) {
            return Ok(false);
        } else if !EVENT_STARTS.iter().chain([&BYTE_ORDER_MARK]).any(|field| field.starts_with(text)) {
            break;
        }
    }
    Ok(is_labelled_as_events(response))
}
