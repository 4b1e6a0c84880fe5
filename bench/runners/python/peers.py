"""`peers.py sdk` is the official SDK's client, and `peers.py fastmcp` is FastMCP's."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from orders import catalog_size, orders, result_size, timed_async


class Sdk:
    def __init__(self, server: dict[str, Any]) -> None:
        from mcp import Client, StdioServerParameters

        self.client = Client(
            server.get("url") or StdioServerParameters(**server), cache=None, validate_tool_results=False
        )
        self.call = self.client.call_tool
        self.list_tools = self.client.list_tools


class FastMcp:
    def __init__(self, server: dict[str, Any]) -> None:
        from fastmcp import Client
        from fastmcp.client.transports import StdioTransport

        self.client = Client(server.get("url") or StdioTransport(**server, keep_alive=False))
        # These give the SDK's types, without FastMCP's further conversion.
        self.call = self.client.call_tool_mcp
        self.list_tools = self.client.list_tools_mcp


class Session:
    def __init__(self, kind: type[Sdk | FastMcp]) -> None:
        self.kind = kind

    async def open(self, options: str) -> int:
        """Connects to all servers side by side. A client must be entered and left in one task."""
        self.peers = {name: self.kind(server) for name, server in json.loads(options)["servers"].items()}
        self.closing, connected = asyncio.Event(), [asyncio.Event() for _ in self.peers]

        async def hold(peer: Sdk | FastMcp, ready: asyncio.Event) -> None:
            async with peer.client:
                ready.set()
                await self.closing.wait()

        self.held = asyncio.gather(*map(hold, self.peers.values(), connected))
        await next(asyncio.as_completed([self.held, asyncio.gather(*[ready.wait() for ready in connected])]))
        return 0

    async def close(self) -> int:
        self.closing.set()
        await self.held
        return 0

    async def call(self, tool: str, arguments: dict[str, Any]) -> int:
        result = await self.peers["bench"].call(tool, arguments)
        return result_size(result.content, result.structured_content)

    async def calls(self, width: int, tool: str, arguments: dict[str, Any]) -> int:
        return sum(await asyncio.gather(*[self.call(tool, arguments) for _ in range(width)]))

    async def list_tools(self) -> int:
        return catalog_size((await self.peers["bench"].list_tools()).tools)

    async def reply(self) -> int:
        pages = await asyncio.gather(*[peer.list_tools() for peer in self.peers.values()])
        return sum(len(page.tools) for page in pages)

    def operation(self, words: list[str]) -> Callable[[], Awaitable[int]]:
        match words:
            case ["open", options]:
                return partial(self.open, options)
            case ["call", "1", tool, arguments]:
                return partial(self.call, tool, json.loads(arguments))
            case ["call", width, tool, arguments]:
                return partial(self.calls, int(width), tool, json.loads(arguments))
        return {"close": self.close, "list": self.list_tools, "reply": self.reply}[words[0]]


async def main() -> None:
    session = Session(Sdk if sys.argv[1] == "sdk" else FastMcp)
    for count, words in orders():
        await timed_async(count, session.operation(words))


asyncio.run(main())
