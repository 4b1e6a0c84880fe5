//! Learns the credentials of every row, running or not, so that `chat` can mask them for a model.
//! Every row counts, because one server can read a file that holds another's key.

use std::collections::HashSet;
use std::sync::{Arc, Once, OnceLock};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{Pool, Roster, RosterItem, SharedServices};
use crate::config::options::FOREVER;
use crate::secrets::{Credential, Label, ModelMask, credentials_in};
use crate::settings::{Listed, seal};
use crate::{Result, auth, process};

/// How far the credentials of one roster's rows are known.
pub(super) struct CredentialProgress {
    in_memory: Once,
    /// Cancelled when the secret store has been read, or has taken too long.
    stored: OnceLock<CancellationToken>,
}

impl Default for CredentialProgress {
    fn default() -> Self {
        Self { in_memory: Once::new(), stored: OnceLock::new() }
    }
}

impl Pool {
    /// A mask for every credential that is known so far. It does not read the secret store.
    pub(crate) fn mask(&self) -> ModelMask {
        let roster = self.roster();
        roster.credentials.in_memory.call_once(|| {
            self.shared.learn_inherited_credentials();
            for listed in roster.items.iter().map(|item| &item.listed) {
                let mut credentials = listed.row.credentials();
                if let Some(bearer) = listed.managed.as_ref().and_then(|managed| managed.bearer.as_ref()) {
                    credentials.push(Credential::token(bearer));
                }
                self.shared.credentials.learn(&listed.id, credentials);
            }
        });
        self.shared.credentials.mask()
    }

    /// Reads the credentials that are in the secret store. A locked store is waited for only once for each roster, and
    /// for at most `warm_timeout`. A credential that cannot be read is not masked.
    pub(crate) async fn read_stored_credentials(&self) {
        if self.roster().awaits_shell {
            self.read_shell_credentials().await;
        }
        let roster = self.roster();
        if !self.has_read_store(&roster) {
            roster.credentials.stored.get_or_init(|| self.start_reading(roster.clone())).cancelled().await;
        }
    }

    /// Waits for the login shell if it is being asked, which has a time limit of its own.
    async fn read_shell_credentials(&self) {
        if let Some(attempt) = process::login_shell::under_way() {
            _ = attempt.outcome().await;
        }
        // Another server can read the profile even though the shell has failed to.
        if let Some(attempt) = process::login_shell::retry_sparingly() {
            _ = attempt.outcome().await;
        }
        for RosterItem { listed, .. } in &self.roster().items {
            self.shared.credentials.learn(&listed.id, listed.row.credentials());
        }
    }

    pub(crate) fn knows_stored_credentials(&self) -> bool {
        let roster = self.roster();
        !roster.awaits_shell && self.has_read_store(&roster)
    }

    fn has_read_store(&self, roster: &Roster) -> bool {
        self.shared.options.home.is_none()
            || roster.off.is_some()
            || roster.credentials.stored.get().is_some_and(CancellationToken::is_cancelled)
    }

    fn start_reading(&self, roster: Arc<Roster>) -> CancellationToken {
        let shared = self.shared.clone();
        let already_read = self.read_secrets.clone();
        let reading = tokio::task::spawn_blocking(move || {
            for RosterItem { listed, .. } in &roster.items {
                if let Err(error) = shared.read_credentials_of(listed, &already_read) {
                    tracing::warn!(server = %listed.name, %error, "stored credentials could not be read for masking");
                }
            }
        });
        let finished = CancellationToken::new();
        let finish_on_drop = finished.clone().drop_guard();
        let limit = self.shared.options.warm_timeout.min(FOREVER);
        tokio::spawn(async move {
            if tokio::time::timeout(limit, reading).await.is_err() {
                tracing::warn!(?limit, "the secret store was not read in time for masking");
            }
            drop(finish_on_drop);
        });
        finished
    }
}

impl SharedServices {
    /// Such as the password of a proxy, or a token in `pass_env`.
    pub(super) fn learn_inherited_credentials(&self) {
        let credentials = process::inherited(&self.options.pass_env)
            .flat_map(|(name, value)| credentials_in(Label::Key(&name.to_string_lossy()), &value.to_string_lossy()));
        self.credentials.learn("the app's environment", credentials);
    }

    /// Blocks. `read` has the revisions and sign-ins that are known already.
    fn read_credentials_of(&self, listed: &Listed, read: &Mutex<HashSet<String>>) -> Result<()> {
        let is_new = |key: &str| !key.is_empty() && !read.lock().contains(key);
        if let Some(revision) = seal::revision(&listed.row).filter(|revision| is_new(revision)) {
            self.credentials.learn(&listed.id, seal::with_stored_values(&listed.row, &self.vault)?.credentials());
            read.lock().insert(revision.into());
        }
        let account = if listed.row.url.is_some() { auth::account(&self.options, &listed.id)? } else { String::new() };
        if is_new(&account) {
            let tokens = auth::stored_tokens(&self.options, &self.vault, &listed.id)?;
            self.credentials.learn(&listed.id, tokens.iter().map(|token| Credential::token(token)));
            read.lock().insert(account);
        }
        Ok(())
    }
}
