"""Typed, read-only views of decoded JSON objects. Unlike dataclasses they copy nothing and import nothing."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    T = TypeVar("T")


def field(key: str, convert: Callable[[Any], object] | None = None, empty: type | None = None) -> Any:
    """An attribute that has another name in JSON, or a type of its own. `empty` makes it if it is missing."""

    def read(view: View) -> object:
        value = view._fields.get(key)
        if value is None:
            return empty() if empty else None
        return convert(value) if convert else value

    return property(read)


def each(convert: Callable[[Any], T]) -> Callable[[list[Any]], list[T]]:
    return lambda values: list(map(convert, values))


class View:
    """Each annotation of a subclass becomes an attribute, which is `None` if the object lacks it."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields

    def __init_subclass__(cls) -> None:
        for name in cls.__annotations__:
            if name not in vars(cls):
                setattr(cls, name, field(name))

    def to_dict(self) -> dict[str, Any]:
        """The JSON object itself, including fields that have no attribute."""
        return self._fields

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._fields == other._fields

    def __repr__(self) -> str:
        shown = (f"{key}={value!r:.200}" for key, value in self._fields.items() if value is not None)
        return f"{type(self).__name__}({', '.join(shown)})"


class Sentence(View):
    """A view that prints as its `message`."""

    def __str__(self) -> str:
        return str(self._fields["message"])


class Document(dict[str, "Any"], View):
    """A dict that can be edited and passed on, and whose known keys are also attributes to read."""

    @property
    def _fields(self) -> dict[str, Any]:  # type: ignore[override]
        return self
