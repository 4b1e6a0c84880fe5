//! A server's tools at one moment. `pool` makes a catalog from each listing, and `chat` offers it to a model.

pub(crate) mod disk;
mod rendered;

use std::collections::{HashMap, hash_map};
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use parking_lot::Mutex;
pub(crate) use rendered::{OfferedTool, Rendered};

use crate::operation::MOST_BYTES_IN_PLACE;
use crate::secrets::ModelMask;
use crate::words::Phrase;
use crate::{Format, Json, Object, Tool, words};

/// A server's tools, in its own order. Clones share one list, which never changes.
#[derive(Clone)]
pub struct Catalog(Arc<Snapshot>);

/// A rendering, and the latest mask that it is known to be right for.
type MaskedRendering = (ModelMask, Arc<Rendered>);

struct Snapshot {
    tools: Vec<Tool>,
    places: HashMap<String, usize>,
    notices: Vec<Phrase>,
    rendered: [Mutex<Option<MaskedRendering>>; Format::COUNT],
}

impl Catalog {
    /// A bad entry is left out, with a notice. `objection` says why a tool must be left out.
    pub(crate) fn new(entries: Vec<Option<Object>>, objection: impl Fn(&Tool) -> Option<&'static str>) -> Self {
        let mut tools = Vec::with_capacity(entries.len());
        let mut places = HashMap::with_capacity(entries.len());
        let mut notices = Vec::new();
        let mut nameless = 0;
        for entry in entries {
            let Some(tool) = entry.and_then(Tool::read) else {
                nameless += 1;
                continue;
            };
            if let Some(reason) = objection(&tool) {
                notices.push(words::pool::tool_left_out(tool.name(), reason));
            } else if let hash_map::Entry::Vacant(place) = places.entry(tool.name().to_owned()) {
                // Only the first of a name counts, because a repeated page repeats its tools.
                place.insert(tools.len());
                tools.push(tool);
            }
        }
        if nameless > 0 {
            notices.push(words::pool::nameless_tools_left_out(nameless));
        }
        Self(Arc::new(Snapshot { tools, places, notices, rendered: Default::default() }))
    }

    /// The tool with the server's own `name`.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.0.places.get(name).map(|place| &self.0.tools[*place])
    }

    /// The same, or an error that suggests the nearest name.
    pub(crate) fn find(&self, name: &str) -> crate::Result<&Tool> {
        self.tool(name).ok_or_else(|| crate::Error::not_found("tool", name, self.iter().map(Tool::name)))
    }

    /// All definitions, as one JSON array.
    pub fn json(&self) -> Json {
        Json::array(&self.iter().map(Tool::json_with_schema).collect::<Vec<_>>())
    }

    /// What was left out.
    pub(crate) fn notices(&self) -> &[Phrase] {
        &self.0.notices
    }

    /// False while another thread renders, and for a first rendering with a `$ref`, which can make a schema large.
    pub(crate) fn is_quick_to_render(&self, format: Format, mask: &ModelMask) -> bool {
        let Some(known) = self.0.rendered[format as usize].try_lock() else { return false };
        let texts = || self.iter().map(|tool| tool.json().as_str());
        let is_small = || texts().map(str::len).sum::<usize>() <= MOST_BYTES_IN_PLACE;
        match &*known {
            Some((old, _)) => old.is_same(mask) || is_small(),
            None => is_small() && !texts().any(|text| text.contains("$ref")),
        }
    }

    /// Done once for each format, and again only if a new credential turns out to be in it. A catalog belongs to one
    /// server of one host, so the last three arguments never differ.
    pub(crate) fn rendered(
        &self,
        format: Format,
        mask: &ModelMask,
        prefix: &str,
        server_id: &str,
        server: &str,
    ) -> Arc<Rendered> {
        let mut known = self.0.rendered[format as usize].lock();
        let still_holds = |(old, rendered): &MaskedRendering| {
            old.is_same(mask) || !rendered.tools.iter().any(|offered| mask.finds_any_in(offered.tool.json().as_str()))
        };
        let rendered = match known.take().filter(still_holds) {
            Some((_, rendered)) => rendered,
            None => Arc::new(Rendered::new(self, format, mask, prefix, server_id, server)),
        };
        *known = Some((mask.clone(), rendered.clone()));
        rendered
    }
}

impl Deref for Catalog {
    type Target = [Tool];

    fn deref(&self) -> &[Tool] {
        &self.0.tools
    }
}

impl<'a> IntoIterator for &'a Catalog {
    type Item = &'a Tool;
    type IntoIter = std::slice::Iter<'a, Tool>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl PartialEq for Catalog {
    fn eq(&self, other: &Self) -> bool {
        self.iter().map(Tool::json).eq(other.iter().map(Tool::json)) && self.notices() == other.notices()
    }
}

impl fmt::Debug for Catalog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(Tool::name)).finish()
    }
}
