//! Holds the token in use for one server, and makes every change to it. The `Authorizer` and `login` call it.

use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reqwest::header::HeaderValue;

use super::issuer::{Issuer, OFFLINE_ACCESS, add_scopes};
use super::{now, refresh};
use crate::auth::Setup;
use crate::auth::record::{Client, Record, TokenEndpoint, Tokens, binding};
use crate::auth::store::SignInStore;
use crate::model::digest::digest;
use crate::operation::blocking;
use crate::secrets::Vault;
use crate::timing::locks::{NamedLocks, SharedLock};
use crate::{Error, ErrorKind, Result, SecretStore, words};

/// How long a sign-in or sign-out by another process can go unnoticed.
const MARKER_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct TokenKeeper {
    pub(super) setup: Setup,
    /// See [`Record::binding`].
    pub(super) binding: String,
    store: SignInStore,
    /// Held during each change.
    turn: SharedLock,
    state: Mutex<KeeperState>,
}

#[derive(Default)]
struct KeeperState {
    header: Option<HeaderValue>,
    renew_at: Option<f64>,
    /// The account that `header` belongs to, and when the marker last said so.
    seen: Option<(String, Instant)>,
    challenge: Option<String>,
    demanded_scopes: Vec<String>,
    /// A refreshed record that the store would not take, and its account. Its refresh token exists nowhere else.
    unsaved: Option<(String, Record)>,
    /// The issuer that has been shown the client credentials.
    issuer: Option<String>,
    /// How often the issuer has given tokens anew. Some give the same one again, with a longer life.
    renewals: u64,
}

impl KeeperState {
    fn is_due(&self) -> bool {
        self.renew_at.is_some_and(|time| time <= now())
    }
}

/// Why a token is wanted.
pub(super) enum Need {
    Request,
    /// The server refused this one.
    Replacement(Option<HeaderValue>),
    /// The server wants more scopes than this one has.
    Scopes(Option<HeaderValue>),
}

impl TokenKeeper {
    pub(super) fn new(setup: Setup) -> Self {
        let binding = binding(&setup.url, &setup.oauth);
        let store = SignInStore::new(&setup.options, &setup.id);
        let turn = turn_for(&setup);
        let mut state = KeeperState::default();
        // With no marker to ask, the keychain is left alone until the server refuses a request.
        if setup.options.home.is_none() && setup.options.secret_store == Some(SecretStore::System) {
            state.seen = Some((String::new(), Instant::now()));
        }
        Self { setup, binding, store, turn, state: Mutex::new(state) }
    }

    /// The header to send, or `None` if that takes some work to know.
    pub(super) fn at_hand(&self) -> Option<Option<HeaderValue>> {
        let state = self.state.lock();
        let (_, checked) = state.seen.as_ref()?;
        let is_fresh = self.setup.options.home.is_none() || checked.elapsed() < MARKER_INTERVAL;
        if is_fresh && !state.is_due() { Some(state.header.clone()) } else { None }
    }

    /// Whether somebody has signed in or out since this was made, as far as it has noticed.
    pub(super) fn has_new_account(&self) -> bool {
        self.state.lock().seen.as_ref().is_some_and(|(account, _)| *account != self.setup.account)
    }

    pub(super) fn renewals(&self) -> u64 {
        self.state.lock().renewals
    }

    /// A refusal without a challenge has an empty one.
    pub(super) async fn remember(&self, challenge: &str, demanded_scopes: &str) {
        let is_new = {
            let mut state = self.state.lock();
            add_scopes(&mut state.demanded_scopes, demanded_scopes.split_whitespace());
            let is_new = state.challenge.as_ref().is_none_or(|known| !challenge.is_empty() && known != challenge);
            if is_new {
                state.challenge = Some(challenge.to_owned());
            }
            is_new
        };
        if is_new && !self.setup.is_trial && !self.setup.oauth.client_credentials {
            let (binding, challenge) = (self.binding.clone(), self.setup.masker.mask(challenge));
            if let Err(error) = self.on_disk(move |store, _| store.save_challenge(&binding, &challenge)).await {
                tracing::debug!(server = %self.setup.name, %error, "the server's challenge could not be saved");
            }
        }
    }

    /// The last challenge that any process has had. Some servers give one only to a call.
    pub(super) async fn saved_challenge(&self) -> Option<String> {
        let binding = self.binding.clone();
        self.on_disk(move |store, _| Ok(store.saved_challenge(&binding))).await.ok()?
    }

    /// The server's last challenge, and the further scopes that it has demanded.
    pub(super) fn demands(&self) -> (Option<String>, Vec<String>) {
        let state = self.state.lock();
        (state.challenge.clone(), state.demanded_scopes.clone())
    }

    /// The best header that can be had without a person.
    pub(super) async fn renew(self: &Arc<Self>, need: Need) -> Result<Option<HeaderValue>> {
        self.in_turn(move |keeper| async move {
            let account = keeper.on_disk(|store, _| store.account()).await?;
            if !keeper.serves(&need, &account) {
                if keeper.setup.oauth.client_credentials {
                    keeper.use_client_credentials(&need, account).await?;
                } else {
                    keeper.use_record(&need, account).await?;
                }
            }
            Ok(keeper.state.lock().header.clone())
        })
        .await
    }

    /// Gives the earlier record, and takes its registration out of the store until this sign-in has succeeded.
    /// An issuer that has forgotten a client says so only in the browser, so the next attempt must register afresh.
    pub(super) async fn begin_login(self: &Arc<Self>) -> Result<Option<Record>> {
        self.in_turn(|keeper| async move {
            let _lock = keeper.on_disk(|store, vault| store.check_store(vault).and_then(|()| store.lock())).await?;
            let (account, record) = keeper.load().await?;
            if let Some(record) = record.as_ref().filter(|record| record.registration.is_some()) {
                keeper.save(&account, &Record { registration: None, ..record.clone() }).await?;
            }
            Ok(record)
        })
        .await
    }

    pub(super) async fn finish_login(self: &Arc<Self>, record: Record) -> Result<()> {
        self.in_turn(|keeper| async move {
            let saved = record.clone();
            let save = move |store: &SignInStore, vault: &Vault| {
                let _lock = store.lock()?;
                store.sign_in(vault, &record).and_then(|()| store.account())
            };
            let account = keeper.on_disk(save).await?;
            *keeper.state.lock() = KeeperState::default();
            keeper.adopt(account, saved.tokens.as_ref());
            keeper.publish(Some(&saved));
            Ok(())
        })
        .await
    }

    /// Forgets the sign-in. Gives its record, if that could be read. It may be for other settings.
    pub(super) async fn logout(self: &Arc<Self>) -> Result<Option<Record>> {
        self.in_turn(|keeper| async move {
            let stored = keeper.on_disk(SignInStore::take).await?;
            let unsaved = std::mem::take(&mut *keeper.state.lock()).unsaved;
            keeper.publish(None);
            Ok(unsaved.map(|(_, record)| record).or(stored))
        })
        .await
    }

    /// Whether the record was made for this address and these settings.
    pub(super) fn fits(&self, record: &Record) -> bool {
        record.binding == self.binding && record.purpose().suits_issuer_of(&self.setup.oauth)
    }

    /// Whether the header in memory will do. It often does: an earlier turn has just renewed it.
    fn serves(&self, need: &Need, account: &str) -> bool {
        let mut state = self.state.lock();
        let Some((_, checked)) = state.seen.as_mut().filter(|(seen, _)| seen == account) else { return false };
        *checked = Instant::now();
        if state.is_due() {
            return false;
        }
        match need {
            Need::Request => true,
            Need::Replacement(sent) | Need::Scopes(sent) => state.header.is_some() && state.header != *sent,
        }
    }

    async fn use_record(&self, need: &Need, account: String) -> Result<()> {
        let lock_if_signed_in = |store: &SignInStore, _: &Vault| {
            if store.may_hold_record()? { store.lock().map(Some) } else { Ok(None) }
        };
        let Some(_lock) = self.on_disk(lock_if_signed_in).await? else {
            self.adopt(account, None);
            return Ok(());
        };
        // Another process may have refreshed while this one waited for the lock.
        let (account, record) = self.load().await?;
        let Some(mut record) = record else {
            self.adopt(account, None);
            return Ok(());
        };
        let before = record.clone();
        let is_refused =
            matches!(need, Need::Replacement(sent) if *sent == record.tokens.as_ref().and_then(Tokens::header));
        let is_due = record.tokens.as_ref().is_some_and(Tokens::is_due);
        if (is_refused || is_due) && refresh::refresh(&self.setup, &mut record).await? {
            self.state.lock().renewals += 1;
        }
        // Saved, because the sign-in that follows may run in another process.
        add_scopes(&mut record.scopes, self.demands().1);
        if record != before {
            self.save(&account, &record).await?;
        }
        self.adopt(account, record.tokens.as_ref());
        self.publish(Some(&record));
        Ok(())
    }

    /// These tokens can be had again at any time, so they stay in memory and need no secret store.
    async fn use_client_credentials(&self, need: &Need, account: String) -> Result<()> {
        if matches!(need, Need::Request) && self.state.lock().header.is_none() {
            // The server's first refusal says where its issuer is.
            self.adopt(account, None);
            return Ok(());
        }
        let setup = &self.setup;
        let (challenge, demanded_scopes) = self.demands();
        let issuer = Issuer::discover(setup, challenge.as_deref()).await?;
        let first = self.state.lock().issuer.get_or_insert_with(|| issuer.name.clone()).clone();
        if first != issuer.name {
            return Err(words::auth::issuer_changed(&first, &issuer.name));
        }
        let client = Client::configured(&setup.oauth, &issuer)?.filter(|client| client.secret(&setup.oauth).is_some());
        let client = client.ok_or_else(words::auth::client_credentials_without_client)?;
        let mut scopes = issuer.scopes(&setup.oauth.scopes, &demanded_scopes);
        scopes.retain(|scope| scope != OFFLINE_ACCESS);
        // So that a later request for more scopes asks for these too.
        add_scopes(&mut self.state.lock().demanded_scopes, &scopes);
        let scopes = scopes.join(" ");
        let mut grant = vec![("grant_type", "client_credentials")];
        if !scopes.is_empty() {
            grant.push(("scope", &scopes));
        }
        let outcome = TokenEndpoint::new(setup, &issuer, client).request(setup, &issuer.web, &grant).await?;
        let tokens = outcome.map_err(|denial| {
            if denial.is_outage() {
                denial.error.with_kind(ErrorKind::Connect).advise(words::auth::try_later())
            } else if denial.is_of_resource() {
                denial.error
            } else {
                denial.error.advise(words::auth::check_client())
            }
        })?;
        self.adopt(account, Some(&tokens));
        self.state.lock().renewals += 1;
        Ok(())
    }

    /// The account, and its record if that was made for this address and these settings.
    async fn load(&self) -> Result<(String, Option<Record>)> {
        let (account, mut record) = self.on_disk(|store, vault| Ok((store.account()?, store.load(vault)?))).await?;
        let unsaved = self.state.lock().unsaved.take();
        if let Some((_, unsaved)) = unsaved.filter(|(owner, _)| *owner == account) {
            self.save(&account, &unsaved).await?;
            record = Some(unsaved);
        }
        if let Some(record) = &record {
            self.complete_marker(record).await;
        }
        let record = record.filter(|record| self.fits(record));
        for secret in record.iter().flat_map(Record::secrets) {
            self.setup.masker.learn_token(secret);
        }
        Ok((account, record))
    }

    /// An older marker says neither what its record is for, nor whether that still has tokens.
    async fn complete_marker(&self, record: &Record) {
        let copy = record.clone();
        match self.on_disk(move |store, _| store.describe(&copy)).await {
            Ok(true) => self.publish(Some(record)),
            Ok(false) => {}
            Err(error) => tracing::debug!(server = %self.setup.name, %error, "a marker could not be completed"),
        }
    }

    async fn save(&self, account: &str, record: &Record) -> Result<()> {
        let copy = record.clone();
        let saved = self.on_disk(move |store, vault| store.update(vault, &copy)).await;
        if saved.is_err() {
            self.state.lock().unsaved = Some((account.to_owned(), record.clone()));
        }
        saved
    }

    fn adopt(&self, account: String, tokens: Option<&Tokens>) {
        let mut state = self.state.lock();
        state.header = tokens.and_then(Tokens::header);
        state.renew_at = tokens.and_then(|tokens| tokens.renew_at);
        state.seen = Some((account, Instant::now()));
    }

    /// Tells the host's status whether there are tokens.
    fn publish(&self, record: Option<&Record>) {
        let Setup { id, name, sign_ins, .. } = &self.setup;
        sign_ins.note(id, name, record.filter(|record| record.tokens.is_some()).map(Record::purpose));
    }

    /// Runs one change at a time, as a task of its own: a caller that is cancelled must not lose a single-use token.
    async fn in_turn<T, F>(self: &Arc<Self>, change: impl FnOnce(Arc<Self>) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let turn = self.turn.clone().lock_owned().await;
        let change = change(self.clone());
        let task = self.setup.tasks.spawn(async move {
            let _turn = turn;
            change.await
        });
        task.await.map_err(|error| match error.try_into_panic() {
            Ok(panic) => std::panic::resume_unwind(panic),
            Err(_) => Error::closed(),
        })?
    }

    async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&SignInStore, &Vault) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.store.clone();
        let vault = self.setup.vault.clone();
        blocking(move || work(&store, &vault)).await
    }
}

/// Shared by all keepers of one server, such as a running one's and a trial's, as with no `home` there is no lock file.
fn turn_for(setup: &Setup) -> SharedLock {
    static ALL: LazyLock<NamedLocks> = LazyLock::new(NamedLocks::default);
    // By process, because a turn that was inherited through `fork` never ends.
    ALL.of(&digest([&std::process::id().to_string(), &setup.id, setup.url.as_str()]))
}
