//! Finds an issuer's metadata (RFC 8414 and OpenID Connect), and decides whether a document speaks for that issuer.

use rmcp::transport::auth::AuthorizationMetadata;
use url::Url;

use super::documents::{Documents, addresses, has_origin_of};
use super::failed;
use super::web::Web;
use crate::{Result, words};

const OAUTH: &str = "/.well-known/oauth-authorization-server";
const OPENID: &str = "/.well-known/openid-configuration";
/// Stands for any tenant in the name of Microsoft Entra's shared issuers.
const ANY_TENANT: &str = "{tenantid}";

/// The metadata of `issuer`, or `None` if it publishes none. A document that gives `other_name` is taken too.
pub(super) async fn find(web: &Web, issuer: &str, other_name: Option<&str>) -> Result<Option<AuthorizationMetadata>> {
    search(&mut Documents::new(web), issuer, other_name).await
}

/// The same for the issuer that a row names. `None` only if each of its addresses answers 404.
pub(super) async fn find_chosen(web: &Web, issuer: &str) -> Result<Option<AuthorizationMetadata>> {
    let mut documents = Documents::new(web);
    match (search(&mut documents, issuer, Some(issuer)).await?, documents.doubt) {
        (None, Some(error)) => Err(error),
        (found, _) => Ok(found),
    }
}

async fn search(
    documents: &mut Documents<'_>,
    issuer: &str,
    other_name: Option<&str>,
) -> Result<Option<AuthorizationMetadata>> {
    let (issuer, addresses) = places(issuer.trim())?;
    let mut second_best = None;
    let mut mismatch = None;
    for address in addresses {
        let Some(mut metadata) = documents.read::<AuthorizationMetadata>(&address).await? else { continue };
        let name = metadata.issuer.clone().unwrap_or_default();
        if is_same(&name, &issuer) {
            return Ok(Some(metadata));
        }
        if is_near(&metadata, &address) {
            drop_foreign_revocation(&mut metadata, &address);
            second_best.get_or_insert(metadata);
        } else if other_name.is_some_and(|other| name.is_empty() || is_same(&name, other)) {
            second_best.get_or_insert(metadata);
        } else {
            mismatch.get_or_insert_with(|| words::auth::issuer_mismatch(&issuer, &name));
        }
    }
    match (second_best, documents.failure.take().or(mismatch)) {
        (None, Some(error)) => Err(error),
        (found, _) => Ok(found),
    }
}

/// The endpoints of protocol 2025-03-26, for a server that publishes nothing.
pub(super) fn defaults(server: &Url) -> AuthorizationMetadata {
    let origin = server.origin().ascii_serialization();
    let mut metadata = AuthorizationMetadata::default();
    metadata.authorization_endpoint = format!("{origin}/authorize");
    metadata.token_endpoint = format!("{origin}/token");
    metadata.registration_endpoint = Some(format!("{origin}/register"));
    metadata
}

pub(super) fn revocation_endpoint(metadata: &AuthorizationMetadata) -> Option<String> {
    Some(metadata.additional_fields.get("revocation_endpoint")?.as_str()?.to_owned())
}

/// For a document that is not the named issuer's own. Revocation carries the tokens and the client's secret, so it may
/// go only to the origin of `issuer`, or to that of the token endpoint, which has seen them all.
pub(super) fn drop_foreign_revocation(metadata: &mut AuthorizationMetadata, issuer: &Url) {
    let Some(url) = revocation_endpoint(metadata).and_then(|url| Url::parse(&url).ok()) else { return };
    if url.origin() != issuer.origin() && !has_origin_of(&metadata.token_endpoint, &url) {
        metadata.additional_fields.remove("revocation_endpoint");
    }
}

pub(super) fn is_same(one: &str, other: &str) -> bool {
    one.trim_end_matches('/') == other.trim_end_matches('/')
}

/// Whether a callback's `iss` is the issuer `name`. It must be exact, apart from the tenant that `name` leaves open.
pub(super) fn is_sender(sender: &str, name: &str) -> bool {
    let Some((start, end)) = name.split_once(ANY_TENANT).filter(|(start, _)| start.ends_with('/')) else {
        return sender == name;
    };
    let tenant = sender.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    tenant.is_some_and(|tenant| !tenant.is_empty() && !tenant.contains('/'))
}

/// Whether the document at `address` names the bare origin there, or any tenant of it.
fn is_near(metadata: &AuthorizationMetadata, address: &Url) -> bool {
    let origin = address.origin().ascii_serialization();
    let name = metadata.issuer.as_deref().unwrap_or_default();
    if is_same(name, &origin) && [OAUTH, OPENID].contains(&address.path()) {
        return true;
    }
    // A tenant that writes its own document must not borrow the origin's name and have the codes sent elsewhere.
    (is_same(name, &origin) || name.starts_with(&format!("{origin}/{ANY_TENANT}")))
        && has_origin_of(&metadata.token_endpoint, address)
}

/// The issuer's name, and where its metadata may be. Some servers give the document's address in place of the name.
fn places(issuer: &str) -> Result<(String, Vec<Url>)> {
    let url = Url::parse(issuer).map_err(|error| failed(words::auth::bad_issuer_address(error)))?;
    if let Some(part) = [OAUTH, OPENID].into_iter().find(|part| url.path().contains(part)) {
        return Ok((issuer.replacen(part, "", 1), vec![url]));
    }
    let path = url.path().trim_end_matches('/');
    let paths = [
        format!("{OAUTH}{path}"),
        format!("{OPENID}{path}"),
        format!("{path}{OPENID}"),
        format!("{path}{OAUTH}"),
        OAUTH.into(),
        OPENID.into(),
    ];
    Ok((issuer.to_owned(), addresses(&url, paths)))
}
