//! Who toolberth is to an issuer: a client registered beforehand, a metadata document, or a registration of its own.

use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use super::issuer::Issuer;
use super::{Setup, failed, now};
use crate::{Entry, Error, OAuth, Result};

/// How a client shows its secret to the token endpoint.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Method {
    #[serde(rename = "client_secret_basic")]
    Basic,
    #[serde(rename = "client_secret_post")]
    Post,
    #[serde(rename = "none", other)]
    None,
}

/// The field names are those of a registration response. rmcp's own type drops the method and the expiry.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Client {
    pub(super) client_id: String,
    /// Only one that the issuer gave out. The app's own is never copied here.
    pub(super) client_secret: Option<String>,
    client_secret_expires_at: Option<f64>,
    token_endpoint_auth_method: Option<Method>,
}

impl Client {
    /// The client that the app has set up, if this issuer can use it.
    pub(super) fn configured(oauth: &OAuth, issuer: &Issuer) -> Result<Option<Self>> {
        let document = oauth.client_metadata_url.as_ref();
        let client_id = match (&oauth.client_id, document) {
            (Some(client_id), _) => client_id,
            (None, _) if oauth.client_secret.is_some() => {
                return Err(Error::invalid("`oauth.client_secret` is set without `oauth.client_id`")
                    .with_hint("Set both, or neither."));
            }
            (None, Some(document)) if issuer.supports("client_id_metadata_document_supported") => {
                if !Url::parse(document).is_ok_and(|url| url.scheme() == "https" && url.path() != "/") {
                    return Err(Error::invalid("`oauth.client_metadata_url` is not an https address with a path"));
                }
                document
            }
            (None, _) => return Ok(None),
        };
        Ok(Some(Self {
            client_id: client_id.clone(),
            client_secret: None,
            client_secret_expires_at: None,
            token_endpoint_auth_method: None,
        }))
    }

    pub(super) async fn register(setup: &Setup, issuer: &Issuer, redirect: &str, scopes: &[String]) -> Result<Self> {
        let refused = |cause: String| match issuer.is_published {
            true => failed(cause).with_hint("Register a client with the issuer by hand, and set `oauth.client_id`."),
            false => failed("the server does not say how to sign in")
                .with_hint("If it takes a key or a token, put that in `headers`."),
        };
        let Some(endpoint) = &issuer.metadata.registration_endpoint else {
            return Err(refused(format!("{} does not let clients register themselves", issuer.name)));
        };
        let offered = offered_methods(issuer);
        let mut request = json!({
            "client_name": setup.options.app_name,
            "application_type": "native",
            "redirect_uris": [redirect],
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
            "token_endpoint_auth_method": offered.first().filter(|_| !offered.contains(&Method::None))
                .unwrap_or(&Method::None),
        });
        if !scopes.is_empty() {
            request["scope"] = scopes.join(" ").into();
        }
        let target = http::Request::builder().uri(endpoint);
        let response = issuer.web.post(target, "application/json", request.to_string()).await?;
        if !response.status().is_success() {
            let (status, body) = (response.status(), String::from_utf8_lossy(response.body()));
            return Err(refused(format!("{} refused to register a client ({status}): {body}", issuer.name)));
        }
        let client: Self = serde_json::from_slice(response.body())
            .map_err(|_| refused(format!("{} answered a registration with no usable client", issuer.name)))?;
        client.client_secret.iter().for_each(|secret| setup.masker.learn_token(secret));
        Ok(client)
    }

    pub(super) fn has_expired(&self) -> bool {
        self.client_secret_expires_at.is_some_and(|expiry| expiry > 0.0 && expiry <= now())
    }

    pub(super) fn secret<'a>(&'a self, oauth: &'a OAuth) -> Option<&'a str> {
        self.client_secret.as_deref().or(configured_secret(oauth)).filter(|secret| !secret.is_empty())
    }

    /// The methods to try, in order. An issuer may offer two and hold a client to one that only it knows.
    pub(super) fn methods(&self, oauth: &OAuth, issuer: &Issuer) -> Vec<Method> {
        let mut offered = offered_methods(issuer);
        match (self.secret(oauth), self.token_endpoint_auth_method) {
            (None, _) => vec![Method::None],
            (Some(_), Some(method)) => vec![method],
            (Some(_), None) if offered.is_empty() => vec![Method::Basic, Method::Post],
            (Some(_), None) if offered == [Method::None] => offered,
            (Some(_), None) => {
                offered.retain(|method| *method != Method::None);
                offered
            }
        }
    }
}

pub(super) fn configured_secret(oauth: &OAuth) -> Option<&str> {
    match &oauth.client_secret {
        Some(Entry::Text(secret) | Entry::Plain(secret)) => Some(secret),
        _ => None,
    }
}

fn offered_methods(issuer: &Issuer) -> Vec<Method> {
    let listed = issuer.metadata.additional_fields.get("token_endpoint_auth_methods_supported");
    let is_listed =
        |method: &Method| listed.and_then(|list| list.as_array()).is_some_and(|list| list.contains(&json!(method)));
    [Method::Basic, Method::Post, Method::None].into_iter().filter(is_listed).collect()
}
