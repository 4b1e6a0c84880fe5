//! `test` and `doctor`

use console::Style;
use serde::Serialize;
use toolberth::{Error, ErrorKind, ServerInfo};

use super::Context;
use crate::outcome::{Outcome, Stop};
use crate::table::Cell;
use crate::{output, table, waiting};

#[derive(Serialize)]
struct Finding {
    name: String,
    enabled: bool,
    info: Option<ServerInfo>,
    error: Option<Error>,
}

impl Context<'_> {
    pub(super) fn test(&self, name: &str) -> Outcome {
        let info = waiting::wait(&format!("Testing {name}"), self.host.test_server(name))??;
        if self.global.json {
            output::json(&info)
        } else {
            output::text(&output::line(&format!("{name}: {}", summary(&info))))
        }
    }

    pub(super) fn doctor(&self) -> Outcome {
        self.explain_config()?;
        let servers = self.host.status()?.servers;
        let tests: Vec<_> =
            servers.iter().map(|server| server.enabled.then(|| self.host.test_server(&*server.id))).collect();
        let mut findings = Vec::new();
        for (server, test) in servers.into_iter().zip(tests) {
            let (info, error) =
                match test.map(|test| waiting::wait(&format!("Testing {}", server.name), test)).transpose()? {
                    // The master switch is the one fault of them all.
                    Some(Err(error)) if error.kind() == ErrorKind::Disabled => return Err(error.into()),
                    Some(Err(error)) => (None, Some(error)),
                    tested => (tested.and_then(Result::ok), None),
                };
            findings.push(Finding { name: server.name, enabled: server.enabled, info, error });
        }
        if self.global.json {
            output::json(&output::object!("servers": findings))?;
        } else {
            table::print(["NAME", "RESULT", "DETAIL"], findings.iter().map(row))?;
            for error in findings.iter().flat_map(|finding| &finding.error) {
                output::say("");
                output::error(error);
            }
            self.say_if_empty();
        }
        if findings.iter().any(|finding| finding.error.is_some()) { Err(Stop::Reported) } else { Ok(()) }
    }
}

fn row(finding: &Finding) -> [Cell; 3] {
    let (result, style, detail) = match (&finding.info, &finding.error) {
        (Some(info), _) => ("ok", Style::new().green(), summary(info)),
        (_, Some(error)) => ("failed", Style::new().red(), headline(error)),
        _ => ("off", Style::new().dim(), String::new()),
    };
    [Cell::from(&finding.name), Cell::styled(result, style), detail.into()]
}

/// The whole of it follows the table.
fn headline(error: &Error) -> String {
    let first_line = error.cause().lines().next().unwrap_or_default();
    console::truncate_str(first_line.split(". ").next().unwrap_or_default(), 60, "…").into_owned()
}

fn summary(info: &ServerInfo) -> String {
    let software: Vec<_> = info.server_name.iter().chain(&info.server_version).map(String::as_str).collect();
    let parts = [output::count(info.tool_count, "tool"), format!("MCP {}", info.protocol_version), software.join(" ")];
    parts.join(", ").trim_end_matches(", ").into()
}
