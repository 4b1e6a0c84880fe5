//! Where a connection's requests go, and which redirects change that. None leaves the origin or drops a body.

use reqwest::header::LOCATION;
use reqwest::{Method, Response};
use url::Url;

pub(super) struct Route {
    /// The row's address, or where that has moved to.
    pub(super) url: Url,
    /// Where the HTTP+SSE transport takes its messages.
    pub(super) sse_endpoint: Option<Url>,
    /// The handshake is not over, so nothing that is sent can be a call.
    pub(super) is_connecting: bool,
}

impl Route {
    pub(super) fn new(url: &Url) -> Self {
        Self { url: url.clone(), sse_endpoint: None, is_connecting: true }
    }

    pub(super) fn url_for(&mut self, method: &Method) -> &mut Url {
        self.sse_endpoint.as_mut().filter(|_| method == Method::POST).unwrap_or(&mut self.url)
    }

    /// Where to send the same request again, if `response` is a redirect to follow.
    pub(super) fn follow(&mut self, method: &Method, response: &Response) -> Option<Url> {
        let target = redirect_target(response).filter(|target| target.origin() == self.url.origin())?;
        match response.status().as_u16() {
            301 | 302 | 308 if self.is_connecting => self.url_for(method).clone_from(&target),
            // Only 307 and 308 say that a request was not acted on.
            301 | 302 if method == Method::GET => {}
            307 | 308 => {}
            _ => return None,
        }
        Some(target)
    }
}

pub(super) fn redirect_target(response: &Response) -> Option<Url> {
    let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection())?;
    let mut target = response.url().join(std::str::from_utf8(location.as_bytes()).ok()?).ok()?;
    _ = (target.set_username(""), target.set_password(None));
    Some(target)
}

/// For a message. A query often holds a key or a ticket.
pub(super) fn without_query(url: &Url) -> &str {
    &url[..url::Position::AfterPath]
}
