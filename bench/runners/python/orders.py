"""The driver's orders, as `bench/README.md` describes them. It imports little, because launches are timed."""

from __future__ import annotations

import sys
from time import perf_counter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Iterable, Iterator
    from typing import Any


def orders() -> Iterator[tuple[int, list[str]]]:
    for line in sys.stdin:
        count, *words = line.rstrip("\n").split("\t")
        yield int(count), words


def timed(count: int, operation: Callable[[], int]) -> None:
    started, size = perf_counter(), 0
    for _ in range(count):
        size += operation()
    print((perf_counter() - started) / count, size, flush=True)


async def timed_async(count: int, operation: Callable[[], Awaitable[int]]) -> None:
    started, size = perf_counter(), 0
    for _ in range(count):
        size += await operation()
    print((perf_counter() - started) / count, size, flush=True)


def result_size(content: Iterable[Any], structured: Any) -> int:
    """Reads every block and the structured part, so that nothing lazy stays undecoded."""
    size = len(structured["rows"]) if structured else 0
    for block in content:
        size += len(block.text if block.type == "text" else block.data)
    return size


def catalog_size(tools: Iterable[Any]) -> int:
    return sum(1 for tool in tools if tool.name and tool.description and tool.input_schema["properties"])
