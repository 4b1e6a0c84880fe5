"""What hosts, chats and replies share, whether they block or are awaited."""

from __future__ import annotations

from ._errors import NotFoundError
from ._values import CallRecord, Deny, Progress, Prompt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from ._native import Handle, Operation
    from ._types import Askers, Listener
    from ._types import waits as waits

    T = TypeVar("T")
else:

    def waits(method):
        """Marks a method that returns `_finish`'s value: the outcome itself, or a coroutine of it."""
        return method


REPORTS = {"progress": Progress, "record": CallRecord}
# The kinds of error that end an iterator of events without being raised.
QUIET_ENDS = ("cancelled", "closed")


def form_answer(answer: object) -> object:
    """Anything but a word, a yes or no, or `None` is a form's values."""
    return answer if isinstance(answer, str | bool | Deny | None) else {"accept": answer}


class Object:
    """A handle in the core, and the app's handlers for its prompts."""

    def __init__(self, handle: Handle, desk: Desk) -> None:
        self._handle = handle
        self._desk = desk

    def _finish(
        self,
        start: Callable[..., Operation],
        arguments: tuple[object, ...],
        convert: Callable[[Any], T] | None = None,
        listener: Listener | None = None,
        desk: Desk | None = None,
    ) -> T:
        """Starts an operation and sees it to its end. `listener` gets its progress or its records."""
        raise NotImplementedError

    def _later(self, method: str, convert: Callable[[Any], T] | None = None, /, **arguments: object) -> T:
        return self._finish(self._handle.start, (method, arguments), convert)

    def _start_calls(self, method: str, arguments: dict[str, object]) -> Operation:
        """Starts a method that waits for the chat's other calls, which the core refuses to one of their handlers."""
        return self._handle.start(method, arguments)

    def _do(self, method: str, desk: Desk | None = None, /, **arguments: object) -> None:
        """`_later` for a method that gives nothing."""
        return self._finish(self._handle.start, (method, arguments), desk=desk)  # type: ignore[return-value]

    def _now(self, method: str, convert: Callable[[Any], T] | None = None, /, **arguments: object) -> T:
        value: T = self._handle.now(method, arguments or None)
        return convert(value) if convert else value


class Desk:
    """Takes each kind of prompt to its handler, and the handler's answer to the host."""

    def __init__(self, host: Handle, askers: Askers) -> None:
        self._host = host
        self._askers = askers

    def plus(self, askers: Askers) -> Desk:
        return Desk(self._host, {**self._askers, **askers})

    def ask(self, prompt: Prompt) -> Any:
        asker = self._askers.get(prompt.kind)
        return asker(prompt) if asker else None

    def answer(self, prompt: Prompt, answer: object) -> None:
        if prompt.kind == "sign_in":
            # Openers such as `webbrowser.open` return something that is no answer.
            answer = {"callback": answer} if isinstance(answer, str) else "accept"
        elif prompt.kind == "form":
            answer = {"accept": answer} if isinstance(answer, bool) else form_answer(answer)
        self._send(prompt, answer)

    def dismiss(self, prompt: Prompt) -> None:
        self._send(prompt, None)

    def survive(self, prompt: Prompt, error: Exception) -> bool:
        """Whether the operation goes on after its handler failed. That counts as no, but a sign-in must end."""
        if prompt.kind == "sign_in":
            return False
        import logging

        logging.getLogger("toolberth").error("The %s handler failed, which counts as no", prompt.kind, exc_info=error)
        self.dismiss(prompt)
        return True

    def _send(self, prompt: Prompt, answer: object) -> None:
        try:
            self._host.now("answer", {"prompt": prompt.id, "answer": answer})
        except NotFoundError:
            return  # It was withdrawn meanwhile.
