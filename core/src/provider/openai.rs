//! OpenAI's Chat Completions, and the endpoints that imitate it.

use serde_json::{Value, json};

use super::splice::{object, patched};
use super::turn::{Arguments, Calls, Reading, changes, refuse_failure};
use super::{ModelCall, ModelResult};
use crate::{Json, Object, Result};

pub(super) fn tool(name: &Json, description: &Json, schema: &Json) -> Json {
    let function = object([("name", name), ("description", description), ("parameters", schema)]);
    object([("type", &Json::of("function")), ("function", &function)])
}

pub(super) fn read(response: &Json, calls: &mut Calls) -> Result<Option<Reading>> {
    let choice = match response.get("choices") {
        Some(choices) => choices.objects().into_iter().flatten().next(),
        None => response.object(),
    };
    let Some(choice) = choice else { return Ok(None) };
    refuse_failure(&choice)?;
    let cut_off = choice.string("finish_reason").is_some_and(|reason| reason == "length");
    let message = choice.get("message").and_then(|message| message.object()).unwrap_or(choice);
    let sent = message.get("tool_calls");
    let role = message.string("role");
    if role.as_ref().map_or(sent.is_none(), |role| role != "assistant") || sent.as_ref().is_some_and(|s| !s.is_array())
    {
        return Ok(None);
    }
    let mended = sent.and_then(|sent| {
        let replayed: Vec<_> = sent.objects().iter().flatten().map(|call| read_call(call, calls)).collect();
        (replayed != sent.elements()).then(|| Json::array(&replayed))
    });
    let role = role.is_none().then(|| Json::of("assistant"));
    Ok(Some(Reading { replay: vec![patched(&message, changes([("role", role), ("tool_calls", mended)]))], cut_off }))
}

fn read_call(call: &Object, calls: &mut Calls) -> Json {
    let part = |key| call.get(key)?.object();
    // The input of a custom tool is free text, so there is nothing to mend.
    if let Some(custom) = part("custom") {
        let id = calls.add(call.string("id"), custom.string("name"), &Arguments(custom.get("input")));
        return patched(call, changes([("id", id)]));
    }
    // llama.cpp has sent the name and arguments without their wrapper.
    let wrapper = part("function");
    let function = wrapper.as_ref().unwrap_or(call);
    let arguments = Arguments(function.get("arguments"));
    let id = calls.add(call.string("id"), function.string("name"), &arguments);
    let mended = arguments.mended_string();
    let function = match &wrapper {
        Some(wrapper) => mended.map(|mended| patched(wrapper, [("arguments", mended)])),
        None => Some(object([
            ("name", &Json::of(&call.string("name").unwrap_or_default())),
            ("arguments", &mended.unwrap_or_else(|| Json::of(&arguments.text()))),
        ])),
    };
    let kind = call.raw("type").is_none().then(|| Json::of("function"));
    patched(call, changes([("id", id), ("type", kind), ("function", function)]))
}

/// A tool message holds only text, and nothing may stand between two of them. So images follow the last.
pub(super) fn results(results: &[(&ModelCall, &ModelResult)]) -> Vec<Value> {
    let mut messages = Vec::new();
    let mut images = Vec::new();
    for (call, result) in results {
        messages.push(json!({"role": "tool", "tool_call_id": call.id, "content": result.text_with_error_mark()}));
        for image in &result.images {
            let label = format!("An image from the result of tool call {}. The user did not send it.", call.id);
            images.push(json!({"type": "text", "text": label}));
            images.push(json!({"type": "image_url", "image_url": {"url": image.data_url()}}));
        }
    }
    if !images.is_empty() {
        messages.push(json!({"role": "user", "content": images}));
    }
    messages
}
