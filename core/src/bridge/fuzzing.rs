//! What the targets in `fuzz/` run. Each takes any bytes, and panics if a promise is broken.

use std::collections::HashSet;

use bytes::Bytes;

use crate::connection::envelope::{self, Envelope, RpcAnswer};
use crate::connection::event_stream::EventStream;
use crate::connection::param_headers;
use crate::model::ordered::Value;
use crate::provider::{ModelResult, Presenter, check_against, define, history, read_turn};
use crate::secrets::{Credential, HeldCredentials};
use crate::settings::reference::{self, Part};
use crate::settings::{jsonc, merge, name_rows};
use crate::{Catalog, Format, ImportSource, Json, Object, ServerRow, ToolResult};

const FORMATS: [Format; 5] = [Format::OpenAi, Format::OpenAiResponses, Format::Anthropic, Format::Gemini, Format::Mcp];

/// Judged by another parser than the one that made it.
fn assert_sound(json: &Json) {
    let text = std::str::from_utf8(json.as_str().as_bytes()).expect("JSON text is UTF-8");
    serde_json::from_str::<serde::de::IgnoredAny>(text).unwrap_or_else(|error| panic!("{error}: {text}"));
}

/// Two texts, with a form feed between them.
fn halves(data: &[u8]) -> (String, String) {
    let text = String::from_utf8_lossy(data);
    let (first, second) = text.split_once('\x0c').unwrap_or((&text, ""));
    (first.into(), second.into())
}

/// A message from a server gives sound parts, and the result that serde_json finds in it.
pub fn envelope(data: &[u8]) {
    let mut results = Vec::new();
    envelope::read(&Bytes::copy_from_slice(data), |envelope| match envelope {
        Envelope::Answer { answer: RpcAnswer::Result(result), .. } => results.push(result),
        Envelope::Answer { answer: RpcAnswer::Error(error), .. } => assert_sound(&error),
        Envelope::Answer { answer: RpcAnswer::Broken(_), .. } => {}
        Envelope::Request { params, .. } | Envelope::Notification { params, .. } => {
            params.iter().for_each(|params| assert_sound(params.json()));
        }
    });
    if let Ok(message) = serde_json::from_slice::<Value>(data)
        && message.get("jsonrpc").is_some()
        && message["result"].is_object()
        && message["method"].is_null()
        && message["error"].is_null()
    {
        let found: Vec<Value> = results.iter().map(|result| result.json().decode().unwrap()).collect();
        assert_eq!(found, [message["result"].clone()]);
    }
    results.into_iter().for_each(use_result);
}

fn use_result(result: Object) {
    const MAX_TEXT_BYTES: usize = 300;
    const CREDENTIAL: &str = "s3cret/t0ken+value";
    assert_sound(result.json());
    result.members().for_each(|(_, member)| assert_sound(&member));
    if let Some(tools) = result.get("tools") {
        let catalog = Catalog::new(tools.objects(), |tool| param_headers::mirrors(tool).err());
        assert_sound(&catalog.json());
        assert!(catalog.iter().all(|tool| catalog.tool(tool.name()) == Some(tool) && tool.input_schema().is_object()));
    }
    let Ok(result) = ToolResult::read(result) else { return };
    let held = HeldCredentials::default();
    held.learn("server", [Credential::token(CREDENTIAL)]);
    let mask = held.mask();
    assert_sound(&mask.json(result.json()));
    for format in [Format::OpenAi, Format::Anthropic] {
        let presenter = Presenter { format, mask: mask.clone(), max_text_bytes: MAX_TEXT_BYTES };
        let shown = presenter.present(&result, &[]).0.text;
        assert!(!shown.contains(CREDENTIAL), "{shown}");
        assert!((1..=MAX_TEXT_BYTES).contains(&shown.len()), "{shown}");
    }
}

/// However a stream is cut into chunks, it gives the events that a plain reading of the whole gives.
pub fn event_stream(data: &[u8]) {
    let expected = plain_events(data);
    for chunk_bytes in [1, 2, 7, data.len().max(1)] {
        let (mut stream, mut events) = (EventStream::default(), Vec::new());
        for chunk in data.chunks(chunk_bytes) {
            stream.push(chunk);
            while let Some(event) = stream.next(data.len()).expect("no event is larger than its stream") {
                events.push((event.name.to_vec(), event.data.to_vec()));
            }
        }
        assert_eq!(events, expected, "in chunks of {chunk_bytes}");
    }
    let mut limited = EventStream::default();
    limited.push(data);
    while let Ok(Some(event)) = limited.next(16) {
        assert!(event.data.len() <= 16);
    }
}

fn plain_events(mut rest: &[u8]) -> Vec<(Vec<u8>, Vec<u8>)> {
    let (mut events, mut name, mut data) = (Vec::new(), &b""[..], Vec::new());
    while let Some(end) = rest.iter().position(|byte| b"\r\n".contains(byte)) {
        let line = &rest[..end];
        rest = &rest[end + 1 + usize::from(rest[end..].starts_with(b"\r\n"))..];
        let mut parts = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).splitn(2, |byte| *byte == b':');
        let (field, value) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let value = value.strip_prefix(b" ").unwrap_or(value);
        match field {
            _ if line.is_empty() => {
                events.extend((!data.is_empty()).then(|| (name.to_vec(), data.join(&b'\n'))));
                (name, data) = (b"", Vec::new());
            }
            b"event" => name = value,
            b"data" => data.push(value),
            _ => {}
        }
    }
    events
}

/// A schema gives a valid object schema or a reason, and arguments that are let through fit the original.
pub fn schema(data: &[u8]) {
    let (schema, arguments) = halves(data);
    let Some(schema) = Json::parse(schema).ok().filter(Json::is_object) else { return };
    let Ok(definition) = define(Format::OpenAi, "tool", "", &schema) else { return };
    assert_sound(&definition.json);
    let shown: serde_json::Value = definition.schema().decode().unwrap();
    assert!(shown["type"] == "object" && shown["properties"].is_object(), "{shown}");
    assert!(jsonschema::draft202012::meta::is_valid(&shown), "{shown}");
    if let Ok(sent) = definition.arguments(&arguments) {
        assert_sound(&sent);
        assert!(sent.is_object() && sent.flaw().is_none());
        assert_eq!(check_against(&schema, &sent), Ok(()));
    }
}

/// A model's answer gives a sound history, in which no two calls share an id.
pub fn answer(data: &[u8]) {
    let Ok(response) = Json::parse(String::from_utf8_lossy(data)) else { return };
    for format in FORMATS {
        let Ok(turn) = read_turn(format, &response, crate::model::digest::fresh_id) else { continue };
        let mut ids = HashSet::new();
        let is_paired = |id: &String| if id.is_empty() { format == Format::Gemini } else { ids.insert(id.clone()) };
        assert!(turn.calls.iter().map(|call| &call.id).all(is_paired));
        let failure = ModelResult::failure("no");
        let messages = history(format, &turn, &turn.calls.iter().map(|call| (call, &failure)).collect::<Vec<_>>());
        assert_eq!(messages.len() == turn.replay.len(), turn.calls.is_empty());
        messages.iter().for_each(assert_sound);
    }
}

/// Escaping, rewriting a file and saving a row all lose nothing, and any text can be offered for import.
pub fn settings(data: &[u8]) {
    let (text, wanted) = halves(data);
    let literal = |part| if let Part::Literal(literal) = part { literal } else { panic!("{part:?} was escaped") };
    assert_eq!(reference::parts(&reference::escape(&text)).into_iter().map(literal).collect::<String>(), text);

    if let Ok(reading) = crate::import::read(&ImportSource::text(&text), usize::MAX) {
        use_rows(reading.rows);
    }
    let Some(old) = jsonc::parse(&text, "").ok().and_then(|old| old.as_object().cloned()) else { return };
    let entries = old.get("servers").and_then(|servers| servers.as_array()).into_iter().flatten();
    use_rows(entries.filter_map(|entry| Json::of(entry).decode().ok()).collect());

    let new = jsonc::parse(&wanted, "").ok().and_then(|new| new.as_object().cloned()).unwrap_or_default();
    let rewritten = jsonc::rewrite(&text, &old, &new);
    assert_eq!(jsonc::parse(&rewritten, ""), Ok(new.into()), "{rewritten}");
}

fn use_rows(mut rows: Vec<ServerRow>) {
    name_rows(&mut rows);
    rows.iter().flat_map(ServerRow::credentials).for_each(|found| assert!(!found.text.is_empty()));
    let mut names = HashSet::new();
    for listed in merge(&[], &[], &rows, &[], true, |_| None).iter().filter(|listed| listed.problems.is_empty()) {
        assert!(crate::policy::is_valid_name(&listed.name) && names.insert(listed.name.to_lowercase()));
        assert_eq!(Json::of(&listed.row).decode::<ServerRow>().unwrap(), listed.row);
    }
}
