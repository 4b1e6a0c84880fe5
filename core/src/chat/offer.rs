//! The tools that one reply offers, and how their catalogs are gathered.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use futures_util::future::join_all;

use super::{Notice, NoticeKind, ReplyOptions};
use crate::catalog::OfferedTool;
use crate::pool::Server;
use crate::provider::{Definition, Index, search, tool_list};
use crate::{Error, ErrorKind, Format, HostOptions, Json, Result, State};

pub(super) struct Offer {
    /// Every tool that may be called, whether it is listed or has to be searched for.
    pub(super) tools: Vec<Arc<OfferedTool>>,
    /// What the provider gets.
    pub(super) json: Json,
    /// The two tools that stand in for all the others.
    pub(super) search: Option<[Definition; 2]>,
    places: OnceLock<HashMap<String, usize>>,
    index: OnceLock<Index>,
}

impl Offer {
    pub(super) fn new(format: Format, tools: Vec<Arc<OfferedTool>>, by_search: bool) -> Self {
        let search = by_search.then(|| {
            let mut servers: Vec<_> = tools.iter().map(|tool| tool.server.as_str()).collect();
            servers.dedup();
            search::definitions(format, &servers)
        });
        let mut offer = Self { tools, json: Json::NULL, search, places: OnceLock::new(), index: OnceLock::new() };
        offer.json = tool_list(format, offer.listed().map(|definition| &definition.json));
        offer
    }

    /// Whether the provider or the app's budget cannot take the whole list.
    pub(super) fn needs_search(format: Format, tools: &[Arc<OfferedTool>], options: &ReplyOptions) -> bool {
        let count = tools.len() + options.app_tools.len();
        let bytes = || tools.iter().map(|tool| tool.definition.json.as_str().len() + 1).sum::<usize>() + 1;
        let too_many = options.max_tools.or(format.max_tools()).is_some_and(|limit| count > limit);
        !tools.is_empty() && (too_many || options.max_tool_bytes.is_some_and(|limit| bytes() > limit))
    }

    /// The definitions that the provider gets.
    pub(super) fn listed(&self) -> impl Iterator<Item = &Definition> {
        let direct = if self.search.is_some() { &[] } else { &self.tools[..] };
        direct.iter().map(|tool| &tool.definition).chain(self.search.iter().flatten())
    }

    pub(super) fn tool(&self, name: &str) -> Option<&Arc<OfferedTool>> {
        let places =
            || self.tools.iter().enumerate().map(|(place, tool)| (tool.definition.name.clone(), place)).collect();
        self.places.get_or_init(places).get(name).map(|place| &self.tools[*place])
    }

    /// The best matches that `accept` lets through. The first search builds the index, so it blocks.
    pub(super) fn find(&self, query: &str, limit: usize, accept: impl Fn(&OfferedTool) -> bool) -> Vec<&Definition> {
        let index = self.index.get_or_init(|| Index::new(self.tools.iter().map(|tool| &tool.definition)));
        let ranked = index.find(query, self.tools.len()).into_iter().map(|place| &self.tools[place]);
        ranked.filter(|tool| accept(tool)).take(limit).map(|tool| &tool.definition).collect()
    }
}

/// Waits for the cold catalogs side by side, for `warm_timeout` in all. Their servers carry on after that.
pub(super) async fn warm(servers: &[Arc<Server>], options: &HostOptions) {
    let cold: Vec<_> = servers.iter().filter(|server| server.known_tools().is_none()).map(Server::lease).collect();
    if !cold.is_empty() {
        _ = tokio::time::timeout(options.warm_timeout, join_all(cold)).await;
    }
}

/// The tools that are known now. With `strict`, a late or failed server is an error instead of a notice.
pub(super) fn gather(
    servers: &[Arc<Server>],
    format: Format,
    strict: bool,
    notices: &mut Vec<Notice>,
) -> Result<Vec<Arc<OfferedTool>>> {
    let mut tools = Vec::new();
    for server in servers {
        let (listed, options, catalog) = (server.listed(), &server.context.options, server.warm_tools());
        let trouble = match server.state() {
            (State::Failed | State::NeedsSignIn, Some(error)) => Some((NoticeKind::Failed, error)),
            _ if catalog.is_none() => {
                let cause =
                    format!("it did not list its tools within {:?}, so they are missing here", options.warm_timeout);
                let late = Error::new(ErrorKind::Timeout, cause)
                    .with_hint("It is still starting; wait, or raise `warm_timeout`.");
                Some((NoticeKind::Late, late.about(&listed.name)))
            }
            _ => None,
        };
        match trouble {
            Some((_, error)) if strict => return Err(error),
            Some((kind, error)) => notices.push(Notice::of_error(kind, &error)),
            None => {}
        }
        let Some(catalog) = catalog else { continue };
        let rendered = catalog.rendered(format, &options.tool_prefix, &listed.id, &listed.name);
        tools.extend(rendered.tools.iter().filter(|offered| listed.allows_tool(offered.tool.name())).cloned());
        let withheld = rendered.withheld.iter().filter(|(tool, _)| listed.allows_tool(tool));
        let phrases = withheld
            .map(|(tool, why)| format!("its tool `{tool}` is left out: {why}"))
            .chain(catalog.notices().iter().cloned());
        notices.extend(
            phrases.map(|phrase| Notice::about(NoticeKind::Withheld, &listed.name, server.context.excerpt(&phrase))),
        );
    }
    Ok(tools)
}
