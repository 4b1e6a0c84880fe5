//! A server that runs once, outside the roster, for `Host::test_server` and `Host::login`.

use std::sync::{Arc, Weak};

use super::{Pool, Server};
use crate::settings::Listed;
use crate::{Error, Result};

/// Its server stores nothing, and stops when this is dropped or the master switch goes off.
pub(crate) struct Trial {
    pub(crate) server: Arc<Server>,
}

impl Trial {
    /// Returns once its process is gone.
    pub(crate) async fn end(self) {
        let turn = self.server.context.process_turn.clone();
        drop(self);
        drop(turn.lock().await);
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        self.server.stop(Error::cancelled());
    }
}

impl Pool {
    pub(crate) fn trial(&self, listed: Arc<Listed>) -> Result<Trial> {
        listed.check_problems()?;
        let trial = Trial { server: Server::new(&self.shared, listed, false) };
        let mut trials = self.trials.lock();
        if let Some(off) = &self.roster().off {
            return Err(off.clone());
        }
        trials.retain(|trial| trial.strong_count() > 0);
        trials.push(Arc::downgrade(&trial.server));
        Ok(trial)
    }

    pub(super) fn stop_trials(&self, reason: &Error) {
        let trials = std::mem::take(&mut *self.trials.lock());
        for trial in trials.iter().filter_map(Weak::upgrade) {
            trial.stop(reason.clone());
        }
    }
}
