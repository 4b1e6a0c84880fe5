//! A server that comes with a user's account. The app hands these to `host`, and they are never stored.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use super::reference;
use crate::ServerRow;
use crate::model::shape;

/// An address and a bearer. It has no field through which an account could run a command or set its own trust.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["url"]))]
pub struct ManagedServer {
    /// Defaults to the name.
    pub id: Option<String>,
    /// Derived from the title if left out.
    pub name: Option<String>,
    /// What people see.
    pub title: Option<String>,
    /// Taken literally.
    pub url: String,
    /// Kept in memory only, and never given back.
    pub bearer: Option<String>,
    /// When the bearer stops working, in seconds since 1970.
    #[schemars(with = "Option<shape::UnixTime>")]
    pub expires_at: Option<f64>,
    /// Whose server this is. Its tools are kept on disk only if this is given.
    pub account: Option<String>,
    /// Lets the bearer travel over plain `http:` to an address that is neither this machine nor a private network.
    pub allow_http: bool,
}

impl ManagedServer {
    pub(crate) fn row(&self) -> ServerRow {
        let Self { id, name, title, allow_http, .. } = self.clone();
        let url = Some(reference::escape(&self.url)).filter(|url| !url.is_empty());
        ServerRow { id, name, title, url, allow_http, ..ServerRow::default() }
    }
}

impl fmt::Debug for ManagedServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ManagedServer").field("name", &self.name).field("title", &self.title).finish_non_exhaustive()
    }
}
