//! Switches and deny lists that an app keeps outside a server's entry, some of them in other files.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use indexmap::IndexSet;

use super::dialect::{CLAUDE_CODE, Dialect, GEMINI, OPENCODE};
use super::places::ListLocation;
use super::roots::ListEntry;
use crate::ServerRow;
use crate::model::ordered::Value;
use crate::settings::jsonc;
use crate::system::files;

/// Server names are in lower case, as Gemini CLI compares them.
#[derive(Default)]
pub(super) struct Outside {
    /// Each with the project in whose part of the list it is off.
    off: HashSet<(Option<String>, String)>,
    /// A server must be in every one of these.
    allowed: Vec<HashSet<String>>,
    denied_tools: HashMap<String, Vec<String>>,
    /// OpenCode's patterns over `server_tool`.
    denied_patterns: Vec<String>,
}

impl Outside {
    pub fn gather(
        dialect: &Dialect,
        document: &Value,
        place: &ListLocation,
        max_bytes: usize,
        notes: &mut Vec<String>,
    ) -> Self {
        // Other files are read only for a list that is itself a file.
        let home = place.folder.as_ref().and(dirs::home_dir());
        let mut neighbour = |base: &Option<PathBuf>, name: &str| {
            let Some(path) = base.as_ref().map(|base| base.join(name)) else { return Value::Null };
            let text = files::read_text(&path, max_bytes);
            let parsed = text.and_then(|text| jsonc::parse(&text.unwrap_or_default(), &path.display().to_string()));
            parsed.unwrap_or_else(|error| {
                notes.push(format!("A server that is off in another file may be on here: {}.", error.cause()));
                Value::Null
            })
        };
        let mut outside = Self::default();
        outside.gemini(document);
        if dialect.id == GEMINI.id {
            outside.gemini(&neighbour(&place.project.as_ref().and(home.clone()), ".gemini/settings.json"));
            let folders = IndexSet::from([place.folder.clone(), home.map(|home| home.join(".gemini"))]);
            for switches in folders.iter().map(|folder| neighbour(folder, "mcp-server-enablement.json")) {
                let off = switches.as_object().into_iter().flatten().filter(|(_, state)| state["enabled"] == false);
                outside.off.extend(off.map(|(name, _)| (None, name.to_lowercase())));
            }
        } else if dialect.id == CLAUDE_CODE.id {
            outside.claude(document, None);
            for (folder, part) in document["projects"].as_object().into_iter().flatten() {
                outside.claude(part, Some(folder));
            }
            if let Some(project) = &place.project {
                outside.claude(&neighbour(&home, ".claude.json")["projects"][&*project.to_string_lossy()], None);
            }
            outside.claude(&neighbour(&home, ".claude/settings.json"), None);
            outside.claude(&neighbour(&place.project, ".claude/settings.json"), None);
            outside.claude(&neighbour(&place.project, ".claude/settings.local.json"), None);
        } else if dialect.id == OPENCODE.id {
            let denied = document["tools"].as_object().into_iter().flatten().filter(|(_, on)| **on == false);
            outside.denied_patterns.extend(denied.map(|(pattern, _)| pattern.clone()));
        }
        outside
    }

    fn gemini(&mut self, settings: &Value) {
        let off = texts(&settings["mcp"]["excluded"]).chain(texts(&settings["excludeMCPServers"]));
        self.off.extend(off.map(|name| (None, name.to_lowercase())));
        let allowed = texts(&settings["mcp"]["allowed"]).chain(texts(&settings["allowMCPServers"]));
        let allowed: HashSet<_> = allowed.map(str::to_lowercase).collect();
        if !allowed.is_empty() {
            self.allowed.push(allowed);
        }
    }

    fn claude(&mut self, settings: &Value, project: Option<&String>) {
        let off = texts(&settings["disabledMcpServers"]).chain(texts(&settings["disabledMcpjsonServers"]));
        self.off.extend(off.map(|name| (project.cloned(), name.to_lowercase())));
        for rule in texts(&settings["permissions"]["deny"]).filter_map(|rule| rule.strip_prefix("mcp__")) {
            match rule.split_once("__").unwrap_or((rule, "*")) {
                (server, "*") => _ = self.off.insert((project.cloned(), server.to_lowercase())),
                (server, tool) => self.denied_tools.entry(server.to_lowercase()).or_default().push(tool.into()),
            }
        }
    }

    pub fn restrict(&self, listed: &ListEntry, row: &mut ServerRow, notes: &mut IndexSet<String>) {
        let title = &listed.title;
        let name = title.to_lowercase();
        let mut is_off = self.off.contains(&(listed.project.map(str::to_owned), name.clone()))
            || self.allowed.iter().any(|allowed| !allowed.contains(&name));
        row.disabled_tools.extend(self.denied_tools.get(&name).into_iter().flatten().cloned());
        let prefix = format!("{title}_");
        for pattern in &self.denied_patterns {
            let start = pattern.split(['*', '?']).next().unwrap_or_default();
            if start == pattern {
                row.disabled_tools.extend(pattern.strip_prefix(&prefix).map(str::to_owned));
            } else if prefix.starts_with(start) && pattern[start.len()..] == *"*" {
                is_off = true;
            } else if prefix.starts_with(start) || start.starts_with(&prefix) {
                notes.insert(format!(
                    "the pattern `{pattern}` in `tools` is not carried over; list its tools in `disabled_tools`"
                ));
            }
        }
        if is_off && row.enabled {
            row.enabled = false;
            notes.insert("it stays off, as a setting outside its entry says".into());
        }
    }
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
