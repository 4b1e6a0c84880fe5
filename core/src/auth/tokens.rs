//! The OAuth tokens that an app hands over with `Host::set_tokens`.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::shape;

/// OAuth tokens that the app already holds. A refresh token also needs `client_id` and `issuer`.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["access_token"]))]
pub struct Tokens {
    /// What the server is sent. It may have expired if there is a refresh token.
    pub access_token: String,
    /// The app must stop using it, because many work only once.
    pub refresh_token: Option<String>,
    /// When the access token stops working, in seconds since 1970.
    #[schemars(with = "Option<shape::UnixTime>")]
    pub expires_at: Option<f64>,
    /// The scopes that were granted. A later sign-in asks for them again.
    pub scopes: Vec<String>,
    /// The client that the tokens were given to. Defaults to the row's.
    pub client_id: Option<String>,
    /// That client's secret, if it has one. Defaults to the row's.
    pub client_secret: Option<String>,
    /// Who gave out the tokens. The refresh token goes nowhere else, whatever the server says. Defaults to the row's.
    pub issuer: Option<String>,
    /// Where to refresh, for an issuer that publishes no metadata.
    pub token_endpoint: Option<String>,
    /// The `resource` that the tokens were asked for with. Defaults to the server's.
    pub resource: Option<String>,
}

impl fmt::Debug for Tokens {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Tokens")
            .field("expires_at", &self.expires_at)
            .field("scopes", &self.scopes)
            .field("client_id", &self.client_id)
            .field("issuer", &self.issuer)
            .finish_non_exhaustive()
    }
}
