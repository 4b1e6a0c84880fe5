//! A stored choice of servers. One may be mistyped, so reading it never fails.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::config::take;
use crate::{Error, Mode, Problem, Result};

const FIELDS: [(&str, &str); 4] = [
    ("id", "a string"),
    ("title", "a string"),
    ("mode", "`disabled`, `manual` or `auto`"),
    ("servers", "a list of strings"),
];

/// A mode and a set of linked servers, for chats to name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Map<String, Value>", into = "Map<String, Value>")]
#[schemars(!from, !into, extend("x-kind" = "edited"))]
pub struct Assistant {
    /// Any text. Leave it out to have one made.
    pub id: Option<String>,
    /// What people see.
    pub title: Option<String>,
    /// Stays unset until someone sets it.
    pub mode: Option<Mode>,
    /// The ids of the linked servers. Saving also takes their names.
    pub servers: Vec<String>,
    /// The app's own keys, and fields of the wrong type. Both are kept.
    #[schemars(skip)]
    pub other: Map<String, Value>,
    /// Why no chat can use it. Saving ignores this.
    #[schemars(extend("readOnly" = true))]
    pub problems: Vec<Problem>,
}

impl Assistant {
    /// As the file has it, with its problems.
    pub(super) fn read(entry: &Value) -> Self {
        let mut assistant = Self::from(entry.as_object().cloned().unwrap_or_default());
        if assistant.id.is_none() && !assistant.other.contains_key("id") {
            assistant.problems.push(Problem::new("id", "missing", "An assistant must be an object with an `id`."));
        }
        assistant
    }

    /// What goes into the file or a backup.
    pub(super) fn stored(&self) -> Value {
        json!(Self { problems: Vec::new(), ..self.clone() })
    }

    /// The same assistant, with the problems that it has now.
    pub(crate) fn checked(&self) -> Self {
        Self::from(Map::from(Self { problems: Vec::new(), ..self.clone() }))
    }

    pub(crate) fn check_problems(&self) -> Result<()> {
        if self.problems.is_empty() {
            return Ok(());
        }
        let messages: Vec<_> = self.problems.iter().map(|problem| problem.message.as_str()).collect();
        let name = self.title.as_ref().or(self.id.as_ref()).map(|name| format!(" `{name}`")).unwrap_or_default();
        Err(Error::invalid(format!("the assistant{name} is not usable")).with_hint(messages.join(" ")))
    }
}

impl From<Map<String, Value>> for Assistant {
    fn from(mut other: Map<String, Value>) -> Self {
        let fields = &mut other;
        // One that was read comes back with these. An app's own key of that name has another shape, and stays.
        if fields.get("problems").and_then(Value::as_array).is_some_and(|listed| !listed.is_empty()) {
            take::<Vec<Problem>>(fields, "problems");
        }
        let (id, title, mode) = (take(fields, "id"), take(fields, "title"), take(fields, "mode"));
        let servers = take(fields, "servers").unwrap_or_default();
        let mistyped = FIELDS.iter().filter(|(field, _)| other.contains_key(*field));
        let problems =
            mistyped.map(|(field, wanted)| Problem::new(field, "type", format!("`{field}` must be {wanted}.")));
        Self { id, title, mode, servers, problems: problems.collect(), other }
    }
}

impl From<Assistant> for Map<String, Value> {
    fn from(Assistant { id, title, mode, servers, other, problems }: Assistant) -> Self {
        let known = [("id", json!(id)), ("title", json!(title)), ("mode", json!(mode)), ("servers", json!(servers))];
        let mut fields: Self = known.into_iter().map(|(key, value)| (key.into(), value)).collect();
        for (key, value) in other {
            // A field that has been set replaces its mistyped value.
            if fields.get(&key).is_none_or(|set| set.is_null() || *set == json!([])) {
                fields.insert(key, value);
            }
        }
        if !problems.is_empty() {
            fields.insert("problems".into(), json!(problems));
        }
        fields
    }
}
