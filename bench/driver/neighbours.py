"""What one extravagant server does to small calls to another, and to the app's memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median
from typing import Any

import payloads
from payloads import MIB, encode
from stage import Stage

MOST_DELAY_MS = 5
MOST_GROWTH = 3
TOOL = "bench_loud"


@dataclass(frozen=True)
class Load:
    title: str
    result: str = '{"content":[]}'
    schema: Any = None
    text: str = ""
    tools: int = 1


def loads(size: int) -> Iterator[Load]:
    def filled(start: str, piece: str, end: str) -> str:
        return start + piece * (size // len(piece)) + end

    strong = {"properties": {"text": {"type": "string", "pattern": r"(?=.*[A-Z])(?=.*\d).{8,}"}}}
    yield Load("a backtracking pattern on 20 KB", schema=strong, text="a" * 20_000)
    nested: Any = {"type": "object", "properties": {"text": {}}}
    for _ in range(24):
        nested = {"allOf": [nested], "unevaluatedProperties": False}
    yield Load("1 KB of nested `unevaluatedProperties`", schema=nested)
    below = [{name: {"$ref": f"#/$defs/d{level + 1}"} for name in "ab"} for level in range(10)]
    definitions = {f"d{level}": {"type": "object", "properties": names} for level, names in enumerate(below)}
    branching = {"$ref": "#/$defs/d0", "$defs": definitions | {"d10": {"type": "string"}}}
    yield Load("2 MB of tools with `$ref`", schema=branching, tools=size // 30 // len(encode(branching)))
    yield Load("60 MB of text", filled('{"content":[{"type":"text","text":"', "word\\n", '"}]}'))
    yield Load("60 MB of empty blocks", filled('{"content":[{}', ",{}", "]}"))
    block = ',{"type":"text","text":"' + "x" * 40 + '"}'
    yield Load("60 MB of small blocks", filled('{"content":[{}', block, "]}"))
    yield Load("60 MB of keys in one block", filled('{"content":[{"type":"text"', ',"":0', "}]}"))
    yield Load("60 MB of rows", filled('{"content":[],"structuredContent":{"rows":[0', ',{"a":[1]}', "]}}"))


def measure(stage: Stage, load: Load, rounds: int) -> list[float]:
    tool = {"inputSchema": load.schema or {"type": "object"}}
    tools = [{"name": TOOL if number == 0 else f"t{number}", **tool} for number in range(load.tools)]
    stage.write("loud-tools.json", encode({**payloads.catalog(1), "tools": tools}))
    stage.write("loud.json", load.result)
    out, seconds = stage.build.out, "0" if stage.smoke else "2"
    command = [
        out / "bench-neighbours",
        out / "bench-stdio-server",
        *stage.catalog(len(payloads.RESULTS)),
        "loud-tools",
    ]
    # A new process lists anew, so its schemas are rendered and compiled in each round.
    rest = [TOOL, encode({"text": load.text}), seconds, "restart" if load.schema else "same"]
    runs = [stage.run(*command, *rest).split() for _ in range(rounds)]
    return [median(float(run[figure]) for run in runs) for figure in range(3)]


def neighbours(stage: Stage, rounds: int) -> str:
    def verdict(figure: str, is_met: bool) -> str:
        return f"{figure} met" if is_met else f"{figure} **missed**"

    lines = [
        "### Beside an extravagant server\n",
        "| The other server sends | small call, 99th percentile | bare pipe | growth of peak memory |",
        "| --- | --: | --: | --: |",
        f"| *target* | bare pipe + {MOST_DELAY_MS} ms | | < {MOST_GROWTH}x the result |",
    ]
    for load in loads(600_000 if stage.smoke else 60_000_000):
        ours, bare, growth = measure(stage, load, rounds)
        delay = verdict(f"{ours * 1000:.1f} ms", (ours - bare) * 1000 <= MOST_DELAY_MS)
        times = growth / len(load.result)
        memory = f"{growth / MIB:.0f} MiB" if load.schema else verdict(f"{times:.1f}x", times < MOST_GROWTH)
        lines.append(f"| {load.title} | {delay} | {bare * 1000:.1f} ms | {memory} |")
    return "\n".join(lines) + "\n"
