//! What is asked of the issuer after a sign-in: new tokens, and an end to them. The `TokenKeeper` stores the outcome.

use super::resource::Resource;
use super::web::Web;
use super::{metadata, web_for};
use crate::auth::Setup;
use crate::auth::record::{AuthMethod, Record, Tokens};
use crate::{ErrorKind, Result, words};

/// Renews the record's tokens, or takes them out if the issuer has ended the sign-in. Whether they were renewed.
pub(super) async fn refresh(setup: &Setup, record: &mut Record) -> Result<bool> {
    let Some(tokens) = &mut record.tokens else { return Ok(false) };
    let Some(refresh) = tokens.refresh.clone() else {
        // It cannot be renewed, so it is used until the server refuses it.
        tokens.renew_at = None;
        return Ok(false);
    };
    let web = web_for(setup).await?;
    if record.endpoint.url.is_empty() {
        find_endpoint(setup, &web, record).await?;
        if record.endpoint.finds_resource {
            let resource = Resource::discover(&web, &setup.url, None).await?;
            record.endpoint.resource = resource.failure.map_or(Ok(resource.name), Err)?;
            record.endpoint.finds_resource = false;
        }
    }
    let grant = [("grant_type", "refresh_token"), ("refresh_token", &refresh)];
    match record.endpoint.request(setup, &web, &grant).await? {
        Ok(new) => {
            tracing::debug!(server = %setup.name, "the token was renewed");
            record.tokens = Some(Tokens { refresh: new.refresh.or(Some(refresh)), ..new });
            Ok(true)
        }
        Err(denial) if denial.is_final() => {
            let of_client = denial.is_of_client();
            tracing::info!(server = %setup.name, of_client, "the issuer has ended the sign-in");
            record.tokens = None;
            if of_client {
                record.registration = None;
            }
            Ok(false)
        }
        Err(denial) if denial.is_outage() => {
            Err(denial.error.with_kind(ErrorKind::Connect).advise(words::auth::sign_in_kept()))
        }
        Err(denial) if denial.is_of_resource() => Err(denial.error.with_kind(ErrorKind::SignIn)),
        Err(denial) => Err(denial.error.with_kind(ErrorKind::NeedsSignIn).advise(words::auth::sign_in_again())),
    }
}

/// Asks the issuer to end the record's tokens (RFC 7009), if it offers that.
pub(super) async fn revoke(setup: &Setup, mut record: Record, fits_row: bool) -> Result<()> {
    let Some(tokens) = record.tokens.take() else { return Ok(()) };
    let web = web_for(setup).await?;
    if record.endpoint.url.is_empty() && !record.issuer.is_empty() {
        find_endpoint(setup, &web, &mut record).await?;
    } else if record.endpoint.revocation_url.is_none() && !record.issuer.is_empty() {
        // The record may be older than the issuer's offer, or than this field.
        let found = metadata::find(&web, &record.issuer, None).await?;
        let found = found.filter(|found| found.token_endpoint == record.endpoint.url);
        record.endpoint.revocation_url = found.as_ref().and_then(metadata::revocation_endpoint);
    }
    // After an edit, the row's secret may be that of another client or issuer.
    if !fits_row && record.endpoint.client.client_secret.is_none() {
        record.endpoint.methods = vec![AuthMethod::None];
    }
    // The refresh token comes first, as it is worth the most. Not every issuer ends the access token with it.
    let mut outcome = Ok(());
    if let Some(refresh) = &tokens.refresh {
        outcome = record.endpoint.revoke(setup, &web, refresh, "refresh_token").await;
    }
    outcome.and(record.endpoint.revoke(setup, &web, &tokens.access, "access_token").await)
}

/// Completes a record that the app handed over. Only the issuer that the app named is asked, never the server.
async fn find_endpoint(setup: &Setup, web: &Web, record: &mut Record) -> Result<()> {
    let found = metadata::find(web, &record.issuer, None).await?;
    // A sign-in also takes the document of the issuer's origin, but that may be another issuer's.
    let is_named = |name: &str| metadata::is_same(name, &record.issuer) || metadata::is_sender(&record.issuer, name);
    let found = found.filter(|found| found.issuer.as_deref().is_some_and(is_named));
    let found = found.ok_or_else(|| words::auth::handed_issuer_unknown(&record.issuer))?;
    record.endpoint.methods = record.endpoint.client.methods(&setup.oauth, &found);
    record.endpoint.revocation_url = metadata::revocation_endpoint(&found);
    record.endpoint.url = found.token_endpoint;
    Ok(())
}
