//! When the login shell is asked for the variables that the person has in a terminal, which an app opened from the
//! desktop does not get. All who need them share one attempt. An answer is kept for the process, and a failure is not.

use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::Result;
use crate::system::variables::{OF_LOGIN_SHELL, shell_has_yet_to_answer};
use crate::words::process as words;

/// A shell that always fails must not slow every reply.
const PAUSE_BETWEEN_RETRIES: Duration = Duration::from_secs(300);

static LAST_RETRY: Mutex<Option<Instant>> = Mutex::new(None);
static LATEST: Mutex<Option<Arc<Attempt>>> = Mutex::new(None);
static ANSWERED: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);

pub(crate) struct Attempt {
    outcome: OnceLock<Result<()>>,
    over: CancellationToken,
    /// The thread that asks does not survive a `fork`.
    process: u32,
    pub(super) follows_failure: bool,
}

impl Attempt {
    pub(crate) async fn outcome(&self) -> Result<()> {
        self.over.cancelled().await;
        self.wait()
    }

    /// Blocks.
    pub(crate) fn wait(&self) -> Result<()> {
        self.outcome.wait().clone()
    }

    fn end(&self, outcome: Result<()>) {
        if let Err(error) = &outcome {
            tracing::warn!(%error, "the login shell gave no variables");
        } else {
            ANSWERED.cancel();
        }
        _ = self.outcome.set(outcome);
        self.over.cancel();
    }
}

/// Starts to ask, unless that is under way or has succeeded. Never blocks.
pub(crate) fn ask() -> Arc<Attempt> {
    let process = std::process::id();
    let mut latest = LATEST.lock();
    let ours = latest.clone().filter(|attempt| attempt.process == process);
    let follows_failure = match ours {
        Some(attempt) if !matches!(attempt.outcome.get(), Some(Err(_))) => return attempt,
        failed => failed.is_some(),
    };
    let attempt = Attempt { outcome: OnceLock::new(), over: CancellationToken::new(), process, follows_failure };
    let attempt = latest.insert(Arc::new(attempt)).clone();
    drop(latest);

    let asking = attempt.clone();
    let thread = std::thread::Builder::new().name("toolberth-shell".into());
    if let Err(error) = thread.spawn(move || asking.end(learn_variables())) {
        attempt.end(Err(words::out_of_resources(error)));
    }
    attempt
}

fn learn_variables() -> Result<()> {
    if shell_has_yet_to_answer() {
        _ = OF_LOGIN_SHELL.set(super::platform::read_profile()?);
    }
    Ok(())
}

/// Asks again after a failure, for those who can do without an answer, unless one of them has done so lately.
pub(crate) fn retry_sparingly() -> Option<Arc<Attempt>> {
    let mut last_retry = LAST_RETRY.lock();
    let has_failed = LATEST.lock().as_ref().is_some_and(|attempt| matches!(attempt.outcome.get(), Some(Err(_))));
    if has_failed && last_retry.is_none_or(|last| last.elapsed() >= PAUSE_BETWEEN_RETRIES) {
        *last_retry = Some(Instant::now());
        return Some(ask());
    }
    under_way()
}

pub(crate) fn under_way() -> Option<Arc<Attempt>> {
    LATEST.lock().clone().filter(|attempt| attempt.outcome.get().is_none() && attempt.process == std::process::id())
}

/// Waits until some attempt has succeeded, and starts none.
pub(crate) async fn answered() {
    ANSWERED.cancelled().await;
}
