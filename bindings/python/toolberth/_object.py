"""What hosts, chats and replies share, whether they block or are awaited."""

from __future__ import annotations

from ._values import CallRecord, Progress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from ._native import Handle, Operation
    from ._prompts import PromptHandlers
    from ._types import Listener
    from ._types import waits as waits

    T = TypeVar("T")
else:

    def waits(method):
        """Marks a method that returns `_finish`'s value: the outcome itself, or a coroutine of it."""
        return method


REPORTS = {"progress": Progress, "record": CallRecord}
# The kinds of error that end an iterator of events without being raised.
QUIET_ENDS = ("cancelled", "closed")


class Object:
    """A handle in the core, and the app's handlers for its prompts."""

    def __init__(self, handle: Handle, handlers: PromptHandlers) -> None:
        self._handle = handle
        self._handlers = handlers

    def _finish(
        self,
        start: Callable[..., Operation],
        arguments: tuple[object, ...],
        convert: Callable[[Any], T] | None = None,
        listener: Listener | None = None,
        handlers: PromptHandlers | None = None,
    ) -> T:
        """Starts an operation and sees it to its end. `listener` gets its progress or its records."""
        raise NotImplementedError

    def _later(self, method: str, convert: Callable[[Any], T] | None = None, /, **arguments: object) -> T:
        return self._finish(self._handle.start, (method, arguments), convert)

    def _start_calls(self, method: str, arguments: dict[str, object]) -> Operation:
        """Starts a method that waits for the chat's other calls, which the core refuses to one of their handlers."""
        return self._handle.start(method, arguments)

    def _do(self, method: str, handlers: PromptHandlers | None = None, /, **arguments: object) -> None:
        """`_later` for a method that gives nothing."""
        return self._finish(self._handle.start, (method, arguments), handlers=handlers)  # type: ignore[return-value]

    def _now(self, method: str, convert: Callable[[Any], T] | None = None, /, **arguments: object) -> T:
        value: T = self._handle.now(method, arguments or None)
        return convert(value) if convert and value is not None else value
