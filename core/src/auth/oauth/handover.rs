//! Turns the tokens that an app hands over into a record like that of a sign-in. It needs no network.

use rmcp::transport::auth::AuthorizationMetadata;
use url::Url;

use super::documents::without_secrets;
use super::token_request::renewal_time;
use super::{metadata, now};
use crate::auth::Setup;
use crate::auth::record::{self, Client, Record, TokenEndpoint};
use crate::{Result, Tokens, words};

pub(super) fn record_of(setup: &Setup, binding: &str, handed: Tokens) -> Result<Record> {
    let oauth = &setup.oauth;
    let filled = |text: Option<String>| text.filter(|text| !text.is_empty());
    let tokens = record::Tokens {
        access: handed.access_token,
        refresh: filled(handed.refresh_token),
        renew_at: handed.expires_at.filter(|time| time.is_finite()).map(|time| renewal_time(time - now())),
    };
    let client_secret = filled(handed.client_secret);
    for secret in tokens.refresh.iter().chain([&tokens.access]).chain(&client_secret) {
        setup.masker.learn_token(secret);
    }
    if oauth.client_credentials {
        return Err(words::auth::handed_with_client_credentials());
    }
    if tokens.access.is_empty() || tokens.header().is_none() {
        return Err(words::auth::handed_token_unusable());
    }

    let issuer = filled(handed.issuer).or_else(|| oauth.issuer.clone());
    let token_endpoint = filled(handed.token_endpoint);
    for (field, address) in [("issuer", &issuer), ("token_endpoint", &token_endpoint)] {
        let is_web = |address: &String| Url::parse(address).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        if !address.as_ref().is_none_or(is_web) {
            return Err(words::auth::handed_bad_address(field));
        }
    }
    // The row's secret belongs to the row's client at the row's issuer.
    let client_id = filled(handed.client_id).or_else(|| oauth.client_id.clone());
    if oauth.client_id.is_some() && oauth.client_id != client_id {
        return Err(words::auth::handed_other_than_row("client_id"));
    }
    if oauth.issuer.iter().zip(&issuer).any(|(named, handed)| !metadata::is_same(named, handed)) {
        return Err(words::auth::handed_other_than_row("issuer"));
    }
    if tokens.refresh.is_some() && issuer.is_none() && token_endpoint.is_none() {
        return Err(words::auth::handed_refresh_without("issuer"));
    }
    if tokens.refresh.is_some() && client_id.is_none() {
        return Err(words::auth::handed_refresh_without("client_id"));
    }

    let client = Client {
        client_id: client_id.unwrap_or_default(),
        client_secret,
        client_secret_expires_at: None,
        token_endpoint_auth_method: None,
    };
    let resource = filled(handed.resource);
    let endpoint = TokenEndpoint {
        finds_resource: resource.is_none() && token_endpoint.is_none(),
        url: token_endpoint.unwrap_or_default(),
        resource: resource.unwrap_or_else(|| without_secrets(&setup.url).into()),
        methods: client.methods(oauth, &AuthorizationMetadata::default()),
        client,
        revocation_url: None,
    };
    Ok(Record {
        binding: binding.to_owned(),
        issuer: issuer.unwrap_or_default(),
        chosen_issuer: oauth.issuer.clone(),
        scopes: handed.scopes,
        registration: None,
        endpoint,
        tokens: Some(tokens),
    })
}
