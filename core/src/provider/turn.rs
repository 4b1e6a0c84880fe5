//! Reads a model's answer: what to replay, and which calls it makes.

use std::collections::HashSet;

use super::text::clipped;
use super::{Format, TurnEnding, anthropic, gemini, mcp, openai, responses};
use crate::model::ordered::json;
use crate::{Flaw, Json, Object, Result, words};

/// A call, as the model made it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ModelCall {
    /// Unique in its turn. Only Gemini's may be empty.
    pub id: String,
    pub name: String,
    /// The text that the model sent, which may be broken.
    pub arguments: String,
    /// The provider's name for this kind of call, if it is one that only the app can have offered.
    pub app_kind: Option<&'static str>,
}

impl ModelCall {
    /// Whether its input is text for the app to read as it likes, and not JSON.
    pub fn has_free_input(&self) -> bool {
        self.app_kind.is_some_and(|kind| kind.starts_with("custom"))
    }

    /// For an image that has to stand outside its result.
    pub(super) fn label_for_image(&self) -> String {
        format!("An image from the result of tool call {}. The user did not send it.", self.id)
    }
}

/// One answer of the model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ModelTurn {
    /// What goes into the history ahead of the results.
    pub replay: Vec<Json>,
    pub calls: Vec<ModelCall>,
    pub ending: TurnEnding,
    /// Whether it holds, or may hold, reasoning that the provider binds to the list of tools.
    pub has_reasoning: bool,
    /// Whether it came from Ollama's own API, which spells some things its own way.
    pub is_ollama: bool,
}

/// Reads a whole response, or just its message, output or content.
pub(crate) fn read_turn(format: Format, response: &Json, mut mint_id: impl FnMut() -> String) -> Result<ModelTurn> {
    let read = match format {
        Format::OpenAi => openai::read,
        Format::OpenAiResponses => responses::read,
        Format::Anthropic => anthropic::read,
        Format::Gemini => gemini::read,
        Format::Mcp => mcp::read,
        Format::None => return Ok(without_calls(response)),
    };
    let top = response.object().or_else(|| response.objects().into_iter().next()?);
    // A response of OpenAI's that failed is still an answer, and may have output.
    if let Some(top) = top {
        let is_failed_answer = top.raw("status") == Some("\"failed\"") && top.raw("output").is_some();
        if !is_failed_answer {
            refuse_failure(&top)?;
        }
    }
    if let Some(other) = evident_format(response)
        && other != format
    {
        return Err(words::provider::other_format(other, format));
    }
    let mut calls = CallCollector { list: Vec::new(), ids: HashSet::new(), mint_id: &mut mint_id };
    let Some(ParsedAnswer { replay, ending, has_reasoning, is_ollama }) = read(response, &mut calls)? else {
        return Err(words::provider::not_an_answer(format, clipped(response.as_str(), 120)));
    };
    Ok(ModelTurn { replay, calls: calls.list, ending, has_reasoning, is_ollama })
}

fn without_calls(response: &Json) -> ModelTurn {
    let message = match response.string() {
        Some(text) => Some(Json::of(&json!({"role": "assistant", "content": text}))),
        None => response.get("role").map(|_| response.clone()),
    };
    ModelTurn { replay: message.into_iter().collect(), ..ModelTurn::default() }
}

/// Every provider reports a failure under `error`.
pub(super) fn refuse_failure(body: &Object) -> Result<()> {
    let Some(error) = body.get("error") else { return Ok(()) };
    let message = error.get("message").unwrap_or(error);
    Err(words::provider::sent_error(clipped(message.as_str(), 500)).advise(words::provider::ask_again()))
}

/// Read in the wrong format, an answer could seem to have no calls. These marks belong to one format each.
fn evident_format(response: &Json) -> Option<Format> {
    let of_item = |item: Object| match item.string("type").as_deref() {
        Some("tool_use") => Some(Format::Anthropic),
        Some("function_call" | "output_text") => Some(Format::OpenAiResponses),
        Some("function") => Some(Format::OpenAi),
        _ => item.raw("functionCall").map(|_| Format::Gemini),
    };
    let of_list = |list: &Json| list.objects().into_iter().flatten().find_map(of_item);
    let Some(body) = response.object() else { return of_list(response) };
    let marks = [
        ("choices", Format::OpenAi),
        ("tool_calls", Format::OpenAi),
        ("message", Format::OpenAi),
        ("output", Format::OpenAiResponses),
        ("call_id", Format::OpenAiResponses),
        ("candidates", Format::Gemini),
        ("parts", Format::Gemini),
        ("stop_reason", Format::Anthropic),
    ];
    let marked = marks.into_iter().find(|(key, _)| body.raw(key).is_some());
    marked.map(|(_, format)| format).or_else(|| of_list(&body.get("content")?))
}

/// What a provider's reader finds besides the calls. It gives `None` for a response of another shape.
#[derive(Default)]
pub(super) struct ParsedAnswer {
    pub replay: Vec<Json>,
    pub ending: TurnEnding,
    pub has_reasoning: bool,
    pub is_ollama: bool,
}

/// Collects a turn's calls, and gives each an id of its own.
pub(super) struct CallCollector<'a> {
    list: Vec<ModelCall>,
    ids: HashSet<String>,
    mint_id: &'a mut dyn FnMut() -> String,
}

impl CallCollector<'_> {
    /// Returns the id to write into the replay, if the given one is missing or taken.
    pub fn add(&mut self, id: Option<String>, name: Option<String>, arguments: &SentArguments) -> Option<Json> {
        let given = id.filter(|id| !id.is_empty() && !self.ids.contains(id));
        let is_minted = given.is_none();
        let id = given.unwrap_or_else(&mut self.mint_id);
        self.ids.insert(id.clone());
        let minted = is_minted.then(|| Json::of(&id));
        self.push(id, name, arguments);
        minted
    }

    /// [`add`](Self::add) for a call of the provider's own `kind`, which goes to the app whatever its name.
    pub fn add_for_app(
        &mut self,
        kind: &'static str,
        id: Option<String>,
        name: Option<String>,
        input: &SentArguments,
    ) -> Option<Json> {
        let minted = self.add(id, name, input);
        if let Some(call) = self.list.last_mut() {
            call.app_kind = Some(kind);
        }
        minted
    }

    /// For a call that is paired with its result by position.
    pub fn add_without_id(&mut self, name: Option<String>, arguments: &SentArguments) {
        self.push(String::new(), name, arguments);
    }

    fn push(&mut self, id: String, name: Option<String>, arguments: &SentArguments) {
        self.list.push(ModelCall { id, name: name.unwrap_or_default(), arguments: arguments.text(), app_kind: None });
    }
}

/// A call's arguments as sent: an object, JSON in a string, something broken or nothing.
pub(super) struct SentArguments(pub Option<Json>);

impl SentArguments {
    pub fn text(&self) -> String {
        self.0.as_ref().map(Json::as_text).unwrap_or_default()
    }

    /// What to replay instead, if the provider wants an object and would refuse what was sent.
    pub fn mended_object(&self) -> Option<Json> {
        if self.0.as_ref().is_some_and(is_replayable) {
            return None;
        }
        Some(self.parsed().unwrap_or(Json::EMPTY_OBJECT))
    }

    /// What to replay instead, if the provider wants an object in a string and would refuse what was sent.
    pub fn mended_string(&self) -> Option<Json> {
        match self.parsed() {
            Some(_) if self.0.as_ref().is_some_and(Json::is_string) => None,
            parsed => Some(Json::of(parsed.unwrap_or(Json::EMPTY_OBJECT).as_str())),
        }
    }

    fn parsed(&self) -> Option<Json> {
        Json::parse(self.text()).ok().filter(is_replayable)
    }
}

/// An app must be able to decode, save and send it again.
fn is_replayable(arguments: &Json) -> bool {
    arguments.is_object() && !matches!(arguments.flaw(), Some(Flaw::TooDeep | Flaw::HugeNumber))
}

/// The elements of an array, if all are objects.
pub(super) fn all_objects(list: &Json) -> Option<Vec<Object>> {
    if list.is_array() { list.objects().into_iter().collect() } else { None }
}

/// The changes that have a value, for [`patched`](super::splice::patched).
pub(super) fn changes<const N: usize>(all: [(&str, Option<Json>); N]) -> impl Iterator<Item = (&str, Json)> {
    all.into_iter().filter_map(|(key, value)| Some((key, value?)))
}
