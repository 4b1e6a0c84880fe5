//! Which list of tools each reply gets: a fresh one, or the one that the chat is bound to.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::offer::{List, Offer, ToolSet};
use super::{Notice, NoticeKind, ReplyOptions};
use crate::catalog::OfferedTool;
use crate::{Format, HostOptions};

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

/// A chat's lists.
pub(super) struct Lists {
    format: Format,
    pinning: Pinning,
    pinned: Option<Arc<List>>,
    /// The list of the latest reply, until its last answer has been seen.
    unseen: Option<Arc<List>>,
    /// The next reply takes these over if nothing has changed, with all that has been built on them.
    last_tools: Arc<ToolSet>,
    last_list: Option<Arc<List>>,
}

/// What there is to make a reply's list from.
pub(super) struct Stock<'a> {
    pub(super) tools: Vec<Arc<OfferedTool>>,
    /// The names of all the chat's servers, if the tools of some are not among these.
    pub(super) incomplete: Option<Vec<String>>,
    pub(super) options: &'a ReplyOptions,
    pub(super) host: &'a HostOptions,
}

impl Lists {
    pub(super) fn new(format: Format, pinning: Pinning, pinned: Option<Arc<List>>) -> Self {
        let pinned = pinned.filter(|_| pinning != Pinning::Never);
        Self { format, pinning, pinned, unseen: None, last_tools: Arc::default(), last_list: None }
    }

    /// The list that the next reply would have to keep.
    pub(super) fn kept(&self) -> Option<&Arc<List>> {
        self.pinned.as_ref().or(self.unseen.as_ref())
    }

    /// Whether the next reply lists the same tools whatever its message says.
    pub(super) fn is_pinned(&self) -> bool {
        self.pinning == Pinning::FromTheStart || self.kept().is_some()
    }

    /// An answer to `list` holds reasoning, or was not seen whole.
    pub(super) fn bind_to(&mut self, list: &Arc<List>) {
        if self.pinning != Pinning::Never {
            self.pinned.get_or_insert_with(|| list.clone());
        }
    }

    /// A reply has had its last answer.
    pub(super) fn saw_last_answer(&mut self, list: &Arc<List>) {
        self.unseen.take_if(|unseen| Arc::ptr_eq(unseen, list));
    }

    pub(super) fn offer(&mut self, stock: Stock, notices: &mut Vec<Notice>) -> Offer {
        if !self.last_tools.is_same_as(&stock.tools) {
            self.last_tools = ToolSet::new(stock.tools.clone());
        }
        let list = match self.kept() {
            Some(kept) => kept.clone(),
            None => self.fresh_list(&stock),
        };
        if list.search.is_none() && !Arc::ptr_eq(&list.tools, &self.last_tools) {
            notices.extend(waiting_changes(&list, &stock.tools));
        }
        let searchable = if list.search.is_some() { self.last_tools.clone() } else { Arc::default() };
        Offer { list, searchable }
    }

    /// A reply has begun with `list`.
    pub(super) fn hand_out(&mut self, list: &Arc<List>) {
        if self.is_pinned() {
            self.bind_to(list);
        } else if self.pinning == Pinning::OnceBound {
            self.unseen = Some(list.clone());
        }
    }

    fn fresh_list(&mut self, stock: &Stock) -> Arc<List> {
        // Through search, what such a list lacks stays within reach of later messages.
        let mut searched = stock.incomplete.clone().filter(|_| self.pinning != Pinning::Never).unwrap_or_default();
        let is_too_large = stock.is_too_large(self.format, !searched.is_empty());
        if is_too_large && searched.is_empty() {
            let servers: BTreeSet<_> = stock.tools.iter().map(|tool| &tool.server).collect();
            searched.extend(servers.into_iter().cloned());
        }
        let is_unchanged = |last: &Arc<List>| {
            last.searched_servers == searched
                && if is_too_large { last.tools.all.is_empty() } else { Arc::ptr_eq(&last.tools, &self.last_tools) }
        };
        let list = self.last_list.take().filter(is_unchanged).unwrap_or_else(|| {
            let listed = if is_too_large { Arc::default() } else { self.last_tools.clone() };
            Arc::new(List::new(self.format, listed, searched))
        });
        self.last_list.insert(list).clone()
    }
}

impl Stock<'_> {
    /// Whether the provider or the app's budget cannot take the whole list.
    fn is_too_large(&self, format: Format, has_search: bool) -> bool {
        let count = self.tools.len() + self.options.app_tools.len() + if has_search { 2 } else { 0 };
        let bytes = self.tools.iter().map(|tool| tool.definition.json.as_str().len() + 1).sum::<usize>() + 1;
        let is_too_many = self.options.max_tools.or(format.max_tools()).is_some_and(|limit| count > limit);
        !self.tools.is_empty()
            && (is_too_many || bytes > self.options.max_tool_bytes.unwrap_or(self.host.max_tool_bytes))
    }
}

fn waiting_changes(pinned: &List, current: &[Arc<OfferedTool>]) -> Vec<Notice> {
    if pinned.tools.is_same_as(current) {
        return Vec::new();
    }
    let known: HashSet<_> = pinned.tools.all.iter().map(|tool| &tool.definition.json).collect();
    let changed = current.iter().filter(|tool| !known.contains(&tool.definition.json));
    let servers: BTreeSet<_> = changed.map(|tool| tool.server.as_str()).collect();
    let phrase = "its new or changed tools wait for a new chat, because this one has to keep its list";
    servers.into_iter().map(|server| Notice::about(NoticeKind::Pinned, server, phrase)).collect()
}
