//! Collects the tools of a reply's servers for `Chat::offer`, with a notice for whatever is missing.

use std::sync::Arc;

use futures_util::future::join_all;

use super::{Notice, NoticeKind};
use crate::catalog::{Catalog, OfferedTool};
use crate::policy::{ToolPatterns, nearest};
use crate::pool::Server;
use crate::settings::Listed;
use crate::{Error, Format, Result, Tool, words};

/// Waits, side by side, for the servers whose tools are not known yet.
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
        let listed = server.listed();
        let catalog = server.warm_tools();
        if let Some((kind, error)) = trouble(server, catalog.is_some()) {
            tracing::debug!(server = %listed.name, %error, "a server of a reply is late or has failed");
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
        for phrase in remarks.map(|(_, remark)| remark).chain(catalog.notices()) {
            let phrase = phrase.clone().masked(|text| server.context.excerpt(text));
            notices.push(Notice::about(NoticeKind::Withheld, &listed.name, phrase));
        }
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
            let late = words::chat::tools_late(format!("{limit:?}"));
            Some((NoticeKind::Late, late.about(&server.context.name)))
        }
    }
}

fn matches_any(entry: &String, catalog: &Catalog) -> bool {
    if !entry.contains('*') {
        return catalog.tool(entry).is_some();
    }
    let pattern = ToolPatterns::new([entry]);
    catalog.iter().any(|tool| pattern.matches(tool.name()))
}

/// A mistyped entry in `disabled_tools` would leave the tool on offer without a word.
fn unmatched_entries(listed: &Listed, catalog: &Catalog) -> impl Iterator<Item = Notice> {
    listed.tool_entries().filter(move |(_, entry)| !matches_any(entry, catalog)).map(|(field, entry)| {
        // People also write the name that the model sees.
        let own_name = entry.split_once("__").map_or(entry.as_str(), |(_, tool)| tool);
        let phrase = match nearest(own_name, catalog.iter().map(Tool::name)) {
            Some(nearest) => words::chat::mistyped_entry(entry, field, nearest),
            None => words::chat::unmatched_entry(entry, field),
        };
        Notice::about(NoticeKind::Unmatched, &listed.name, phrase)
    })
}
