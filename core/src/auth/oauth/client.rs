//! Who toolberth is to an issuer: a client registered beforehand, a metadata document, or a registration of its own.

use rmcp::transport::auth::AuthorizationMetadata;
use url::Url;

use super::issuer::Issuer;
use super::now;
use crate::auth::Setup;
use crate::auth::record::{AuthMethod, Client};
use crate::model::ordered::json;
use crate::words::Phrase;
use crate::{Entry, Error, ErrorKind, Json, OAuth, Result, words};

impl Client {
    /// The client that the app has set up, if this issuer can use it.
    pub(super) fn configured(oauth: &OAuth, issuer: &Issuer) -> Result<Option<Self>> {
        let document = oauth.client_metadata_url.as_ref();
        let client_id = match (&oauth.client_id, document) {
            (Some(client_id), _) => client_id,
            (None, _) if oauth.client_secret.is_some() => return Err(words::auth::secret_without_client_id()),
            (None, Some(document)) if issuer.supports("client_id_metadata_document_supported") => {
                if !Url::parse(document).is_ok_and(|url| url.scheme() == "https" && url.path() != "/") {
                    return Err(words::auth::bad_client_metadata_url());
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
        let refused = |cause: Phrase| {
            if issuer.is_published {
                Error::of(ErrorKind::SignIn, cause).advise(words::auth::register_by_hand())
            } else {
                words::auth::no_issuer()
            }
        };
        let Some(endpoint) = &issuer.metadata.registration_endpoint else {
            return Err(refused(words::auth::registration_not_offered(&issuer.name)));
        };
        // A client without a secret, unless the issuer offers only methods that need one.
        let offered = offered_methods(&issuer.metadata);
        let method = match offered.first() {
            Some(first) if !offered.contains(&AuthMethod::None) => *first,
            _ => AuthMethod::None,
        };
        let mut request = json!({
            "client_name": setup.options.app_name,
            "application_type": "native",
            "redirect_uris": [redirect],
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
            "token_endpoint_auth_method": method,
        });
        if !scopes.is_empty() {
            request["scope"] = scopes.join(" ").into();
        }
        let target = http::Request::builder().uri(endpoint);
        let response = issuer.web.post(target, "application/json", Json::of(&request).to_string()).await?;
        if !response.status().is_success() {
            let body = String::from_utf8_lossy(response.body());
            return Err(refused(words::auth::registration_refused(&issuer.name, response.status(), body)));
        }
        let client: Self = serde_json::from_slice(response.body())
            .map_err(|_| refused(words::auth::registration_unusable(&issuer.name)))?;
        if let Some(secret) = &client.client_secret {
            setup.masker.learn_token(secret);
        }
        tracing::debug!(server = %setup.name, "a client was registered with the issuer");
        Ok(client)
    }

    pub(super) fn has_expired(&self) -> bool {
        self.client_secret_expires_at.is_some_and(|expiry| expiry > 0.0 && expiry <= now())
    }

    pub(super) fn secret<'a>(&'a self, oauth: &'a OAuth) -> Option<&'a str> {
        self.client_secret.as_deref().or(configured_secret(oauth)).filter(|secret| !secret.is_empty())
    }

    /// The methods to try, in order. An issuer may offer two and hold a client to one that only it knows.
    pub(super) fn methods(&self, oauth: &OAuth, issuer: &AuthorizationMetadata) -> Vec<AuthMethod> {
        let mut offered = offered_methods(issuer);
        match (self.secret(oauth), self.token_endpoint_auth_method) {
            (None, _) => vec![AuthMethod::None],
            (Some(_), Some(method)) => vec![method],
            (Some(_), None) if offered.is_empty() => vec![AuthMethod::Basic, AuthMethod::Post],
            (Some(_), None) if offered == [AuthMethod::None] => offered,
            (Some(_), None) => {
                offered.retain(|method| *method != AuthMethod::None);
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

fn offered_methods(issuer: &AuthorizationMetadata) -> Vec<AuthMethod> {
    let listed = issuer.additional_fields.get("token_endpoint_auth_methods_supported");
    let Some(listed) = listed.and_then(|list| list.as_array()) else { return Vec::new() };
    let is_listed = |method: &AuthMethod| listed.contains(&serde_json::json!(method));
    [AuthMethod::Basic, AuthMethod::Post, AuthMethod::None].into_iter().filter(is_listed).collect()
}
