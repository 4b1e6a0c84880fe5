//! `list`

use std::collections::HashMap;

use console::Style;
use serde_json::json;
use toolberth::ServerStatus;

use super::Context;
use crate::outcome::{Outcome, respelled};
use crate::table::Cell;
use crate::{output, table};

impl Context<'_> {
    pub(super) fn list(&self) -> Outcome {
        let status = self.host.status()?;
        if self.global.json {
            return output::json(&status);
        }
        let targets = self.targets()?;
        let rows = status.servers.iter().map(|server| {
            [
                Cell::from(&server.name),
                state(server),
                json!(server.trust).as_str().unwrap_or_default().into(),
                targets.get(&server.name).map_or("", String::as_str).into(),
            ]
        });
        table::print(["NAME", "STATE", "TRUST", "COMMAND OR ADDRESS"], rows)?;
        for server in &status.servers {
            for problem in &server.problems {
                output::note(&format!("`{}`: {}", server.name, respelled(&problem.message, Some(&server.name))));
            }
        }
        self.say_if_empty();
        self.note_if_off()
    }

    /// What each server runs or reaches, without its secrets, by name.
    fn targets(&self) -> Outcome<HashMap<String, String>> {
        let Some(report) = self.explain_config()? else {
            let rows = self.host.servers()?.into_iter().map(|server| server.row.with_secrets_apart());
            return Ok(rows
                .map(|row| (row.name.unwrap_or_default(), output::target(row.command, row.args, row.url)))
                .collect());
        };
        let servers = report.servers.into_iter();
        Ok(servers
            .map(|server| (server.name, output::target(server.command, server.args.unwrap_or_default(), server.url)))
            .collect())
    }
}

/// This process has started nothing, so a connection's state would always read "stopped".
fn state(server: &ServerStatus) -> Cell {
    match (server.enabled, server.problems.is_empty()) {
        (false, _) => Cell::styled("off", Style::new().dim()),
        (true, false) => Cell::styled("problem", Style::new().red()),
        (true, true) => Cell::styled("on", Style::new().green()),
    }
}
