//! Tool search: two fixed tools through which a model reaches the tools that its list lacks.

use super::text::BudgetedText;
use super::turn::SentArguments;
use super::{Definition, Format, define, mcp};
use crate::Json;
use crate::model::ordered::json;
use crate::secrets::ModelMask;

// A server's tools have `__` in their names or end in a digest, so these two are always free.
pub(crate) const SEARCH_TOOL: &str = "mcp_search_tools";
pub(crate) const CALL_TOOL: &str = "mcp_call_tool";

const DEFAULT_LIMIT: usize = 5;
const HIGHEST_LIMIT: usize = 20;

/// The search tool and the call tool.
pub(crate) fn definitions(format: Format, servers: &[String]) -> [Definition; 2] {
    let search = format!(
        "Finds tools on these servers: {}. Returns the name, description and input schema of the best matches. \
         Search before you conclude that something cannot be done, then run a tool with {CALL_TOOL}.",
        servers.join(", ")
    );
    let query = "English keywords for one action and its object, such as \"create issue\", or a tool's name.";
    let limit = format!("How many tools to return: {DEFAULT_LIMIT} by default, {HIGHEST_LIMIT} at most.");
    let search_schema = json!({
        "type": "object",
        "properties": {
            "query": {"type": "string", "description": query},
            "limit": {"type": "integer", "description": limit},
        },
        "required": ["query"],
    });
    let call_schema = json!({
        "type": "object",
        "properties": {
            "name": {"type": "string", "description": "The tool's exact name."},
            "arguments": {"type": ["object", "string"], "description": "An object that fits the tool's input schema."},
        },
        "required": ["name"],
        // A model that puts the tool's arguments beside `name` must be told, or they would be lost.
        "additionalProperties": false,
    });
    [(SEARCH_TOOL, search, search_schema), (CALL_TOOL, format!("Runs a tool that {SEARCH_TOOL} found."), call_schema)]
        .map(|(name, description, schema)| {
            define(format, name, &description, &Json::of(&schema)).expect("these schemas describe small objects")
        })
}

/// The query, and how many tools to return.
pub(crate) fn read_search(arguments: &Json) -> (String, usize) {
    let query = arguments.object().and_then(|arguments| arguments.string("query"));
    let limit = arguments.get("limit").and_then(|limit| limit.decode::<f64>().ok());
    (query.unwrap_or_default(), limit.map_or(DEFAULT_LIMIT, |limit| (limit as usize).clamp(1, HIGHEST_LIMIT)))
}

/// The real tool's name, and its argument text.
pub(crate) fn read_call(arguments: &Json) -> (String, String) {
    let name = arguments.object().and_then(|arguments| arguments.string("name"));
    (name.unwrap_or_default(), SentArguments(arguments.get("arguments")).text())
}

/// One definition on each line, best first, for as long as they fit whole.
pub(crate) fn found(tools: &[&Definition], max_text_bytes: usize, mask: &ModelMask) -> String {
    let mut text = BudgetedText::new(max_text_bytes, mask);
    let left_out = |count: usize| format!("[{count} more did not fit. Search with narrower words to see them.]");
    let mut used = 0;
    for (place, tool) in tools.iter().enumerate() {
        let line = mcp::tool(&Json::of(&tool.name), &Json::of(tool.description()), &tool.schema());
        let note = if place + 1 < tools.len() { left_out(tools.len()).len() + 1 } else { 0 };
        if place > 0 && used + line.as_str().len() + note > max_text_bytes {
            let note = left_out(tools.len() - place);
            if used + note.len() <= max_text_bytes {
                text.line(&note);
            }
            break;
        }
        text.line(line.as_str());
        used += line.as_str().len() + 1;
    }
    if tools.is_empty() {
        text.line("No tool matches. Search again with other words.");
    }
    text.finish()
}
