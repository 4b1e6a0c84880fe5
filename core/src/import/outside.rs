//! Switches and deny lists that an app keeps outside a server's entry, some of them in other files.

use std::collections::HashSet;
use std::path::PathBuf;

use indexmap::IndexSet;
use wildmatch::WildMatch;

use super::dialect::{AMP, CLAUDE_CODE, COPILOT, Dialect, GEMINI, OPENCODE};
use super::places::ListLocation;
use super::roots::ListEntry;
use super::rules::{Effect, Naming, Rules};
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
    rules: Rules,
    /// Amp's rules over commands and addresses, one list for each file. In each the first match decides.
    gates: Vec<Vec<Value>>,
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
        // Their keys are theirs alone, and also stand in pasted text and in an editor's settings.
        outside.gemini(document);
        outside.amp(document);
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
            for name in [".config/opencode/opencode.json", ".config/opencode/opencode.jsonc"] {
                outside.opencode(&neighbour(&place.project.as_ref().and(home.clone()), name));
            }
            outside.opencode(document);
        } else if dialect.id == AMP.id {
            outside.amp(&neighbour(&place.project.as_ref().and(home), ".config/amp/settings.json"));
        } else if dialect.id == COPILOT.id {
            for name in [".copilot/settings.json", ".copilot/config.json"] {
                let settings = neighbour(&home, name);
                outside.off.extend(texts(&settings["disabledMcpServers"]).map(|name| (None, name.to_lowercase())));
            }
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
        // Those with brackets are commands for its own shell tool.
        for tool in texts(&settings["tools"]["exclude"]).filter(|tool| !tool.contains('(')) {
            let naming = if tool.contains("__") || tool.starts_with("mcp_") { Naming::Gemini } else { Naming::Bare };
            self.rules.add(naming, tool, Effect::Forbid);
        }
    }

    fn claude(&mut self, settings: &Value, project: Option<&String>) {
        let off = texts(&settings["disabledMcpServers"]).chain(texts(&settings["disabledMcpjsonServers"]));
        self.off.extend(off.map(|name| (project.cloned(), name.to_lowercase())));
        for (key, effect) in [("ask", Effect::Confirm), ("deny", Effect::Forbid)] {
            for rule in texts(&settings["permissions"][key]).filter_map(|rule| rule.strip_prefix("mcp__")) {
                let (server, tool) = rule.split_once("__").unwrap_or((rule, "*"));
                self.rules.add(Naming::Mcp, &format!("mcp__{server}__{tool}"), effect);
            }
        }
    }

    fn opencode(&mut self, settings: &Value) {
        for (pattern, is_on) in settings["tools"].as_object().into_iter().flatten() {
            self.rules.add(Naming::Joined, pattern, if *is_on == false { Effect::Deny } else { Effect::Allow });
        }
        let permission = &settings["permission"];
        let for_all = permission.is_string().then_some(("*", permission));
        let each = permission.as_object().into_iter().flatten().map(|(pattern, action)| (pattern.as_str(), action));
        for (pattern, action) in for_all.into_iter().chain(each) {
            // A map holds actions by a tool's input, and for a server's tool only `*` matches that.
            match action.as_str().or(action["*"].as_str()) {
                Some("allow") => self.rules.add(Naming::Joined, pattern, Effect::Allow),
                Some("ask") => self.rules.add(Naming::Joined, pattern, Effect::Ask),
                Some(_) => self.rules.add(Naming::Joined, pattern, Effect::Deny),
                None => {}
            }
        }
    }

    fn amp(&mut self, settings: &Value) {
        // Here the first match decides, so the last is added first.
        for rule in settings["amp.permissions"].as_array().into_iter().flatten().rev() {
            let has_condition = !(rule["matches"].is_null() && rule["context"].is_null());
            let effect = match rule["action"].as_str() {
                Some("allow") if has_condition => continue,
                Some("ask") if has_condition => Effect::Confirm,
                Some("allow") => Effect::Allow,
                Some("ask") => Effect::Ask,
                // No condition can be checked here, and no program be asked.
                _ => Effect::Deny,
            };
            self.rules.add(Naming::Mcp, rule["tool"].as_str().unwrap_or_default(), effect);
        }
        for pattern in texts(&settings["amp.tools.disable"]).filter(|pattern| !pattern.starts_with("builtin:")) {
            let naming = if pattern.starts_with("mcp__") { Naming::Mcp } else { Naming::Bare };
            self.rules.add(naming, pattern, Effect::Forbid);
        }
        self.gates.extend(settings["amp.mcpPermissions"].as_array().cloned());
    }

    pub fn restrict(&self, listed: &ListEntry, row: &mut ServerRow, notes: &mut IndexSet<String>) {
        let title = &listed.title;
        let name = title.to_lowercase();
        let mut is_off = self.off.contains(&(listed.project.map(str::to_owned), name.clone()))
            || self.allowed.iter().any(|allowed| !allowed.contains(&name));
        is_off |= self.gates.iter().any(|gate| is_rejected(gate, listed.entry));
        is_off |= !self.rules.apply(title, row, notes);
        if is_off && row.enabled {
            row.enabled = false;
            notes.insert("it stays off, as a setting outside its entry says".into());
        }
    }
}

fn is_rejected(gate: &[Value], entry: &Value) -> bool {
    let rejects = |rule: &Value| rule["action"] != "allow";
    let applies = |rule: &&Value| {
        rule["matches"].as_object().into_iter().flatten().all(|(key, pattern)| {
            let text = entry[key].as_str().map_or_else(|| texts(&entry[key]).collect::<Vec<_>>().join(" "), Into::into);
            // What a variable will give is not known yet, so it may be what a rule rejects.
            let may_match = rejects(rule) && text.contains("${");
            !entry[key].is_null() && (may_match || WildMatch::new(pattern.as_str().unwrap_or("*")).matches(&text))
        })
    };
    gate.iter().find(applies).is_some_and(rejects)
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
