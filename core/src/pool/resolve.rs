//! Turns a row into a command or an address, with its secrets filled in. The supervisor does so for each start.

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{AUTHORIZATION, COOKIE, HeaderMap, HeaderName};
use url::Url;

use super::Server;
use super::expand::Expander;
use crate::connection::{Address, Credentials, Endpoint};
use crate::operation::blocking;
use crate::settings::seal;
use crate::system::net;
use crate::{Result, ServerRow, Source, Transport, words};

impl Server {
    /// See [`Listed::identity`](crate::settings::Listed::identity). `None` if it would take the secret store.
    pub(crate) fn known_identity(&self) -> Option<String> {
        let mut known = self.identity.lock();
        let listed = self.listed();
        if known.is_none() && !seal::has_markers(&listed.row) {
            *known = Some(listed.identity(&listed.row));
        }
        known.clone()
    }

    /// The identity of the running server, or else of the one that would start.
    pub(crate) async fn identity(&self) -> Result<String> {
        if self.known_identity().is_none() {
            self.open_row().await.map_err(|error| error.about(&self.context.name))?;
        }
        Ok(self.known_identity().unwrap_or_default())
    }

    /// The row with its secrets, which are masked from now on.
    async fn open_row(&self) -> Result<ServerRow> {
        let listed = self.listed();
        let row = if seal::has_markers(&listed.row) {
            let sealed = listed.clone();
            let vault = self.shared.vault.clone();
            blocking(move || seal::unseal(&sealed.row, &vault)).await?
        } else {
            listed.row.clone()
        };
        let credentials = row.credentials();
        for credential in &credentials {
            self.context.masker.learn(&credential.text);
        }
        self.shared.credentials.learn(&listed.id, credentials);
        self.shared.learn_inherited_credentials();
        *self.identity.lock() = Some(listed.identity(&row));
        Ok(row)
    }

    pub(super) async fn resolve(&self) -> Result<Endpoint> {
        let may_read_environment = self.listed().source == Source::Declared || self.context.options.allow_commands;
        let row = self.open_row().await?;
        let expander = Expander { row: &row, may_read_environment, masker: &self.context.masker };
        match &row.command {
            Some(command) => expander.launch(command).map(Endpoint::Process),
            None => self.address(&expander).map(Endpoint::Address),
        }
    }

    fn address(&self, expander: &Expander) -> Result<Address> {
        let row = expander.row;
        let url = Url::parse(&expander.text(row.url.as_deref().unwrap_or_default())?).ok();
        let mut url =
            url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(words::pool::bad_address)?;
        let headers = headers_of(expander, take_basic_credentials(&mut url))?;
        for (_, value) in url.query_pairs() {
            expander.masker.learn(&value);
        }
        let security = expander.security()?;
        let credentials = match self.listed().source {
            Source::Managed => Credentials::Managed(self.bearer.clone()),
            Source::Declared | Source::Stored => Credentials::SignIn(self.authorizer_for(&url, &security, expander)?),
        };
        let sse_first = row.transport.unwrap_or_else(|| Transport::usual_for(url.as_str())) == Transport::Sse;
        // A client's secret and key are not sent to the server.
        let sent = ServerRow { oauth: None, client_key: None, ..row.clone() };
        let holds_credentials =
            !sent.credentials().is_empty() || headers.contains_key(AUTHORIZATION) || headers.contains_key(COOKIE);
        Ok(Address { url, headers, holds_credentials, credentials, security, sse_first })
    }

    /// Has a running connection send the headers of `row`, a declared one, from now on. Whether they are new.
    pub(super) fn refresh_headers(&self, row: &ServerRow) -> bool {
        let expander = Expander { row, may_read_environment: true, masker: &self.context.masker };
        // A header that cannot be made is reported when the server next starts.
        let headers = headers_of(&expander, None).unwrap_or_default();
        for credential in row.credentials() {
            self.context.masker.learn(&credential.text);
        }
        std::mem::replace(&mut *self.context.fresh_headers.lock(), headers.clone()) != headers
    }
}

fn headers_of(expander: &Expander, basic_credentials: Option<(String, String)>) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (name, value) in basic_credentials.into_iter().chain(expander.entries(&expander.row.headers)?) {
        let (Ok(header), Some(value)) = (HeaderName::try_from(&name), net::secret_header(&value)) else {
            return Err(words::pool::bad_header(name));
        };
        headers.insert(header, value);
    }
    if let Some(Ok(authorization)) = headers.get(AUTHORIZATION).map(|value| value.to_str()) {
        expander.masker.learn(authorization);
    }
    Ok(headers)
}

/// `user:password@` in an address, as a header.
fn take_basic_credentials(url: &mut Url) -> Option<(String, String)> {
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    _ = (url.set_username(""), url.set_password(None));
    if pair == ":" {
        return None;
    }
    let decoded: Vec<u8> = percent_encoding::percent_decode_str(&pair).collect();
    Some(("authorization".into(), format!("Basic {}", BASE64_STANDARD.encode(decoded))))
}
