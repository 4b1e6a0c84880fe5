"""Types for checkers only. The core checks every keyword and holds every default."""

from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from os import PathLike
from typing import Any, Concatenate, Generic, Literal, ParamSpec, TypeAlias, TypedDict, TypeVar, overload

from ._awaited import Awaited
from ._blocking import Blocking
from ._values import Deny, Prompt

_P = ParamSpec("_P")
_T = TypeVar("_T")

class _Waiting(Generic[_P, _T]):
    @overload
    def __get__(self, instance: Blocking, owner: type) -> Callable[_P, _T]: ...
    @overload
    def __get__(self, instance: Awaited, owner: type) -> Callable[_P, Coroutine[Any, Any, _T]]: ...

def waits(method: Callable[Concatenate[Any, _P], _T]) -> _Waiting[_P, _T]: ...

Format: TypeAlias = Literal["openai", "openai-responses", "anthropic", "gemini", "mcp", "none"]
Path: TypeAlias = str | PathLike[str]
Row: TypeAlias = Mapping[str, Any]
Servers: TypeAlias = Mapping[str, Row] | Sequence[Row]

Approval: TypeAlias = Literal["once", "chat_tool", "chat", "always_tool", "always", "deny"] | bool | Deny | None
Elicited: TypeAlias = Mapping[str, Any] | Literal["accept", "decline", "dismiss"] | None
Approver: TypeAlias = Callable[[Prompt], Approval]
Elicitor: TypeAlias = Callable[[Prompt], Elicited]
AsyncApprover: TypeAlias = Callable[[Prompt], Approval | Awaitable[Approval]]
AsyncElicitor: TypeAlias = Callable[[Prompt], Elicited | Awaitable[Elicited]]
Listener: TypeAlias = Callable[[Any], object]
Askers: TypeAlias = Mapping[str, Callable[[Prompt], object] | None]

class HostOptions(TypedDict, total=False):
    servers: Servers
    config: Path | None
    home: Path | None
    allow_commands: bool
    secret_store: Literal["system", "memory", "file"] | None
    app_name: str
    tool_prefix: str
    start: Literal["on_chat", "on_call"]
    roots: Sequence[Path] | None
    watch: bool
    pass_env: Sequence[str]
    check_output: bool
    call_timeout: float
    max_call_time: float
    connect_timeout: float
    warm_timeout: float
    idle_timeout: float
    prompt_timeout: float | None
    login_timeout: float
    lock_timeout: float
    close_timeout: float
    min_backoff: float
    max_backoff: float
    max_retries: int
    max_rounds: int
    max_result_bytes: int
    max_reply_bytes: int
    max_image_bytes: int
    max_tool_bytes: int
    max_message_bytes: int
    max_pages: int
    max_tools: int
    max_input_rounds: int
    max_log_lines: int
    max_queued_events: int
    max_calls_in_flight: int
    max_settings_bytes: int

class CallOptions(TypedDict, total=False):
    timeout: float | None
    check_output: bool | None

class ChatOptions(TypedDict, total=False):
    format: Format | None
    assistant: str | None
    mode: Literal["disabled", "manual", "auto"] | None
    servers: Sequence[str] | None
    pin_tools: bool | None
    parallel: bool | None
    state: Mapping[str, Any] | None

class ReplyOptions(TypedDict, total=False):
    app_tools: Sequence[str]
    strict: bool
    parallel: bool | None
    reset_images: bool
    max_tools: int | None
    max_tool_bytes: int | None
    max_rounds: int | None
    max_result_bytes: int | None
    max_reply_bytes: int | None
    timeout: float | None

class ImportOptions(TypedDict, total=False):
    text: str | None
    dialect: str | None
    only: Sequence[str] | None

class CompletionRequest(TypedDict, total=False):
    prompt: str | None
    template: str | None
    argument: str
    value: str
    context: Mapping[str, str]
