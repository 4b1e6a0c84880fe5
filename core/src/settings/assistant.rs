//! A stored choice of servers.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Mode;

/// A mode and a set of linked servers, for chats to name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Assistant {
    /// Any text. Leave it out to have one made.
    pub id: Option<String>,
    /// What people see.
    pub title: Option<String>,
    /// Stays unset until someone sets it.
    pub mode: Option<Mode>,
    /// The ids of the linked servers. Saving also takes their names.
    pub servers: Vec<String>,
    /// The app's own keys, which are kept.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}
