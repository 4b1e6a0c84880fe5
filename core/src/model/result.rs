//! What a tool returned. The pool makes these from a server's answer, and apps and chats read them.

use serde::{Serialize, Serializer};

use super::ordered::json;
use super::{Json, Object};
use crate::words::common as words;
use crate::{Error, Result};

/// An app that lists the blocks makes an object of each.
const MOST_BLOCKS: usize = 1_000_000;

/// A tool's whole result, as sent. Parts are decoded when they are read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolResult(Object);

impl ToolResult {
    pub(crate) fn read(result: Object) -> Result<Self> {
        let shaped = match result.raw("content") {
            Some(content) => content.starts_with('['),
            None => {
                ["structuredContent", "isError"].iter().any(|key| result.raw(key).is_some())
                    || result.members().all(|(key, _)| matches!(&*key, "content" | "resultType" | "_meta"))
            }
        };
        if !shaped {
            return Err(Error::server_bug(words::no_content()));
        }
        if result.length_of("content").is_some_and(|blocks| blocks > MOST_BLOCKS) {
            return Err(words::too_many_blocks(MOST_BLOCKS));
        }
        Ok(Self(result))
    }

    pub(crate) fn of_text(text: &str) -> Self {
        let result = Json::of(&json!({ "content": [{ "type": "text", "text": text }] }));
        Self(result.object().expect("it was just made an object"))
    }

    /// The text blocks, joined by line breaks.
    pub fn text(&self) -> String {
        let mut joined: Option<String> = None;
        self.for_each_block(|block| match (block.raw_text().as_ref().and_then(Json::string), &mut joined) {
            (Some(text), Some(joined)) => joined.extend(["\n", &text]),
            (Some(text), None) => joined = Some(text.into_owned()),
            (None, _) => {}
        });
        joined.unwrap_or_default()
    }

    /// The content blocks, in order, including those of types that toolberth does not know.
    pub fn content(&self) -> Vec<Content> {
        let mut blocks = Vec::with_capacity(self.0.length_of("content").unwrap_or_default());
        self.for_each_block(|block| blocks.push(block));
        blocks
    }

    pub(crate) fn for_each_block(&self, mut visit: impl FnMut(Content)) {
        self.0.for_each_in("content", |block| visit(Content(block)));
    }

    /// The content blocks as one JSON array.
    pub fn content_json(&self) -> Json {
        self.0.get("content").unwrap_or_else(|| Json::array([]))
    }

    /// The structured part.
    pub fn structured(&self) -> Option<Json> {
        self.0.get("structuredContent")
    }

    /// Whether the tool reported that it failed. A broken connection is an [`Error`] instead.
    pub fn is_error(&self) -> bool {
        self.0.raw("isError") == Some("true")
    }

    /// The whole result, as sent.
    pub fn json(&self) -> &Json {
        self.0.json()
    }
}

impl Serialize for ToolResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

/// One block of a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content(Object);

impl Content {
    /// MCP's `type`: `text`, `image`, `audio`, `resource`, `resource_link`, or one that is newer.
    pub fn kind(&self) -> String {
        self.0.string("type").unwrap_or_default()
    }

    /// The text of a `text` block.
    pub fn text(&self) -> Option<String> {
        Some(self.raw_text()?.string()?.into_owned())
    }

    /// The base64 data of an `image` or `audio` block.
    pub fn data(&self) -> Option<String> {
        self.0.string("data")
    }

    /// The decoded data of an `image` or `audio` block, or of an embedded binary resource.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        self.0.get("data").or_else(|| self.0.get("resource")?.get("blob"))?.base64()
    }

    /// The media type that the server gave.
    pub fn mime_type(&self) -> Option<String> {
        self.0.string("mimeType")
    }

    /// Any field, by its name in MCP.
    pub fn get(&self, field: &str) -> Option<Json> {
        self.0.get(field)
    }

    /// The whole block, as sent.
    pub fn json(&self) -> &Json {
        self.0.json()
    }

    fn raw_text(&self) -> Option<Json> {
        if self.0.raw("type") == Some("\"text\"") { self.0.get("text") } else { None }
    }
}
