"""What hosts, chats and replies report."""

from __future__ import annotations

from ._errors import error_from
from ._view import View, each, field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    from ._errors import Error

    State = Literal["stopped", "connecting", "ready", "needs_sign_in", "failed"]


class Tool(View):
    """A tool, as its server defines it."""

    name: str
    title: str | None
    description: str | None
    input_schema: dict[str, Any] = field("inputSchema")
    output_schema: dict[str, Any] | None = field("outputSchema")
    annotations: dict[str, Any] | None
    meta: dict[str, Any] | None = field("_meta")


class ToolCost(View):
    """The size of the definitions that a model gets from one server. `tokens` is an estimate."""

    tool_count: int
    bytes: int
    tokens: int


class Prompt(View):
    """A question for a person.

    An `approval` has `tool`, `arguments`, `annotations` and perhaps the `reason` why it is asked again. Answer it with
    `"once"` or `True`, `"chat_tool"`, `"chat"`, `"always_tool"`, `"always"`, `"deny"` or `False`, or a `Deny`.
    A `form` has `message` and `schema`, and a `url` has `message` and `url`.
    """

    id: int
    kind: Literal["approval", "form", "url", "sign_in"]
    server: str
    title: str
    chat_id: str | None
    call_id: str | None
    record_id: str | None
    tool: str | None
    arguments: Any
    annotations: dict[str, Any] | None
    reason: str | None
    message: str | None
    schema: dict[str, Any] | None
    url: str | None


class Deny(View):
    """The answer that refuses one call, and tells the model why."""

    reason: str = field("deny_because")

    def __init__(self, reason: str) -> None:
        super().__init__({"deny_because": reason})


class Progress(View):
    """How far a call has come. `skipped` counts the reports before it that a slow reader missed."""

    progress: float
    total: float | None
    message: str | None
    skipped: int


class CallRecord(View):
    """One call by the model, as it stood when it was read."""

    id: str
    call_id: str
    reply_id: str
    chat_id: str
    server: str | None
    title: str | None
    tool: str
    arguments: Any
    state: Literal["waiting", "running", "done", "failed", "refused", "cancelled"]
    progress: Progress | None = field("progress", Progress)
    duration: float | None
    outcome: str | None
    error: Error | None = field("error", error_from)


class Call(View):
    """A model's call to one of the app's own tools."""

    id: str | None
    name: str
    arguments: Any


class _Sentence(View):
    message: str

    def __str__(self) -> str:
        return self.message


class Notice(_Sentence):
    """What a person may want to know about a reply. It prints as a sentence."""

    kind: Literal[
        "no_tools", "skipped", "late", "failed", "withheld", "pinned", "search", "approval", "unmatched", "restarted"
    ]
    server: str | None


class Problem(_Sentence):
    """One thing that is wrong with a row. It prints as a sentence."""

    field: str
    code: str


class Mention(View):
    """What a leading `@name` would do to a message."""

    server: str | None
    message: str


class ServerInfo(View):
    """What a server said about itself."""

    server_name: str | None
    server_version: str | None
    protocol_version: str
    instructions: str | None
    tool_count: int


class RememberedAnswer(View):
    """What the person has allowed for good on the server with this `id`: by `always`, or only by `always_tool`."""

    id: str
    title: str
    tools: list[str]
    whole_server: bool


class ServerStatus(View):
    """One line of an app's server list."""

    id: str
    name: str
    title: str
    target: list[str]
    """The command with its arguments, or the address, with the keys that toolberth recognises masked."""
    source: Literal["declared", "stored", "managed"]
    enabled: bool
    trust: Literal["ask", "always", "never"]
    state: State
    error: Error | None = field("error", error_from)
    tool_count: int | None
    problems: list[Problem] = field("problems", each(Problem))
    unknown_keys: list[str]
    answer: RememberedAnswer | None = field("answer", RememberedAnswer)


class Status(View):
    """The host at a glance."""

    enabled: bool
    suspended: bool
    settings_error: Error | None = field("settings_error", error_from)
    watch_error: Error | None = field("watch_error", error_from)
    servers: list[ServerStatus] = field("servers", each(ServerStatus))


class Event(View):
    """Something that happened in a host. The attributes that its `kind` does not use are `None`."""

    kind: Literal["state", "tools", "resources", "resource", "prompts", "log", "record", "settings"]
    server: str | None
    state: State | None
    error: Error | None = field("error", error_from)
    tool_count: int | None
    uri: str | None
    line: str | None
    skipped: int | None
    record: CallRecord | None = field("record", CallRecord)


class FoundList(View):
    """Another app's server list on this machine."""

    app: str
    dialect: str
    path: str


class ImportedServer(View):
    """One server of another app's list. `env` and `headers` hold names only."""

    name: str
    title: str
    enabled: bool
    transport: Literal["stdio", "http", "sse"]
    command: str | None
    args: list[str] | None
    cwd: str | None
    url: str | None
    env: list[str] | None
    headers: list[str] | None
    action: Literal["add", "present", "not_allowed"]


class ImportReport(View):
    """What an import did, or would do."""

    servers: list[ImportedServer] = field("servers", each(ImportedServer))
    notes: list[str]
    dialect: str
