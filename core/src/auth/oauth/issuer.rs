//! Finds the issuer that a server signs in through, and says what it offers.
//! `login` uses it, and so does the `TokenKeeper` for client credentials.

use rmcp::transport::auth::AuthorizationMetadata;
use url::Url;

use super::documents::{has_origin_of, without_secrets};
use super::resource::Resource;
use super::web::Web;
use super::{failed, metadata, web_for};
use crate::auth::Setup;
use crate::{Error, OAuth, Result, words};

pub(super) const OFFLINE_ACCESS: &str = "offline_access";

pub(super) struct Issuer {
    pub(super) web: Web,
    pub(super) metadata: AuthorizationMetadata,
    /// The issuer identifier, exactly as published.
    pub(super) name: String,
    /// False when nothing was published and the endpoints are the defaults of protocol 2025-03-26.
    pub(super) is_published: bool,
    pub(super) resource: Resource,
}

impl Issuer {
    pub(super) async fn discover(setup: &Setup, challenge: Option<&str>) -> Result<Self> {
        let web = web_for(setup).await?;
        let resource = Resource::discover(&web, &setup.url, challenge).await?;
        let found = match &setup.oauth.issuer {
            Some(chosen) => Some(chosen_by_row(&web, setup, &resource, chosen).await?),
            None => named_by_server(&web, setup, &resource, None).await?,
        };
        let is_published = found.is_some();
        let metadata = match (found, &resource.failure) {
            (Some(found), _) => found,
            (None, Some(failure)) => return Err(failure.clone()),
            (None, None) if resource.has_asked => metadata::defaults(&setup.url),
            (None, None) => return Err(words::auth::not_asked()),
        };
        let name = metadata.issuer.clone().or_else(|| setup.oauth.issuer.clone());
        let name = name.unwrap_or_else(|| setup.url.origin().ascii_serialization());
        Ok(Self { web, metadata, name, is_published, resource })
    }

    pub(super) fn supports(&self, feature: &str) -> bool {
        self.metadata.additional_fields.get(feature).is_some_and(|value| *value == true)
    }

    pub(super) fn offers_offline_access(&self) -> bool {
        self.metadata.scopes_supported.iter().flatten().any(|scope| scope == OFFLINE_ACCESS)
    }

    /// Whether the server is its own issuer. The name proves nothing, as metadata can list anybody's endpoints.
    pub(super) fn is_at(&self, server: &Url) -> bool {
        has_endpoints_at(&self.metadata, server)
    }

    pub(super) fn check_pkce(&self, oauth: &OAuth) -> Result<()> {
        match self.metadata.code_challenge_methods_supported.as_deref().unwrap_or_default() {
            methods if methods.iter().any(|method| method == "S256") => Ok(()),
            _ if !self.is_published || oauth.assume_pkce => Ok(()),
            [] => Err(failed(words::auth::no_pkce(&self.name)).advise(words::auth::assume_pkce())),
            _ => Err(failed(words::auth::no_pkce(&self.name))),
        }
    }

    /// The `chosen` scopes or else those that the server names, and then the `further` ones.
    pub(super) fn scopes(&self, chosen: &[String], further: &[String]) -> Vec<String> {
        let mut scopes = Vec::new();
        add_scopes(&mut scopes, if chosen.is_empty() { &self.resource.scopes } else { chosen });
        add_scopes(&mut scopes, further);
        // Asked for alone, `offline_access` would replace the issuer's default scopes.
        if !scopes.is_empty() && self.offers_offline_access() {
            add_scopes(&mut scopes, [OFFLINE_ACCESS]);
        }
        scopes
    }

    /// Nothing in a callback is believed, not even an error, unless this issuer sent it.
    pub(super) fn check_sender(&self, callback: &Url) -> Result<()> {
        let is_ours = match parameter(callback, "iss") {
            Some(sender) => metadata::is_sender(&sender, &self.name),
            None => !self.supports("authorization_response_iss_parameter_supported"),
        };
        if is_ours { Ok(()) } else { Err(failed(words::auth::callback_without_issuer(&self.name))) }
    }
}

/// The chosen issuer's own metadata comes first. Only if it has none may a document elsewhere speak in its name.
async fn chosen_by_row(web: &Web, setup: &Setup, resource: &Resource, chosen: &str) -> Result<AuthorizationMetadata> {
    // Neither an outage nor a refusal may hand the choice to the server.
    if let Some(own) = metadata::find_chosen(web, chosen).await? {
        return Ok(own);
    }
    let elsewhere = named_by_server(web, setup, resource, Some(chosen)).await.ok().flatten();
    let named = elsewhere.filter(|found| found.issuer.as_ref().is_some_and(|name| metadata::is_same(name, chosen)));
    let (Some(mut found), Ok(url)) = (named, Url::parse(chosen)) else { return Err(words::auth::no_metadata(chosen)) };
    // Anybody can write the name into a document.
    if setup.oauth.client_secret.is_some() && !has_endpoints_at(&found, &url) {
        return Err(words::auth::endpoints_elsewhere(chosen));
    }
    metadata::drop_foreign_revocation(&mut found, &url);
    Ok(found)
}

fn has_endpoints_at(metadata: &AuthorizationMetadata, url: &Url) -> bool {
    has_origin_of(&metadata.authorization_endpoint, url) && has_origin_of(&metadata.token_endpoint, url)
}

/// The first of the server's issuers that has metadata. A server that names none may be its own.
async fn named_by_server(
    web: &Web,
    setup: &Setup,
    resource: &Resource,
    other_name: Option<&str>,
) -> Result<Option<AuthorizationMetadata>> {
    if resource.issuers.is_empty() {
        return metadata::find(web, without_secrets(&setup.url).as_str(), other_name).await;
    }
    let mut failure: Option<Error> = None;
    for issuer in &resource.issuers {
        // Some are relative.
        let joined = issuer.starts_with('/').then(|| setup.url.join(issuer).ok()).flatten();
        let error = match metadata::find(web, joined.as_ref().map_or(issuer, Url::as_str), other_name).await {
            Ok(Some(found)) => return Ok(Some(found)),
            Ok(None) => words::auth::no_metadata(issuer),
            Err(error) => error,
        };
        failure.get_or_insert(error);
    }
    failure.map_or(Ok(None), Err)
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
