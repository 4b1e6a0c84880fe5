//! OpenAI's Chat Completions, and the endpoints that imitate it.

use super::splice::{patched, without};
use super::turn::{CallCollector, ParsedAnswer, SentArguments, changes, refuse_failure};
use super::{ModelCall, ModelResult, ModelTurn, TurnEnding};
use crate::model::ordered::{Value, json};
use crate::{Json, Object, Result};

/// The finish reasons that mean trouble. Endpoints have too many words for a normal end to list those.
const TROUBLE: [&str; 16] = [
    "abort",
    "blocklist",
    "content_filter",
    "error",
    "function_call_filter",
    "insufficient_system_resource",
    "length",
    "malformed_function_call",
    "max_tokens",
    "model_length",
    "prohibited_content",
    "recitation",
    "refusal",
    "safety",
    "sensitive",
    "spii",
];
const MOST_CALLS_IN_A_MESSAGE: usize = 128;

/// Gateways pass on their provider's own reason, some with a detail behind a colon.
fn is_trouble(reason: &str) -> bool {
    TROUBLE.iter().any(|trouble| reason.split(':').next().unwrap_or_default().eq_ignore_ascii_case(trouble))
}

pub(super) fn tool(name: &Json, description: &Json, schema: &Json) -> Json {
    let function = Json::object_of([("name", name), ("description", description), ("parameters", schema)]);
    Json::object_of([("type", &Json::of("function")), ("function", &function)])
}

pub(super) fn read(response: &Json, calls: &mut CallCollector) -> Result<Option<ParsedAnswer>> {
    let choice = match response.get("choices") {
        Some(choices) => choices.objects().into_iter().flatten().next(),
        None => response.object(),
    };
    let Some(choice) = choice else { return Ok(None) };
    refuse_failure(&choice)?;
    let is_ollama = choice.raw("done").is_some() && choice.raw("message").is_some();
    let reason = choice.string("finish_reason").or_else(|| choice.string("done_reason"));
    let message = without(&choice.get("message").and_then(|message| message.object()).unwrap_or(choice), "parsed");
    let ending = match reason.filter(|reason| is_trouble(reason)) {
        Some(trouble) => TurnEnding::stopped(&trouble),
        None if message.string("refusal").is_some_and(|words| !words.is_empty()) => TurnEnding::stopped("refusal"),
        None => TurnEnding::Normal,
    };
    let sent = message.get("tool_calls");
    let role = message.string("role");
    let is_from_model = match &role {
        Some(role) => role == "assistant",
        None => sent.is_some(),
    };
    if !is_from_model || sent.as_ref().is_some_and(|sent| !sent.is_array()) {
        return Ok(None);
    }
    let mended = sent.and_then(|sent| {
        let replayed: Vec<_> = sent.objects().iter().flatten().map(|call| read_call(call, is_ollama, calls)).collect();
        (replayed != sent.elements()).then(|| Json::array(&replayed))
    });
    let role = role.is_none().then(|| Json::of("assistant"));
    // A message with nothing in it would be refused.
    let has_anything =
        ["content", "tool_calls", "refusal", "audio", "function_call"].iter().any(|key| message.raw(key).is_some());
    let replay = has_anything.then(|| patched(&message, changes([("role", role), ("tool_calls", mended)])));
    Ok(Some(ParsedAnswer { replay: replay.into_iter().collect(), ending, is_ollama, ..ParsedAnswer::default() }))
}

fn read_call(call: &Object, is_ollama: bool, calls: &mut CallCollector) -> Json {
    let part = |key| call.get(key)?.object();
    // The input of a custom tool is free text, so there is nothing to mend.
    if let Some(custom) = part("custom") {
        let id =
            calls.add_for_app("custom", call.string("id"), custom.string("name"), &SentArguments(custom.get("input")));
        return patched(call, changes([("id", id)]));
    }
    // llama.cpp has sent the name and arguments without their wrapper.
    let wrapper = part("function");
    let function = wrapper.as_ref().unwrap_or(call);
    let arguments = SentArguments(function.get("arguments"));
    let id = calls.add(call.string("id"), function.string("name"), &arguments);
    let mended = if is_ollama { arguments.mended_object() } else { arguments.mended_string() };
    let function = match &wrapper {
        Some(wrapper) => {
            let replayed = patched(&without(wrapper, "parsed_arguments"), changes([("arguments", mended)]));
            (replayed != *wrapper.json()).then_some(replayed)
        }
        None => Some(Json::object_of([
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
            images.push(json!({"type": "text", "text": call.label_for_image()}));
            images.push(json!({"type": "image_url", "image_url": {"url": image.data_url()}}));
        }
    }
    if !images.is_empty() {
        messages.push(json!({"role": "user", "content": images}));
    }
    messages
}

/// The turn and its results. A turn with more calls than a request may repeat is told as several.
pub(super) fn history(turn: &ModelTurn, results: &[(&ModelCall, &ModelResult)]) -> Vec<Json> {
    let write = |results: &[_]| {
        let messages = if turn.is_ollama { ollama_results(results) } else { self::results(results) };
        messages.into_iter().map(|message| Json::of(&message))
    };
    let is_too_long = turn.calls.len() > MOST_CALLS_IN_A_MESSAGE && results.len() == turn.calls.len();
    let message_to_split = if is_too_long { turn.replay.first().and_then(Json::object) } else { None };
    let Some(message) = message_to_split else {
        return turn.replay.iter().cloned().chain(write(results)).collect();
    };
    let calls = message.get("tool_calls").map(|calls| calls.elements()).unwrap_or_default();
    let mut history = Vec::new();
    for (calls, results) in calls.chunks(MOST_CALLS_IN_A_MESSAGE).zip(results.chunks(MOST_CALLS_IN_A_MESSAGE)) {
        let calls = Json::array(calls);
        history.push(if history.is_empty() {
            patched(&message, [("tool_calls", calls)])
        } else {
            Json::object_of([("role", &Json::of("assistant")), ("tool_calls", &calls)])
        });
        history.extend(write(results));
    }
    history
}

/// Ollama's own API pairs by name, and takes only text as content.
fn ollama_results(results: &[(&ModelCall, &ModelResult)]) -> Vec<Value> {
    let (mut messages, mut images) = (Vec::new(), Vec::new());
    for (call, result) in results {
        let content = result.text_with_error_mark();
        messages.push(json!({"role": "tool", "tool_call_id": call.id, "tool_name": call.name, "content": content}));
        for image in &result.images {
            images.push(json!({"role": "user", "content": call.label_for_image(), "images": [*image.base64]}));
        }
    }
    messages.append(&mut images);
    messages
}
