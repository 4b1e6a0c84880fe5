"""The methods of chats and replies, written once for both kinds of host."""

from __future__ import annotations

from ._native import ToolList
from ._object import Object, waits
from ._values import Call, CallRecord, Mention, Notice
from ._view import View, each

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, TypeVar

    from ._native import Handle, ToolResult
    from ._object import Desk
    from ._types import ReplyOptions

    R = TypeVar("R")
    T = TypeVar("T")


class BaseChat(Object):
    def __init__(self, handle: Handle, desk: Desk) -> None:
        super().__init__(handle, desk)
        self._known_tools = ToolList()

    def _reply(self, make: Callable[[Handle, BaseChat], R], message: str, options: ReplyOptions) -> R:
        return self._later("reply", lambda handle: make(handle, self), message=message, options=options)

    def _tools(self, make: Callable[[dict[str, Any], Any], T]) -> list[T]:
        return self._later("tools", each(lambda fields: make(fields, self)))

    @property
    def id(self) -> str:
        """Stays the same when the chat is saved and reopened."""
        return self._now("id")

    @property
    def records(self) -> list[CallRecord]:
        """Every call of this chat so far, in order."""
        return self._now("records", each(CallRecord))

    def preview(self, message: str) -> Mention:
        """What `@name` would do to a message, for a composer to show."""
        return self._now("preview", Mention, message=message)

    def state(self) -> dict[str, Any]:
        """A JSON value to save. `host.chat(state=...)` goes on from it."""
        return self._now("state")

    @waits
    def call_tool(self, name: str, arguments: Mapping[str, Any] | str | None = None) -> ToolResult:
        """Calls one of `tools()` for the model, after those made earlier. A refusal or a failure is a result."""
        return self._finish(self._start_calls, ("call_tool", {"name": name, "arguments": arguments}))


class BaseChatTool(View):
    name: str
    description: str
    input_schema: dict[str, Any]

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


class BaseReply(Object):
    _tools: list[Any] | None = None

    def __init__(self, handle: Handle, chat: BaseChat) -> None:
        self._handle = handle
        self._desk = chat._desk
        self._known_tools = chat._known_tools

    @property
    def id(self) -> str:
        """Its records carry this as `reply_id`."""
        return self._now("id")

    @property
    def message(self) -> str:
        """The person's text, less its `@name`."""
        return self._now("message")

    @property
    def user_message(self) -> Any:
        """That text as a message in the chat's format."""
        return self._handle.now("user_message")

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

    @property
    def done(self) -> bool:
        """Whether the model has had its last word, or the reply has stopped."""
        return self._now("done")

    @property
    def stopped(self) -> str | None:
        """Why the reply ended early, as a sentence to show."""
        return self._now("stopped")

    @property
    def notices(self) -> list[Notice]:
        """What a person may want to know, such as a server that was late."""
        return self._now("notices", each(Notice))

    @property
    def records(self) -> list[CallRecord]:
        """Its calls so far, in the model's order."""
        return self._now("records", each(CallRecord))

    @property
    def app_calls(self) -> list[Call]:
        """The last round's calls to the app's own tools, which wait for `complete`."""
        return self._now("app_calls", each(Call))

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

    def complete(self, results: Sequence[str | Mapping[str, Any]]) -> list[Any]:
        """Takes text, `{"error": text}` or `{"item": output}` for each of `app_calls`.

        Append what it returns in place of what `run` returned.
        """
        return self._now("complete", results=results)

    def result(self, id: str) -> ToolResult | None:
        """A call's whole result, by its record's `id` or `call_id`, however little of it the model got."""
        return self._now("result", id=id)

    def cancel(self) -> None:
        """Cancels its calls and withdraws its prompts, from any thread. `run` still gives every call a result."""
        self._now("cancel")
