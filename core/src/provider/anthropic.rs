//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::splice::{object, patched};
use super::turn::{Arguments, Calls, Reading, all_objects, changes};
use super::{ModelCall, ModelResult};
use crate::{Json, Object, Result};

pub(super) fn tool(name: &Json, description: &Json, schema: &Json) -> Json {
    object([("name", name), ("description", description), ("input_schema", schema)])
}

pub(super) fn read(response: &Json, calls: &mut Calls) -> Result<Option<Reading>> {
    let body = response.object();
    let field = |key| body.as_ref()?.string(key);
    if field("role").is_some_and(|role| role != "assistant") {
        return Ok(None);
    }
    let content = match body.as_ref().and_then(|body| body.get("content")) {
        Some(text) if text.is_string() => text,
        content => {
            let blocks = all_objects(content.as_ref().unwrap_or(response));
            let Some(blocks) = blocks.filter(|blocks| blocks.iter().all(|block| block.raw("type").is_some())) else {
                return Ok(None);
            };
            Json::array(&blocks.iter().map(|block| read_block(block, calls)).collect::<Vec<_>>())
        }
    };
    // The API sends empty content at times, but takes none back.
    let is_empty = matches!(content.as_str(), "[]" | "\"\"");
    let message = (!is_empty).then(|| object([("role", &Json::of("assistant")), ("content", &content)]));
    let cut_off = matches!(field("stop_reason").as_deref(), Some("max_tokens" | "model_context_window_exceeded"));
    Ok(Some(Reading { replay: message.into_iter().collect(), cut_off }))
}

fn read_block(block: &Object, calls: &mut Calls) -> Json {
    if block.string("type").is_none_or(|kind| kind != "tool_use") {
        return block.json().clone();
    }
    let arguments = Arguments(block.get("input"));
    let id = calls.add(block.string("id"), block.string("name"), &arguments);
    patched(block, changes([("id", id), ("input", arguments.mended_object())]))
}

pub(super) fn results(results: &[(&ModelCall, &ModelResult)]) -> Value {
    let block = |(call, result): &(&ModelCall, &ModelResult)| {
        let mut content = vec![json!({"type": "text", "text": result.text})];
        content.extend(result.images.iter().map(|image| {
            json!({"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}})
        }));
        json!({"type": "tool_result", "tool_use_id": call.id, "content": content, "is_error": result.is_error})
    };
    json!({"role": "user", "content": results.iter().map(block).collect::<Value>()})
}
