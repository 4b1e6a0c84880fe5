"""The host whose methods block. Handlers run on the thread that waits."""

from __future__ import annotations

from ._chat import BaseChat, BaseChatTool, BaseReply
from ._errors import Error
from ._host import BaseHost
from ._native import Update, set_handling
from ._object import QUIET_ENDS, REPORTS, Object
from ._values import Event, Prompt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, TypeVar

    from typing_extensions import Self, Unpack

    from ._native import Operation, ToolResult
    from ._options import CallOptions, ChatOptions, HostOptions, ReplyOptions
    from ._prompts import PromptHandlers
    from ._types import Approver, Elicitor, Listener
    from ._values import Progress

    T = TypeVar("T")


def _plain(value: Any) -> Any:
    """Refuses what an async handler returns, which would otherwise pass for an answer or never run."""
    if hasattr(value, "cr_frame"):
        value.close()
        raise TypeError("`Host` cannot await a handler; pass a plain function, or use `AsyncHost`")
    return value


def _attend(handlers: PromptHandlers, prompt: Prompt) -> None:
    try:
        handlers.answer(prompt, _plain(handlers.ask(prompt)))
    except Exception as error:
        if not handlers.survive(prompt, error):
            raise


def _wait(operation: Operation, handlers: PromptHandlers, listener: Listener | None) -> Any:
    try:
        while type(message := operation.wait()) is Update:
            fields = message.fields
            kind = fields.pop("type")
            outer = set_handling(operation.id)
            try:
                if kind == "prompt":
                    _attend(handlers, Prompt(fields))
                elif listener and kind in REPORTS:
                    _plain(listener(REPORTS[kind](fields)))
            finally:
                set_handling(outer)
    except BaseException:
        operation.cancel()
        raise
    return message


class Blocking:
    """Tells type checkers that methods marked `waits` return their outcome."""


class _BlockingObject(Object, Blocking):
    def _finish(
        self,
        start: Callable[..., Operation],
        arguments: tuple[object, ...],
        convert: Callable[[Any], T] | None = None,
        listener: Listener | None = None,
        handlers: PromptHandlers | None = None,
    ) -> T:
        message = _wait(start(*arguments), handlers or self._handlers, listener)
        outcome: T = convert(message) if convert else message
        return outcome


class PendingCall:
    """A call that has started, for one thread at a time. Dropping it cancels the call."""

    def __init__(self, operation: Operation, handlers: PromptHandlers) -> None:
        self._operation = operation
        self._handlers = handlers
        self._outcome: ToolResult | Error | None = None

    def result(self, *, on_progress: Callable[[Progress], object] | None = None) -> ToolResult:
        """Waits for the call, and meanwhile runs its handlers. It can be repeated."""
        if self._outcome is None:
            try:
                self._outcome = _wait(self._operation, self._handlers, on_progress)
            except Error as error:
                self._outcome = error
        if isinstance(self._outcome, Error):
            raise self._outcome
        return self._outcome

    def cancel(self) -> None:
        """Cancels the call at the server, from any thread."""
        self._operation.cancel()


class Host(BaseHost, _BlockingObject):
    """A list of MCP servers and everything that runs them. No server starts until it is needed.

    `servers` is an `mcpServers` map. `elicit` answers the servers' forms and pages. Times are in seconds.
    """

    def __init__(self, *, elicit: Elicitor | None = None, **options: Unpack[HostOptions]) -> None:
        self._open(elicit, options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start_call(
        self, server: str, tool: str, arguments: Mapping[str, Any] | None = None, **options: Unpack[CallOptions]
    ) -> PendingCall:
        """`call` without waiting, so that one thread can have many calls in flight."""
        return PendingCall(self._handle.call(server, tool, arguments, options), self._handlers)

    def chat(self, *, approve: Approver | None = None, **options: Unpack[ChatOptions]) -> Chat:
        """Opens a chat, and starts its servers in the background. `approve` answers each `Prompt` about a call."""
        return Chat(*self._open_chat(approve, options))

    def events(self) -> Events:
        """The host's events from now on."""
        return Events(self._handle.start("events"), self._handlers)


class Chat(BaseChat, _BlockingObject):
    """One conversation with a model: its servers, its format and what the person has allowed in it."""

    def reply(self, message: str, **options: Unpack[ReplyOptions]) -> Reply:
        """Begins the reply to a person's message, waiting a while for tools that are not yet known."""
        return self._reply(Reply, message, options)

    def tools(self) -> list[ChatTool]:
        """Callable tools, for a framework that owns the loop."""
        return self._tools(ChatTool)


class ChatTool(BaseChatTool, Blocking):
    """A tool under its safe name and with its repaired schema. Calls obey trust and the limit on size."""


class Reply(BaseReply, _BlockingObject):
    """Everything between a person's message and the model's last word on it."""


class Events:
    """An iterator of events for one reader, which ends when it or its host is closed."""

    def __init__(self, operation: Operation, handlers: PromptHandlers) -> None:
        self._operation = operation
        self._handlers = handlers
        self._ended = False

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        while not self._ended:
            try:
                fields = self._operation.wait().fields
            except Error as error:
                self._ended = True
                if error.kind in QUIET_ENDS:
                    break
                raise
            kind = fields.pop("type")
            if kind == "event":
                return Event(fields)
            if kind == "prompt":
                _attend(self._handlers, Prompt(fields))
        raise StopIteration

    def close(self) -> None:
        """Ends the subscription, from any thread. Events that have already come can still be read."""
        self._operation.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
