//! Looking at a host, and changing what the app itself hands it. None of this waits for a server.

use super::Host;
use crate::settings::Watch;
use crate::{ManagedServer, Operation, Result, Servers, Status};

impl Host {
    /// The switches, and every server's state.
    pub fn status(&self) -> Result<Status> {
        let engine = self.engine();
        let roster = engine.roster()?;
        let (enabled, suspended) = engine.switches();
        Ok(Status {
            servers: roster.items.iter().map(|item| item.status(&engine.store, &engine.pool.shared.sign_ins)).collect(),
            enabled,
            suspended,
            settings_error: engine.store.error(),
            watch_error: engine.watch.as_ref().and_then(Watch::error),
        })
    }

    /// The last lines of a server's log, with its secrets masked.
    pub fn logs(&self, server: &str) -> Result<Vec<String>> {
        let roster = self.engine().roster()?;
        Ok(roster.find(server)?.server.as_ref().map(|server| server.context.log_lines()).unwrap_or_default())
    }

    /// An operation whose updates are the host's events from now on. It also gets any prompt that belongs to no
    /// call. It ends only with an error: cancelled, closed, or too far behind.
    pub fn events(&self) -> Operation<()> {
        self.engine().events.subscribe(&self.engine().operations)
    }

    /// Replaces the declared servers. Those that did not change keep running.
    pub fn set_servers(&self, servers: impl Into<Servers>) -> Result<()> {
        self.usable_engine()?.change_sources(|sources| sources.declare(servers.into()));
        Ok(())
    }

    /// Replaces the servers that come from an account. A new bearer alone reconnects nothing.
    pub fn set_managed_servers(&self, servers: Vec<ManagedServer>) -> Result<()> {
        self.usable_engine()?.change_sources(|sources| sources.managed = servers);
        Ok(())
    }

    /// Stops everything as the master switch does, without touching the stored switch.
    pub fn set_suspended(&self, suspended: bool) -> Result<()> {
        self.usable_engine()?.change_sources(|sources| sources.suspended = suspended);
        tracing::info!(suspended, "the host was suspended or resumed");
        Ok(())
    }
}
