//! A person's sign-in, from discovery to the saved tokens. The `Authorizer` runs it.

use std::pin::pin;
use std::sync::Arc;

use url::Url;

use super::callback::{Callback, has_state};
use super::invitation::{Invitation, check_params};
use super::issuer::{Issuer, add_scopes, parameter};
use super::token_keeper::TokenKeeper;
use super::token_request::INVALID_TARGET;
use super::{failed, metadata};
use crate::auth::Setup;
use crate::auth::record::{Client, Record, Registration, TokenEndpoint, Tokens};
use crate::operation::Waiter;
use crate::{Answer, Error, ErrorKind, Question, Result, words};

pub(super) async fn login(keeper: &Arc<TokenKeeper>, waiter: &Waiter) -> Result<()> {
    let setup = &keeper.setup;
    check_params(&setup.oauth)?;
    let (challenge, mut further_scopes) = keeper.demands();
    let challenge = match challenge {
        Some(challenge) => Some(challenge),
        None => keeper.saved_challenge().await,
    };
    let issuer = Issuer::discover(setup, challenge.as_deref()).await?;
    issuer.check_pkce(&setup.oauth)?;
    let configured = Client::configured(&setup.oauth, &issuer)?;

    let mut registration = None;
    let mut refuses_resource = false;
    match keeper.begin_login().await? {
        Some(earlier) if metadata::is_same(&earlier.issuer, &issuer.name) => {
            add_scopes(&mut further_scopes, earlier.scopes);
            registration = earlier.registration.filter(|registration| !registration.client.has_expired());
            refuses_resource = earlier.endpoint.resource.is_empty() && issuer.is_at(&setup.url);
        }
        Some(earlier) if setup.oauth.client_id.is_some() && !earlier.issuer.is_empty() => {
            return Err(words::auth::issuer_changed(&earlier.issuer, &issuer.name));
        }
        _ => {}
    }
    let scopes = issuer.scopes(&setup.oauth.scopes, &further_scopes);
    let earlier_address = registration.as_ref().map(|registration| &*registration.redirect);
    let mut callback = Callback::open(setup.oauth.redirect_uri.as_deref(), earlier_address).await?;
    let client = match (&configured, registration) {
        (Some(client), _) => client.clone(),
        (None, Some(registration)) if registration.covers(&callback.address, &scopes) => registration.client,
        (None, _) => register(setup, &issuer, &mut callback, &scopes).await?,
    };

    let mut endpoint = TokenEndpoint::new(setup, &issuer, client.clone());
    if refuses_resource {
        endpoint.resource.clear();
    }
    let attempt = Attempt { setup, waiter, issuer: &issuer, callback: &callback, scopes: &scopes };
    let tokens = match attempt.run(&mut endpoint).await? {
        Ok(tokens) => tokens,
        Err(ResourceRefused(_)) if issuer.is_at(&setup.url) => {
            endpoint.resource.clear();
            attempt.run(&mut endpoint).await?.map_err(|refused| refused.0)?
        }
        Err(ResourceRefused(error)) => return Err(error.advise(words::auth::omit_resource())),
    };
    let registration =
        configured.is_none().then(|| Registration { client, redirect: callback.address, scopes: scopes.clone() });
    let (binding, chosen_issuer) = (keeper.binding.clone(), setup.oauth.issuer.clone());
    let record =
        Record { binding, issuer: issuer.name, chosen_issuer, scopes, registration, endpoint, tokens: Some(tokens) };
    keeper.finish_login(record).await
}

/// Tries both spellings of loopback, unless the row has chosen. Issuers word that refusal in too many ways to tell it.
async fn register(setup: &Setup, issuer: &Issuer, callback: &mut Callback, scopes: &[String]) -> Result<Client> {
    match Client::register(setup, issuer, &callback.address, scopes).await {
        Err(first) if first.kind() == ErrorKind::SignIn && setup.oauth.redirect_uri.is_none() => {
            callback.respell();
            Client::register(setup, issuer, &callback.address, scopes).await.map_err(|_| first)
        }
        outcome => outcome,
    }
}

/// One trip through the browser.
struct Attempt<'a> {
    setup: &'a Setup,
    waiter: &'a Waiter,
    issuer: &'a Issuer,
    callback: &'a Callback,
    scopes: &'a [String],
}

/// An attempt failed, and one without `resource` might not.
struct ResourceRefused(Error);

impl Attempt<'_> {
    async fn run(&self, endpoint: &mut TokenEndpoint) -> Result<Result<Tokens, ResourceRefused>> {
        let Self { setup, waiter, issuer, callback, scopes } = self;
        let sends_resource = endpoint.resource_to_send(&setup.oauth).is_some();
        let invitation = Invitation::new(&setup.oauth, issuer, endpoint, &callback.address, scopes)?;
        issuer.web.admit(&invitation.url).await?;
        let answer = visit(setup, waiter, &invitation, callback).await?;
        issuer.check_sender(&answer)?;
        if let Some(code) = parameter(&answer, "error") {
            let error = words::auth::refused(&code, parameter(&answer, "error_description").unwrap_or_default());
            return if sends_resource && code == INVALID_TARGET { Ok(Err(ResourceRefused(error))) } else { Err(error) };
        }
        let code = parameter(&answer, "code").ok_or_else(|| failed(words::auth::callback_without_code()))?;
        setup.masker.learn_token(&code);
        let grant = [
            ("grant_type", "authorization_code"),
            ("code", &code),
            ("code_verifier", &invitation.verifier),
            ("redirect_uri", &callback.address),
        ];
        match endpoint.request(setup, &issuer.web, &grant).await? {
            Ok(tokens) => Ok(Ok(tokens)),
            // The request was repeated without `resource`, but the first one had used up the code.
            Err(denial) if sends_resource && endpoint.resource.is_empty() => Ok(Err(ResourceRefused(denial.error))),
            Err(denial) => Err(denial.error),
        }
    }
}

/// Offers the address, and waits for the one that the browser comes back to.
async fn visit(setup: &Setup, waiter: &Waiter, invitation: &Invitation, callback: &Callback) -> Result<Url> {
    let mut arrival = pin!(callback.arrival(&invitation.state));
    let question = Question::SignIn { url: invitation.url.to_string() };
    let answer = tokio::select! {
        biased;
        url = &mut arrival => return url,
        answer = waiter.ask(&setup.name, &setup.title, question, None) => answer,
    };
    match answer {
        Answer::Accept(_) if callback.is_listening() => arrival.await,
        Answer::Accept(_) => Err(words::auth::callback_needed(&callback.address)),
        Answer::Callback(url) => match Url::parse(url.trim()) {
            Ok(url) if has_state(&url, &invitation.state) => Ok(url),
            _ => Err(words::auth::foreign_callback()),
        },
        _ => Err(words::auth::cancelled()),
    }
}
