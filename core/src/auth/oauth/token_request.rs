//! Asks the token endpoint for tokens, and the revocation endpoint for an end to them.
//! rmcp's own requests cannot refresh with a saved `resource` and a saved method.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::{AUTHORIZATION, HeaderValue};

use url::form_urlencoded;

use super::documents::has_origin_of;
use super::issuer::Issuer;
use super::web::{Response, Web};
use super::{failed, metadata, now};
use crate::auth::Setup;
use crate::auth::record::{AuthMethod, Client, TokenEndpoint, Tokens};
use crate::model::ordered::Value;
use crate::{Error, OAuth, Result, words};

/// A token is renewed this many seconds early, or halfway through a shorter life.
const RENEWAL_MARGIN: f64 = 30.0;

/// The error with which an issuer refuses the `resource` parameter (RFC 8707).
pub(super) const INVALID_TARGET: &str = "invalid_target";

/// When to renew a token that has `life` seconds left.
pub(super) fn renewal_time(life: f64) -> f64 {
    now() + life - RENEWAL_MARGIN.min(life / 2.0)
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
    /// Whether the issuer rejects the client itself, rather than what it asked for.
    pub(super) fn is_of_client(&self) -> bool {
        self.code == "invalid_client" || (self.status == 401 && self.code != "invalid_grant")
    }

    /// Whether the same request can never succeed, unlike one that met an outage.
    pub(super) fn is_final(&self) -> bool {
        // The last two are Slack's and GitHub's words for the first.
        const CODES: [&str; 5] =
            ["invalid_grant", "invalid_client", "unauthorized_client", "invalid_refresh_token", "bad_refresh_token"];
        self.status < 500 && CODES.contains(&&*self.code)
    }

    pub(super) fn is_of_resource(&self) -> bool {
        self.code == INVALID_TARGET
    }

    pub(super) fn is_outage(&self) -> bool {
        self.status >= 500 || matches!(self.status, 408 | 429)
    }
}

impl TokenEndpoint {
    pub(super) fn new(setup: &Setup, issuer: &Issuer, client: Client) -> Self {
        Self {
            url: issuer.metadata.token_endpoint.clone(),
            resource: issuer.resource.name.clone(),
            methods: client.methods(&setup.oauth, &issuer.metadata),
            client,
            revocation_url: metadata::revocation_endpoint(&issuer.metadata),
            finds_resource: false,
        }
    }

    pub(super) fn resource_to_send(&self, oauth: &OAuth) -> Option<&str> {
        Some(&*self.resource).filter(|resource| !resource.is_empty() && !oauth.omit_resource)
    }

    /// Asks for tokens. The outer error means that no usable answer came.
    /// If the server's own token endpoint refuses `resource`, that is left out from now on. Any other issuer would
    /// then give a token that is good at other servers too, so there only the row can decide it.
    pub(super) async fn request(
        &mut self,
        setup: &Setup,
        web: &Web,
        grant: &[(&str, &str)],
    ) -> Result<Result<Tokens, Denial>> {
        let Some(resource) = self.resource_to_send(&setup.oauth) else { return self.ask(setup, web, grant).await };
        match self.ask(setup, web, &[grant, &[("resource", resource)]].concat()).await? {
            Err(denial) if denial.is_of_resource() && has_origin_of(&self.url, &setup.url) => {
                self.resource.clear();
                self.ask(setup, web, grant).await
            }
            Err(denial) if denial.is_of_resource() => {
                Ok(Err(Denial { error: denial.error.advise(words::auth::omit_resource()), ..denial }))
            }
            outcome => Ok(outcome),
        }
    }

    /// Does nothing if the issuer offers no revocation.
    pub(super) async fn revoke(&self, setup: &Setup, web: &Web, token: &str, kind: &str) -> Result<()> {
        let Some(url) = &self.revocation_url else { return Ok(()) };
        let mut outcome = Ok(());
        for method in &self.methods {
            let status =
                self.send(setup, web, url, *method, &[("token", token), ("token_type_hint", kind)]).await?.status();
            if status.is_success() {
                return Ok(());
            }
            outcome = Err(failed(words::auth::not_revoked(status)));
        }
        outcome
    }

    /// Tries each method until the issuer accepts the client.
    async fn ask(&self, setup: &Setup, web: &Web, grant: &[(&str, &str)]) -> Result<Result<Tokens, Denial>> {
        let mut methods = self.methods.iter().peekable();
        loop {
            let method = methods.next().copied().unwrap_or(AuthMethod::None);
            match self.read(setup, &self.send(setup, web, &self.url, method, grant).await?)? {
                Err(denial) if denial.is_of_client() && methods.peek().is_some() => {}
                outcome => return Ok(outcome),
            }
        }
    }

    async fn send(
        &self,
        setup: &Setup,
        web: &Web,
        url: &str,
        method: AuthMethod,
        grant: &[(&str, &str)],
    ) -> Result<Response> {
        let id = &*self.client.client_id;
        let secret = self.client.secret(&setup.oauth).unwrap_or_default();
        let mut request = http::Request::builder().uri(url);
        let mut fields = grant.to_vec();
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
        let whole: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        // Slack puts a person's tokens one level down.
        let is_nested = whole["access_token"].is_null() && whole["authed_user"]["access_token"].is_string();
        let body = if is_nested { &whole["authed_user"] } else { &whole };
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
            renew_at: life.map(renewal_time),
        };
        match tokens.header() {
            Some(_) => Ok(Ok(tokens)),
            None => Err(failed(words::auth::unusable_token(&self.url))),
        }
    }
}
