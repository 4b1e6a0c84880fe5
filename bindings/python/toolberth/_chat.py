"""The methods of chats and replies that take handlers or are tuned, written once for both kinds of host."""

from __future__ import annotations

from . import _values
from ._methods import ChatMethods, ReplyMethods
from ._native import ToolList
from ._object import waits
from ._view import each

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, TypeVar

    from ._native import Handle, ToolResult
    from ._options import ReplyOptions
    from ._prompts import PromptHandlers
    from ._values import CallRecord

    R = TypeVar("R")
    T = TypeVar("T")


class BaseChat(ChatMethods):
    def __init__(self, handle: Handle, handlers: PromptHandlers) -> None:
        super().__init__(handle, handlers)
        self._known_tools = ToolList()

    def _reply(self, make: Callable[[Handle, BaseChat], R], message: str, options: ReplyOptions) -> R:
        return self._later("reply", lambda handle: make(handle, self), message=message, options=options)

    def _tools(self, make: Callable[[dict[str, Any], Any], T]) -> list[T]:
        return self._later("tools", each(lambda fields: make(fields, self)))

    @waits
    def call_tool(self, name: str, arguments: Mapping[str, Any] | str | None = None) -> ToolResult:
        """Calls one of `tools()` for the model, after those made earlier. A refusal or a failure is a result."""
        return self._finish(self._start_calls, ("call_tool", {"name": name, "arguments": arguments}))


class BaseChatTool(_values.ChatTool):
    def __init__(self, fields: dict[str, Any], chat: Any) -> None:
        super().__init__(fields)
        self._chat = chat

    @waits
    def __call__(self, arguments: Mapping[str, Any] | str | None = None, /, **keywords: object) -> ToolResult:
        """Takes the arguments as keywords, as a mapping, or as the JSON text that the model wrote."""
        if keywords and arguments is not None:
            raise TypeError("give the arguments as keywords or as one value, not both")
        result: ToolResult = self._chat.call_tool(self.name, keywords or arguments)
        return result


class BaseReply(ReplyMethods):
    _tools: list[Any] | None = None

    def __init__(self, handle: Handle, chat: BaseChat) -> None:
        self._handle = handle
        self._handlers = chat._handlers
        self._known_tools = chat._known_tools

    @property
    def tools(self) -> list[Any]:
        """The provider's `tools`. It is the same list in every round. A chat's replies share the schemas in it."""
        if self._tools is None:
            self._tools = self._handle.tools(self._known_tools)
        return self._tools

    @property
    def request(self) -> dict[str, Any]:
        """The request's keywords for tools: `{"tools": [...]}`, or `{}` when there are none."""
        # The core's `request` says the same, but would have the list decoded again in each round.
        return {"tools": self.tools} if self.tools else {}

    @waits
    def run(self, response: object, *, on_record: Callable[[CallRecord], object] | None = None) -> list[Any]:
        """Runs the calls of the provider's whole response, a dict or its SDK's object.

        Returns the messages to append: the model's turn as it must be replayed, then the results.
        """
        return self._finish(self._start_calls, ("run", {"response": response}), None, on_record)

    @waits
    def run_calls(
        self, calls: Sequence[Mapping[str, Any]], *, on_record: Callable[[CallRecord], object] | None = None
    ) -> list[Any]:
        """Runs calls that the app decoded itself, each with `id`, `name` and `arguments`. Returns only the results."""
        return self._finish(self._start_calls, ("run_calls", {"calls": calls}), None, on_record)
