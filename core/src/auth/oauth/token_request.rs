//! Asks the token endpoint for tokens, for `login` and the `TokenKeeper`.
//! rmcp's own requests cannot refresh with a saved `resource` and a saved method.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::{AUTHORIZATION, HeaderValue};

use url::form_urlencoded;

use super::issuer::Issuer;
use super::web::{Response, Web};
use super::{failed, now};
use crate::auth::Setup;
use crate::auth::record::{AuthMethod, Client, TokenEndpoint, Tokens};
use crate::model::ordered::Value;
use crate::{Error, Result, words};

/// A token is renewed this many seconds early, or halfway through a shorter life.
const RENEWAL_MARGIN: f64 = 30.0;

impl Tokens {
    pub(super) fn header(&self) -> Option<HeaderValue> {
        crate::system::net::bearer_header(&self.access)
    }

    pub(super) fn is_due(&self) -> bool {
        self.renew_at.is_some_and(|time| time <= now())
    }
}

/// The issuer answered, and said no.
pub(super) struct Denial {
    code: String,
    status: u16,
    pub(super) error: Error,
}

impl Denial {
    /// Whether the issuer rejects the client itself, rather than what it asked for.
    pub(super) fn is_of_client(&self) -> bool {
        self.code == "invalid_client" || (self.status == 401 && self.code != "invalid_grant")
    }

    /// Whether the same request can never succeed, unlike one that met an outage.
    pub(super) fn is_final(&self) -> bool {
        self.status < 500 && matches!(&*self.code, "invalid_grant" | "invalid_client" | "unauthorized_client")
    }

    pub(super) fn is_outage(&self) -> bool {
        self.status >= 500 || matches!(self.status, 408 | 429)
    }
}

impl TokenEndpoint {
    pub(super) fn new(setup: &Setup, issuer: &Issuer, client: Client, resource: String) -> Self {
        let methods = client.methods(&setup.oauth, issuer);
        Self { url: issuer.metadata.token_endpoint.clone(), resource, client, methods }
    }

    /// Tries each method until the issuer accepts the client. The outer error means that no usable answer came.
    pub(super) async fn request(
        &self,
        setup: &Setup,
        web: &Web,
        grant: &[(&str, &str)],
    ) -> Result<Result<Tokens, Denial>> {
        let mut methods = self.methods.iter().peekable();
        loop {
            let method = methods.next().copied().unwrap_or(AuthMethod::None);
            match self.read(setup, &self.send(setup, web, method, grant).await?)? {
                Err(denial) if denial.is_of_client() && methods.peek().is_some() => {}
                outcome => return Ok(outcome),
            }
        }
    }

    async fn send(&self, setup: &Setup, web: &Web, method: AuthMethod, grant: &[(&str, &str)]) -> Result<Response> {
        let id = &*self.client.client_id;
        let secret = self.client.secret(&setup.oauth).unwrap_or_default();
        let mut request = http::Request::builder().uri(&self.url);
        let mut fields = [grant, &[("resource", &self.resource)]].concat();
        match method {
            AuthMethod::None => fields.push(("client_id", id)),
            AuthMethod::Post => fields.extend([("client_id", id), ("client_secret", secret)]),
            AuthMethod::Basic => {
                let encode = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
                // Every decoder reads `%20` as a space, and only some read `+`.
                let credential = STANDARD.encode(format!("{}:{}", encode(id), encode(secret)).replace('+', "%20"));
                setup.masker.learn_token(&credential);
                request = request.header(AUTHORIZATION, format!("Basic {credential}"));
            }
        }
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        web.post(request, "application/x-www-form-urlencoded", form).await
    }

    fn read(&self, setup: &Setup, response: &Response) -> Result<Result<Tokens, Denial>> {
        let body: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        let text = |field: &str| body[field].as_str().filter(|text| !text.is_empty());
        for token in ["access_token", "refresh_token"].into_iter().filter_map(text) {
            setup.masker.learn_token(token);
        }
        let status = response.status();
        let access = text("access_token").unwrap_or_default();
        if !status.is_success() || access.is_empty() {
            let code = text("error").unwrap_or_default();
            let description = text("error_description").unwrap_or_default();
            let error = failed(words::auth::no_token(&self.url, status, code, description));
            return Ok(Err(Denial { code: code.to_owned(), status: status.as_u16(), error }));
        }
        let life = body["expires_in"].as_f64().or_else(|| text("expires_in")?.parse().ok());
        let life = life.filter(|life| life.is_finite() && *life > 0.0);
        let tokens = Tokens {
            access: access.to_owned(),
            refresh: text("refresh_token").map(str::to_owned),
            renew_at: life.map(|life| now() + life - RENEWAL_MARGIN.min(life / 2.0)),
        };
        match tokens.header() {
            Some(_) => Ok(Ok(tokens)),
            None => Err(failed(words::auth::unusable_token(&self.url))),
        }
    }
}
