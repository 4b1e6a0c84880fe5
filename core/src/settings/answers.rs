//! The servers that a person answered `always` for, with the tool definitions in force at the time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::document::{Contents, list, list_mut, upsert};
use super::{Listed, Store};
use crate::digest::digest;
use crate::policy::Remembered;
use crate::{Json, Result, Tool};

/// An `always` that is on record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RememberedAnswer {
    /// The server's id.
    pub id: String,
    /// Its title when the answer was given.
    pub title: String,
    /// The tools that the answer covers.
    pub tools: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    id: String,
    title: String,
    target: String,
    tools: BTreeMap<String, String>,
}

#[derive(Default)]
pub(super) struct Answers(Vec<Entry>);

impl Contents for Answers {
    fn read(root: &Map<String, Value>) -> Result<Self, String> {
        Ok(Self(list(root, "answers")?.iter().filter_map(|entry| Entry::deserialize(entry).ok()).collect()))
    }
}

impl Answers {
    fn about(&self, server: &Listed) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.id == server.id && entry.target == server.target())
    }
}

/// Covers what the model reads of a tool. Key order and spacing may differ from one run of a server to the next.
fn fingerprint(tool: &Tool) -> String {
    let canonical = |schema: Json| match schema.decode::<Value>() {
        Ok(mut schema) => {
            schema.sort_all_objects();
            schema.to_string()
        }
        Err(_) => schema.to_string(),
    };
    digest([tool.description_for_model(), canonical(tool.input_schema())])
}

impl Store {
    pub(crate) fn remembered_answers(&self) -> Vec<RememberedAnswer> {
        let summary = |Entry { id, title, tools, .. }: &Entry| RememberedAnswer {
            id: id.clone(),
            title: title.clone(),
            tools: tools.keys().cloned().collect(),
        };
        self.answers.contents().0.iter().map(summary).collect()
    }

    pub(crate) fn has_answer(&self, server: &Listed) -> bool {
        self.answers.contents().about(server).is_some()
    }

    pub(crate) fn recall(&self, server: &Listed, tool: &Tool) -> Remembered {
        match self.answers.contents().about(server).map(|entry| entry.tools.get(tool.name())) {
            None => Remembered::Nothing,
            Some(None) => Remembered::Added,
            Some(Some(known)) if *known == fingerprint(tool) => Remembered::Same,
            Some(Some(_)) => Remembered::Changed,
        }
    }

    pub(crate) fn remember(&self, server: &Listed, tools: &[Tool]) -> Result<()> {
        let tools = tools.iter().map(|tool| (tool.name().to_owned(), fingerprint(tool))).collect();
        let entry = Entry { id: server.id.clone(), title: server.title().into(), target: server.target(), tools };
        self.answers.edit(|_, root| {
            upsert(list_mut(root, "answers"), json!(entry));
            Ok(())
        })
    }

    pub(crate) fn revoke(&self, id: &str) -> Result<()> {
        self.answers.reload();
        if self.answers.contents().0.iter().all(|entry| entry.id != id) {
            return Ok(());
        }
        self.answers.edit(|_, root| {
            list_mut(root, "answers").retain(|entry| entry["id"] != id);
            Ok(())
        })
    }
}
