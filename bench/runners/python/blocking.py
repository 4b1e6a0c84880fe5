"""toolberth's `Host`."""

from __future__ import annotations

import json
from functools import partial

from orders import catalog_size, orders, result_size, timed

from toolberth import Chat, Host, PendingCall, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Session:
    def open(self, options: Any) -> int:
        self.host = Host(**options)
        self.chat: Chat | None = None
        return 0

    def close(self) -> int:
        self.host.close()
        return 0

    def call(self, tool: str, arguments: Any) -> int:
        result = self.host.call("bench", tool, arguments)
        return result_size(result.content, result.structured)

    def calls(self, width: int, tool: str, arguments: Any) -> int:
        started = [self.host.start_call("bench", tool, arguments) for _ in range(width)]
        return sum(result_size(result.content, result.structured) for result in map(PendingCall.result, started))

    def reply(self, new_chat: bool = False) -> Reply:
        if new_chat or not self.chat:
            self.chat = self.host.chat(format="openai", mode="auto", approve=lambda _: "chat")
        return self.chat.reply("Hello", strict=True)

    def run(self, new_chat: bool, response: Any) -> int:
        return len(self.reply(new_chat).run(response)[-1]["content"])

    def obey(self, count: int, words: list[str]) -> None:
        match words:
            case ["open", options]:
                timed(count, partial(self.open, json.loads(options)))
            case ["close"]:
                timed(count, self.close)
            case ["call", "1", tool, arguments]:
                timed(count, partial(self.call, tool, json.loads(arguments)))
            case ["call", width, tool, arguments]:
                timed(count, partial(self.calls, int(width), tool, json.loads(arguments)))
            case ["threads", width, tool, arguments]:
                in_threads(count, int(width), partial(self.call, tool, json.loads(arguments)))
            case ["list"]:
                timed(count, lambda: catalog_size(self.host.list_tools("bench", refresh=True)))
            case ["reply"]:
                timed(count, lambda: len(self.reply().tools))
            case ["run", chat, response]:
                timed(count, partial(self.run, chat == "new", json.loads(response)))
            case ["edit", *texts]:
                rows = list(map(json.loads, texts))
                timed(count, lambda: len([self.host.save_server(row) for row in rows]))
            case ["import", source]:
                path = json.loads(source)["path"]
                timed(count, lambda: len(self.host.preview_import(path).servers))
            case _:
                raise ValueError(f"unknown order {words[0]}")


def in_threads(count: int, width: int, call: Callable[[], int]) -> None:
    from concurrent.futures import ThreadPoolExecutor
    from threading import Barrier

    with ThreadPoolExecutor(width) as threads:
        # Has every thread start before the clock does.
        list(threads.map(Barrier.wait, [Barrier(width)] * width))
        timed(count, lambda: sum(future.result() for future in [threads.submit(call) for _ in range(width)]))


session = Session()
for count, words in orders():
    session.obey(count, words)
