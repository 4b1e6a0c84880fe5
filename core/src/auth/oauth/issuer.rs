//! Finds a server's authorization server, and builds the address at which a person signs in.
//! `login` uses it, and so does the `TokenKeeper` for client credentials.

use std::sync::Arc;

use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, AuthorizationMetadataSource, InMemoryStateStore,
    OAuthClientConfig, StateStore, WWWAuthenticateParams,
};

use url::Url;

use super::failed;
use super::web::Web;
use crate::model::error::chain;
use crate::system::net::Security;
use crate::{Error, Result, words};

pub(super) const OFFLINE_ACCESS: &str = "offline_access";

pub(super) struct Issuer {
    pub(super) web: Arc<Web>,
    pub(super) metadata: AuthorizationMetadata,
    /// The issuer identifier, exactly as published.
    pub(super) name: String,
    /// False when nothing was published and the endpoints are the defaults of protocol 2025-03-26.
    pub(super) is_published: bool,
    manager: AuthorizationManager,
}

/// One attempt to sign in.
pub(super) struct Invitation {
    pub(super) url: Url,
    pub(super) state: String,
    pub(super) verifier: String,
    pub(super) resource: String,
}

impl Issuer {
    pub(super) async fn discover(server: &Url, security: &Security, challenge: Option<&str>) -> Result<Self> {
        // The address becomes the `resource` if the server names none, so it must carry no secret.
        let mut server = server.clone();
        server.set_query(None);
        server.set_fragment(None);
        _ = (server.set_username(""), server.set_password(None));

        let web = Arc::new(Web::new(&server, security).await?);
        // The challenge came over an earlier connection, when DNS may have given an outside address. So a server that
        // only DNS puts inside the network may point to its own origin alone.
        let challenge = challenge.filter(|challenge| {
            let pointer = WWWAuthenticateParams::parse(challenge, &server).resource_metadata_url;
            !web.guard.rests_on_dns() || pointer.is_none_or(|pointer| pointer.origin() == server.origin())
        });
        let mut manager = manager_for(server.as_str(), &web).await?;
        let (metadata, is_published) = match manager.resolve_metadata_from_challenge(challenge).await {
            Ok(found) => (found.metadata, found.source.is_discovered()),
            Err(error) => (private_issuer(&error, &web).await.ok_or_else(|| explain(error))?, true),
        };
        // `login` checks these two itself, and client credentials need neither.
        let mut unchecked = metadata.clone();
        unchecked.response_types_supported = None;
        unchecked.code_challenge_methods_supported = None;
        manager.set_metadata(unchecked);
        let name = metadata.issuer.clone().unwrap_or_else(|| server.origin().ascii_serialization());
        Ok(Self { web, metadata, name, is_published, manager })
    }

    pub(super) fn supports(&self, feature: &str) -> bool {
        self.metadata.additional_fields.get(feature).is_some_and(|value| *value == true)
    }

    pub(super) fn check_pkce(&self) -> Result<()> {
        let has_s256 = self.metadata.code_challenge_methods_supported.iter().flatten().any(|method| method == "S256");
        if self.is_published && !has_s256 {
            return Err(failed(words::auth::no_pkce(&self.name)));
        }
        Ok(())
    }

    /// The `chosen` scopes or else those that the server names, and then the `further` ones.
    pub(super) async fn scopes(&self, chosen: &[String], further: &[String]) -> Vec<String> {
        let mut scopes = match chosen {
            [] => self.manager.select_initial_scopes(&[]).await,
            chosen => chosen.to_vec(),
        };
        add_scopes(&mut scopes, further);
        // Asked for alone, `offline_access` would replace the issuer's default scopes.
        if !scopes.is_empty() {
            let offered = self.metadata.scopes_supported.iter().flatten();
            add_scopes(&mut scopes, offered.filter(|scope| *scope == OFFLINE_ACCESS));
        }
        scopes
    }

    pub(super) async fn invite(&mut self, client_id: &str, redirect: &str, scopes: &[String]) -> Result<Invitation> {
        let states = InMemoryStateStore::new();
        self.manager.set_state_store(states.clone());
        self.manager.configure_client(OAuthClientConfig::new(client_id, redirect)).map_err(explain)?;
        let scopes: Vec<_> = scopes.iter().map(String::as_str).collect();
        let url = self.manager.get_authorization_url(&scopes).await.map_err(explain)?;
        let url = Url::parse(&url).map_err(|error| explain(error.into()))?;
        let state = parameter(&url, "state").unwrap_or_default();
        let resource = parameter(&url, "resource").unwrap_or_default();
        let stored = states.load(&state).await.map_err(explain)?;
        let verifier = stored.ok_or_else(|| failed(words::auth::bad_authorization_endpoint()))?.pkce_verifier;
        Ok(Invitation { url, state, verifier, resource })
    }

    /// The exact text that the server gave as its `resource`. rmcp shows it only inside an address to sign in at.
    pub(super) async fn resource(&mut self) -> Result<String> {
        Ok(self.invite("unused", "http://localhost", &[]).await?.resource)
    }

    /// The authorization code in `callback`. Nothing in it is believed, not even an error, unless this issuer sent it.
    pub(super) fn code_in(&self, callback: &Url) -> Result<String> {
        let is_ours = match parameter(callback, "iss") {
            Some(sender) => sender == self.name,
            None => !self.supports("authorization_response_iss_parameter_supported"),
        };
        if !is_ours {
            return Err(failed(words::auth::callback_without_issuer(&self.name)));
        }
        if let Some(error) = parameter(callback, "error") {
            let description = parameter(callback, "error_description").unwrap_or_default();
            return Err(words::auth::refused(error, description));
        }
        parameter(callback, "code").ok_or_else(|| failed(words::auth::callback_without_code()))
    }
}

/// The last value of a query parameter.
pub(super) fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().filter(|(key, _)| key == name).last().map(|(_, value)| value.into_owned())
}

/// Adds those that are new, up to a bound that a server cannot push.
pub(super) fn add_scopes(scopes: &mut Vec<String>, further: impl IntoIterator<Item = impl AsRef<str>>) {
    const MAX_SCOPES: usize = 500;
    for scope in further {
        if scopes.len() < MAX_SCOPES && !scopes.iter().any(|known| known == scope.as_ref()) {
            scopes.push(scope.as_ref().to_owned());
        }
    }
}

async fn manager_for(url: &str, web: &Arc<Web>) -> Result<AuthorizationManager> {
    AuthorizationManager::new_with_oauth_http_client(url, web.clone()).await.map_err(explain)
}

/// rmcp skips an issuer at a private address even when the server is there too. Asked directly, it reads one.
async fn private_issuer(error: &AuthError, web: &Arc<Web>) -> Option<AuthorizationMetadata> {
    let AuthError::AuthorizationServersUnavailable { authorization_servers, .. } = error else { return None };
    if !web.guard.server_is_inside() {
        return None;
    }
    let issuer = authorization_servers.first()?;
    let mut manager = manager_for(issuer, web).await.ok()?;
    manager.set_expected_issuer(issuer).ok()?;
    let found = manager.resolve_metadata().await.ok()?;
    (found.source == AuthorizationMetadataSource::AuthorizationServerMetadata).then_some(found.metadata)
}

/// rmcp's error as ours. One that came from our own `Web` is passed on as it is.
fn explain(error: AuthError) -> Error {
    if let AuthError::DiscoveryRequestFailed { source, .. } = &error
        && let Some(own) = source.downcast_ref::<Error>()
    {
        return own.clone();
    }
    failed(words::auth::discovery_failed(chain(&error)))
}
