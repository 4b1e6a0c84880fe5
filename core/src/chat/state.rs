//! The stored form of a chat, which `Chat::state` writes and `Host::chat` reads.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Chat;
use super::ledger::record_to_save;
use super::offer::{ToolList, ToolSet};
use super::selection::Selection;
use crate::catalog::OfferedTool;
use crate::model::digest::fresh_id;
use crate::provider::SentImages;
use crate::{CallRecord, Format, Json, Mode, Result, Tool, words};

const VERSION: u64 = 2;

/// What the person allowed for the chat is left out on purpose, so that it lapses.
/// The fields with a default came with format 2.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedChat {
    version: u64,
    pub(super) id: String,
    pub(super) format: Format,
    pub(super) selection: Selection,
    pub(super) pin_tools: Option<bool>,
    #[serde(default)]
    pub(super) parallel: bool,
    pinned: Option<PinnedList>,
    pub(super) records: Vec<CallRecord>,
    #[serde(default)]
    pub(super) images: SentImages,
    #[serde(default)]
    pub(super) connections: BTreeMap<String, String>,
}

/// JSON is held in strings here, so that no app's own encoder can change a byte of it.
#[derive(Serialize, Deserialize)]
struct PinnedList {
    list: String,
    /// Those in the list.
    tools: Vec<PinnedTool>,
    /// Format 1 only: the list has just the search tools, and `tools` are those behind them.
    #[serde(default, skip_serializing)]
    by_search: bool,
    #[serde(default)]
    searched_servers: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct PinnedTool {
    name: String,
    server_id: String,
    server: String,
    definition: String,
}

impl Chat {
    /// What reopens this chat with its pinned list and its records.
    pub fn state(&self) -> Json {
        let tool = |offered: &Arc<OfferedTool>| PinnedTool {
            name: offered.definition.name.clone(),
            server_id: offered.server_id.clone(),
            server: offered.server.clone(),
            definition: offered.tool.json().to_string(),
        };
        let mask = self.engine().pool.mask();
        let kept = self.0.lists.lock().kept().cloned();
        Json::of(&SavedChat {
            version: VERSION,
            id: self.0.id.clone(),
            format: self.0.format,
            selection: self.0.selection.clone(),
            pin_tools: self.0.pin_tools,
            parallel: self.0.is_parallel,
            pinned: kept.map(|list| PinnedList {
                list: list.json.to_string(),
                by_search: false,
                tools: list.tools.all.iter().map(tool).collect(),
                searched_servers: list.searched_servers.clone(),
            }),
            records: self.records().into_iter().map(|record| record_to_save(record, &mask)).collect(),
            images: *self.0.sent_images.lock(),
            connections: self.0.connections_used.lock().clone(),
        })
    }
}

impl SavedChat {
    /// That of a new chat.
    pub(super) fn blank() -> Self {
        Self {
            version: VERSION,
            id: fresh_id(),
            format: Format::default(),
            selection: Selection::Direct { mode: Mode::default(), links: Vec::new() },
            pin_tools: None,
            parallel: false,
            pinned: None,
            records: Vec::new(),
            images: SentImages::default(),
            connections: BTreeMap::new(),
        }
    }

    pub(super) fn read(state: &Json) -> Result<Self> {
        let version = state.get("version").and_then(|version| version.decode::<u64>().ok());
        if version.is_some_and(|version| version > VERSION) {
            return Err(words::chat::state_too_new());
        }
        state.decode().map_err(|error| error.within(|cause| words::chat::state_unreadable(cause)))
    }

    /// `None` also if the chat goes on with another provider, to which the old list means nothing.
    pub(super) fn pinned_list(&self, format: Format) -> Option<Arc<ToolList>> {
        if format != self.format {
            return None;
        }
        let pinned = self.pinned.as_ref()?;
        let tool = |saved: &PinnedTool| {
            let tool = saved.restore(format);
            if tool.is_none() {
                tracing::warn!(server = %saved.server, "a pinned tool of a saved chat could not be restored");
            }
            tool
        };
        let mut list = if pinned.by_search {
            let servers: BTreeSet<_> = pinned.tools.iter().map(|tool| tool.server.clone()).collect();
            ToolList::new(format, Arc::default(), servers.into_iter().collect())
        } else {
            ToolList::new(
                format,
                ToolSet::new(pinned.tools.iter().filter_map(tool).collect()),
                pinned.searched_servers.clone(),
            )
        };
        // As it was sent, even if this version would render it otherwise.
        let Ok(json) = Json::parse(pinned.list.as_str()) else {
            tracing::warn!(chat = self.id, "the pinned list of a saved chat is not JSON, so it gets a new one");
            return None;
        };
        list.json = json;
        Some(Arc::new(list))
    }
}

impl PinnedTool {
    fn restore(&self, format: Format) -> Option<Arc<OfferedTool>> {
        let tool = Tool::read(Json::parse(self.definition.as_str()).ok()?.object()?)?;
        OfferedTool::new(format, &self.name, &self.server_id, &self.server, &tool, 1).ok()
    }
}
