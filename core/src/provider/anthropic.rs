//! Anthropic's Messages API.

use super::splice::{patched, without};
use super::turn::{CallCollector, ParsedAnswer, SentArguments, all_objects, changes};
use super::{Image, ModelCall, ModelResult, TurnEnding};
use crate::model::ordered::{Value, json};
use crate::{Json, Object, Result};

pub(super) fn tool(name: &Json, description: &Json, schema: &Json) -> Json {
    Json::object_of([("name", name), ("description", description), ("input_schema", schema)])
}

pub(super) fn read(response: &Json, calls: &mut CallCollector) -> Result<Option<ParsedAnswer>> {
    let body = response.object();
    let field = |key| body.as_ref()?.string(key);
    if field("role").is_some_and(|role| role != "assistant") {
        return Ok(None);
    }
    let mut has_reasoning = false;
    let content = match body.as_ref().and_then(|body| body.get("content")) {
        Some(text) if text.is_string() => text,
        content => {
            let blocks = all_objects(content.as_ref().unwrap_or(response));
            let Some(blocks) = blocks.filter(|blocks| blocks.iter().all(|block| block.raw("type").is_some())) else {
                return Ok(None);
            };
            let is_reasoning = |block: &Object| block.string("type").is_some_and(|kind| kind.ends_with("thinking"));
            has_reasoning = blocks.iter().any(is_reasoning);
            Json::array(&blocks.iter().map(|block| read_block(block, calls)).collect::<Vec<_>>())
        }
    };
    // The API sends empty content at times, but takes none back.
    let is_empty = matches!(content.as_str(), "[]" | "\"\"");
    let message = (!is_empty).then(|| Json::object_of([("role", &Json::of("assistant")), ("content", &content)]));
    let ending = match field("stop_reason").as_deref() {
        // The last two come from endpoints that imitate this API.
        None | Some("" | "end_turn" | "tool_use" | "stop_sequence" | "stop" | "tool_calls") => TurnEnding::Normal,
        Some("pause_turn" | "compaction") => TurnEnding::Paused,
        Some(trouble) => TurnEnding::stopped(trouble),
    };
    Ok(Some(ParsedAnswer { replay: message.into_iter().collect(), ending, has_reasoning, ..ParsedAnswer::default() }))
}

fn read_block(block: &Object, calls: &mut CallCollector) -> Json {
    if block.string("type").is_none_or(|kind| kind != "tool_use") {
        return without(block, "parsed_output").json().clone();
    }
    let arguments = SentArguments(block.get("input"));
    let id = calls.add(block.string("id"), block.string("name"), &arguments);
    patched(block, changes([("id", id), ("input", arguments.mended_object())]))
}

fn image_block(image: &Image) -> Value {
    json!({"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": *image.base64}})
}

/// A result that is an error cannot hold an image, so its images follow the last result.
pub(super) fn results(results: &[(&ModelCall, &ModelResult)]) -> Value {
    let (mut blocks, mut after) = (Vec::new(), Vec::new());
    for (call, result) in results {
        let mut content = vec![json!({"type": "text", "text": result.text})];
        if !result.is_error {
            content.extend(result.images.iter().map(image_block));
        } else {
            let label = json!({"type": "text", "text": call.label_for_image()});
            after.extend(result.images.iter().flat_map(|shown| [label.clone(), image_block(shown)]));
        }
        blocks.push(
            json!({"type": "tool_result", "tool_use_id": call.id, "content": content, "is_error": result.is_error}),
        );
    }
    blocks.append(&mut after);
    json!({"role": "user", "content": blocks})
}
