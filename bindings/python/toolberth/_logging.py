"""Passes the core's diagnostics to the logger `toolberth`, from a thread of its own."""

from __future__ import annotations

import atexit
import contextlib
import logging
import os
import threading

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
        self._thread = threading.Thread(target=self._run, name="toolberth-logging", daemon=True)
        self._thread.start()
        atexit.register(self.stop)

    def stop(self) -> None:
        """What has already happened is still logged."""
        atexit.unregister(self.stop)
        self._operation.cancel()
        if self._thread is not threading.current_thread():
            self._thread.join(timeout=1)

    def _run(self) -> None:
        # Through an inbox, because `wait` keeps waking up to look for Ctrl-C.
        inbox = Inbox()
        with contextlib.suppress(Error):
            while True:
                update = self._operation.poll(inbox)
                if update is ...:
                    inbox.take(_LONG_WAIT)
                else:
                    _log(Diagnostic(update.fields))


def _log(diagnostic: Diagnostic) -> None:
    logger = logging.getLogger(f"toolberth.{diagnostic.area}")
    if diagnostic.skipped:
        logger.warning("%d diagnostics were skipped, because logging fell behind", diagnostic.skipped)
    logger.log(_LEVELS.get(diagnostic.level, logging.INFO), "%s", diagnostic, extra={"toolberth": diagnostic})


_relay: _Relay | None = None
# By process, because a `fork` may copy a lock that is held.
_locks: dict[int, threading.Lock] = {}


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
