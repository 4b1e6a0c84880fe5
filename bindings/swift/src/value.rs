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

    /// Where the JSON or the decoded data lies, so that Swift reads it in place. It never changes or moves.
    fn address(&self) -> Result<u64, BridgeFailure> {
        guard(|| Ok(self.contents()?.as_ptr().expose_provenance() as u64))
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

    /// A result's structured part, or `null`.
    fn structured(&self) -> Result<Self, BridgeFailure> {
        guard(|| self.result().map(|result| Self::part(result.structured())))
    }

    /// A result's content blocks.
    fn blocks(&self) -> Result<Self, BridgeFailure> {
        guard(|| self.result().map(|result| Self::Blocks(result.content())))
    }

    /// The number of tools or blocks, or else of the bytes at `address`.
    fn count(&self) -> Result<u64, BridgeFailure> {
        guard(|| match self {
            Self::Tools(tools) => Ok(tools.len() as u64),
            Self::Blocks(blocks) => Ok(blocks.len() as u64),
            _ => Ok(self.contents()?.len() as u64),
        })
    }

    /// One tool or block.
    fn element(&self, index: u64) -> Result<Self, BridgeFailure> {
        guard(|| match self {
            Self::Tools(tools) => Ok(Self::part(Some(Json::encode(&tools[index as usize])?))),
            _ => Ok(Self::part(Some(self.block(index)?.json().clone()))),
        })
    }

    /// One field of a block, or `null`.
    fn field(&self, index: u64, name: &str) -> Result<Self, BridgeFailure> {
        guard(|| Ok(Self::part(self.block(index)?.get(name))))
    }

    /// The decoded data of a block. It is empty if the block has none that is base64.
    fn bytes(&self, index: u64) -> Result<Self, BridgeFailure> {
        guard(|| Ok(Self::Bytes(self.block(index)?.bytes().unwrap_or_default())))
    }
}

impl BridgeValue {
    fn part(json: Option<Json>) -> Self {
        Self::Output(Output::Json(json.unwrap_or(Json::NULL)))
    }

    fn contents(&self) -> Result<&[u8]> {
        Ok(match self {
            Self::Bytes(bytes) => bytes,
            Self::Update(json) | Self::Output(Output::Json(json)) => json.as_str().as_bytes(),
            _ => self.result()?.json().as_str().as_bytes(),
        })
    }

    fn result(&self) -> Result<&ToolResult> {
        if let Self::Output(Output::Result(result)) = self { Ok(result) } else { Err(mismatch()) }
    }

    fn block(&self, index: u64) -> Result<&Content> {
        if let Self::Blocks(blocks) = self { Ok(&blocks[index as usize]) } else { Err(mismatch()) }
    }
}
