from collections.abc import Mapping
from typing import Any, final

from ._content import Content

VERSION: str

def set_handling(operation: int, /) -> int: ...
def diagnostics(level: str, /) -> Operation: ...
def from_base64(text: str, /) -> bytes: ...

@final
class Handle:
    def __new__(cls, options: Mapping[str, object]) -> Handle: ...
    def start(self, method: str, arguments: Mapping[str, object] | None = None, /) -> Operation: ...
    def now(self, method: str, arguments: Mapping[str, object] | None = None, /) -> Any: ...
    def call(self, server: str, tool: str, arguments: object, options: Mapping[str, object], /) -> Operation: ...
    def tools(self, known: ToolList, /) -> list[Any]: ...

@final
class ToolList: ...

@final
class Operation:
    @property
    def id(self) -> int: ...
    def cancel(self) -> None: ...
    def wait(self) -> Any: ...
    def poll(self, inbox: Inbox) -> Any: ...

@final
class Update:
    @property
    def fields(self) -> dict[str, Any]: ...

@final
class Inbox:
    @property
    def descriptor(self) -> int: ...
    def take(self, seconds: int = 0, /) -> list[int]: ...

@final
class ToolResult:
    """What a tool returned. A tool's own failure is a result too, with `is_error` set."""

    @property
    def text(self) -> str:
        """The text blocks, joined by line breaks."""

    @property
    def content(self) -> list[Content]:
        """The content blocks, in order."""

    @property
    def structured(self) -> Any:
        """The structured part, or `None`."""

    @property
    def is_error(self) -> bool:
        """Whether the tool reported that it failed."""

    @property
    def json(self) -> str:
        """The whole result as JSON text, exactly as it was sent."""

    def to_dict(self) -> dict[str, Any]:
        """The whole result, decoded afresh."""
