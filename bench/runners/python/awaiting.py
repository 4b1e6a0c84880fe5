"""toolberth's `AsyncHost`."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from orders import catalog_size, orders, result_size, timed_async

from toolberth import AsyncChat, AsyncHost, AsyncReply


class Session:
    async def open(self, options: Any) -> int:
        self.host = AsyncHost(**options)
        self.chat: AsyncChat | None = None
        return 0

    async def close(self) -> int:
        await self.host.close()
        return 0

    async def call(self, tool: str, arguments: Any) -> int:
        result = await self.host.call("bench", tool, arguments)
        return result_size(result.content, result.structured)

    async def calls(self, width: int, tool: str, arguments: Any) -> int:
        return sum(await asyncio.gather(*[self.call(tool, arguments) for _ in range(width)]))

    async def list_tools(self) -> int:
        return catalog_size(await self.host.list_tools("bench", refresh=True))

    async def reply(self, new_chat: bool = False) -> AsyncReply:
        if new_chat or not self.chat:
            self.chat = self.host.chat(format="openai", mode="auto", approve=lambda _: "chat")
        return await self.chat.reply("Hello", strict=True)

    async def reply_tools(self) -> int:
        return len((await self.reply()).tools)

    async def run(self, new_chat: bool, response: Any) -> int:
        reply = await self.reply(new_chat)
        return len((await reply.run(response))[-1]["content"])

    async def edit(self, rows: list[Any]) -> int:
        return len([await self.host.save_server(row) for row in rows])

    async def preview_import(self, path: str) -> int:
        return len((await self.host.preview_import(path)).servers)

    def operation(self, words: list[str]) -> Callable[[], Awaitable[int]]:
        match words:
            case ["open", options]:
                return partial(self.open, json.loads(options))
            case ["call", "1", tool, arguments]:
                return partial(self.call, tool, json.loads(arguments))
            case ["call", width, tool, arguments]:
                return partial(self.calls, int(width), tool, json.loads(arguments))
            case ["run", chat, response]:
                return partial(self.run, chat == "new", json.loads(response))
            case ["edit", *rows]:
                return partial(self.edit, list(map(json.loads, rows)))
            case ["import", source]:
                return partial(self.preview_import, json.loads(source)["path"])
        return {"close": self.close, "list": self.list_tools, "reply": self.reply_tools}[words[0]]


async def main() -> None:
    session = Session()
    for count, words in orders():
        await timed_async(count, session.operation(words))


asyncio.run(main())
