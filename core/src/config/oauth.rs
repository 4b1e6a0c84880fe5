//! A row's settings for signing in, which `auth` reads.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Entry;

/// How to sign in. Every field is optional: by default toolberth registers itself with the server's issuer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OAuth {
    /// A client that was registered beforehand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_id: Option<String>,
    /// That client's secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_secret: Option<Entry>,
    /// The `https` address of the app's client metadata document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_metadata_url: Option<String>,
    /// Scopes to ask for, in place of those that the server names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
    /// A loopback address to listen on, or an address that the app catches and hands back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redirect_uri: Option<String>,
    /// Signs in with the client's id and secret alone, without a person.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub client_credentials: bool,
    /// The issuer to sign in with, for a server that names none, or one whose metadata gives another name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issuer: Option<String>,
    /// Goes on with PKCE although the issuer does not say that it supports it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub assume_pkce: bool,
    /// Leaves `resource` out of requests, for an issuer that refuses it. Its tokens are then not bound to the server.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub omit_resource: bool,
    /// Further parameters of the address that the browser opens, such as `audience`.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub params: IndexMap<String, String>,
}
