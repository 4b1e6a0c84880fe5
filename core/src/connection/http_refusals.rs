//! What follows when a server refuses a request's credentials: better ones, or the error that asks for them.

use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Response, StatusCode};

use super::http::Http;
use crate::words::connection as words;
use crate::{Error, Result};

/// A 401, or a 403 that asks for more scope.
pub(super) struct Refusal {
    sent: Option<HeaderValue>,
    /// The row's refreshed headers, as they were when the request left.
    fresh_headers: HeaderMap,
    status: StatusCode,
    challenge: Option<String>,
    failure: Error,
}

/// During the probe a 401 may be about the method and not the credentials, so it is not acted on at once.
#[derive(Default)]
pub(super) struct HeldRefusal {
    is_holding: bool,
    last: Option<Refusal>,
}

impl Http {
    /// Reads a response that is no success. It fails unless there is a refusal to act on now.
    pub(super) async fn refusal(
        &self,
        response: Response,
        sent: Option<HeaderValue>,
        fresh_headers: HeaderMap,
    ) -> Result<Refusal> {
        let (status, challenge) = (response.status(), challenge(&response));
        let failure = self.failure(response).await;
        let wants_scope = challenge.as_ref().is_some_and(|challenge| challenge.contains("insufficient_scope"));
        if status != StatusCode::UNAUTHORIZED && !(status == StatusCode::FORBIDDEN && wants_scope) {
            return Err(failure);
        }
        let address = &self.address;
        // Any header or query may be a key, whatever it is called.
        let has_credentials = sent.is_some()
            || address.holds_credentials
            || !address.headers.is_empty()
            || address.url.query().is_some()
            || address.security.client_cert.is_some();
        let refusal = Refusal { sent, fresh_headers, status, challenge, failure: failure.clone() };
        let mut held = self.held_refusal.lock();
        if held.is_holding && has_credentials && status == StatusCode::UNAUTHORIZED {
            held.last = Some(refusal);
            return Err(failure);
        }
        Ok(refusal)
    }

    /// Runs `requests`, for which a 401 to credentials is a failure like any other. Gives the last such refusal too.
    pub(super) async fn holding_refusals<T>(&self, requests: impl Future<Output = T>) -> (T, Option<Refusal>) {
        self.held_refusal.lock().is_holding = true;
        let outcome = requests.await;
        (outcome, std::mem::take(&mut *self.held_refusal.lock()).last)
    }

    /// `Ok` if there are now better credentials to send, and the refused ones were not `fresh` themselves.
    pub(super) async fn renew(&self, refusal: Refusal, fresh: bool) -> Result<()> {
        let Refusal { sent, fresh_headers, status, challenge, failure } = refusal;
        if !fresh && self.has_newer_headers(&fresh_headers) {
            return Ok(());
        }
        let error = match self.address.credentials.refused(sent.as_ref(), status.as_u16(), challenge.as_deref()).await {
            Ok(()) if !fresh => return Ok(()),
            Ok(()) => words::fresh_credentials_refused(),
            Err(error) if sent.is_none() && self.address.headers.contains_key(header::AUTHORIZATION) => {
                error.advise(words::check_authorization_header())
            }
            Err(error) => error,
        };
        let error = error.within(|cause| words::with_refusal(cause, failure.cause()));
        Err(error.with_code(status.as_u16().into()))
    }

    /// Whether the app has handed over a new token in the row's headers since a request left with the `earlier` ones.
    fn has_newer_headers(&self, earlier: &HeaderMap) -> bool {
        let current = self.router.context.fresh_headers.lock();
        current.iter().any(|(name, value)| earlier.get(name).or(self.address.headers.get(name)) != Some(value))
    }
}

fn challenge(response: &Response) -> Option<String> {
    let values = response.headers().get_all(header::WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
    values.map(str::to_owned).reduce(|all, next| format!("{all}, {next}"))
}
