//! Gathering the tools of a reply's servers, with a notice for whatever is missing.

use std::sync::Arc;

use futures_util::future::join_all;

use super::{Notice, NoticeKind};
use crate::catalog::{Catalog, OfferedTool};
use crate::policy::{ToolPatterns, nearest};
use crate::pool::Server;
use crate::settings::Listed;
use crate::{Error, ErrorKind, Format, Result, Tool};

/// Waits for the cold catalogs side by side.
pub(super) async fn warm(servers: &[Arc<Server>]) {
    join_all(servers.iter().filter(|server| server.is_worth_waiting_for()).map(Server::warm_up)).await;
}

#[derive(Default)]
pub(super) struct Gathered {
    pub(super) tools: Vec<Arc<OfferedTool>>,
    /// How many servers have given theirs.
    pub(super) known_servers: usize,
}

/// The tools that are known now. With `strict`, a late or failed server is an error instead of a notice.
pub(super) fn gather(
    servers: &[Arc<Server>],
    format: Format,
    strict: bool,
    notices: &mut Vec<Notice>,
) -> Result<Gathered> {
    let mut gathered = Gathered::default();
    for server in servers {
        let (listed, catalog) = (server.listed(), server.warm_tools());
        if let Some((kind, error)) = trouble(server, catalog.is_some()) {
            if catalog.is_none() && kind == NoticeKind::Failed {
                server.retry_in_background();
            }
            if strict {
                return Err(error);
            }
            notices.push(Notice::of_error(kind, &error));
        }
        let Some(catalog) = catalog else { continue };
        let rendered = server.rendered(&catalog, format);
        gathered.known_servers += 1;
        gathered.tools.extend(rendered.tools.iter().filter(|offered| listed.allows_tool(offered.tool.name())).cloned());
        let remarks = rendered.remarks.iter().filter(|(tool, _)| listed.allows_tool(tool));
        let phrases = remarks
            .map(|(tool, remark)| format!("its tool `{tool}` {remark}"))
            .chain(catalog.notices().iter().cloned());
        notices.extend(
            phrases.map(|phrase| Notice::about(NoticeKind::Withheld, &listed.name, server.context.excerpt(&phrase))),
        );
        notices.extend(unmatched_entries(&listed, &catalog));
    }
    Ok(gathered)
}

fn trouble(server: &Server, has_catalog: bool) -> Option<(NoticeKind, Error)> {
    match server.failure() {
        Some(error) => Some((NoticeKind::Failed, error)),
        None if has_catalog => None,
        None => {
            let limit = server.context.options.warm_timeout;
            let late = Error::new(
                ErrorKind::Timeout,
                format!("it did not list its tools within {limit:?}, so they are missing here"),
            )
            .with_hint("It is still starting; wait, or raise `warm_timeout`.");
            Some((NoticeKind::Late, late.about(&server.context.name)))
        }
    }
}

/// A mistyped entry in `disabled_tools` would leave the tool on offer without a word.
fn unmatched_entries(listed: &Listed, catalog: &Catalog) -> impl Iterator<Item = Notice> {
    let is_matched = |entry: &String| {
        catalog.tool(entry).is_some()
            || entry.contains('*') && {
                let pattern = ToolPatterns::new([entry]);
                catalog.iter().any(|tool| pattern.matches(tool.name()))
            }
    };
    listed.tool_entries().filter(move |(_, entry)| !is_matched(entry)).map(|(field, entry)| {
        // People also write the name that the model sees.
        let own_name = entry.split_once("__").map_or(entry.as_str(), |(_, tool)| tool);
        let advice =
            nearest(own_name, catalog.iter().map(Tool::name)).map(|likely| format!(" Did you mean `{likely}`?"));
        let phrase = format!("`{entry}` in `{field}` matches none of its tools.{}", advice.unwrap_or_default());
        Notice::about(NoticeKind::Unmatched, &listed.name, phrase)
    })
}
