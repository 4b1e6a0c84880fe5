//! How long a reply in `chat` waits for a server whose tools are not yet known: once for each start.

use std::sync::Arc;

use tokio::time::Instant;

use super::Server;
use crate::config::options::FOREVER;
use crate::{Error, State};

impl Server {
    /// Whether a reply has to wait in [`warm_up`](Self::warm_up).
    pub(crate) fn is_worth_waiting_for(&self) -> bool {
        if self.known_tools().is_some() {
            return false;
        }
        let _runtime = self.shared.runtime.enter();
        let lifecycle = self.lifecycle.lock();
        match lifecycle.state {
            State::Stopped | State::Ready => true,
            State::Connecting if lifecycle.retried_after.is_some() => false,
            State::Connecting => lifecycle.awaited_until.is_none_or(|until| Instant::now() < until),
            State::Failed | State::NeedsSignIn => false,
        }
    }

    /// Waits until the server has listed its tools or failed, or until `warm_timeout` is spent. The start goes on.
    pub(crate) async fn warm_up(self: &Arc<Self>) {
        let until = {
            let mut lifecycle = self.lifecycle.lock();
            self.start_locked(&mut lifecycle);
            *lifecycle.awaited_until.get_or_insert(Instant::now() + self.context.options.warm_timeout.min(FOREVER))
        };
        _ = tokio::time::timeout_at(until, self.lease()).await;
    }

    /// Why the last start failed, unless somebody waits for a new one.
    pub(crate) fn failure(&self) -> Option<Error> {
        let lifecycle = self.lifecycle.lock();
        lifecycle.error.clone().or_else(|| lifecycle.retried_after.clone())
    }

    /// Tries a failed server again for the sake of later replies, none of which waits for that try.
    pub(crate) fn retry_in_background(self: &Arc<Self>) {
        let _runtime = self.shared.runtime.enter();
        let mut lifecycle = self.lifecycle.lock();
        if !lifecycle.supervised {
            let failure = lifecycle.error.clone();
            self.start_locked(&mut lifecycle);
            lifecycle.retried_after = failure;
        }
    }
}
