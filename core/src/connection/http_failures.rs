//! What a failed HTTP request means for its call, and for the session.

use std::time::{Duration, SystemTime};

use reqwest::{Response, StatusCode, header};
use tokio::time::Instant;
use url::Url;

use super::http::Http;
use super::http_route::{redirect_target, without_query};
use super::router::server_error;
use super::wire_trace;
use crate::model::error::chain;
use crate::system::net;
use crate::words::connection as words;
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
        self.has_session() || self.is_sse()
    }

    pub(super) fn note_success(&self) {
        self.failures.lock().count = 0;
    }

    /// Has the next call start from a new handshake if the session is lost, or if there is none to lose.
    pub(super) fn note_failure(&self, error: &Error, sent_at: Instant, is_call: bool) {
        let is_about_request = matches!(error.code(), Some(403 | 408 | 413 | 429));
        let was_asked_to_wait = self.router.context.quiet_until().is_some();
        let is_lost = match error.kind() {
            ErrorKind::NeedsSignIn => !is_about_request,
            ErrorKind::Disconnected => !error.may_have_run(),
            ErrorKind::Connect | ErrorKind::Http | ErrorKind::Server if self.is_stateful() => {
                !is_about_request && !was_asked_to_wait && self.count_failure(sent_at) >= MOST_FAILURES_IN_A_ROW
            }
            ErrorKind::Connect => true,
            // A server that was replaced by one of another era just refuses every call. One that has moved is followed
            // by the next handshake.
            ErrorKind::Http => is_call && matches!(error.code(), Some(301 | 302 | 400 | 404..=406)),
            ErrorKind::Server => {
                is_call && !error.may_have_run() && matches!(error.code(), Some(-32000 | -32022 | -32600))
            }
            _ => false,
        };
        if is_lost {
            tracing::debug!(server = %self.router.context.name, %error, "the next call will start a new connection");
            self.router.retire(error.clone().with_may_have_run(false));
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
        let context = &self.router.context;
        let status = response.status();
        if let Some(target) = redirect_target(&response) {
            return self.unfollowed(status, &target);
        }
        let pause = retry_after(&response);
        let body = net::read_body(&mut response, MAX_ERROR_BODY_BYTES);
        let body = tokio::time::timeout(context.options.close_timeout, body).await;
        let body = body.ok().and_then(Result::ok).unwrap_or_default();
        if let Some(pause) = pause {
            context.keep_quiet_for(pause.max(SHORTEST_RETRY_PAUSE));
        }
        let page = String::from_utf8_lossy(&body);
        if refuses_client_certificate(status, &page) {
            return self.address.security.refusal_of_client(&self.address.url).masked(|text| context.masker.mask(text));
        }
        let message = Json::parse(&*page).ok().filter(|body| body.get("jsonrpc").is_some());
        if message.is_some() {
            wire_trace::received(context, &body);
        }
        let is_forgotten =
            status == StatusCode::NOT_FOUND || status == StatusCode::BAD_REQUEST && says_session_is_unknown(&page);
        if is_forgotten && self.is_stateful() {
            return words::session_forgotten(status);
        }
        let may_have_run = status.is_server_error();
        let is_about_call = self.session_headers.get().is_none() && status != StatusCode::TOO_MANY_REQUESTS;
        if is_about_call && let Some(error) = message.and_then(|message| message.get("error")) {
            let error = server_error(context, &error).with_may_have_run(may_have_run);
            return error.within(|cause| words::under_http_status(status, cause));
        }
        let hint = match (status.as_u16(), pause) {
            (_, Some(pause)) => words::try_again_in(pause.as_secs()),
            (403, _) => words::check_credentials(),
            (429 | 500.., _) => words::try_again_later(),
            _ => words::check_endpoint(),
        };
        let quoting = |page: Option<String>| match page {
            Some(page) => words::http_status_with_page(status, page),
            None => words::http_status(status),
        };
        quoting(quote(&body, |text, bytes| context.masker.excerpt(text, bytes)))
            .with_model_version(quoting(quote(&body, |text, bytes| context.masker.for_model().excerpt(text, bytes))))
            .with_code(status.as_u16().into())
            .with_may_have_run(may_have_run)
            .advise(hint)
    }

    /// The error for a redirect that is not followed.
    fn unfollowed(&self, status: StatusCode, target: &Url) -> Error {
        let (context, own) = (&self.router.context, &self.address.url);
        let is_call = !self.route.lock().is_connecting;
        let hint = if target.origin() == own.origin() {
            if is_call { words::call_not_redirected() } else { words::check_endpoint() }
        } else if (own.scheme(), target.scheme()) == ("https", "http") && target.host() == own.host() {
            words::keep_https()
        } else {
            words::set_final_address()
        };
        let naming = |target: String| words::redirected(status, target);
        naming(context.masker.excerpt(without_query(target), ERROR_EXCERPT_BYTES))
            .with_model_version(naming(context.masker.for_model().excerpt(without_query(target), ERROR_EXCERPT_BYTES)))
            .with_code(status.as_u16().into())
            .with_may_have_run(is_call && matches!(status.as_u16(), 301..=303))
            .advise(hint)
    }

    /// Says where a handshake that failed had been redirected to, which is often a gateway's page for signing in.
    pub(super) fn with_redirect(&self, error: Error) -> Error {
        let url = self.route.lock().url.clone();
        if url == self.address.url {
            return error;
        }
        let target = self.router.context.masker.excerpt(without_query(&url), ERROR_EXCERPT_BYTES);
        error.within(|cause| words::after_redirect(cause, &target))
    }

    /// Names only the origin: the rest of an address often holds a key.
    pub(super) fn broken(&self, error: reqwest::Error) -> Error {
        if let Some(error) = net::explain(&error, &self.address.url, &self.address.security) {
            return error.masked(|text| self.router.context.masker.mask(text));
        }
        let origin = self.address.url.origin().ascii_serialization();
        let unsent = error.is_connect() || error.is_builder();
        let reason = chain(&error.without_url());
        let reason = reason.rsplit_once("(Connect): ").map_or(&*reason, |(_, reason)| reason);
        let error = if unsent { words::unreachable(origin, reason) } else { words::broke(origin, reason) };
        error.masked(|text| self.router.context.masker.mask(text)).with_may_have_run(!unsent)
    }
}

fn retry_after(response: &Response) -> Option<Duration> {
    if !matches!(response.status(), StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE) {
        return None;
    }
    let value = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    // Some servers write a fraction.
    if let Ok(seconds) = value.parse::<f64>() {
        return Duration::try_from_secs_f64(seconds.ceil()).ok();
    }
    let date = httpdate::parse_http_date(value).ok()?;
    Some(date.duration_since(SystemTime::now()).unwrap_or_default())
}

/// nginx finishes the TLS handshake all the same, and refuses with a page.
fn refuses_client_certificate(status: StatusCode, page: &str) -> bool {
    const TITLES: [&str; 2] = ["<title>400 No required SSL certificate", "<title>400 The SSL certificate error"];
    matches!(status.as_u16(), 495 | 496)
        || status == StatusCode::BAD_REQUEST && TITLES.iter().any(|title| page.contains(title))
}

/// A tool may well have an argument called `session`, so a complaint about arguments does not count.
fn says_session_is_unknown(page: &str) -> bool {
    const COMPLAINTS: [&str; 7] = ["valid", "unknown", "not found", "expired", "missing", "no such", "no transport"];
    let page = page.to_lowercase();
    let is_about_session = page.contains("session") && COMPLAINTS.iter().any(|words| page.contains(words));
    (is_about_session || page.contains("server not initialized")) && !page.contains("-32602")
}

/// The start of a page on one line, or `None` if it is blank. `excerpt` masks a text and cuts it to a length.
pub(super) fn quote(body: &[u8], excerpt: impl Fn(&str, usize) -> String) -> Option<String> {
    let start = excerpt(&String::from_utf8_lossy(&body[..body.len().min(MAX_ERROR_BODY_BYTES)]), ERROR_EXCERPT_BYTES);
    let line = start.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.is_empty() { None } else { Some(line) }
}
