//! The list of tools, with its faulty entries and cursors.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::common::{Fallible, describe_tool, extra_tool, one_line};
use crate::fault::Fault;
use crate::server::{Answer, INVALID_PARAMS, Server};
use crate::tools::BUILT_IN;

pub const UNLOCKED_TOOLS: usize = 10;

const FAULTY_ENTRIES: &[(Fault, &str)] = &[
    (Fault::MalformedTool, r#"{"name":"malformed","description":7,"inputSchema":"none"}"#),
    (Fault::MalformedTool, "42"),
    (Fault::NamelessTool, r#"{"description":"Has no name.","inputSchema":{"type":"object"}}"#),
    (Fault::DuplicateTool, r#"{"name":"echo","description":"A second echo.","inputSchema":{"type":"object"}}"#),
];

pub struct Listing {
    /// Each tool's definition, as it goes out.
    entries: Vec<String>,
    names_in_file: Vec<String>,
    pages_asked: AtomicUsize,
    pub unlocked: AtomicBool,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

impl Listing {
    pub fn new(file: Option<&Path>, extra_tools: usize) -> Fallible<Self> {
        let mut entries = Vec::new();
        let mut names_in_file = Vec::new();
        if let Some(file) = file {
            for entry in serde_json::from_str::<Vec<&RawValue>>(&fs::read_to_string(file)?)? {
                names_in_file.extend(serde_json::from_str(entry.get()).map(|tool: Named| tool.name));
                entries.push(one_line(entry.get()));
            }
        } else {
            entries.extend(
                BUILT_IN.iter().map(|(name, parameters, about)| describe_tool(name, parameters, about).to_string()),
            );
        }
        entries.extend((0..extra_tools).map(|number| extra_tool(number).to_string()));
        Ok(Self { entries, names_in_file, pages_asked: AtomicUsize::new(0), unlocked: AtomicBool::new(false) })
    }

    /// Whether this is one of the tools that only return their arguments.
    pub fn has_plain_tool(&self, name: &str) -> bool {
        self.names_in_file.iter().any(|listed| listed == name) && !BUILT_IN.iter().any(|tool| tool.0 == name)
            || name.starts_with("extra_")
            || name.starts_with("unlocked_") && self.unlocked.load(Ordering::Relaxed)
    }

    pub fn page(&self, server: &Server, cursor: Option<&str>) -> Answer {
        let has = |fault| server.faults.has(fault);
        if self.pages_asked.fetch_add(1, Ordering::Relaxed) == 1 && has(Fault::SecondListRefused) {
            return Answer::error(-32603, "not now");
        }
        let mut tools = self.entries.clone();
        // Among the good ones, so that a host that stops at a bad entry loses some.
        let faulty = FAULTY_ENTRIES.iter().filter(|(fault, _)| has(*fault)).map(|(_, entry)| entry.to_string());
        let second = tools.len().min(1);
        tools.splice(second..second, faulty);
        if self.unlocked.load(Ordering::Relaxed) {
            let unlocked = |number| describe_tool(&format!("unlocked_{number}"), "", "Returns its arguments.");
            tools.extend((0..UNLOCKED_TOOLS).map(|number| unlocked(number).to_string()));
        }

        let next = match cursor {
            None if has(Fault::EmptyCursor) => {
                tools.truncate(second);
                Some(r#""""#.to_owned())
            }
            Some("") if has(Fault::EmptyCursor) => {
                tools.drain(..second);
                None
            }
            Some("") if has(Fault::EmptyCursorRefused) => return Answer::error(INVALID_PARAMS, "invalid cursor"),
            _ if has(Fault::EmptyCursorLoop) || has(Fault::EmptyCursorRefused) => Some(r#""""#.to_owned()),
            _ if has(Fault::NullCursor) => Some("null".to_owned()),
            _ if has(Fault::RepeatedCursor) => Some(r#""again""#.to_owned()),
            _ if has(Fault::EndlessCursor) => {
                let page = cursor.and_then(|cursor| cursor.parse().ok()).unwrap_or(0);
                if page > 0 {
                    tools = vec![extra_tool(page).to_string()];
                }
                Some(format!(r#""{}""#, page + 1))
            }
            _ => None,
        };
        let next = next.map(|cursor| format!(r#","nextCursor":{cursor}"#)).unwrap_or_default();
        let caching = if server.modern { r#","ttlMs":0,"cacheScope":"private""# } else { "" };
        Answer::Complete(format!(r#"{{"tools":[{}]{next}{caching}}}"#, tools.join(",")))
    }
}
