//! Requests to the token endpoint. rmcp's own cannot refresh with a saved `resource` and a saved method.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::{AUTHORIZATION, HeaderValue};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::form_urlencoded;

use super::client::{Client, Method};
use super::issuer::Issuer;
use super::web::{Response, Web};
use super::{Setup, failed, now};
use crate::{Error, Result};

/// A token is renewed this many seconds early, or halfway through a shorter life.
const RENEWAL_MARGIN: f64 = 30.0;

/// Everything that a token request needs. It is saved at sign-in, so that a refresh asks in just the same way.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Endpoint {
    url: String,
    resource: String,
    pub(super) client: Client,
    methods: Vec<Method>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Tokens {
    pub(super) access: String,
    pub(super) refresh: Option<String>,
    /// In seconds since 1970.
    pub(super) renew_at: Option<f64>,
}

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

impl Endpoint {
    pub(super) fn new(setup: &Setup, issuer: &Issuer, client: Client, resource: String) -> Self {
        let methods = client.methods(&setup.oauth, issuer);
        Self { url: issuer.metadata.token_endpoint.clone(), resource, client, methods }
    }

    pub(super) async fn request(
        &self,
        setup: &Setup,
        web: &Web,
        grant: &[(&str, &str)],
    ) -> Result<Result<Tokens, Denial>> {
        let mut methods = self.methods.iter().peekable();
        loop {
            let method = methods.next().copied().unwrap_or(Method::None);
            match self.read(setup, &self.send(setup, web, method, grant).await?)? {
                Err(denial) if denial.is_of_client() && methods.peek().is_some() => {}
                outcome => return Ok(outcome),
            }
        }
    }

    async fn send(&self, setup: &Setup, web: &Web, method: Method, grant: &[(&str, &str)]) -> Result<Response> {
        let (id, secret) = (&*self.client.client_id, self.client.secret(&setup.oauth).unwrap_or_default());
        let mut request = http::Request::builder().uri(&self.url);
        let mut fields = [grant, &[("resource", &self.resource)]].concat();
        match method {
            Method::None => fields.push(("client_id", id)),
            Method::Post => fields.extend([("client_id", id), ("client_secret", secret)]),
            Method::Basic => {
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
        ["access_token", "refresh_token"]
            .into_iter()
            .filter_map(text)
            .for_each(|token| setup.masker.learn_token(token));
        let status = response.status();
        let Some(access) = text("access_token").filter(|_| status.is_success()) else {
            let (code, description) =
                (text("error").unwrap_or_default(), text("error_description").unwrap_or_default());
            let error = failed(format!("{} gave no token ({status}) {code} {description}", self.url));
            return Ok(Err(Denial { code: code.to_owned(), status: status.as_u16(), error }));
        };
        let life = body["expires_in"].as_f64().or_else(|| text("expires_in")?.parse().ok());
        let life = life.filter(|life| life.is_finite() && *life > 0.0);
        let tokens = Tokens {
            access: access.to_owned(),
            refresh: text("refresh_token").map(str::to_owned),
            renew_at: life.map(|life| now() + life - RENEWAL_MARGIN.min(life / 2.0)),
        };
        match tokens.header() {
            Some(_) => Ok(Ok(tokens)),
            None => Err(failed(format!("{} gave a token that no header can carry", self.url))),
        }
    }
}
