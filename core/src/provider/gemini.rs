//! Gemini's `generateContent`. Its SDK spells fields in snake_case and the wire in camelCase; both are read.

use super::splice::patched;
use super::text::clipped;
use super::turn::{CallCollector, ParsedAnswer, SentArguments, all_objects, changes};
use super::{ModelCall, ModelResult, TurnEnding};
use crate::model::ordered::{Value, json};
use crate::{Json, Object, Result, words};

pub(super) fn tool(name: &Json, description: &Json, schema: &Json) -> Json {
    Json::object_of([("name", name), ("description", description), ("parametersJsonSchema", schema)])
}

fn either(object: &Object, spellings: [&'static str; 2]) -> Option<(&'static str, Json)> {
    spellings.into_iter().find_map(|key| Some((key, object.get(key)?)))
}

pub(super) fn read(response: &Json, calls: &mut CallCollector) -> Result<Option<ParsedAnswer>> {
    let body = if response.is_array() { Json::object_of([("parts", response)]) } else { response.clone() };
    let Some(body) = body.object() else { return Ok(None) };
    let feedback = either(&body, ["promptFeedback", "prompt_feedback"]).and_then(|(_, feedback)| feedback.object());
    if let Some((_, reason)) = feedback.and_then(|feedback| either(&feedback, ["blockReason", "block_reason"])) {
        return Err(words::provider::prompt_blocked(clipped(reason.as_str(), 100)).advise(words::provider::ask_again()));
    }
    let first = body.get("candidates").and_then(|candidates| candidates.objects().into_iter().flatten().next());
    let candidate = first.unwrap_or(body);
    let finish = either(&candidate, ["finishReason", "finish_reason"]).map(|(_, reason)| reason);
    let finish = finish.as_ref().and_then(Json::string);
    let ending = match finish.as_deref() {
        None | Some("STOP") => TurnEnding::Normal,
        Some(trouble) => TurnEnding::stopped(trouble),
    };
    let content = candidate.get("content").and_then(|content| content.object()).unwrap_or(candidate);
    let role = content.string("role");
    if role.as_ref().is_some_and(|role| role != "model") {
        return Ok(None);
    }
    let parts = match content.get("parts") {
        Some(parts) => all_objects(&parts),
        None if finish.is_some() || role.is_some() => Some(Vec::new()),
        None => None,
    };
    let Some(parts) = parts else { return Ok(None) };
    if parts.is_empty() {
        // A turn without parts would be refused.
        return Ok(Some(ParsedAnswer { ending, ..ParsedAnswer::default() }));
    }
    let replayed: Vec<_> = parts.iter().map(|part| read_part(part, calls)).collect();
    let mended = replayed.iter().ne(parts.iter().map(Object::json)).then(|| Json::array(&replayed));
    let role = role.is_none().then(|| Json::of("model"));
    let replay = vec![patched(&content, changes([("role", role), ("parts", mended)]))];
    Ok(Some(ParsedAnswer { replay, ending, ..ParsedAnswer::default() }))
}

fn read_part(part: &Object, calls: &mut CallCollector) -> Json {
    let found = either(part, ["functionCall", "function_call"]);
    let Some((key, call)) = found.and_then(|(key, call)| Some((key, call.object()?))) else {
        return part.json().clone();
    };
    let arguments = SentArguments(call.get("args"));
    let mut id = None;
    match call.string("id").filter(|id| !id.is_empty()) {
        Some(given) => id = calls.add(Some(given), call.string("name"), &arguments),
        None => calls.add_without_id(call.string("name"), &arguments),
    }
    let args = if arguments.0.is_some() { arguments.mended_object() } else { None };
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
