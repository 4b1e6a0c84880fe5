//! The tools that one reply offers: those in its list, and those that the model can search for.
//! `Chat` makes an offer, and `Dispatch` looks the model's calls up in it.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use crate::catalog::OfferedTool;
use crate::policy::nearest;
use crate::provider::{Definition, SearchIndex, clipped, search, tool_list};
use crate::{Format, Json};

const LONGEST_QUOTED_NAME: usize = 300;
const MOST_SUGGESTIONS: usize = 3;
/// In tools times bytes of the query. A larger search goes to a blocking thread.
const LARGEST_QUICK_SEARCH: usize = 200_000;

#[derive(Clone)]
pub(super) struct Offer {
    pub(super) list: Arc<ToolList>,
    /// Empty unless the list has the search tools.
    pub(super) searchable: Arc<ToolSet>,
}

/// What the provider gets.
pub(super) struct ToolList {
    pub(super) tools: Arc<ToolSet>,
    pub(super) search: Option<[Definition; 2]>,
    /// The servers that the search tools name.
    pub(super) searched_servers: Vec<String>,
    pub(super) json: Json,
}

/// Tools, with tables for finding them that are built on first use.
#[derive(Default)]
pub(super) struct ToolSet {
    pub(super) all: Vec<Arc<OfferedTool>>,
    places: OnceLock<HashMap<String, usize>>,
    index: OnceLock<SearchIndex>,
}

impl Offer {
    pub(super) fn empty(format: Format) -> Self {
        Self { list: Arc::new(ToolList::new(format, Arc::default(), Vec::new())), searchable: Arc::default() }
    }

    /// For a call by name. Models also call what they found that way. `Err` is a message for the model.
    pub(super) fn listed_tool(&self, name: &str) -> Result<&Arc<OfferedTool>, String> {
        self.list.tools.get(name).or_else(|| self.searchable.get(name)).ok_or_else(|| self.unknown(name))
    }

    /// For a call through tool search, which shows a tool as it is now and not as a pinned list has it.
    pub(super) fn found_tool(&self, name: &str) -> Result<&Arc<OfferedTool>, String> {
        match self.searchable.get(name) {
            Some(tool) => Ok(tool),
            None => self.listed_tool(name),
        }
    }

    fn unknown(&self, name: &str) -> String {
        let tools = || self.list.tools.all.iter().chain(&self.searchable.all);
        // Models leave out the server, or join it in their own way.
        let is_own_name = |tool: &&Arc<OfferedTool>| {
            name.strip_suffix(tool.tool.name()).is_some_and(|rest| rest.is_empty() || rest.ends_with(['.', '/', ':']))
        };
        let mut likely: Vec<_> = tools().filter(is_own_name).map(|tool| tool.definition.name.as_str()).collect();
        likely.sort_unstable();
        likely.dedup();
        likely.truncate(MOST_SUGGESTIONS);
        if likely.is_empty() {
            likely.extend(nearest(name, tools().map(|tool| tool.definition.name.as_str())));
        }
        let name = clipped(name, LONGEST_QUOTED_NAME);
        if likely.is_empty() {
            format!("There is no tool `{name}`. Use only the tools that you were given.")
        } else {
            format!("There is no tool `{name}`. Did you mean `{}`?", likely.join("` or `"))
        }
    }
}

impl ToolList {
    /// It has the search tools if there are `searched_servers`.
    pub(super) fn new(format: Format, tools: Arc<ToolSet>, searched_servers: Vec<String>) -> Self {
        let search = (!searched_servers.is_empty()).then(|| search::definitions(format, &searched_servers));
        let mut list = Self { tools, search, searched_servers, json: Json::NULL };
        list.json = tool_list(format, list.definitions().map(|definition| &definition.json));
        list
    }

    pub(super) fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.tools.all.iter().map(|tool| &tool.definition).chain(self.search.iter().flatten())
    }
}

impl ToolSet {
    pub(super) fn new(all: Vec<Arc<OfferedTool>>) -> Arc<Self> {
        Arc::new(Self { all, ..Self::default() })
    }

    pub(super) fn is_same_as(&self, tools: &[Arc<OfferedTool>]) -> bool {
        self.all.iter().map(Arc::as_ptr).eq(tools.iter().map(Arc::as_ptr))
    }

    fn get(&self, name: &str) -> Option<&Arc<OfferedTool>> {
        let places =
            || self.all.iter().enumerate().map(|(place, tool)| (tool.definition.name.clone(), place)).collect();
        self.places.get_or_init(places).get(name).map(|place| &self.all[*place])
    }

    pub(super) fn is_quick_to_search(&self, query: &str) -> bool {
        self.index.get().is_some() && self.all.len() * query.len() <= LARGEST_QUICK_SEARCH
    }

    /// The best matches that `accept` lets through. The first search builds the index, so it blocks.
    pub(super) fn find(&self, query: &str, limit: usize, accept: impl Fn(&OfferedTool) -> bool) -> Vec<&Definition> {
        let index = self.index.get_or_init(|| SearchIndex::new(self.all.iter().map(|tool| &tool.definition)));
        let ranked = index.find(query, self.all.len()).into_iter().map(|place| &self.all[place]);
        ranked.filter(|tool| accept(tool)).take(limit).map(|tool| &tool.definition).collect()
    }
}
