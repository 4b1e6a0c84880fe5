//! Gemini's `generateContent`. Its SDK spells fields in snake_case and the wire in camelCase; both are read.

use serde_json::{Value, json};

use super::splice::{object, patched};
use super::text::clipped;
use super::turn::{Arguments, Calls, Reading, all_objects, changes, no_answer};
use super::{Ending, ModelCall, ModelResult};
use crate::{Json, Object, Result};

pub(super) fn tool(name: &Json, description: &Json, schema: &Json) -> Json {
    object([("name", name), ("description", description), ("parametersJsonSchema", schema)])
}

fn either(object: &Object, spellings: [&'static str; 2]) -> Option<(&'static str, Json)> {
    spellings.into_iter().find_map(|key| Some((key, object.get(key)?)))
}

pub(super) fn read(response: &Json, calls: &mut Calls) -> Result<Option<Reading>> {
    let body = if response.is_array() { object([("parts", response)]) } else { response.clone() };
    let Some(body) = body.object() else { return Ok(None) };
    let feedback = either(&body, ["promptFeedback", "prompt_feedback"]).and_then(|(_, feedback)| feedback.object());
    if let Some((_, reason)) = feedback.and_then(|feedback| either(&feedback, ["blockReason", "block_reason"])) {
        return Err(no_answer(&format!("it blocked the prompt for {}", clipped(reason.as_str(), 100))));
    }
    let first = body.get("candidates").and_then(|candidates| candidates.objects().into_iter().flatten().next());
    let candidate = first.unwrap_or(body);
    let finish = either(&candidate, ["finishReason", "finish_reason"]).map(|(_, reason)| reason);
    let finish = finish.as_ref().and_then(Json::string);
    let ending = finish.as_deref().filter(|reason| *reason != "STOP").map_or(Ending::Normal, Ending::stopped);
    let content = candidate.get("content").and_then(|content| content.object()).unwrap_or(candidate);
    let role = content.string("role");
    let parts = match content.get("parts") {
        Some(parts) => all_objects(&parts),
        None => (finish.is_some() || role.is_some()).then(Vec::new),
    };
    let Some(parts) = parts.filter(|_| role.as_ref().is_none_or(|role| role == "model")) else { return Ok(None) };
    if parts.is_empty() {
        // A turn without parts would be refused.
        return Ok(Some(Reading { ending, ..Reading::default() }));
    }
    let replayed: Vec<_> = parts.iter().map(|part| read_part(part, calls)).collect();
    let mended = replayed.iter().ne(parts.iter().map(Object::json)).then(|| Json::array(&replayed));
    let role = role.is_none().then(|| Json::of("model"));
    let replay = vec![patched(&content, changes([("role", role), ("parts", mended)]))];
    Ok(Some(Reading { replay, ending, ..Reading::default() }))
}

fn read_part(part: &Object, calls: &mut Calls) -> Json {
    let found = either(part, ["functionCall", "function_call"]);
    let Some((key, call)) = found.and_then(|(key, call)| Some((key, call.object()?))) else {
        return part.json().clone();
    };
    let arguments = Arguments(call.get("args"));
    let mut id = None;
    match call.string("id").filter(|id| !id.is_empty()) {
        Some(given) => id = calls.add(Some(given), call.string("name"), &arguments),
        None => calls.add_without_id(call.string("name"), &arguments),
    }
    let args = arguments.mended_object().filter(|_| arguments.0.is_some());
    let replayed = patched(&call, changes([("id", id), ("args", args)]));
    patched(part, (replayed != *call.json()).then_some((key, replayed)))
}

/// The output goes as a string, because Gemini takes a `$ref` key in an object for a pointer to an attachment.
pub(super) fn results(results: &[(&ModelCall, &ModelResult)]) -> Value {
    let part = |(call, result): &(&ModelCall, &ModelResult)| {
        let key = if result.is_error { "error" } else { "output" };
        let mut response = json!({"name": call.name, "response": {key: result.text}});
        if !call.id.is_empty() {
            response["id"] = json!(call.id);
        }
        if !result.images.is_empty() {
            let images = result.images.iter();
            response["parts"] = images
                .map(|image| json!({"inlineData": {"mimeType": image.media_type, "data": *image.base64}}))
                .collect();
        }
        json!({"functionResponse": response})
    };
    json!({"role": "user", "parts": results.iter().map(part).collect::<Value>()})
}
