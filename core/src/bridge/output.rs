//! What an operation gives, whatever its method.

use serde::Serialize;

use crate::operation::downcast;
use crate::{Catalog, Chat, Json, Operation, Reply, ToolResult};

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
    pub(super) fn encoded<T: Serialize>(value: T) -> Self {
        Self::Json(Json::of(&value))
    }

    /// The outcome is encoded by whoever reads it, not on the host's thread.
    pub(super) fn encoded_later<T: Serialize + Send + 'static>(operation: Operation<T>) -> Operation<Self> {
        operation.read_with(|outcome| Self::encoded(downcast::<T>(outcome)))
    }

    pub(super) fn later<T: Into<Self> + Send + 'static>(operation: Operation<T>) -> Operation<Self> {
        operation.read_with(|outcome| downcast::<T>(outcome).into())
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

// What a row of the table can give with `as`.
convert! {
    Json => Self::Json,
    ToolResult => Self::Result,
    Chat => Self::Chat,
    Reply => Self::Reply,
    Catalog => |tools: Catalog| Self::Json(tools.json()),
    Vec<Json> => |values: Vec<Json>| Self::Json(Json::array(&values)),
    Option<ToolResult> => |result: Option<ToolResult>| result.map_or(Self::Json(Json::NULL), Self::Result),
}
