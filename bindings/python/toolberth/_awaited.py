"""The host for asyncio. It belongs to no one loop, and its handlers may be async."""

from __future__ import annotations

import asyncio
from contextvars import ContextVar
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, cast

from ._chat import BaseChat, BaseChatTool, BaseReply
from ._errors import Error
from ._host import BaseHost
from ._loop import waker_of
from ._native import Update, set_handling
from ._object import QUIET_ENDS, REPORTS, Object
from ._values import Event, Prompt

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Generator

    from typing_extensions import Self, Unpack

    from ._native import Operation
    from ._options import ChatOptions, HostOptions, ReplyOptions
    from ._prompts import PromptHandlers
    from ._types import AsyncApprover, AsyncElicitor, Listener

# The id of the operation whose handler this task is running, or zero.
HANDLED = ContextVar("toolberth_handled", default=0)


async def _next_message(operation: Operation) -> Any:
    loop = asyncio.get_running_loop()
    waker = waker_of(loop)
    while (message := operation.poll(waker.inbox)) is ...:
        sleeper = waker.sleepers[operation.id] = loop.create_future()
        try:
            await sleeper
        except asyncio.CancelledError:
            # A future that stayed here would keep its loop, and so the inbox, alive for good.
            waker.sleepers.pop(operation.id, None)
            raise
    return message


async def _tell(listener: Listener, report: object, operation: Operation) -> None:
    outer = HANDLED.set(operation.id)
    try:
        if isawaitable(heard := listener(report)):
            await heard
    finally:
        HANDLED.reset(outer)


class _OpenPrompts:
    """Runs each prompt's handler in a task of its own, so that a withdrawal can cancel it."""

    def __init__(self, operation: Operation, handlers: PromptHandlers) -> None:
        self._operation = operation
        self._handlers = handlers
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self.failure: Exception | None = None

    def follow(self, kind: str, fields: dict[str, Any]) -> None:
        if kind == "prompt":
            self._tasks[fields["id"]] = asyncio.create_task(self._attend(Prompt(fields)))
        elif kind == "withdrawn" and fields["id"] in self._tasks:
            self._tasks.pop(fields["id"]).cancel()

    def withdraw_all(self) -> None:
        while self._tasks:
            self._tasks.popitem()[1].cancel()

    async def _attend(self, prompt: Prompt) -> None:
        HANDLED.set(self._operation.id)
        try:
            answer = self._handlers.ask(prompt)
            self._handlers.answer(prompt, await answer if isawaitable(answer) else answer)
        except asyncio.CancelledError:
            # If what the handler awaited was cancelled, the prompt is still open.
            self._handlers.dismiss(prompt)
            raise
        except Exception as error:
            if not self._handlers.survive(prompt, error):
                self.failure = error
                self._operation.cancel()
        finally:
            self._tasks.pop(prompt.id, None)


class Awaited:
    """Tells type checkers that methods marked `waits` return a coroutine."""


class _AwaitedObject(Object, Awaited):
    def _start_calls(self, method: str, arguments: dict[str, object]) -> Operation:
        # The core knows threads, and here many tasks share one.
        outer = set_handling(HANDLED.get())
        try:
            return super()._start_calls(method, arguments)
        finally:
            set_handling(outer)

    async def _finish(  # type: ignore[override]
        self,
        start: Callable[..., Operation],
        arguments: tuple[object, ...],
        convert: Callable[[Any], object] | None = None,
        listener: Listener | None = None,
        handlers: PromptHandlers | None = None,
    ) -> object:
        operation = start(*arguments)
        prompts = None
        try:
            while type(message := await _next_message(operation)) is Update:
                fields = message.fields
                kind = fields.pop("type")
                if kind not in REPORTS:
                    prompts = prompts or _OpenPrompts(operation, handlers or self._handlers)
                    prompts.follow(kind, fields)
                elif listener:
                    await _tell(listener, REPORTS[kind](fields), operation)
        except BaseException:
            operation.cancel()
            if prompts and prompts.failure:
                raise prompts.failure from None
            raise
        finally:
            if prompts:
                prompts.withdraw_all()
        return convert(message) if convert else message


class AsyncHost(BaseHost, _AwaitedObject):
    """`Host` for asyncio: await whatever can wait. Cancelling a task cancels its call."""

    def __init__(self, *, elicit: AsyncElicitor | None = None, **options: Unpack[HostOptions]) -> None:
        self._open(elicit, options)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def chat(self, *, approve: AsyncApprover | None = None, **options: Unpack[ChatOptions]) -> AsyncChat:
        """Opens a chat, and starts its servers in the background. `approve` answers each `Prompt` about a call."""
        return AsyncChat(*self._open_chat(approve, options))

    def events(self) -> AsyncEvents:
        """The host's events from now on."""
        return AsyncEvents(self._handle.start("events"), self._handlers)


class _Ready:
    """Made without waiting. Awaiting it anyway gives the object itself."""

    def __await__(self) -> Generator[None, None, Self]:
        yield from ()
        return self


class AsyncChat(BaseChat, _AwaitedObject, _Ready):
    """`Chat` for asyncio."""

    async def reply(self, message: str, **options: Unpack[ReplyOptions]) -> AsyncReply:
        """Begins the reply to a person's message, waiting a while for tools that are not yet known."""
        return await cast("Awaitable[AsyncReply]", self._reply(AsyncReply, message, options))

    async def tools(self) -> list[AsyncChatTool]:
        """Tools to call and await, for a framework that owns the loop."""
        return await cast("Awaitable[list[AsyncChatTool]]", self._tools(AsyncChatTool))


class AsyncChatTool(BaseChatTool, Awaited):
    """`ChatTool` for asyncio."""


class AsyncReply(BaseReply, _AwaitedObject):
    """`Reply` for asyncio."""


class AsyncEvents(_Ready):
    """An async iterator of events for one reader, which ends when it or its host is closed."""

    def __init__(self, operation: Operation, handlers: PromptHandlers) -> None:
        self._operation = operation
        self._prompts = _OpenPrompts(operation, handlers)
        self._ended = False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        while not self._ended:
            try:
                fields = (await _next_message(self._operation)).fields
            except Error as error:
                self._ended = True
                self._prompts.withdraw_all()
                if error.kind in QUIET_ENDS:
                    break
                raise
            kind = fields.pop("type")
            if kind == "event":
                return Event(fields)
            self._prompts.follow(kind, fields)
        raise StopAsyncIteration

    def close(self) -> None:
        """Ends the subscription, from any thread. Events that have already come can still be read."""
        self._operation.cancel()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()
        self._prompts.withdraw_all()
