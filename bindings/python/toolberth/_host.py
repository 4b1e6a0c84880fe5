"""A host's methods that take handlers or are tuned, written once for `Host` and `AsyncHost`."""

from __future__ import annotations

import sys

from ._methods import HostMethods
from ._native import Handle
from ._object import waits
from ._prompts import PromptHandlers, form_answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from typing_extensions import Unpack

    from ._native import ToolResult
    from ._options import CallOptions, ChatOptions, HostOptions
    from ._prompts import Deny
    from ._types import AsyncApprover, AsyncElicitor, Row
    from ._values import Progress


def _flush_logging(_: object) -> None:
    if relay := sys.modules.get("toolberth._logging"):
        relay.flush()


class BaseHost(HostMethods):
    def _open(self, elicit: AsyncElicitor | None, options: HostOptions) -> None:
        # Importing `logging` is slow, and an app that has not done so has no handlers.
        if "logging" in sys.modules:
            from ._logging import follow_loggers

            follow_loggers()
        handle = Handle({"elicitation": elicit is not None, **options})
        super().__init__(handle, PromptHandlers(handle, {"form": elicit, "url": elicit}))

    def _open_chat(self, approve: AsyncApprover | None, options: ChatOptions) -> tuple[Handle, PromptHandlers]:
        handle: Handle = self._now("chat", options={"approver": approve is not None, **options})
        return handle, self._handlers.plus({"approval": approve})

    @waits
    def close(self) -> None:
        """Ends every call and stops every server. It can be repeated, from any thread or task."""
        return self._later("shutdown", _flush_logging)

    @waits
    def call(
        self,
        server: str,
        tool: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        on_progress: Callable[[Progress], object] | None = None,
        **options: Unpack[CallOptions],
    ) -> ToolResult:
        """Calls a tool, starting its server if need be. Nobody is asked to approve the app's own calls."""
        return self._finish(self._handle.call, (server, tool, arguments, options), None, on_progress)

    def answer(self, prompt: int, answer: str | bool | Deny | Mapping[str, Any] | None) -> None:
        """Answers a prompt by its id, from any thread, with what its handler would return."""
        self._now("answer", prompt=prompt, answer=form_answer(answer))

    @waits
    def login(self, server: str | Row, *, open_url: Callable[[str], object]) -> None:
        """Signs in, and ends when the browser comes back.

        `open_url` gets the address to open. If it returns a string, that is the address where the browser ended.
        """
        handlers = self._handlers.plus({"sign_in": lambda prompt: open_url(str(prompt.url))})
        return self._do("login", handlers, server=server)
