//! What an operation gives. It stays here, and Swift copies only the parts that it reads.

use toolberth::bridge::Output;
use toolberth::{Catalog, Content, Json, Result, ToolResult};

use crate::object::BridgeObject;
use crate::{BridgeFailure, guard, mismatch};

/// An update, an outcome, or a part of an outcome.
#[derive(uniffi::Object)]
pub enum BridgeValue {
    Update(Json),
    Output(Output),
    Tools(Catalog),
    Blocks(Vec<Content>),
    Bytes(Vec<u8>),
}

#[uniffi::export]
impl BridgeValue {
    /// Whether the operation is still running.
    fn is_update(&self) -> Result<bool, BridgeFailure> {
        Ok(matches!(self, Self::Update(_)))
    }

    /// Whether this is a tool's result.
    fn is_result(&self) -> Result<bool, BridgeFailure> {
        Ok(self.result().is_ok())
    }

    /// An update, a plain value or a result, as JSON.
    fn json(&self) -> Result<String, BridgeFailure> {
        guard(|| match self {
            Self::Update(json) | Self::Output(Output::Json(json)) => Ok(json.as_str().into()),
            _ => Ok(self.result()?.json().as_str().into()),
        })
    }

    /// A chat or a reply.
    fn object(&self) -> Result<BridgeObject, BridgeFailure> {
        guard(|| match self {
            Self::Output(Output::Chat(chat)) => Ok(BridgeObject::Chat(chat.clone())),
            Self::Output(Output::Reply(reply)) => Ok(BridgeObject::Reply(reply.clone())),
            _ => Err(mismatch()),
        })
    }

    /// A result's text.
    fn text(&self) -> Result<String, BridgeFailure> {
        guard(|| self.result().map(ToolResult::text))
    }

    /// Whether a result reports a failure.
    fn is_error(&self) -> Result<bool, BridgeFailure> {
        guard(|| self.result().map(ToolResult::is_error))
    }

    /// A result's structured part as JSON, or empty text.
    fn structured(&self) -> Result<String, BridgeFailure> {
        guard(|| self.result().map(|result| text_of(result.structured())))
    }

    /// A result's content blocks.
    fn blocks(&self) -> Result<Self, BridgeFailure> {
        guard(|| self.result().map(|result| Self::Blocks(result.content())))
    }

    /// The number of tools, blocks or bytes.
    fn count(&self) -> Result<u64, BridgeFailure> {
        guard(|| match self {
            Self::Tools(tools) => Ok(tools.len() as u64),
            Self::Blocks(blocks) => Ok(blocks.len() as u64),
            Self::Bytes(bytes) => Ok(bytes.len() as u64),
            _ => Err(mismatch()),
        })
    }

    /// One tool or block, as JSON.
    fn element(&self, index: u64) -> Result<String, BridgeFailure> {
        guard(|| match self {
            Self::Tools(tools) => Ok(Json::encode(&tools[index as usize])?.as_str().into()),
            _ => Ok(self.block(index)?.json().as_str().into()),
        })
    }

    /// One field of a block as JSON, or empty text.
    fn field(&self, index: u64, name: &str) -> Result<String, BridgeFailure> {
        guard(|| Ok(text_of(self.block(index)?.get(name))))
    }

    /// The decoded data of a block. It is empty if the block has none that is base64.
    fn bytes(&self, index: u64) -> Result<Self, BridgeFailure> {
        guard(|| Ok(Self::Bytes(self.block(index)?.bytes().unwrap_or_default())))
    }
}

/// Copies bytes into a buffer of their length. As a method, uniffi would generate Swift for it that does not compile.
#[uniffi::export]
fn bridge_copy(bytes: &BridgeValue, buffer: &mut [u8]) -> Result<(), BridgeFailure> {
    guard(|| {
        let BridgeValue::Bytes(bytes) = bytes else { return Err(mismatch()) };
        buffer.copy_from_slice(bytes);
        Ok(())
    })
}

impl BridgeValue {
    fn result(&self) -> Result<&ToolResult> {
        if let Self::Output(Output::Result(result)) = self { Ok(result) } else { Err(mismatch()) }
    }

    fn block(&self, index: u64) -> Result<&Content> {
        if let Self::Blocks(blocks) = self { Ok(&blocks[index as usize]) } else { Err(mismatch()) }
    }
}

fn text_of(json: Option<Json>) -> String {
    json.map(|json| json.as_str().into()).unwrap_or_default()
}
