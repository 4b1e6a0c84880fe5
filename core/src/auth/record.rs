//! The stored form of a sign-in. `oauth` fills it in and adds the methods that talk to an issuer.

use serde::{Deserialize, Serialize};
use url::Url;

use crate::OAuth;
use crate::model::digest::digest;

/// See [`Record::binding`]. It is stored, so never change the recipe.
pub(super) fn binding(server: &Url, oauth: &OAuth) -> String {
    digest([server.as_str(), oauth.client_id.as_deref().unwrap_or(""), &oauth.scopes.join(" ")])
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    /// A digest of the address and the settings that this was made for.
    pub(super) binding: String,
    pub(super) issuer: String,
    /// The row's `oauth.issuer` at sign-in. An issuer may call itself otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) chosen_issuer: Option<String>,
    /// Those asked for at sign-in, and those that the server has demanded since.
    pub(super) scopes: Vec<String>,
    pub(super) registration: Option<Registration>,
    pub(super) endpoint: TokenEndpoint,
    pub(super) tokens: Option<Tokens>,
}

/// What a record was made for. It holds no secret, so the marker has a copy.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Purpose {
    /// Empty in an older marker.
    pub(super) binding: String,
    /// Digests of the issuer's names.
    issuers: Vec<String>,
}

impl Purpose {
    /// False if the row names another issuer, whose secret must not go to this one.
    pub(super) fn suits_issuer_of(&self, oauth: &OAuth) -> bool {
        self.issuers.is_empty() || oauth.issuer.as_ref().is_none_or(|name| self.issuers.contains(&issuer_digest(name)))
    }
}

fn issuer_digest(name: &str) -> String {
    digest([name.trim().trim_end_matches('/')])
}

impl Record {
    pub(super) fn purpose(&self) -> Purpose {
        let issuers = self.chosen_issuer.iter().chain([&self.issuer]).map(|name| issuer_digest(name)).collect();
        Purpose { binding: self.binding.clone(), issuers }
    }

    pub(super) fn secrets(&self) -> impl Iterator<Item = &String> {
        let tokens = self.tokens.iter().flat_map(|tokens| tokens.refresh.iter().chain([&tokens.access]));
        tokens.chain(&self.endpoint.client.client_secret)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Registration {
    pub(super) client: Client,
    pub(super) redirect: String,
    pub(super) scopes: Vec<String>,
}

impl Registration {
    /// Issuers hold a client to the address that it registered, and many hold it to the scopes too.
    pub(super) fn covers(&self, redirect: &str, scopes: &[String]) -> bool {
        self.redirect == redirect && scopes.iter().all(|scope| self.scopes.contains(scope))
    }
}

/// How a client shows its secret to the token endpoint.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum AuthMethod {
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
    /// Only one that the issuer gave out or that came with handed-over tokens. The row's is never copied here.
    pub(super) client_secret: Option<String>,
    pub(super) client_secret_expires_at: Option<f64>,
    pub(super) token_endpoint_auth_method: Option<AuthMethod>,
}

/// Everything that a token request needs. It is saved at sign-in, so that a refresh asks in just the same way.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct TokenEndpoint {
    /// Empty for tokens that the app handed over, until the issuer's metadata is first needed.
    pub(super) url: String,
    /// Empty once the issuer has refused it.
    pub(super) resource: String,
    pub(super) client: Client,
    pub(super) methods: Vec<AuthMethod>,
    pub(super) revocation_url: Option<String>,
    /// Whether `resource` is only the server's address, and its metadata is still to be asked.
    #[serde(default)]
    pub(super) finds_resource: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Tokens {
    pub(super) access: String,
    pub(super) refresh: Option<String>,
    /// In seconds since 1970.
    pub(super) renew_at: Option<f64>,
}
