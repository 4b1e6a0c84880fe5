//! What the model gets of a tool's result.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::Value;

use super::Format;
use super::image::Image;
use super::text::{Budgeted, clipped};
use crate::{Content, Json, ToolResult};

const ERROR_MARK: &str = "Error: ";
const MOST_IMAGES: usize = 20;
const LONGEST_LABEL: usize = 2000;
/// Shorter data could equal an ordinary string by chance.
const SHORTEST_BINARY: usize = 32;

/// A call's outcome, as the model gets it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ModelResult {
    /// Never empty.
    pub text: String,
    pub images: Vec<Image>,
    pub is_error: bool,
}

impl ModelResult {
    pub fn failure(text: impl Into<String>) -> Self {
        Self { text: text.into(), images: Vec::new(), is_error: true }
    }

    /// For the formats that have no flag for an error.
    pub(super) fn text_with_error_mark(&self) -> Cow<'_, str> {
        if self.is_error && !self.text.starts_with(ERROR_MARK) {
            return [ERROR_MARK, &self.text].concat().into();
        }
        self.text.as_str().into()
    }
}

/// The text is at most `max_text_bytes` long, unless that is too little for the note that it was cut.
pub(crate) fn present(
    format: Format,
    result: &ToolResult,
    max_text_bytes: usize,
    max_image_bytes: usize,
) -> ModelResult {
    let is_error = result.is_error();
    let is_marked = is_error && matches!(format, Format::OpenAi | Format::OpenAiResponses);
    let budget = max_text_bytes.saturating_sub(if is_marked { ERROR_MARK.len() } else { 0 });
    let mut page = Page {
        format,
        max_image_bytes,
        text: Budgeted::new(budget),
        images: Vec::new(),
        texts: Vec::new(),
        binaries: Vec::new(),
    };
    result.content().iter().for_each(|block| page.add(block));
    // Once the text is cut nothing more would show, and comparing would mean decoding it all.
    if let Some(structured) = result.structured().filter(|_| !page.text.is_cut())
        && !is_carried(&structured, &page.texts)
    {
        page.text.line(&without_binaries(&structured, &page.binaries));
    }
    let text = match (page.text.is_blank(), is_error) {
        (false, _) => page.text.finish(),
        (true, false) => "[The result is empty.]".into(),
        (true, true) => "[The tool gave no details.]".into(),
    };
    ModelResult { text, images: page.images, is_error }
}

struct Page {
    format: Format,
    max_image_bytes: usize,
    text: Budgeted,
    images: Vec<Image>,
    /// The strings of text and of base64 seen so far, which the structured part may repeat.
    texts: Vec<Json>,
    binaries: Vec<Json>,
}

impl Page {
    fn add(&mut self, block: &Content) {
        let string = |key| block.get(key).filter(Json::is_string);
        match (block.kind().as_str(), string("text"), string("data")) {
            ("text", text, _) => text.into_iter().for_each(|text| self.add_text(text)),
            ("image", _, Some(data)) => self.add_binary(&label("Image", [string("mimeType")]), data, true),
            ("audio", _, Some(data)) => self.add_binary(&label("Audio", [string("mimeType")]), data, false),
            ("resource_link", ..) => {
                let label = label("Link to a resource", ["uri", "name", "mimeType", "description"].map(string));
                self.text.line(&format!("[{label}]"));
            }
            ("resource", ..) => self.add_resource(block),
            _ => self.text.line(&format!("[{}. Not shown.]", label("Content of type", [string("type")]))),
        }
    }

    fn add_text(&mut self, text: Json) {
        self.text.json_line(&text);
        self.texts.push(text);
    }

    fn add_resource(&mut self, block: &Content) {
        let resource = block.get("resource").and_then(|resource| resource.object());
        let string = |key| resource.as_ref()?.get(key).filter(Json::is_string);
        let label = label("Resource", ["uri", "mimeType"].map(string));
        if let (None, Some(blob)) = (string("text"), string("blob")) {
            let is_image = string("mimeType").is_some_and(|kind| kind.as_str().starts_with("\"image"));
            return self.add_binary(&label, blob, is_image);
        }
        self.text.line(&format!("[{label}]"));
        string("text").into_iter().for_each(|text| self.add_text(text));
    }

    fn add_binary(&mut self, label: &str, data: Json, is_image: bool) {
        let image = match is_image {
            false => Err("only text and images can be passed on".into()),
            true if self.images.len() == MOST_IMAGES => Err(format!("a result shows at most {MOST_IMAGES} images")),
            true => Image::read(self.format, &data, self.max_image_bytes),
        };
        self.text.line(&match &image {
            Ok(_) if self.format == Format::OpenAi => format!("[{label}. It follows in the next user message.]"),
            Ok(_) => format!("[{label}. It is attached.]"),
            Err(why) => format!("[{label}, about {} bytes. Not shown: {why}.]", (data.as_str().len() - 2) / 4 * 3),
        });
        self.images.extend(image);
        self.binaries.push(data);
    }
}

fn label<const N: usize>(kind: &str, details: [Option<Json>; N]) -> String {
    let detail = |detail: Json| match detail.as_str() {
        url if url.starts_with("\"data:") => " (a data URL)".to_owned(),
        quoted => format!(" {}", clipped(quoted, LONGEST_LABEL)),
    };
    std::iter::once(kind.to_owned()).chain(details.into_iter().flatten().map(detail)).collect()
}

/// Whether the text blocks say what the structured part says.
fn is_carried(structured: &Json, texts: &[Json]) -> bool {
    // Escapes and indentation explain only so much of a difference in size.
    let text_bytes: usize = texts.iter().map(|text| text.as_str().len()).sum();
    if texts.is_empty() || structured.as_str().len() / 8 > text_bytes + 16 {
        return false;
    }
    let Ok(structured) = structured.decode::<Value>() else { return false };
    let texts: Vec<_> = texts.iter().filter_map(Json::string).collect();
    let says = |text: &str, value: &Value| {
        value.as_str() == Some(text) || serde_json::from_str::<Value>(text).is_ok_and(|parsed| parsed == *value)
    };
    // The SDKs wrap a plain value as `{"result": value}`, and give each element of a list a block of its own.
    let wrapped = structured.as_object().filter(|members| members.len() == 1).and_then(|only| only.values().next());
    [Some(&structured), wrapped].into_iter().flatten().any(|value| {
        let is_spread = |list: &Vec<Value>| {
            list.len() == texts.len() && texts.iter().zip(list).all(|(text, element)| says(text, element))
        };
        texts.iter().any(|text| says(text, value)) || value.as_array().is_some_and(is_spread)
    })
}

/// Some servers repeat an image's base64 in the structured part.
fn without_binaries<'a>(structured: &'a Json, binaries: &[Json]) -> Cow<'a, str> {
    let digits = binaries.iter().map(|data| data.as_str().trim_matches('"'));
    let digits: HashSet<_> = digits.filter(|digits| digits.len() >= SHORTEST_BINARY).collect();
    if digits.is_empty() {
        return structured.as_str().into();
    }
    let pieces = structured.as_str().split('"').map(|piece| if digits.contains(piece) { "[see above]" } else { piece });
    pieces.collect::<Vec<_>>().join("\"").into()
}
