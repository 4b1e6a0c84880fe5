//! Chooses the list of tools for each reply of a `Chat`: a fresh one, or the one that the chat has pinned.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::offer::{Offer, ToolList, ToolSet};
use super::{Notice, NoticeKind, ReplyOptions};
use crate::catalog::OfferedTool;
use crate::{Format, HostOptions, words};

/// When a chat begins to keep its list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pinning {
    Never,
    FromTheStart,
    /// From the first answer that holds reasoning, or may hold some that we did not see.
    OnceBound,
}

impl Pinning {
    pub(super) fn of(pin_tools: Option<bool>, format: Format) -> Self {
        match pin_tools {
            Some(true) => Self::FromTheStart,
            None if format.binds_reasoning_to_tools() => Self::OnceBound,
            Some(false) | None => Self::Never,
        }
    }
}

/// The lists of tools that a chat remembers from one reply to the next.
pub(super) struct RememberedLists {
    format: Format,
    pinning: Pinning,
    pinned: Option<Arc<ToolList>>,
    /// The list of the latest reply, until its last answer has been seen. That answer may bind the chat to it.
    unseen: Option<Arc<ToolList>>,
    /// The next reply reuses these two if no tool has changed, which saves building the text and the search index.
    last_tools: Arc<ToolSet>,
    last_list: Option<Arc<ToolList>>,
}

/// What there is to make a reply's list from.
pub(super) struct AvailableTools<'a> {
    pub(super) tools: Vec<Arc<OfferedTool>>,
    /// The names of all the chat's servers, if the tools of some are not among these.
    pub(super) incomplete: Option<Vec<String>>,
    pub(super) options: &'a ReplyOptions,
    pub(super) host: &'a HostOptions,
}

impl RememberedLists {
    pub(super) fn new(format: Format, pinning: Pinning, pinned: Option<Arc<ToolList>>) -> Self {
        let pinned = if pinning == Pinning::Never { None } else { pinned };
        Self { format, pinning, pinned, unseen: None, last_tools: Arc::default(), last_list: None }
    }

    /// The list that the next reply would have to keep.
    pub(super) fn kept(&self) -> Option<&Arc<ToolList>> {
        self.pinned.as_ref().or(self.unseen.as_ref())
    }

    /// Whether the next reply lists the same tools whatever its message says.
    pub(super) fn is_pinned(&self) -> bool {
        self.pinning == Pinning::FromTheStart || self.kept().is_some()
    }

    /// An answer to `list` holds reasoning, or was not seen whole.
    pub(super) fn bind_to(&mut self, list: &Arc<ToolList>) {
        if self.pinning != Pinning::Never && self.pinned.is_none() {
            tracing::debug!(tools = list.tools.all.len(), "a chat keeps its list of tools from now on");
            self.pinned = Some(list.clone());
        }
    }

    /// A reply has had its last answer.
    pub(super) fn saw_last_answer(&mut self, list: &Arc<ToolList>) {
        self.unseen.take_if(|unseen| Arc::ptr_eq(unseen, list));
    }

    pub(super) fn offer(&mut self, available: AvailableTools, notices: &mut Vec<Notice>) -> Offer {
        if !self.last_tools.is_same_as(&available.tools) {
            self.last_tools = ToolSet::new(available.tools.clone());
        }
        let list = match self.kept() {
            Some(kept) => kept.clone(),
            None => self.fresh_list(&available),
        };
        if list.search.is_none() && !Arc::ptr_eq(&list.tools, &self.last_tools) {
            notices.extend(waiting_changes(&list, &available.tools));
        }
        let searchable = if list.search.is_some() { self.last_tools.clone() } else { Arc::default() };
        Offer { list, searchable }
    }

    /// A reply has begun with `list`.
    pub(super) fn hand_out(&mut self, list: &Arc<ToolList>) {
        if self.is_pinned() {
            self.bind_to(list);
        } else if self.pinning == Pinning::OnceBound {
            self.unseen = Some(list.clone());
        }
    }

    fn fresh_list(&mut self, available: &AvailableTools) -> Arc<ToolList> {
        // A list that may be pinned while tools are missing gets tool search, so that later messages can reach them.
        let mut searched = match &available.incomplete {
            Some(servers) if self.pinning != Pinning::Never => servers.clone(),
            _ => Vec::new(),
        };
        let is_too_large = available.is_too_large(self.format, !searched.is_empty());
        if is_too_large && searched.is_empty() {
            let servers: BTreeSet<_> = available.tools.iter().map(|tool| &tool.server).collect();
            searched.extend(servers.into_iter().cloned());
        }
        if let Some(last) = &self.last_list {
            let has_same_tools =
                if is_too_large { last.tools.all.is_empty() } else { Arc::ptr_eq(&last.tools, &self.last_tools) };
            if has_same_tools && last.searched_servers == searched {
                return last.clone();
            }
        }
        tracing::debug!(tools = available.tools.len(), is_too_large, "a new list of tools is made");
        let listed = if is_too_large { Arc::default() } else { self.last_tools.clone() };
        let list = Arc::new(ToolList::new(self.format, listed, searched));
        self.last_list = Some(list.clone());
        list
    }
}

impl AvailableTools<'_> {
    /// Whether the provider or the app's budget cannot take the whole list.
    fn is_too_large(&self, format: Format, has_search: bool) -> bool {
        let count = self.tools.len() + self.options.app_tools.len() + if has_search { 2 } else { 0 };
        let bytes = self.tools.iter().map(|tool| tool.definition.json.as_str().len() + 1).sum::<usize>() + 1;
        let is_too_many = self.options.max_tools.or(format.max_tools()).is_some_and(|limit| count > limit);
        !self.tools.is_empty()
            && (is_too_many || bytes > self.options.max_tool_bytes.unwrap_or(self.host.max_tool_bytes))
    }
}

/// A notice for each server with tools that the pinned list lacks.
fn waiting_changes(pinned: &ToolList, current: &[Arc<OfferedTool>]) -> Vec<Notice> {
    if pinned.tools.is_same_as(current) {
        return Vec::new();
    }
    let known: HashSet<_> = pinned.tools.all.iter().map(|tool| &tool.definition.json).collect();
    let changed = current.iter().filter(|tool| !known.contains(&tool.definition.json));
    let servers: BTreeSet<_> = changed.map(|tool| tool.server.as_str()).collect();
    servers.into_iter().map(|server| Notice::about(NoticeKind::Pinned, server, words::chat::changes_wait())).collect()
}
