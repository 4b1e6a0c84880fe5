//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::splice::{object, patched};
use super::turn::{Arguments, Calls, Reading, all_objects, changes};
use super::{ModelCall, ModelResult};
use crate::{Json, Object, Result};

/// Without `"strict": false` the API makes optional fields required.
pub(super) fn tool(name: &Json, description: &Json, schema: &Json) -> Json {
    object([
        ("type", &Json::of("function")),
        ("name", name),
        ("description", description),
        ("parameters", schema),
        ("strict", &Json::of(&false)),
    ])
}

pub(super) fn read(response: &Json, calls: &mut Calls) -> Result<Option<Reading>> {
    let body = response.object();
    let output = body.as_ref().and_then(|body| body.get("output"));
    let items = all_objects(output.as_ref().unwrap_or(response));
    let Some(items) = items.filter(|items| items.iter().all(|item| item.raw("type").is_some())) else {
        return Ok(None);
    };
    let cut_off = body.iter().chain(&items).any(|part| part.raw("status") == Some("\"incomplete\""));
    Ok(Some(Reading { replay: items.iter().map(|item| read_item(item, calls)).collect(), cut_off }))
}

fn read_item(item: &Object, calls: &mut Calls) -> Json {
    if item.string("type").is_none_or(|kind| kind != "function_call") {
        return item.json().clone();
    }
    let arguments = Arguments(item.get("arguments"));
    let id = calls.add(item.string("call_id"), item.string("name"), &arguments);
    patched(item, changes([("call_id", id), ("arguments", arguments.mended_string())]))
}

pub(super) fn results(results: &[(&ModelCall, &ModelResult)]) -> Vec<Value> {
    let item = |(call, result): &(&ModelCall, &ModelResult)| {
        let mut output = json!(result.text_with_error_mark());
        if !result.images.is_empty() {
            let images =
                result.images.iter().map(|image| json!({"type": "input_image", "image_url": image.data_url()}));
            output = [json!({"type": "input_text", "text": output})].into_iter().chain(images).collect();
        }
        json!({"type": "function_call_output", "call_id": call.id, "output": output})
    };
    results.iter().map(item).collect()
}
