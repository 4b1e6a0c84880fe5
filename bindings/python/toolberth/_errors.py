"""`Error`, and a subclass for each of the core's kinds."""

from __future__ import annotations

import builtins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Error(Exception):
    """A failure. It prints as its server, its cause and its cure."""

    kind: str
    cause: str = ""
    hint: str | None = None
    server: str | None = None
    code: int | None = None
    data: Any = None
    may_have_run: bool = False
    """Whether the call may have reached the tool, so that repeating it could do its work twice."""


class InvalidError(Error, ValueError):
    """An argument, option or server row is wrong."""

    kind = "invalid"


class NotFoundError(Error):
    """No server, assistant or prompt has that name."""

    kind = "not_found"


class DisabledError(Error):
    """The server or the whole host is switched off."""

    kind = "disabled"


class ConnectError(Error):
    """The server could not be started or reached."""

    kind = "connect"


class DisconnectedError(Error):
    """The connection ended before the answer came."""

    kind = "disconnected"


class TimeoutError(Error, builtins.TimeoutError):
    """A time limit passed."""

    kind = "timeout"


class CancelledError(Error):
    """The operation was cancelled. A cancelled task gets asyncio's own error instead."""

    kind = "cancelled"


class ClosedError(Error):
    """The host is closed, or was inherited through `fork`."""

    kind = "closed"


class ServerError(Error):
    """The server answered with a JSON-RPC error: see `code` and `data`."""

    kind = "server"


class HttpError(Error):
    """The server answered with the HTTP status in `code`."""

    kind = "http"


class ProtocolError(Error):
    """The server broke the protocol."""

    kind = "protocol"


class NeedsSignInError(Error):
    """The server needs `login` first."""

    kind = "needs_sign_in"


class SignInError(Error):
    """A sign-in was tried and failed."""

    kind = "sign_in"


class SettingsError(Error):
    """A settings file could not be read or written."""

    kind = "settings"


class SecretError(Error):
    """The secret store could not be read or written."""

    kind = "secret"


class LimitError(Error):
    """A stated limit of size, depth or number was passed."""

    kind = "limit"


class InternalError(Error):
    """A bug in toolberth."""

    kind = "internal"


_BY_KIND = {subclass.kind: subclass for subclass in Error.__subclasses__()}

# Tracebacks and pickles then show the public names.
for _class in (Error, *_BY_KIND.values()):
    _class.__module__ = "toolberth"


def error_from(fields: dict[str, Any]) -> Error:
    error = _BY_KIND[fields["kind"]](fields["message"])
    vars(error).update(fields)
    return error
