//! `list`

use console::Style;
use serde_json::json;
use toolberth::ServerStatus;

use super::Context;
use crate::glossary::translated;
use crate::outcome::Outcome;
use crate::table::Cell;
use crate::{output, table};

impl Context<'_> {
    pub(super) fn list(&self) -> Outcome {
        let status = self.host.status()?;
        if self.global.json {
            return output::json(&status);
        }
        self.explain_config()?;
        let rows = status.servers.iter().map(|server| {
            [
                Cell::from(&server.name),
                state(server),
                json!(server.trust).as_str().unwrap_or_default().into(),
                output::command_line(&server.target).into(),
            ]
        });
        table::print(["NAME", "STATE", "TRUST", "COMMAND OR ADDRESS"], rows)?;
        for server in &status.servers {
            for problem in &server.problems {
                let message = translated(Some(&problem.code), &problem.message, Some(&server.name));
                output::note(&format!("`{}`: {message}", server.name));
            }
            remarks(server).for_each(|remark| output::note(&format!("`{}`: {remark}", server.name)));
        }
        self.say_if_empty();
        self.note_if_off()
    }
}

/// What the table cannot show.
fn remarks(server: &ServerStatus) -> impl Iterator<Item = String> {
    let answer = server.answer.as_ref().map(|answer| {
        let tools =
            if answer.whole_server { output::count(answer.tools.len(), "tool") } else { answer.tools.join(", ") };
        let name = output::command_line([server.name.as_str()]);
        format!("A person has allowed {tools} for good. `toolberth trust {name} ask` forgets that.")
    });
    let has_unknown_keys = !server.unknown_keys.is_empty() && server.problems.is_empty();
    let unknown = has_unknown_keys.then(|| format!("These keys change nothing: {}.", server.unknown_keys.join(", ")));
    answer.into_iter().chain(unknown)
}

/// This process has started nothing, so a connection's state would always read "stopped".
fn state(server: &ServerStatus) -> Cell {
    match (server.enabled, server.problems.is_empty()) {
        (false, _) => Cell::styled("off", Style::new().dim()),
        (true, false) => Cell::styled("problem", Style::new().red()),
        (true, true) if server.signed_in == Some(true) => Cell::styled("signed in", Style::new().green()),
        (true, true) => Cell::styled("on", Style::new().green()),
    }
}
