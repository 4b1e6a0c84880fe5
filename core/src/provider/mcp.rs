//! MCP's own shapes, for apps that bring their own provider or framework.

use super::splice::patched;
use super::turn::{CallCollector, ParsedAnswer, SentArguments, all_objects, changes};
use super::{ModelCall, ModelResult};
use crate::model::ordered::{Value, json};
use crate::{Json, Object, Result};

pub(super) fn tool(name: &Json, description: &Json, schema: &Json) -> Json {
    Json::object_of([("name", name), ("description", description), ("inputSchema", schema)])
}

pub(super) fn read(response: &Json, calls: &mut CallCollector) -> Result<Option<ParsedAnswer>> {
    let sent = response.object().map(|call| vec![call]).or_else(|| all_objects(response));
    let Some(sent) = sent.filter(|sent| sent.iter().all(|call| call.raw("name").is_some())) else { return Ok(None) };
    let read_call = |call: &Object| {
        // An id that is a number pairs by its digits.
        let given = call.string("id").or_else(|| call.raw("id").map(str::to_owned));
        let id = calls.add(given, call.string("name"), &SentArguments(call.get("arguments")));
        patched(call, changes([("id", id)]))
    };
    Ok(Some(ParsedAnswer { replay: sent.iter().map(read_call).collect(), ..ParsedAnswer::default() }))
}

pub(super) fn results(results: &[(&ModelCall, &ModelResult)]) -> Vec<Value> {
    let message = |(call, result): &(&ModelCall, &ModelResult)| {
        let mut content = vec![json!({"type": "text", "text": result.text})];
        let images = result.images.iter();
        content
            .extend(images.map(|image| json!({"type": "image", "data": *image.base64, "mimeType": image.media_type})));
        json!({"id": call.id, "content": content, "isError": result.is_error})
    };
    results.iter().map(message).collect()
}
