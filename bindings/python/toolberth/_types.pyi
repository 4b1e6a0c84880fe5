"""Types for checkers only."""

from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from os import PathLike
from typing import Any, Concatenate, Generic, Literal, ParamSpec, TypeAlias, TypeVar, overload

from ._awaited import Awaited
from ._blocking import Blocking
from ._prompts import Deny
from ._values import Prompt

_P = ParamSpec("_P")
_T = TypeVar("_T")

class _Waiting(Generic[_P, _T]):
    @overload
    def __get__(self, instance: Blocking, owner: type) -> Callable[_P, _T]: ...
    @overload
    def __get__(self, instance: Awaited, owner: type) -> Callable[_P, Coroutine[Any, Any, _T]]: ...

def waits(method: Callable[Concatenate[Any, _P], _T]) -> _Waiting[_P, _T]: ...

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
