//! What a failed HTTP request means for its call, and for the session.

use std::time::{Duration, SystemTime};

use reqwest::{Response, StatusCode, header};
use tokio::time::Instant;

use super::exchange::server_error;
use super::http::Http;
use crate::model::error::chain;
use crate::system::net;
use crate::{Error, ErrorKind, Json};

const MAX_ERROR_BODY_BYTES: usize = 64 * 1024;
const ERROR_EXCERPT_BYTES: usize = 300;
/// Some servers refuse a session that they have lost with a status that does not say so.
const MOST_FAILURES_IN_A_ROW: usize = 3;
const SHORTEST_RETRY_PAUSE: Duration = Duration::from_millis(100);

/// The failures since the last success. Requests that were under way together count as one.
#[derive(Default)]
pub(super) struct Failures {
    count: usize,
    last: Option<Instant>,
}

impl Http {
    /// Whether the server keeps something for us that a new handshake would lose.
    fn is_stateful(&self) -> bool {
        self.has_session() || self.sse_endpoint.get().is_some()
    }

    pub(super) fn note_success(&self) {
        self.failures.lock().count = 0;
    }

    /// Has the next call start from a new handshake if the session is lost, or if there is none to lose.
    pub(super) fn note_failure(&self, error: &Error, sent_at: Instant, is_call: bool) {
        let is_about_request = matches!(error.code(), Some(403 | 408 | 413 | 429));
        let was_asked_to_wait = self.exchange.context.quiet_until().is_some();
        let is_lost = match error.kind() {
            ErrorKind::NeedsSignIn => !is_about_request,
            ErrorKind::Disconnected => !error.may_have_run(),
            ErrorKind::Connect | ErrorKind::Http | ErrorKind::Server if self.is_stateful() => {
                !is_about_request && !was_asked_to_wait && self.count_failure(sent_at) >= MOST_FAILURES_IN_A_ROW
            }
            ErrorKind::Connect => true,
            // A server that was replaced by one of another era just refuses every call.
            ErrorKind::Http => is_call && matches!(error.code(), Some(400 | 404..=406)),
            ErrorKind::Server => {
                is_call && !error.may_have_run() && matches!(error.code(), Some(-32000 | -32022 | -32600))
            }
            _ => false,
        };
        if is_lost {
            self.exchange.retire(error.clone().with_may_have_run(false));
        }
    }

    fn count_failure(&self, sent_at: Instant) -> usize {
        let mut failures = self.failures.lock();
        if failures.last.is_none_or(|last| last <= sent_at) {
            *failures = Failures { count: failures.count + 1, last: Some(Instant::now()) };
        }
        failures.count
    }

    pub(super) async fn failure(&self, mut response: Response) -> Error {
        let (status, context) = (response.status(), &self.exchange.context);
        let pause = retry_after(&response);
        let body = net::read_body(&mut response, MAX_ERROR_BODY_BYTES);
        let body = tokio::time::timeout(context.options.close_timeout, body).await;
        let body = body.ok().and_then(Result::ok).unwrap_or_default();
        pause.inspect(|pause| context.keep_quiet_for(*pause.max(&SHORTEST_RETRY_PAUSE)));
        let (page, may_have_run) = (String::from_utf8_lossy(&body), status.is_server_error());
        let is_forgotten =
            status == StatusCode::NOT_FOUND || status == StatusCode::BAD_REQUEST && says_session_is_unknown(&page);
        if is_forgotten && self.is_stateful() {
            return Error::new(ErrorKind::Disconnected, format!("it has forgotten the session (HTTP {status})"));
        }
        let message = Json::parse(&*page).ok().filter(|body| body.get("jsonrpc").is_some());
        let is_about_call = self.session_headers.get().is_none() && status != StatusCode::TOO_MANY_REQUESTS;
        if let Some(error) = message.and_then(|message| message.get("error")).filter(|_| is_about_call) {
            let error = server_error(context, &error).with_may_have_run(may_have_run);
            return error.map_cause(|cause| format!("HTTP {status}: {cause}"));
        }
        let for_model = context.masker.for_model().excerpt(&page, ERROR_EXCERPT_BYTES);
        Error::new(ErrorKind::Http, format!("HTTP {status}{}", self.quote(&body)))
            .with_version_for_model(format!("HTTP {status}{}", on_one_line(&for_model)), None)
            .with_code(status.as_u16().into())
            .with_may_have_run(may_have_run)
            .with_hint(match (status.as_u16(), pause) {
                (_, Some(pause)) => format!("Try again in {} s.", pause.as_secs()),
                (300..400, _) => {
                    "It redirects elsewhere, where credentials must not follow. Set `url` to the final address.".into()
                }
                (403, _) => "Check its credentials and what they allow.".into(),
                (429 | 500.., _) => "Try again later.".into(),
                _ => "Check that the address is the MCP endpoint.".into(),
            })
    }

    pub(super) fn quote(&self, body: &[u8]) -> String {
        let start = String::from_utf8_lossy(&body[..body.len().min(MAX_ERROR_BODY_BYTES)]);
        on_one_line(&self.exchange.context.masker.excerpt(&start, ERROR_EXCERPT_BYTES))
    }

    /// Names only the origin: the rest of an address often holds a key.
    pub(super) fn broken(&self, error: reqwest::Error) -> Error {
        let origin = self.address.url.origin().ascii_serialization();
        let unsent = error.is_connect() || error.is_builder();
        let reason = chain(&error.without_url());
        let reason = reason.rsplit_once("(Connect): ").map_or(&*reason, |(_, reason)| reason);
        let mask = |cause: String| self.exchange.context.masker.mask(&cause);
        match unsent {
            true => Error::new(ErrorKind::Connect, mask(format!("could not reach {origin}: {reason}")))
                .with_hint("Check that the server is running, and check the address, the network and any proxy."),
            false => Error::new(ErrorKind::Disconnected, mask(format!("the connection to {origin} broke: {reason}")))
                .with_may_have_run(true),
        }
    }
}

fn retry_after(response: &Response) -> Option<Duration> {
    let is_busy = matches!(response.status(), StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
    let value = response.headers().get(header::RETRY_AFTER).filter(|_| is_busy)?.to_str().ok()?.trim();
    let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
    value.parse().map(Duration::from_secs).ok().or_else(|| httpdate::parse_http_date(value).ok().map(until))
}

/// A tool may well have an argument called `session`, so a complaint about arguments does not count.
fn says_session_is_unknown(page: &str) -> bool {
    const COMPLAINTS: [&str; 7] = ["valid", "unknown", "not found", "expired", "missing", "no such", "no transport"];
    let page = page.to_lowercase();
    let is_about_session = page.contains("session") && COMPLAINTS.iter().any(|words| page.contains(words));
    (is_about_session || page.contains("server not initialized")) && !page.contains("-32602")
}

/// A page's words after a colon, or nothing if it has none.
fn on_one_line(page: &str) -> String {
    let words: Vec<_> = page.split_whitespace().collect();
    if words.is_empty() { String::new() } else { format!(": {}", words.join(" ")) }
}
