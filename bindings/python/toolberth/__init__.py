"""The MCP host that any app can embed. Start with `Host`, or `AsyncHost` under asyncio."""

from ._blocking import Chat, ChatTool, Events, Host, PendingCall, Reply
from ._content import AudioContent, Content, EmbeddedResource, ImageContent, ResourceContents, ResourceLink, TextContent
from ._errors import (
    CancelledError,
    ClosedError,
    ConnectError,
    DisabledError,
    DisconnectedError,
    Error,
    HttpError,
    InternalError,
    InvalidError,
    LimitError,
    NeedsSignInError,
    NotFoundError,
    ProtocolError,
    SecretError,
    ServerError,
    SettingsError,
    SignInError,
    TimeoutError,
)
from ._native import VERSION, ToolResult
from ._values import (
    Call,
    CallRecord,
    Deny,
    Event,
    FoundList,
    ImportedServer,
    ImportReport,
    Mention,
    Notice,
    Problem,
    Progress,
    Prompt,
    RememberedAnswer,
    ServerInfo,
    ServerStatus,
    Status,
    Tool,
    ToolCost,
)

__version__ = VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._awaited import AsyncChat, AsyncChatTool, AsyncEvents, AsyncHost, AsyncReply
else:

    def __getattr__(name):
        # Importing asyncio takes longer than all of this package.
        if name not in __all__:
            raise AttributeError(f"module 'toolberth' has no attribute {name!r}")
        from . import _awaited

        return getattr(_awaited, name)

    def __dir__():
        return __all__


__all__ = [
    "AsyncChat",
    "AsyncChatTool",
    "AsyncEvents",
    "AsyncHost",
    "AsyncReply",
    "AudioContent",
    "Call",
    "CallRecord",
    "CancelledError",
    "Chat",
    "ChatTool",
    "ClosedError",
    "ConnectError",
    "Content",
    "Deny",
    "DisabledError",
    "DisconnectedError",
    "EmbeddedResource",
    "Error",
    "Event",
    "Events",
    "FoundList",
    "Host",
    "HttpError",
    "ImageContent",
    "ImportReport",
    "ImportedServer",
    "InternalError",
    "InvalidError",
    "LimitError",
    "Mention",
    "NeedsSignInError",
    "NotFoundError",
    "Notice",
    "PendingCall",
    "Problem",
    "Progress",
    "Prompt",
    "ProtocolError",
    "RememberedAnswer",
    "Reply",
    "ResourceContents",
    "ResourceLink",
    "SecretError",
    "ServerError",
    "ServerInfo",
    "ServerStatus",
    "SettingsError",
    "SignInError",
    "Status",
    "TextContent",
    "TimeoutError",
    "Tool",
    "ToolCost",
    "ToolResult",
]
