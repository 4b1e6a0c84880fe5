//! The host's method behind a "Test Connection" button, which also takes a row that is not saved.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Engine, Host};
use crate::settings::{Listed, seal};
use crate::{Operation, Result, ServerInfo, ServerRow, Source};

/// A server of the host by its name or id, or a [`ServerRow`] that need not be saved.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a server's name or a row")]
#[non_exhaustive]
pub enum ServerRef {
    /// By name or id.
    Named(String),
    /// As an editor holds it. Markers stand for the secrets of the stored row with its id.
    Row(Box<ServerRow>),
}

impl From<&str> for ServerRef {
    fn from(name: &str) -> Self {
        Self::Named(name.into())
    }
}

impl From<ServerRow> for ServerRef {
    fn from(row: ServerRow) -> Self {
        Self::Row(Box::new(row))
    }
}

impl Engine {
    /// A row is held to the rules of stored rows, or a test would be a way to run any program.
    pub(super) fn listed_for(&self, server: ServerRef) -> Result<Arc<Listed>> {
        let roster = self.roster()?;
        let settings = self.store.settings();
        let mut row = match server {
            ServerRef::Named(key) => return Ok(roster.find(&key)?.listed.clone()),
            ServerRef::Row(row) => self.complete_row(*row, &settings.rows),
        };
        row.name.get_or_insert_with(|| "server".into());
        let stored = settings.row(row.id.get_or_insert_with(crate::model::digest::fresh_id));
        seal::inherit(&mut row, stored);
        Ok(Arc::new(Listed::new(Source::Stored, row, self.options.allow_commands)))
    }
}

impl Host {
    /// Connects afresh, lists the tools and disconnects. It stores nothing, and also takes a row that is switched off.
    pub fn test_server(&self, server: impl Into<ServerRef>) -> Operation<ServerInfo> {
        let engine = self.engine();
        let trial = engine.listed_for(server.into()).and_then(|listed| engine.pool.trial(listed));
        engine.operations.start(|_| async move {
            let trial = trial?;
            let outcome = trial.server.info().await;
            trial.end().await;
            outcome
        })
    }
}
