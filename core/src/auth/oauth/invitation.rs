//! Builds the address at which a person signs in, with the secrets that protect that one attempt.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use indexmap::IndexMap;
use sha2::{Digest, Sha256};
use url::Url;

use super::failed;
use super::issuer::Issuer;
use crate::auth::record::TokenEndpoint;
use crate::{OAuth, Result, words};

/// `oauth.params` cannot set these. The last two would carry replacements for all the others.
const PROTECTED: [&str; 10] = [
    "response_type",
    "client_id",
    "redirect_uri",
    "state",
    "code_challenge",
    "code_challenge_method",
    "code_verifier",
    "resource",
    "request",
    "request_uri",
];

pub(super) struct Invitation {
    pub(super) url: Url,
    pub(super) state: String,
    pub(super) verifier: String,
}

impl Invitation {
    pub(super) fn new(
        oauth: &OAuth,
        issuer: &Issuer,
        endpoint: &TokenEndpoint,
        redirect: &str,
        scopes: &[String],
    ) -> Result<Self> {
        let url = Url::parse(&issuer.metadata.authorization_endpoint);
        let mut url = url.map_err(|_| failed(words::auth::bad_authorization_endpoint()))?;
        let state = random_text();
        let verifier = random_text();
        let challenge = URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier));
        let scope = scopes.join(" ");

        let mut fields = IndexMap::from([
            ("response_type", "code"),
            ("client_id", &endpoint.client.client_id),
            ("redirect_uri", redirect),
            ("state", &state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ]);
        fields.extend(endpoint.resource_to_send(oauth).map(|resource| ("resource", resource)));
        if !scope.is_empty() {
            fields.insert("scope", &scope);
        }
        // Google's way to ask for a refresh token. Other issuers must ignore a parameter that they do not know.
        if !issuer.offers_offline_access() {
            fields.insert("access_type", "offline");
        }
        fields.extend(oauth.params.iter().map(|(name, value)| (name.as_str(), value.as_str())));

        // The endpoint may have a query of its own, which must not get a word in before ours.
        let mut own: Vec<_> = url.query_pairs().into_owned().collect();
        own.retain(|(name, _)| !is_protected(name) && !fields.contains_key(name.as_str()));
        url.query_pairs_mut().clear().extend_pairs(own).extend_pairs(fields);
        Ok(Self { url, state, verifier })
    }
}

pub(super) fn check_params(oauth: &OAuth) -> Result<()> {
    match oauth.params.keys().find(|name| is_protected(name)) {
        Some(name) => Err(words::auth::protected_parameter(name)),
        None => Ok(()),
    }
}

/// Some issuers ignore the case of a name.
fn is_protected(name: &str) -> bool {
    PROTECTED.iter().any(|protected| protected.eq_ignore_ascii_case(name.trim()))
}

fn random_text() -> String {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has a random generator");
    URL_SAFE_NO_PAD.encode(bytes)
}
