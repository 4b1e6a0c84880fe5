"""What the servers answer. It is seeded, so every run gets the same bytes."""

import base64
import json
import random
from collections.abc import Callable
from functools import cache
from typing import Any

MIB = 1 << 20
PROSE = ["the", "file", "was", "read", "and", "its", "lines", "are", "listed", "below", "with", "their", "numbers"]
CODE = ['"key":', "\\d+\\.\\w*", "\n", "\t", 'C:\\Users\\"me"', "\r\n", "\x1b[0m", "if", "{}"]
FOREIGN = ["日本語の文章", "привет", "γειά", "مرحبا", "naïve", "🙂", "한국어", "größer"]
VERBS = ["create", "list", "read", "update", "delete", "search", "move", "copy", "archive", "export"]
NOUNS = ["issue", "page", "invoice", "branch", "channel", "record", "bucket", "calendar", "ticket", "report"]
COMPLETE = {"resultType": "complete"}
CACHEABLE = {**COMPLETE, "ttlMs": 3_600_000, "cacheScope": "private"}
ABOUT = {"name": "bench", "version": "1"}


def encode(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def words(choices: list[str], size: int) -> str:
    """About `size` bytes, in lines of twelve words."""
    rng = random.Random(size)
    lines = [" ".join(rng.choices(choices, k=12)) + "\n" for _ in range(100)]
    return ("".join(lines) * (size // 1000 + 1)).encode()[:size].decode(errors="ignore")


def text(*texts: str) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": text} for text in texts]}


def image(size: int) -> dict[str, Any]:
    data = base64.b64encode(random.Random(size).randbytes(size * 3 // 4)).decode()
    return {"content": [{"type": "image", "mimeType": "image/png", "data": data}]}


def rows(count: int, row: Callable[[int], Any]) -> dict[str, Any]:
    return {**text(f"{count} rows"), "structuredContent": {"rows": [row(number) for number in range(count)]}}


def record(number: int) -> Any:
    return {
        "id": number,
        "name": f"{NOUNS[number % 10]} {number}",
        "email": f"user{number}@example.com",
        "score": number * 37 % 1000 / 8,
        "active": number % 3 > 0,
        "tags": [VERBS[number % 10], VERBS[number % 7]],
    }


def nested(depth: int) -> Any:
    return {"depth": depth, "inner": [nested(depth - 1)]} if depth else None


RESULTS: dict[str, Callable[[], dict[str, Any]]] = {
    "small": lambda: text("It is 12:00 in UTC."),
    "note": lambda: text(words(PROSE, 1000)),
    # The Python SDK refuses a server-sent event past 1 MiB.
    "half": lambda: text(words(PROSE, MIB // 2)),
    "text": lambda: text(words(PROSE, MIB)),
    "huge": lambda: text(words(PROSE, 10 * MIB)),
    "image": lambda: image(4 * MIB),
    "rows": lambda: rows(10_000, record),
    "blocks": lambda: text(*(f"match {number} of 10000" for number in range(10_000))),
    "deep": lambda: rows(500, lambda _: nested(40)),
    "escapes": lambda: text(words(CODE, MIB)),
    "foreign": lambda: text(words(FOREIGN, MIB)),
}
GREETINGS = {
    "discover": {
        **CACHEABLE,
        "supportedVersions": ["2026-07-28"],
        "capabilities": {"tools": {}},
        "_meta": {"io.modelcontextprotocol/serverInfo": ABOUT},
    },
    "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": ABOUT},
}


@cache
def result(name: str) -> dict[str, Any]:
    return {**RESULTS[name](), **COMPLETE}


@cache
def result_sizes(name: str) -> set[int]:
    """What a runner may report: the length of the raw JSON, or what it decoded, in bytes or in characters."""
    whole = result(name)
    texts = [block.get("text") or block["data"] for block in whole["content"]]
    count = len(whole.get("structuredContent", {}).get("rows", []))
    return {len(encode(whole).encode()), count + len("".join(texts).encode()), count + len("".join(texts))}


def tool(number: int) -> dict[str, Any]:
    verb, noun = VERBS[number % 10], NOUNS[number // 10 % 10]
    return {
        "name": f"bench_{list(RESULTS)[number]}" if number < len(RESULTS) else f"{verb}_{noun}_{number}",
        "description": f"Use this to {verb} one {noun} in workspace {number}. It gives its id, title and last change.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "query": {"type": "string", "minLength": 1, "description": f"The {noun}'s id, or words of its title"},
                "limit": {"type": "integer", "minimum": 1, "maximum": 100, "description": "The most results to give"},
                "order": {"type": "string", "enum": ["newest", "oldest", "title"]},
                "labels": {"type": "array", "items": {"type": "string"}, "description": "Only those with each label"},
            },
            "required": ["query"],
        },
        "annotations": {"readOnlyHint": verb in ("list", "read", "search")},
    }


@cache
def catalog(count: int) -> dict[str, Any]:
    """The first tools are those of `RESULTS`."""
    return {"tools": [tool(number) for number in range(count)], **CACHEABLE}


def catalog_sizes(count: int) -> set[int]:
    """The number of tools, or the length of their array, or that of the whole result."""
    return {count, len(encode(catalog(count)["tools"])), len(encode(catalog(count)))}


def response(name: str, arguments: dict[str, Any]) -> str:
    """A model's answer with one call, in the `openai` format."""
    call = {"id": "call_1", "type": "function", "function": {"name": name, "arguments": encode(arguments)}}
    message = {"role": "assistant", "content": None, "tool_calls": [call]}
    return encode({"choices": [{"index": 0, "finish_reason": "tool_calls", "message": message}]})
