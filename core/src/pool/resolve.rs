//! From a row to something that can be launched or reached.

use reqwest::header::{HeaderMap, HeaderName};
use url::Url;

use super::Server;
use super::expand::Expander;
use crate::connection::{Address, Credentials, Endpoint};
use crate::operation::blocking;
use crate::settings::seal;
use crate::{Error, Result, Source, Transport, net};

impl Server {
    pub(super) async fn resolve(&self) -> Result<Endpoint> {
        let (listed, vault) = (self.listed(), self.shared.vault.clone());
        let may_read_environment = listed.source == Source::Declared || self.context.options.allow_commands;
        let row = match seal::has_markers(&listed.row) {
            true => blocking(move || seal::unseal(&listed.row, &vault)).await?,
            false => listed.row.clone(),
        };
        let expander = Expander { row: &row, may_read_environment, masker: &self.context.masker };
        match &row.command {
            Some(command) => expander.launch(command).map(Endpoint::Process),
            None => self.address(&expander).map(Endpoint::Address),
        }
    }

    fn address(&self, expander: &Expander) -> Result<Address> {
        let row = expander.row;
        let url = Url::parse(&expander.text(row.url.as_deref().unwrap_or_default())?).ok();
        let mut url = url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            Error::invalid("its address is not a valid http(s) address once expanded")
                .with_hint("Check what it refers to.")
        })?;
        let mut headers = HeaderMap::new();
        for (name, value) in take_basic_credentials(&mut url).into_iter().chain(expander.entries(&row.headers)?) {
            let header = HeaderName::try_from(&name).ok().zip(net::secret_header(&value));
            let invalid = || {
                Error::invalid(format!("the header `{name}` holds a control character")).with_hint("Enter it again.")
            };
            let (name, value) = header.ok_or_else(invalid)?;
            headers.insert(name, value);
        }
        headers
            .get(reqwest::header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok())
            .inspect(|value| expander.masker.learn(value));
        url.query_pairs().for_each(|(_, value)| expander.masker.learn(&value));
        let credentials = match self.listed().source {
            Source::Managed => Credentials::Managed(self.bearer.clone()),
            Source::Declared | Source::Stored => Credentials::SignIn(self.authorizer_for(&url, expander)?),
        };
        let sse_first = row.transport.unwrap_or_else(|| Transport::usual_for(url.as_str())) == Transport::Sse;
        Ok(Address { url, headers, credentials, sse_first })
    }
}

/// `user:password@` in an address, as a header.
fn take_basic_credentials(url: &mut Url) -> Option<(String, String)> {
    use base64::Engine;
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    _ = (url.set_username(""), url.set_password(None));
    let decoded: Vec<u8> = percent_encoding::percent_decode_str(&pair).collect();
    (pair != ":")
        .then(|| ("authorization".into(), format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(decoded))))
}
