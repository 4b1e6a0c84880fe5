//! Reads an incoming JSON-RPC message in one pass, for the router. The result inside stays as the bytes that came.

use bytes::Bytes;
use jiter::{Jiter, JiterError, Peek};

use super::labels;
use crate::model::json::scan;
use crate::words::{common, connection as words};
use crate::{Error, ErrorKind, Json, MOST_LOCATED, Object};

const BOM: &[u8] = b"\xEF\xBB\xBF";
/// How near to the start or the end of a message its id stands.
pub(super) const EDGE_BYTES: usize = 96;
/// For what the host's own thread has to read: a greeting, a question, the state of a task.
pub(super) const MAX_CONTROL_BYTES: usize = 1 << 20;
const MOST_IN_A_BATCH: usize = 10_000;

pub(crate) enum Envelope {
    Answer { id: Option<u64>, answer: RpcAnswer },
    Request { id: Json, method: String, params: Option<Object> },
    Notification { method: String, params: Option<Object> },
}

pub(crate) enum RpcAnswer {
    Result(Object),
    Error(Json),
    /// It names a request, but is no answer that anyone could use.
    Broken(Error),
}

/// The messages in `text`: one, several in a batch, or none if it is noise.
pub(crate) fn read(text: &Bytes, mut each: impl FnMut(Envelope)) {
    let text = if text.starts_with(BOM) { text.slice(BOM.len()..) } else { text.clone() };
    let scanned = match text.trim_ascii_start() {
        [b'{', ..] => scan(text.clone(), one).map(|message| message.into_iter().for_each(&mut each)),
        // A log line such as `[INFO] …` starts with a bracket too.
        [b'[', rest @ ..] if rest.trim_ascii_start().starts_with(b"{") => {
            scan(text.clone(), batch).map(|messages| messages.into_iter().for_each(&mut each))
        }
        _ => return,
    };
    if let Err(error) = scanned
        && let Some(id) = id_in_wreckage(&text)
    {
        let error = match error.kind() {
            ErrorKind::Limit => error,
            _ => error
                .within(|cause| words::unreadable_answer(cause))
                .with_kind(ErrorKind::Protocol)
                .advise(common::server_bug()),
        };
        each(Envelope::Answer { id: Some(id), answer: RpcAnswer::Broken(error) });
    }
}

fn batch(text: &Bytes, parser: &mut Jiter) -> Result<Vec<Envelope>, JiterError> {
    let mut messages = Vec::new();
    let mut next = parser.next_array()?;
    while let Some(kind) = next {
        match kind {
            Peek::Object if messages.len() < MOST_IN_A_BATCH => messages.extend(one(text, parser)?),
            _ => parser.next_skip()?,
        }
        next = parser.array_step()?;
    }
    Ok(messages)
}

#[derive(Clone, Copy)]
enum Field {
    Version,
    Id,
    Method,
    Params,
    Result,
    Error,
    Other,
}

fn field(key: &str) -> Field {
    match key {
        "jsonrpc" => Field::Version,
        "id" => Field::Id,
        "method" => Field::Method,
        "params" => Field::Params,
        "result" => Field::Result,
        "error" => Field::Error,
        _ => Field::Other,
    }
}

fn one(text: &Bytes, parser: &mut Jiter) -> Result<Option<Envelope>, JiterError> {
    let (mut id, mut method, mut params, mut result, mut error) = (None, None, None, None, None);
    let (mut versioned, mut foreign) = (false, false);
    let mut next = parser.next_object()?.map(field);
    while let Some(key) = next {
        match key {
            Field::Id => id = Some(Json::read(text, parser)?).filter(|id| !id.is_null()),
            Field::Method => method = Json::read(text, parser)?.string().map(String::from),
            Field::Params => params = Object::read_if_object(text, parser, false)?.filter(|all| !all.is_too_wide()),
            Field::Result => result = Object::read_if_object(text, parser, true)?,
            Field::Error => error = Some(Json::read(text, parser)?).filter(|error| !error.is_null()),
            Field::Version | Field::Other => parser.next_skip()?,
        }
        versioned |= matches!(key, Field::Version);
        foreign |= matches!(key, Field::Other);
        next = parser.next_key()?.map(field);
    }
    // A JSON log record may well have an `id`, a `method` or an `error`, but it has a level or a time too.
    let is_bare_answer = !foreign && method.is_none() && id.is_some() && (result.is_some() || error.is_some());
    if !versioned && !is_bare_answer {
        return Ok(None);
    }
    Ok(Some(match (method, id) {
        (Some(method), Some(id)) => Envelope::Request { id, method, params },
        (Some(method), None) => Envelope::Notification { method, params },
        (None, id) => Envelope::Answer {
            id: id.as_ref().and_then(number),
            answer: match (error, result) {
                (Some(error), _) => RpcAnswer::Error(error),
                (None, Some(result)) if result.is_too_wide() => RpcAnswer::Broken(words::answer_too_wide(MOST_LOCATED)),
                (None, Some(result)) => RpcAnswer::Result(result),
                (None, None) => RpcAnswer::Broken(Error::server_bug(words::empty_answer())),
            },
        },
    }))
}

/// One of our ids, which servers also echo as `"7"` or `7.0`.
pub(super) fn number(id: &Json) -> Option<u64> {
    let digits = id.as_str().trim_matches('"');
    digits.strip_suffix(".0").unwrap_or(digits).parse().ok()
}

/// The id of an answer that does not parse. It stands before the result or at the very end.
pub(super) fn id_in_wreckage(text: &[u8]) -> Option<u64> {
    let head = String::from_utf8_lossy(&text[..text.len().min(EDGE_BYTES)]);
    let tail = String::from_utf8_lossy(&text[text.len().saturating_sub(EDGE_BYTES)..]);
    let (before, _) = head.split_once("\"result\"").or_else(|| head.split_once("\"error\""))?;
    if !before.contains("\"jsonrpc\"") && !tail.contains("\"jsonrpc\"") {
        return None;
    }
    let (_, after) = before.split_once("\"id\"").or_else(|| tail.rsplit_once("\"id\""))?;
    after.trim_start_matches([':', ' ', '"']).split(|next: char| !next.is_ascii_digit()).next()?.parse().ok()
}

/// Where a message may start in a line that has other text first, as after `working...` with no line break.
pub(super) fn start_after_text(line: &[u8]) -> Option<usize> {
    let starts_message = |start: &usize| {
        let rest = line[start + 1..].trim_ascii_start();
        ["\"jsonrpc\"", "\"id\"", "\"result\"", "\"error\"", "\"method\""]
            .iter()
            .any(|key| rest.starts_with(key.as_bytes()))
    };
    let start = memchr::memchr_iter(b'{', line).find(starts_message)?;
    (start > 0 && labels::is_unfinished_output(&line[..start]) && names_version(&line[start..])).then_some(start)
}

/// Whether the text is an object with `"jsonrpc":"2.0"`. What is not on a line of its own must prove itself so.
pub(super) fn names_version(text: &[u8]) -> bool {
    let mut parser = Jiter::new(text);
    let mut search = || -> Result<bool, JiterError> {
        let mut next = parser.next_object()?.map(field);
        while let Some(key) = next {
            if matches!(key, Field::Version) {
                return Ok(parser.next_str()? == "2.0");
            }
            parser.next_skip()?;
            next = parser.next_key()?.map(field);
        }
        Ok(false)
    };
    search().unwrap_or(false)
}

/// The id in a line that is only the start of an answer, such as `{"jsonrpc":"2.0","id":7,`.
pub(super) fn id_of_first_line(line: &[u8]) -> Option<u64> {
    let members = line.trim_ascii().strip_suffix(b",").filter(|members| members.len() <= EDGE_BYTES)?;
    let object = Json::parse(format!("{}}}", str::from_utf8(members).ok()?)).ok()?;
    object.get("jsonrpc").filter(|_| object.get("method").is_none())?;
    number(&object.get("id")?)
}

pub(super) fn too_large(max_bytes: usize) -> Error {
    Error::past_limit(words::message_too_large(), "max_message_bytes", max_bytes)
}

/// `too_large` makes the error from the limit.
pub(super) fn check_control_size(text: &str, too_large: fn(usize) -> Error) -> crate::Result<()> {
    if text.len() <= MAX_CONTROL_BYTES { Ok(()) } else { Err(too_large(MAX_CONTROL_BYTES)) }
}
