"""Waking asyncio's tasks when their operations have something to say."""

from __future__ import annotations

import asyncio
import contextlib
import threading
import weakref

from ._native import Inbox


class Waker:
    """One event loop's inbox, and the future that each waiting operation sleeps on."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.inbox = Inbox()
        self.sleepers: dict[int, asyncio.Future[None]] = {}
        try:
            loop.add_reader(self.inbox.descriptor, self._on_readable)
        except NotImplementedError:
            # Windows' default loop watches no descriptors.
            threading.Thread(target=self._relay, args=(weakref.ref(loop),), name="toolberth-relay", daemon=True).start()

    def _on_readable(self) -> None:
        self._wake(self.inbox.take())

    def _wake(self, operations: list[int]) -> None:
        for operation in operations:
            sleeper = self.sleepers.pop(operation, None)
            if sleeper is not None and not sleeper.done():
                sleeper.set_result(None)

    def _relay(self, find_loop: weakref.ref[asyncio.AbstractEventLoop]) -> None:
        while True:
            operations = self.inbox.take(1)
            loop = find_loop()
            if loop is None or loop.is_closed():
                return
            if operations:
                with contextlib.suppress(RuntimeError):  # The loop has just closed.
                    loop.call_soon_threadsafe(self._wake, operations)
            del loop


_wakers: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, Waker] = weakref.WeakKeyDictionary()


def waker_of(loop: asyncio.AbstractEventLoop) -> Waker:
    try:
        return _wakers[loop]
    except KeyError:
        return _wakers.setdefault(loop, Waker(loop))
