//! `answers.json`: a person's `always` and `always_tool` answers, with the server and the tool definitions that they
//! were given for. The approval of a call reads and writes them through [`Store`].

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::document::{Contents, list, list_mut};
use super::{Listed, Store, seal};
use crate::model::digest::digest;
use crate::model::ordered::{Map, Value, json};
use crate::policy::Remembered;
use crate::{Result, Tool};

/// What the person has allowed for good on one server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RememberedAnswer {
    /// The server's id.
    pub id: String,
    /// Its title when the answer was given.
    pub title: String,
    /// The tools that are covered.
    pub tools: Vec<String>,
    /// Whether the person answered `always`, and not only `always_tool`.
    pub whole_server: bool,
}

/// Tools by name, each with its fingerprint.
type Fingerprints = BTreeMap<String, String>;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredAnswer {
    id: String,
    title: String,
    /// What format 1 bound an answer to. It counts until the entry has an `identity`.
    target: String,
    /// Those that `always` covers.
    tools: Fingerprints,
    /// Those that `always_tool` covers.
    #[serde(default)]
    single_tools: Fingerprints,
    /// The row's `trust_digest` at the time.
    #[serde(default)]
    trust: String,
    #[serde(default)]
    identity: Option<String>,
    /// Stands in for `identity` in an entry of format 1, until the row's secrets are first read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sealed_row: Option<String>,
}

/// An entry of the file, and what replaces it, if anything. This host goes by it even before it is written.
pub(super) type Amendment = (StoredAnswer, Option<StoredAnswer>);

#[derive(Default)]
pub(super) struct Answers(Vec<Arc<StoredAnswer>>);

impl Contents for Answers {
    fn read(root: &Map<String, Value>, path: &Path) -> Result<Self> {
        let mut answers = Vec::new();
        for (index, entry) in list(root, "answers", path)?.iter().enumerate() {
            match StoredAnswer::deserialize(entry) {
                Ok(answer) => answers.push(Arc::new(answer)),
                Err(_) => tracing::warn!(index, "a malformed remembered answer is ignored"),
            }
        }
        Ok(Self(answers))
    }
}

impl StoredAnswer {
    fn summary(&self) -> RememberedAnswer {
        let tools: BTreeSet<_> = self.tools.keys().chain(self.single_tools.keys()).cloned().collect();
        RememberedAnswer {
            id: self.id.clone(),
            title: self.title.clone(),
            tools: tools.into_iter().collect(),
            whole_server: !self.tools.is_empty(),
        }
    }

    fn is_for(&self, server: &Listed, identity: &str) -> bool {
        match &self.identity {
            Some(known) => known == identity,
            None => self.target == server.target() && self.sealed_row.as_ref() == Some(&sealed_row(server)),
        }
    }

    /// How the entry must change now that its row is `server`, if it must.
    fn amendment_for(&self, server: &Listed) -> Option<Amendment> {
        if self.trust != server.trust_digest() {
            return Some((self.clone(), None));
        }
        // Format 1 did not bind an answer to the environment, so it is bound to the first one that is seen.
        if self.identity.is_some() || self.sealed_row.is_some() || self.target != server.target() {
            return None;
        }
        let bound = if seal::has_markers(&server.row) {
            Self { sealed_row: Some(sealed_row(server)), ..self.clone() }
        } else {
            Self { identity: Some(server.identity(&server.row)), ..self.clone() }
        };
        Some((self.clone(), Some(bound)))
    }
}

/// Changes with every value of the row, and needs no secret store.
fn sealed_row(server: &Listed) -> String {
    digest([&server.identity(&server.row), seal::revision(&server.row).unwrap_or_default()])
}

/// Covers what the model reads of a tool. Key order and spacing may differ from one run of a server to the next.
pub(crate) fn fingerprint(tool: &Tool) -> String {
    let schema = tool.input_schema();
    // The digest is stored, so serde_json must print this: the ordered `Value` spells some numbers differently.
    let canonical = match schema.decode::<serde_json::Value>() {
        Ok(mut decoded) => {
            decoded.sort_all_objects();
            decoded.to_string()
        }
        Err(_) => schema.to_string(),
    };
    digest([tool.description_for_model(), canonical])
}

/// Which tools an answer is for.
pub(crate) enum Scope<'a> {
    Server(&'a [Tool]),
    Tool(&'a Tool),
}

impl Store {
    /// The file's entries, with the amendments that are not yet written.
    fn answer_entries(&self) -> Vec<Arc<StoredAnswer>> {
        let amendments = self.amendments.lock();
        let mut entries = self.answers.contents().0.clone();
        for (old, new) in amendments.iter() {
            let amend = |entry: Arc<StoredAnswer>| if *entry == *old { new.clone().map(Arc::new) } else { Some(entry) };
            entries = entries.into_iter().filter_map(amend).collect();
        }
        entries
    }

    fn answer_entry(&self, server: &Listed) -> Option<Arc<StoredAnswer>> {
        self.answer_entries().into_iter().find(|entry| entry.id == server.id && entry.trust == server.trust_digest())
    }

    pub(crate) fn remembered_answers(&self) -> Vec<RememberedAnswer> {
        self.answer_entries().iter().map(|entry| entry.summary()).collect()
    }

    pub(crate) fn has_answer(&self, server: &Listed) -> bool {
        self.answer_entry(server).is_some()
    }

    /// The answer on record for the server, unless the identity that it is known to have is another.
    pub(crate) fn answer_in_force(
        &self,
        server: &Listed,
        identity: impl FnOnce() -> Option<String>,
    ) -> Option<RememberedAnswer> {
        let entry = self.answer_entry(server)?;
        if identity().is_some_and(|identity| !entry.is_for(server, &identity)) {
            return None;
        }
        Some(entry.summary())
    }

    /// How the tool with this `fingerprint` compares with the answers for it alone and for its whole server.
    pub(crate) fn recall(
        &self,
        server: &Listed,
        identity: &str,
        tool: &str,
        fingerprint: &str,
    ) -> (Remembered, Remembered) {
        let Some(entry) = self.answer_entry(server) else { return Default::default() };
        let compare = |known: &String| {
            if !entry.is_for(server, identity) {
                Remembered::Moved
            } else if known == fingerprint {
                Remembered::Same
            } else {
                Remembered::Changed
            }
        };
        let unlisted = if entry.tools.is_empty() { Remembered::Nothing } else { Remembered::Added };
        let single = entry.single_tools.get(tool).map_or(Remembered::Nothing, compare);
        (single, entry.tools.get(tool).map_or(unlisted, compare))
    }

    /// Binds an entry of format 1 to what its row has turned out to run. Whether there is something to write.
    pub(crate) fn learn_identity(&self, server: &Listed, identity: &str) -> bool {
        let unbound = |entry: &Arc<StoredAnswer>| entry.identity.is_none() && entry.is_for(server, identity);
        let Some(entry) = self.answer_entry(server).filter(unbound) else { return false };
        let bound = StoredAnswer { identity: Some(identity.into()), sealed_row: None, ..StoredAnswer::clone(&entry) };
        self.amendments.lock().push((StoredAnswer::clone(&entry), Some(bound)));
        true
    }

    /// Forgets the answers for rows whose trust has changed. Whether there is something to write.
    pub(crate) fn follow_rows<'a>(&self, row_of: impl Fn(&str) -> Option<&'a Listed>) -> bool {
        let amendment = |entry: &Arc<StoredAnswer>| entry.amendment_for(row_of(&entry.id)?);
        let amendments: Vec<_> = self.answer_entries().iter().filter_map(amendment).collect();
        let is_amended = !amendments.is_empty();
        self.amendments.lock().extend(amendments);
        is_amended
    }

    /// Blocks.
    pub(crate) fn write_amendments(&self) -> Result<()> {
        if self.amendments.lock().is_empty() { Ok(()) } else { self.edit_answers(|_| ()) }
    }

    /// Blocks.
    pub(crate) fn remember(&self, server: &Listed, identity: &str, scope: Scope) -> Result<()> {
        self.edit_answers(|entries| {
            let place = entries.iter().position(|entry| entry["id"] == *server.id);
            let earlier = place.and_then(|place| StoredAnswer::deserialize(&entries[place]).ok());
            let earlier =
                earlier.filter(|entry| entry.trust == server.trust_digest() && entry.is_for(server, identity));
            let StoredAnswer { mut tools, mut single_tools, .. } = earlier.unwrap_or_default();
            match scope {
                Scope::Server(all) => tools = all.iter().map(|tool| (tool.name().into(), fingerprint(tool))).collect(),
                Scope::Tool(tool) => _ = single_tools.insert(tool.name().into(), fingerprint(tool)),
            }
            let entry = StoredAnswer {
                id: server.id.clone(),
                title: server.title().into(),
                target: String::new(),
                tools,
                single_tools,
                trust: server.trust_digest(),
                identity: Some(identity.into()),
                sealed_row: None,
            };
            match place {
                Some(place) => overwrite(&mut entries[place], &entry),
                None => entries.push(json!(entry)),
            }
        })
    }

    /// Forgets a server's answers in this host. [`revoke`](Self::revoke) writes that.
    pub(crate) fn revoke_at_once(&self, id: &str) {
        let entries = self.answer_entries();
        let revoked = entries.iter().filter(|entry| entry.id == id).map(|entry| (StoredAnswer::clone(entry), None));
        self.amendments.lock().extend(revoked);
    }

    /// Blocks.
    pub(crate) fn revoke(&self, id: &str) -> Result<()> {
        // Waits for a write that is under way, whose answer must be revoked too.
        drop(self.answers_writer.lock());
        self.answers.reload();
        if self.answers.contents().0.iter().all(|entry| entry.id != id) {
            return Ok(());
        }
        self.edit_answers(|entries| entries.retain(|entry| entry["id"] != id))
    }

    /// Writes the amendments, and then `change`.
    fn edit_answers(&self, change: impl Fn(&mut Vec<Value>)) -> Result<()> {
        let _one_writer = self.answers_writer.lock();
        let amendments = self.amendments.lock().clone();
        self.answers.edit(|_, root| {
            let entries = list_mut(root, "answers");
            for (old, new) in &amendments {
                let is_old = |entry: &Value| StoredAnswer::deserialize(entry).is_ok_and(|entry| entry == *old);
                match new {
                    Some(new) => {
                        for entry in entries.iter_mut().filter(|entry| is_old(entry)) {
                            overwrite(entry, new);
                        }
                    }
                    None => entries.retain(|entry| !is_old(entry)),
                }
            }
            change(entries);
            Ok(())
        })?;
        self.amendments.lock().drain(..amendments.len());
        Ok(())
    }
}

/// Keeps the keys that toolberth does not know.
fn overwrite(stored: &mut Value, entry: &StoredAnswer) {
    if let (Value::Object(stored), Value::Object(members)) = (stored, json!(entry)) {
        stored.shift_remove("sealed_row");
        stored.extend(members);
    }
}
