//! From a row to something that can be launched or reached.

use std::sync::Arc;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::Server;
use super::expand::Expander;
use super::server::sensitive;
use crate::auth::{Authorizer, Setup};
use crate::connection::{Address, Credentials, Endpoint};
use crate::digest::digest;
use crate::operation::blocking;
use crate::settings::reference::{self, Part};
use crate::settings::seal;
use crate::{Entry, Error, Json, Result, ServerRow, Source, Transport};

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
            let header = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(value.trim()).ok());
            let invalid = || {
                Error::invalid(format!("the header `{name}` holds a control character")).with_hint("Enter it again.")
            };
            let (name, value) = header.ok_or_else(invalid)?;
            headers.insert(name, sensitive(value));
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

    /// Kept across connections, unless somebody has signed in or out meanwhile.
    fn authorizer_for(&self, url: &Url, expander: &Expander) -> Result<Arc<Authorizer>> {
        let (account, listed) = (self.account(), self.listed());
        if let Some((_, authorizer)) = self.authorizer.lock().as_ref().filter(|(known, _)| *known == account) {
            return Ok(authorizer.clone());
        }
        let mut oauth = expander.row.oauth.clone().unwrap_or_default();
        oauth.client_secret =
            oauth.client_secret.map(|secret| expander.entry(&secret)).transpose()?.flatten().map(Entry::Text);
        let authorizer = Arc::new(Authorizer::new(Setup {
            id: listed.id.clone(),
            name: listed.name.clone(),
            title: listed.title().into(),
            url: url.clone(),
            oauth,
            options: self.shared.options.clone(),
            vault: self.shared.vault.clone(),
            masker: self.context.masker.clone(),
            tasks: self.shared.tasks.clone(),
        }));
        *self.authorizer.lock() = Some((account, authorizer.clone()));
        Ok(authorizer)
    }

    /// For `login` and `logout`.
    pub(crate) async fn authorizer(&self) -> Result<Arc<Authorizer>> {
        match self.resolve().await? {
            Endpoint::Address(Address { credentials: Credentials::SignIn(authorizer), .. }) => Ok(authorizer),
            _ => Err(Error::invalid("it has no sign-in")
                .with_hint("A local server takes its keys from `env`, and a managed one its bearer from the app.")),
        }
    }

    /// Who is signed in, as far as the stored files tell.
    pub(super) fn account(&self) -> String {
        let listed = self.listed();
        let signs_in = listed.row.url.is_some() && listed.source != Source::Managed;
        if signs_in { Authorizer::account(&self.context.options, &listed.id) } else { String::new() }
    }

    /// Changes with anything that could make the server or its user another, and reads no secret store.
    pub(super) fn catalog_key(&self, signed_in: &str) -> String {
        let listed = self.listed();
        let ServerRow { env, headers, oauth, secrets, command, args, cwd, url, .. } = &listed.row;
        let described = Json::of(&(command, args, cwd, url, env, headers, oauth, secrets, seal::revision(&listed.row)));
        let variables = reference::parts(described.as_str()).into_iter().filter_map(|part| match part {
            Part::Env { name, .. } => Some(std::env::var(name).unwrap_or_default()),
            _ => None,
        });
        digest([described.to_string(), listed.account().unwrap_or(signed_in).into()].into_iter().chain(variables))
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
