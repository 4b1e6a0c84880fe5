//! `tools`

use std::collections::HashMap;

use toolberth::{Catalog, ChatOptions, Format, Json, Notice, NoticeKind, Operation, Tool, ToolCost};

use super::Context;
use crate::args::Tools;
use crate::glossary::translated;
use crate::outcome::{Outcome, Stop};
use crate::table::Cell;
use crate::{output, table, waiting};

impl Context<'_> {
    pub(super) fn tools(&self, tools: &Tools) -> Outcome {
        let enabled = || {
            Ok(self
                .host
                .status()?
                .servers
                .into_iter()
                .filter(|server| server.enabled)
                .map(|server| server.name)
                .collect())
        };
        let names: Vec<_> = tools.name.clone().map_or_else(enabled, |name| Outcome::Ok(vec![name]))?;
        let refreshed =
            if tools.refresh { side_by_side(&names, |name| self.host.refresh_tools(name))? } else { vec![] };
        match (tools.format, &tools.name) {
            (None, None) => self.costs(&names, refreshed),
            _ if let Some(Err(error)) = refreshed.into_iter().find(Result::is_err) => Err(error.into()),
            (Some(format), _) => self.as_offered(names, format),
            (None, Some(name)) => self.describe(name),
        }
    }

    fn as_offered(&self, names: Vec<String>, format: Format) -> Outcome {
        // No call is made, so nobody is missing to approve one.
        let options = ChatOptions { approver: true, ..ChatOptions::new(format).servers(names) };
        let reply = waiting::wait("Listing the tools", self.host.chat(options)?.reply(""))??;
        output::json(reply.tools())?;
        let notices = reply.notices();
        for notice in &notices {
            let hint_code = notice.parameters.get("hint_code").map(String::as_str);
            output::note(&translated(hint_code, &notice.message, notice.server.as_deref()));
        }
        let is_short =
            |notice: &Notice| matches!(notice.kind, NoticeKind::Skipped | NoticeKind::Late | NoticeKind::Failed);
        if notices.iter().any(is_short) || !self.host.status()?.enabled { Err(Stop::Reported) } else { Ok(()) }
    }

    fn describe(&self, name: &str) -> Outcome {
        let label = format!("Listing the tools of {name}");
        let catalog = waiting::wait(&label, self.host.list_tools(name))??;
        if self.global.json {
            return output::json(&catalog.json());
        }
        let rows = catalog.iter().map(|tool| [tool.name().into(), summary(tool).into()]);
        table::print(["TOOL", "DESCRIPTION (ARGUMENTS)"], rows)?;
        let ToolCost { tool_count, tokens, .. } = waiting::wait(&label, self.host.tool_cost(name, Format::default()))??;
        output::say(format!(
            "A model gets {}: about {tokens} tokens in each request.",
            output::count(tool_count, "tool")
        ));
        Ok(())
    }

    fn costs(&self, names: &[String], refreshed: Vec<toolberth::Result<Catalog>>) -> Outcome {
        let failures: HashMap<_, _> =
            names.iter().zip(refreshed).filter_map(|(name, list)| Some((name.as_str(), list.err()?))).collect();
        let costs = side_by_side(names, |name| match failures.get(name) {
            Some(error) => Operation::ready(Err(error.clone())),
            None => self.host.tool_cost(name, Format::default()),
        })?;
        let servers = names.iter().zip(&costs);
        if self.global.json {
            let servers = servers.map(
                |(name, cost)| output::object!("name": name, "cost": cost.as_ref().ok(), "error": cost.as_ref().err()),
            );
            output::json(&output::object!("servers": servers.collect::<Vec<_>>()))?;
        } else {
            let rows = servers.map(|(name, cost)| match cost {
                Ok(cost) => [Cell::from(name), cost.tool_count.to_string().into(), format!("~{}", cost.tokens).into()],
                Err(_) => [name, "?", "?"].map(Cell::from),
            });
            table::print(["NAME", "TOOLS", "TOKENS"], rows)?;
            costs.iter().filter_map(|cost| cost.as_ref().err()).for_each(output::error);
            let total: usize = costs.iter().flatten().map(|cost| cost.tokens).sum();
            if total > 0 {
                output::say(format!(
                    "About {total} tokens in each request. See a server's tools with `toolberth tools NAME`."
                ));
            }
            self.say_if_empty();
        }
        if costs.iter().any(Result::is_err) { Err(Stop::Reported) } else { Ok(()) }
    }
}

fn side_by_side<T: Send + 'static>(
    names: &[String],
    start: impl Fn(&str) -> Operation<T>,
) -> Outcome<Vec<toolberth::Result<T>>> {
    let started: Vec<_> = names.iter().map(|name| (format!("Listing the tools of {name}"), start(name))).collect();
    started.into_iter().map(|(label, operation)| waiting::wait(&label, operation)).collect()
}

/// The first line of the description, and the arguments with `?` after the optional ones.
fn summary(tool: &Tool) -> String {
    let schema = tool.input_schema();
    let required = schema.get("required").map(|names| names.elements()).unwrap_or_default();
    let is_required = |name: &str| required.iter().filter_map(Json::string).any(|required| required == name);
    let properties = schema.get("properties").and_then(|properties| properties.object());
    let names = properties.iter().flat_map(|properties| properties.members());
    let names: Vec<_> = names.map(|(name, _)| format!("{name}{}", if is_required(&name) { "" } else { "?" })).collect();
    let description = tool.description().or_else(|| tool.title()).unwrap_or_default();
    let first_line = description.trim().lines().next().unwrap_or_default();
    if names.is_empty() { first_line.into() } else { format!("{first_line} ({})", names.join(", ")) }
}
