//! What an entry keeps from the model or from its server. A list can restrict, but it cannot approve.

use indexmap::IndexMap;
use serde::Deserialize;

use super::dialect::{CLAUDE_CODE, COPILOT, GENERIC};
use super::fields::{SkipReason, UnreadFields, texts, truth};
use super::values::Values;
use crate::model::ordered::Value;
use crate::{ServerRow, Trust};

/// Keys that confine a server in a way that toolberth has not, each with what would happen without it.
const NOT_KEPT: &[(&str, &str)] = &[
    ("sandboxEnabled", "it would run outside a sandbox"),
    ("experimental_environment", "it would run on this machine"),
    ("environment_id", "it would run on this machine"),
    ("socket", "its requests would go over the network"),
    ("requestOptions.proxy", "its requests would bypass that proxy"),
];

pub(super) fn read(fields: &mut UnreadFields, values: &mut Values, row: &mut ServerRow) -> Result<(), SkipReason> {
    row.enabled = is_on(fields, values);
    for (key, consequence) in NOT_KEPT {
        if fields.take(&[key]).is_some_and(|(_, value)| truth(&value) != Some(false) && value != "local") {
            row.enabled = false;
            values.note(format!("`{key}` is not carried over and {consequence}, so it is off"));
        }
    }
    row.enabled_tools = allowed_tools(fields, values)?;
    for key in ["disabled_tools", "disabledTools", "excludeTools"] {
        row.disabled_tools.extend(fields.texts(&[key])?.unwrap_or_default());
    }
    row.tool_trust = tool_trust(fields, values)?;
    for tool in confirmed_tools(fields, values)? {
        row.tool_trust.entry(tool).or_insert(Trust::Ask);
    }
    Ok(())
}

fn is_on(fields: &mut UnreadFields, values: &mut Values) -> bool {
    let mut is_on = true;
    for (key, means_on) in [("enabled", true), ("isActive", true), ("isTrusted", true), ("disabled", false)] {
        let Some((_, value)) = fields.take(&[key]) else { continue };
        if truth(&value).is_none() {
            values.note(format!("`{key}` is neither true nor false, so the server is off"));
        }
        is_on &= truth(&value) == Some(means_on);
    }
    is_on
}

fn allowed_tools(fields: &mut UnreadFields, values: &Values) -> Result<Option<Vec<String>>, SkipReason> {
    if let Some(tools) = fields.texts(&["enabled_tools", "enabledTools"])? {
        return Ok(Some(tools));
    }
    if let Some(tools) = fields.texts(&["includeTools"])? {
        // Gemini CLI ignores what follows a name in brackets.
        return Ok(Some(tools.iter().map(|tool| tool.split('(').next().unwrap_or_default().into()).collect()));
    }
    // Copilot CLI also reads `.mcp.json`, and its snippets look like any others.
    let may_be_copilot = [COPILOT.id, CLAUDE_CODE.id, GENERIC.id].contains(&values.dialect.id);
    if may_be_copilot && fields.0.get("tools").is_some_and(|tools| texts("tools", tools).is_ok()) {
        return Ok(fields.texts(&["tools"])?.filter(|tools| !tools.iter().any(|tool| tool == "*")));
    }
    // For Goose alone, an empty list allows every tool.
    Ok(fields.texts(&["available_tools"])?.filter(|tools| !tools.is_empty()))
}

fn tool_trust(fields: &mut UnreadFields, values: &mut Values) -> Result<IndexMap<String, Trust>, SkipReason> {
    let Some((key, given)) = fields.take(&["tool_trust"]) else { return Ok(IndexMap::new()) };
    let mut entries = IndexMap::<String, Trust>::deserialize(given)
        .map_err(|_| format!("`{key}` must be a map from tools to `ask` or `never`"))?;
    if entries.values().any(|trust| *trust == Trust::Always) {
        values.note(format!("`always` in `{key}` is not carried over; calls need approval here"));
    }
    entries.retain(|_, trust| *trust != Trust::Always);
    Ok(entries)
}

/// The tools that Cherry Studio or Codex asks about even when it trusts their server.
fn confirmed_tools(fields: &mut UnreadFields, values: &mut Values) -> Result<Vec<String>, SkipReason> {
    let mut tools = fields.texts(&["disabledAutoApproveTools"])?.unwrap_or_default();
    if fields.0.get("tools").is_some_and(Value::is_object)
        && let Some((key, Value::Object(settings))) = fields.take(&["tools"])
    {
        for (tool, setting) in settings {
            if setting["approval_mode"] == "prompt" {
                tools.push(tool);
            } else {
                values.note(format!("`{key}.{tool}` is not carried over; calls need approval here"));
            }
        }
    }
    Ok(tools)
}
