//! OpenAI's Responses API.

use std::collections::HashSet;

use super::splice::{patched, without, without_in_list};
use super::turn::{CallCollector, ParsedAnswer, SentArguments, all_objects, changes};
use super::{ModelCall, ModelResult, TurnEnding};
use crate::model::ordered::{Value, json};
use crate::{Json, Object, Result, words};

/// The calls that the app must answer, besides those to functions. Each has the key under which its input stands.
const APP_CALLS: [(&str, &str); 7] = [
    ("custom_tool_call", "input"),
    ("apply_patch_call", "operation"),
    ("shell_call", "action"),
    ("local_shell_call", "action"),
    ("computer_call", "action"),
    ("tool_search_call", "arguments"),
    ("mcp_approval_request", "arguments"),
];

/// Without `"strict": false` the API makes optional fields required.
pub(super) fn tool(name: &Json, description: &Json, schema: &Json) -> Json {
    Json::object_of([
        ("type", &Json::of("function")),
        ("name", name),
        ("description", description),
        ("parameters", schema),
        ("strict", &Json::of(&false)),
    ])
}

pub(super) fn read(response: &Json, calls: &mut CallCollector) -> Result<Option<ParsedAnswer>> {
    let body = response.object();
    let output = body.as_ref().and_then(|body| body.get("output"));
    let items = all_objects(output.as_ref().unwrap_or(response));
    let Some(items) = items.filter(|items| items.iter().all(|item| item.raw("type").is_some())) else {
        return Ok(None);
    };
    let ending = ending(body.as_ref(), &items)?;
    // The provider runs some kinds of call itself, and then sends their output along.
    let is_output = |item: &&Object| item.string("type").is_some_and(|kind| kind.ends_with("_output"));
    let answered: HashSet<_> = items.iter().filter(is_output).filter_map(|item| item.string("call_id")).collect();
    let replay = items.iter().map(|item| read_item(item, &answered, calls)).collect();
    Ok(Some(ParsedAnswer { replay, ending, ..ParsedAnswer::default() }))
}

fn ending(body: Option<&Object>, items: &[Object]) -> Result<TurnEnding> {
    let detail = |key, field| body?.get(key)?.object()?.string(field);
    let is_unfinished = |item: &Object| match item.string("status").as_deref() {
        Some("in_progress") => item.raw("type") == Some("\"function_call\""),
        status => status == Some("incomplete"),
    };
    let is_refusal = |item: &Object| {
        let parts = item.get("content").map(|content| content.objects()).unwrap_or_default();
        parts.iter().flatten().any(|part| part.raw("type") == Some("\"refusal\""))
    };
    Ok(match body.and_then(|body| body.string("status")).as_deref() {
        Some("queued" | "in_progress") => {
            return Err(words::provider::response_unfinished().advise(words::provider::ask_again()));
        }
        Some("incomplete") => {
            TurnEnding::stopped(&detail("incomplete_details", "reason").unwrap_or("incomplete".into()))
        }
        Some("failed") => TurnEnding::stopped(&detail("error", "message").unwrap_or("failed".into())),
        Some("cancelled") => TurnEnding::stopped("cancelled"),
        _ if items.iter().any(is_unfinished) => TurnEnding::stopped("incomplete"),
        _ if items.iter().any(is_refusal) => TurnEnding::stopped("refusal"),
        _ => TurnEnding::Normal,
    })
}

fn read_item(item: &Object, answered: &HashSet<String>, calls: &mut CallCollector) -> Json {
    let kind = item.string("type").unwrap_or_default();
    if kind == "function_call" {
        let (item, arguments) = (without(item, "parsed_arguments"), SentArguments(item.get("arguments")));
        let id = calls.add(item.string("call_id"), item.string("name"), &arguments);
        return patched(&item, changes([("call_id", id), ("arguments", arguments.mended_string())]));
    }
    let id = item.string("call_id").or_else(|| item.string("id"));
    let is_open = item.raw("execution") != Some("\"server\"") && id.as_ref().is_some_and(|id| !answered.contains(id));
    if let Some((kind, input)) = APP_CALLS.into_iter().find(|(known, _)| *known == kind && is_open) {
        let own_name = if kind == "custom_tool_call" { item.string("name") } else { None };
        let name = own_name.unwrap_or(kind.into());
        let id =
            calls.add_for_app(kind, id, Some(name), &SentArguments(item.get(input).or_else(|| item.get("actions"))));
        return patched(item, changes([("call_id", id)]));
    }
    patched(item, changes([("content", item.get("content").and_then(|parts| without_in_list(&parts, "parsed")))]))
}

pub(super) fn results(results: &[(&ModelCall, &ModelResult)]) -> Vec<Value> {
    results.iter().map(|(call, result)| result.item.clone().unwrap_or_else(|| result_item(call, result))).collect()
}

fn result_item(call: &ModelCall, result: &ModelResult) -> Value {
    let (id, text) = (&call.id, result.text_with_error_mark());
    match call.app_kind {
        Some("custom_tool_call") => json!({"type": "custom_tool_call_output", "call_id": id, "output": text}),
        Some("apply_patch_call") => {
            let status = if result.is_error { "failed" } else { "completed" };
            json!({"type": "apply_patch_call_output", "call_id": id, "status": status, "output": text})
        }
        Some("shell_call") => {
            let outcome = json!({"type": "exit", "exit_code": u8::from(result.is_error)});
            json!({"type": "shell_call_output", "call_id": id, "output": [{"stdout": text, "stderr": "", "outcome": outcome}]})
        }
        Some("local_shell_call") => json!({"type": "local_shell_call_output", "id": id, "output": text}),
        // These three cannot be answered in words, so words mean that nothing was done.
        Some("computer_call") => {
            let output = json!({"type": "computer_screenshot"});
            json!({"type": "computer_call_output", "call_id": id, "status": "incomplete", "output": output})
        }
        Some("tool_search_call") => {
            json!({"type": "tool_search_output", "call_id": id, "execution": "client", "tools": []})
        }
        Some("mcp_approval_request") => {
            json!({"type": "mcp_approval_response", "approval_request_id": id, "approve": false, "reason": text})
        }
        _ if result.images.is_empty() => json!({"type": "function_call_output", "call_id": id, "output": text}),
        _ => {
            let images =
                result.images.iter().map(|image| json!({"type": "input_image", "image_url": image.data_url()}));
            let output: Value = [json!({"type": "input_text", "text": text})].into_iter().chain(images).collect();
            json!({"type": "function_call_output", "call_id": id, "output": output})
        }
    }
}
