"""Passes the core's diagnostics to the logger `toolberth`, from a thread of its own."""

from __future__ import annotations

import atexit
import contextlib
import logging
import os
import threading
import traceback

from ._errors import Error
from ._native import Inbox, diagnostics
from ._values import Diagnostic

_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "warn": logging.WARNING}
_LONG_WAIT = 24 * 3600


class _Relay:
    def __init__(self, level: str) -> None:
        self.level = level
        self.process = os.getpid()
        self._operation = diagnostics(level)
        # Through an inbox, because `wait` keeps waking up to look for Ctrl-C.
        self._inbox = Inbox()
        self._reading = threading.RLock()
        threading.Thread(target=self._run, name="toolberth-logging", daemon=True).start()

    def stop(self) -> None:
        self._operation.cancel()
        self.write_unread()

    def write_unread(self) -> bool:
        """Logs all that has happened so far, on this thread. Whether more may come."""
        if self.process != os.getpid():
            return False
        with self._reading, contextlib.suppress(Error):
            while (update := self._operation.poll(self._inbox)) is not ...:
                try:
                    _log(Diagnostic(update.fields))
                except Exception:
                    traceback.print_exc()  # As `logging` does when one of its own handlers fails.
            return True
        return False

    def _run(self) -> None:
        while self.write_unread():
            self._inbox.take(_LONG_WAIT)


def _log(diagnostic: Diagnostic) -> None:
    logger = logging.getLogger(f"toolberth.{diagnostic.area}")
    level = _LEVELS.get(diagnostic.level, logging.INFO)
    if logger.isEnabledFor(level):
        record = logger.makeRecord(
            logger.name, level, "", 0, "%s", (diagnostic,), None, extra={"toolberth": diagnostic}
        )
        record.created, record.msecs = diagnostic.time, diagnostic.time % 1 * 1000
        logger.handle(record)


_relay: _Relay | None = None
# By process, because a `fork` may copy a lock that is held.
_locks: dict[int, threading.Lock] = {}


@atexit.register
def flush() -> None:
    """For a host that closes. A child of `multiprocessing` ends without running `atexit`."""
    if _relay:
        _relay.write_unread()


def follow_loggers() -> None:
    """Listens at the lowest level that one of our loggers would write. Each host calls this as it opens."""
    global _relay
    names = ["toolberth", *(name for name in list(logging.root.manager.loggerDict) if name.startswith("toolberth."))]
    loggers = [logger for logger in map(logging.getLogger, names) if logger.hasHandlers()]
    wanted = (name for name, level in _LEVELS.items() if any(logger.isEnabledFor(level) for logger in loggers))
    level = next(wanted, None)
    with _locks.setdefault(os.getpid(), threading.Lock()):
        if _relay and (_relay.level, _relay.process) != (level, os.getpid()):
            _relay.stop()
            _relay = None
        if level and not _relay:
            _relay = _Relay(level)
