//! What a server says about signing in to it: its challenge, and its resource metadata (RFC 9728).

use reqwest::StatusCode;
use reqwest::header::WWW_AUTHENTICATE;
use rmcp::transport::auth::WWWAuthenticateParams;
use serde::Deserialize;
use url::Url;

use super::documents::{Documents, addresses, without_secrets};
use super::failed;
use super::web::Web;
use crate::{Error, Result, words};

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";
/// Each costs several requests.
const MAX_ISSUERS: usize = 8;

pub(super) struct Resource {
    /// The exact text to send as `resource`.
    pub(super) name: String,
    pub(super) issuers: Vec<String>,
    pub(super) scopes: Vec<String>,
    /// Whether the server has ever refused a request for want of a token.
    pub(super) has_asked: bool,
    /// Why there may be metadata although none was found.
    pub(super) failure: Option<Error>,
}

#[derive(Deserialize)]
struct Metadata {
    resource: Option<String>,
    /// From a draft of the RFC.
    authorization_server: Option<String>,
    authorization_servers: Option<Vec<String>>,
    scopes_supported: Option<Vec<String>>,
}

impl Resource {
    pub(super) async fn discover(web: &Web, server: &Url, challenge: Option<&str>) -> Result<Self> {
        // The address becomes the `resource` if the server names none, so it must carry no secret.
        let server = without_secrets(server);
        let mut has_asked = challenge.is_some();
        let known = WWWAuthenticateParams::parse(challenge.unwrap_or_default(), &server);
        let mut scope = known.scope;
        // The challenge came over an earlier connection, when DNS may have given an outside address. So a server that
        // only DNS puts inside the network may point to its own origin alone.
        let is_safe = |pointer: &Url| !web.guard.rests_on_dns() || pointer.origin() == server.origin();
        let mut pointer = known.resource_metadata_url.filter(is_safe);
        if pointer.is_none()
            && let Some(fresh) = provoke_challenge(web, &server).await?
        {
            has_asked = true;
            pointer = fresh.resource_metadata_url;
            scope = scope.or(fresh.scope);
        }

        let mut documents = Documents::new(web);
        let mut resource =
            Self { name: server.to_string(), issuers: Vec::new(), scopes: Vec::new(), has_asked, failure: None };
        match find_metadata(&mut documents, &server, pointer).await? {
            Some(metadata) => {
                let issuers = metadata.authorization_servers.unwrap_or_default();
                resource.issuers = metadata.authorization_server.into_iter().chain(issuers).take(MAX_ISSUERS).collect();
                resource.name = metadata.resource.unwrap_or_default();
                resource.scopes = metadata.scopes_supported.unwrap_or_default();
            }
            None => resource.failure = documents.failure,
        }
        if let Some(scope) = scope.filter(|scope| !scope.trim().is_empty()) {
            resource.scopes = scope.split_whitespace().map(str::to_owned).collect();
        }
        Ok(resource)
    }
}

/// Asks the server with no token.
async fn provoke_challenge(web: &Web, server: &Url) -> Result<Option<WWWAuthenticateParams>> {
    let response = Documents::new(web).get(server).await?;
    Ok(response.filter(|response| response.status() == StatusCode::UNAUTHORIZED).map(|response| {
        let challenges = response.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
        WWWAuthenticateParams::parse(&challenges.collect::<Vec<_>>().join(", "), server)
    }))
}

/// Only metadata that is about `server`.
async fn find_metadata(documents: &mut Documents<'_>, server: &Url, pointer: Option<Url>) -> Result<Option<Metadata>> {
    if let Some(pointer) = &pointer
        && let Some(metadata) = documents.read::<Metadata>(pointer).await?
    {
        // A token for the other resource would go to this server, which could use it there.
        if !metadata.is_about(server) {
            return Err(failed(words::auth::other_resource(metadata.resource.unwrap_or_default())));
        }
        return Ok(Some(metadata));
    }
    let path = server.path().trim_end_matches('/');
    let guesses = addresses(server, [format!("{WELL_KNOWN}{path}"), format!("{path}{WELL_KNOWN}"), WELL_KNOWN.into()]);
    for guess in guesses.iter().filter(|guess| Some(*guess) != pointer.as_ref()) {
        if let Some(metadata) = documents.read::<Metadata>(guess).await?.filter(|metadata| metadata.is_about(server)) {
            return Ok(Some(metadata));
        }
    }
    Ok(None)
}

impl Metadata {
    /// Whether it names the server's address or a folder above it, with or without a last slash.
    fn is_about(&self, server: &Url) -> bool {
        let Some(named) = self.resource.as_deref().and_then(|resource| Url::parse(resource).ok()) else { return false };
        let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
        named.origin() == server.origin() && named.fragment().is_none() && folder(server).starts_with(&folder(&named))
    }
}
