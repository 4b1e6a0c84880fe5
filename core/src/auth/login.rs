//! A person's sign-in, from discovery to the saved tokens.

use std::pin::pin;
use std::sync::Arc;

use url::Url;

use super::callback::{Callback, has_state};
use super::client::Client;
use super::issuer::{Invitation, Issuer, add_scopes};
use super::keeper::TokenKeeper;
use super::store::{Record, Registration};
use super::token::Endpoint;
use super::{Setup, failed, issuer_changed};
use crate::operation::Waiter;
use crate::{Answer, Error, ErrorKind, Question, Result};

pub(super) async fn login(keeper: &Arc<TokenKeeper>, waiter: &Waiter) -> Result<()> {
    let setup = &keeper.setup;
    let (challenge, mut further_scopes) = keeper.demands();
    let mut issuer = Issuer::discover(&setup.url, challenge.as_deref()).await?;
    issuer.check_pkce()?;
    let configured = Client::configured(&setup.oauth, &issuer)?;

    let mut registration = None;
    match keeper.begin_login().await? {
        Some(earlier) if earlier.issuer == issuer.name => {
            add_scopes(&mut further_scopes, earlier.scopes);
            registration = earlier.registration.filter(|registration| !registration.client.has_expired());
        }
        Some(earlier) if setup.oauth.client_id.is_some() => return Err(issuer_changed(&earlier.issuer, &issuer.name)),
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
    let endpoint = Endpoint::new(setup, &issuer, client.clone(), invitation.resource);
    let tokens = endpoint.request(setup, &issuer.web, &grant).await?.map_err(|denial| denial.error)?;
    let registration =
        configured.is_none().then(|| Registration { client, redirect: redirect.clone(), scopes: scopes.clone() });
    let (binding, issuer) = (keeper.binding.clone(), issuer.name);
    keeper.finish_login(Record { binding, issuer, scopes, registration, endpoint, tokens: Some(tokens) }).await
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
        Answer::Accept(_) => Err(Error::invalid(format!("toolberth cannot listen on {}", callback.address))
            .with_hint("Answer the prompt with the address that the browser came back to.")),
        Answer::Callback(url) => {
            Url::parse(url.trim()).ok().filter(|url| has_state(url, &invitation.state)).ok_or_else(|| {
                failed("the address that was handed back does not belong to this sign-in")
                    .with_hint("Sign in again, and hand back the whole address that the browser ends at.")
            })
        }
        _ => Err(Error::new(ErrorKind::Cancelled, "the sign-in was cancelled")),
    }
}
