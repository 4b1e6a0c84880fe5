//! Turns a tool's result into the masked text and the images that the model gets. `chat` calls it for each result.

use std::borrow::Cow;
use std::collections::HashSet;

use super::text::BudgetedText;
use super::{Format, Image};
use crate::model::ordered::Value;
use crate::secrets::ModelMask;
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
    /// The whole item, if the app wrote it itself.
    pub item: Option<Value>,
}

impl ModelResult {
    pub fn success(text: impl Into<String>) -> Self {
        Self { text: text.into(), images: Vec::new(), is_error: false, item: None }
    }

    pub fn failure(text: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::success(text) }
    }

    /// For the formats that have no flag for an error.
    pub(super) fn text_with_error_mark(&self) -> Cow<'_, str> {
        if self.is_error && !self.text.starts_with(ERROR_MARK) {
            return [ERROR_MARK, &self.text].concat().into();
        }
        self.text.as_str().into()
    }
}

/// Turns results into what the model gets.
#[derive(Clone)]
pub(crate) struct Presenter {
    pub format: Format,
    pub mask: ModelMask,
    /// The text is at most this long, unless that is too little for our own notes.
    pub max_text_bytes: usize,
}

impl Presenter {
    /// Also gives the data of the result's images, which are only named until they are passed back in `images`, each
    /// fitted or with the reason why not.
    pub fn present(&self, result: &ToolResult, images: &[Result<Image, String>]) -> (ModelResult, Vec<Json>) {
        let is_error = result.is_error();
        let is_marked = is_error && matches!(self.format, Format::OpenAi | Format::OpenAiResponses);
        // After the text, because a cut must not take these away.
        let sizes = scaling_notes(images);
        let budget = self.max_text_bytes.saturating_sub(sizes.len() + if is_marked { ERROR_MARK.len() } else { 0 });
        let mut page = ResultWriter {
            mask: &self.mask,
            whereabouts: match self.format {
                Format::OpenAi => "It follows in the next user message.",
                Format::Anthropic if is_error => "It follows the results.",
                _ => "It is attached.",
            },
            images,
            text: BudgetedText::new(budget, &self.mask),
            image_data: Vec::new(),
            texts: Vec::new(),
            binaries: Vec::new(),
        };
        result.for_each_block(|block| page.add(&block));
        // Once the text is cut nothing more would show, and comparing would mean decoding it all.
        if !page.text.is_cut()
            && let Some(structured) = result.structured()
            && !is_carried(&structured, &page.texts)
        {
            page.text.line(&without_binaries(&structured, &page.binaries));
        }
        let text = if !page.text.is_blank() {
            page.text.finish()
        } else if is_error {
            "[The tool gave no details.]".into()
        } else {
            "[The result is empty.]".into()
        };
        let images = images.iter().flatten().cloned().collect();
        (ModelResult { text: text + &sizes, images, is_error, item: None }, page.image_data)
    }
}

fn scaling_notes(images: &[Result<Image, String>]) -> String {
    let note = |(place, image): (usize, &Image)| {
        let ((width, height), (shown_width, shown_height)) = image.scaled?;
        let factor = f64::from(width.max(height)) / f64::from(shown_width.max(shown_height));
        Some(format!(
            "\n[Image {} is {width}x{height} pixels, and is shown at {shown_width}x{shown_height}. Multiply \
             coordinates in it by {factor:.3} to get the original's.]",
            place + 1
        ))
    };
    images.iter().flatten().enumerate().filter_map(note).collect()
}

/// The text for one result, while its blocks are added.
struct ResultWriter<'a> {
    mask: &'a ModelMask,
    /// Where the model finds an image.
    whereabouts: &'static str,
    images: &'a [Result<Image, String>],
    text: BudgetedText<'a>,
    image_data: Vec<Json>,
    /// The strings of text and of base64 seen so far, which the structured part may repeat.
    texts: Vec<Json>,
    binaries: Vec<Json>,
}

impl ResultWriter<'_> {
    fn add(&mut self, block: &Content) {
        let string = |key| block.get(key).filter(Json::is_string);
        match (block.kind().as_str(), string("text"), string("data")) {
            ("text", Some(text), _) => self.add_text(text),
            ("text", None, _) => {}
            ("image", _, Some(data)) => self.add_binary(&self.label("Image", [string("mimeType")]), data, true),
            ("audio", _, Some(data)) => self.add_binary(&self.label("Audio", [string("mimeType")]), data, false),
            ("resource_link", ..) => {
                let label = self.label("Link to a resource", ["uri", "name", "mimeType", "description"].map(string));
                self.text.line(&format!("[{label}]"));
            }
            ("resource", ..) => self.add_resource(block),
            _ => self.text.line(&format!("[{}. Not shown.]", self.label("Content of type", [string("type")]))),
        }
    }

    fn add_text(&mut self, text: Json) {
        self.text.json_line(&text);
        if !self.text.is_cut() {
            self.texts.push(text);
        }
    }

    fn add_resource(&mut self, block: &Content) {
        let resource = block.get("resource").and_then(|resource| resource.object());
        let string = |key| resource.as_ref()?.get(key).filter(Json::is_string);
        let label = self.label("Resource", ["uri", "mimeType"].map(string));
        if let (None, Some(blob)) = (string("text"), string("blob")) {
            let is_image = string("mimeType").is_some_and(|kind| kind.as_str().starts_with("\"image"));
            return self.add_binary(&label, blob, is_image);
        }
        self.text.line(&format!("[{label}]"));
        if let Some(text) = string("text") {
            self.add_text(text);
        }
    }

    fn add_binary(&mut self, label: &str, data: Json, is_image: bool) {
        let not_shown =
            |why: &str| format!("[{label}, about {} bytes. Not shown: {why}.]", (data.as_str().len() - 2) / 4 * 3);
        let line = if !is_image {
            not_shown("only text and images can be passed on")
        } else if self.image_data.len() == MOST_IMAGES {
            not_shown(&format!("a result shows at most {MOST_IMAGES} images"))
        } else {
            self.image_data.push(data.clone());
            match self.images.get(self.image_data.len() - 1) {
                Some(Ok(_)) => format!("[{label}. {}]", self.whereabouts),
                Some(Err(why)) => not_shown(why),
                None => format!("[{label}.]"),
            }
        };
        self.text.line(&line);
        if !self.text.is_cut() {
            self.binaries.push(data);
        }
    }

    fn label<const N: usize>(&self, kind: &str, details: [Option<Json>; N]) -> String {
        let detail = |detail: Json| match detail.as_str() {
            url if url.starts_with("\"data:") => " (a data URL)".to_owned(),
            quoted => format!(" {}", self.mask.excerpt(quoted, LONGEST_LABEL)),
        };
        std::iter::once(kind.to_owned()).chain(details.into_iter().flatten().map(detail)).collect()
    }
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
