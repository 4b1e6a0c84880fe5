//! Saving a chat, and reopening it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Chat;
use super::ledger::Entry;
use super::offer::Offer;
use super::selection::Selection;
use crate::catalog::OfferedTool;
use crate::{CallRecord, CallState, Error, Format, Json, Result, Tool};

const VERSION: u64 = 1;

/// Grants are left out on purpose: they lapse.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    version: u64,
    pub(super) id: String,
    pub(super) format: Format,
    pub(super) selection: Selection,
    pub(super) pin_tools: bool,
    pinned: Option<Pinned>,
    records: Vec<CallRecord>,
}

/// JSON is held in strings here, so that no app's own encoder can change a byte of it.
#[derive(Serialize, Deserialize)]
struct Pinned {
    list: String,
    by_search: bool,
    tools: Vec<PinnedTool>,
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
        let offer = self.0.offer.lock().clone().filter(|_| self.0.pin_tools);
        Json::of(&Saved {
            version: VERSION,
            id: self.0.id.clone(),
            format: self.0.format,
            selection: self.0.selection.clone(),
            pin_tools: self.0.pin_tools,
            pinned: offer.map(|offer| Pinned {
                list: offer.json.to_string(),
                by_search: offer.search.is_some(),
                tools: offer.tools.iter().map(tool).collect(),
            }),
            records: self.records(),
        })
    }
}

impl Saved {
    pub(super) fn read(state: &Json) -> Result<Self> {
        if state
            .get("version")
            .and_then(|version| version.decode::<u64>().ok())
            .is_some_and(|version| version > VERSION)
        {
            return Err(Error::invalid("this chat was saved by a newer version").with_hint("Update the app."));
        }
        state
            .decode()
            .map_err(|error| error.map_cause(|cause| format!("`state` is not what `chat.state()` gave: {cause}")))
    }

    /// `None` also if the chat goes on with another provider, to which the old list means nothing.
    pub(super) fn pinned_offer(&self, format: Format) -> Option<Arc<Offer>> {
        let pinned = self.pinned.as_ref().filter(|_| format == self.format)?;
        let tool = |saved: &PinnedTool| {
            let tool = Tool::read(Json::parse(saved.definition.as_str()).ok()?.object()?)?;
            OfferedTool::new(format, &saved.name, &saved.server_id, &saved.server, &tool).ok()
        };
        let mut offer = Offer::new(format, pinned.tools.iter().filter_map(tool).collect(), pinned.by_search);
        // As it was sent, even if this version would render it otherwise.
        offer.json = Json::parse(pinned.list.as_str()).ok()?;
        Some(Arc::new(offer))
    }

    pub(super) fn into_records(self) -> Vec<Arc<Entry>> {
        let settled = |record: CallRecord| match record.state.is_final() {
            true => record,
            false => CallRecord { state: CallState::Cancelled, ..record },
        };
        self.records.into_iter().map(settled).map(Entry::new).collect()
    }
}
