//! Reads the documents that servers and issuers publish, and keeps what went wrong while other addresses are tried.

use reqwest::StatusCode;
use reqwest::header::{ACCEPT, LOCATION};
use serde::de::DeserializeOwned;
use url::Url;

use super::failed;
use super::web::{Response, Web};
use crate::{Error, ErrorKind, Result, words};

const MAX_REDIRECTS: usize = 10;

pub(super) struct Documents<'a> {
    web: &'a Web,
    /// The first failure that was more than "not here". It explains a search that finds nothing.
    pub(super) failure: Option<Error>,
    /// The first answer other than 404. After one, there may be a document that could not be read.
    pub(super) doubt: Option<Error>,
}

impl<'a> Documents<'a> {
    pub(super) fn new(web: &'a Web) -> Self {
        Self { web, failure: None, doubt: None }
    }

    /// The document at `url`, if there is one of this shape. The error means that its origin cannot be asked at all.
    pub(super) async fn read<T: DeserializeOwned>(&mut self, url: &Url) -> Result<Option<T>> {
        let Some(response) = self.get(url).await? else { return Ok(None) };
        let status = response.status();
        let cause = || words::auth::metadata_unavailable(url.origin().ascii_serialization(), status);
        if status.is_server_error() || matches!(status.as_u16(), 408 | 425 | 429) {
            self.failure.get_or_insert(Error::of(ErrorKind::Connect, cause()).advise(words::auth::try_later()));
        } else if status != StatusCode::NOT_FOUND {
            self.doubt.get_or_insert(failed(cause()));
        }
        Ok(serde_json::from_slice(response.body()).ok().filter(|_| status == StatusCode::OK))
    }

    /// Follows redirects within the origin. Any other gives `None`: it is mostly a site's own sign-in page.
    pub(super) async fn get(&mut self, url: &Url) -> Result<Option<Response>> {
        let mut url = url.clone();
        for _ in 0..MAX_REDIRECTS {
            let request = http::Request::get(url.as_str())
                .header(ACCEPT, "application/json")
                .header("mcp-protocol-version", "2024-11-05")
                .body(Vec::new());
            let request = request.map_err(|error| failed(words::auth::bad_issuer_address(error)))?;
            let response = self.web.send(request).await?;
            let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            match location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
                Some(target) if target.origin() == url.origin() => url = target,
                Some(_) => break,
                None => return Ok(Some(response)),
            }
        }
        self.failure.get_or_insert(failed(words::auth::metadata_redirected(url.origin().ascii_serialization())));
        Ok(None)
    }
}

/// The addresses with these `paths` at the origin of `base`, each once.
pub(super) fn addresses(base: &Url, paths: impl IntoIterator<Item = String>) -> Vec<Url> {
    let mut addresses = Vec::new();
    for path in paths {
        let mut address = without_secrets(base);
        address.set_path(path.trim_end_matches('/'));
        if !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    addresses
}

/// Without its query, fragment, user and password.
pub(super) fn without_secrets(url: &Url) -> Url {
    let mut url = url.clone();
    url.set_query(None);
    url.set_fragment(None);
    _ = (url.set_username(""), url.set_password(None));
    url
}

pub(super) fn has_origin_of(address: &str, other: &Url) -> bool {
    Url::parse(address).is_ok_and(|url| url.origin() == other.origin())
}
