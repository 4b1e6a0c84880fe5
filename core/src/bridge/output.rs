//! What an operation gives, whatever its method.

use serde::Serialize;

use crate::{
    Assistant, Catalog, Chat, ChatTool, FoundList, ImportReport, Json, Reply, ServerInfo, StoredServer, ToolCost,
    ToolResult,
};

/// A value, or an object with methods of its own.
#[derive(Clone, Debug)]
pub enum Output {
    /// A value. A method that gives nothing gives `null`.
    Json(Json),
    /// A tool's result, not yet decoded.
    Result(ToolResult),
    /// A chat.
    Chat(Chat),
    /// A reply.
    Reply(Reply),
}

impl Output {
    pub(super) fn of(value: impl Serialize) -> Self {
        Self::Json(Json::of(&value))
    }
}

macro_rules! convert {
    ($($from:ty => $how:expr,)*) => {$(
        impl From<$from> for Output {
            fn from(value: $from) -> Self {
                ($how)(value)
            }
        }
    )*};
}

convert! {
    Json => Self::Json,
    ToolResult => Self::Result,
    Chat => Self::Chat,
    Reply => Self::Reply,
    Catalog => |tools: Catalog| Self::Json(tools.json()),
    Vec<Json> => |values: Vec<Json>| Self::Json(Json::array(&values)),
    Option<ToolResult> => |result: Option<ToolResult>| result.map_or(Self::Json(Json::NULL), Self::Result),
    () => Self::of,
    Assistant => Self::of,
    ImportReport => Self::of,
    ServerInfo => Self::of,
    StoredServer => Self::of,
    ToolCost => Self::of,
    Vec<ChatTool> => Self::of,
    Vec<FoundList> => Self::of,
}
