//! A person's sign-in, from discovery to the saved tokens. The `Authorizer` runs it.

use std::pin::pin;
use std::sync::Arc;

use url::Url;

use super::callback::{Callback, has_state};
use super::issuer::{Invitation, Issuer, add_scopes};
use super::token_keeper::TokenKeeper;
use crate::auth::Setup;
use crate::auth::record::{Client, Record, Registration, TokenEndpoint};
use crate::operation::Waiter;
use crate::{Answer, Question, Result, words};

pub(super) async fn login(keeper: &Arc<TokenKeeper>, waiter: &Waiter) -> Result<()> {
    let setup = &keeper.setup;
    let (challenge, mut further_scopes) = keeper.demands();
    let mut issuer = Issuer::discover(&setup.url, &setup.security, challenge.as_deref()).await?;
    issuer.check_pkce()?;
    let configured = Client::configured(&setup.oauth, &issuer)?;

    let mut registration = None;
    match keeper.begin_login().await? {
        Some(earlier) if earlier.issuer == issuer.name => {
            add_scopes(&mut further_scopes, earlier.scopes);
            registration = earlier.registration.filter(|registration| !registration.client.has_expired());
        }
        Some(earlier) if setup.oauth.client_id.is_some() => {
            return Err(words::auth::issuer_changed(&earlier.issuer, &issuer.name));
        }
        _ => {}
    }
    let scopes = issuer.scopes(&setup.oauth.scopes, &further_scopes).await;
    let earlier_address = registration.as_ref().map(|registration| &*registration.redirect);
    let callback = Callback::open(setup.oauth.redirect_uri.as_deref(), earlier_address).await?;
    let redirect = &callback.address;
    let client = match (&configured, registration) {
        (Some(client), _) => client.clone(),
        (None, Some(registration)) if registration.covers(redirect, &scopes) => registration.client,
        (None, _) => Client::register(setup, &issuer, redirect, &scopes).await?,
    };

    let invitation = issuer.invite(&client.client_id, redirect, &scopes).await?;
    issuer.web.admit(&invitation.url).await?;
    let code = issuer.code_in(&visit(setup, waiter, &invitation, &callback).await?)?;
    setup.masker.learn_token(&code);
    let grant = [
        ("grant_type", "authorization_code"),
        ("code", &code),
        ("code_verifier", &invitation.verifier),
        ("redirect_uri", redirect),
    ];
    let endpoint = TokenEndpoint::new(setup, &issuer, client.clone(), invitation.resource);
    let tokens = endpoint.request(setup, &issuer.web, &grant).await?.map_err(|denial| denial.error)?;
    let registration =
        configured.is_none().then(|| Registration { client, redirect: redirect.clone(), scopes: scopes.clone() });
    let binding = keeper.binding.clone();
    let record = Record { binding, issuer: issuer.name, scopes, registration, endpoint, tokens: Some(tokens) };
    keeper.finish_login(record).await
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
