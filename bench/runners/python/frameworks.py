"""`frameworks.py agents|langchain`: a framework turns tools that it has already listed into OpenAI's `tools`."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Any

from orders import orders, timed_async

ToolList = Callable[[], Awaitable[int]]


async def agents(stack: AsyncExitStack, server: Any) -> ToolList:
    """What the Agents SDK does before each request to the model, with its tool cache on."""
    from agents import Agent, RunContextWrapper, set_tracing_disabled
    from agents.mcp import MCPServerStdio
    from agents.models.chatcmpl_converter import Converter

    set_tracing_disabled(True)
    connected = await stack.enter_async_context(MCPServerStdio(server, cache_tools_list=True))
    agent, context = Agent(name="bench", mcp_servers=[connected]), RunContextWrapper(None)

    async def reply() -> int:
        return len([Converter.tool_to_openai(tool) for tool in await agent.get_all_tools(context)])

    return reply


async def langchain(stack: AsyncExitStack, server: Any) -> ToolList:
    """The tools are loaded once, so only the conversion that `bind_tools` makes is timed."""
    from langchain_core.utils.function_calling import convert_to_openai_tool
    from langchain_mcp_adapters.client import MultiServerMCPClient
    from langchain_mcp_adapters.tools import load_mcp_tools

    client = MultiServerMCPClient({"bench": {**server, "transport": "stdio"}})
    tools = await load_mcp_tools(await stack.enter_async_context(client.session("bench")))

    async def reply() -> int:
        return len([convert_to_openai_tool(tool) for tool in tools])

    return reply


async def main() -> None:
    connect, stack = agents if sys.argv[1] == "agents" else langchain, AsyncExitStack()
    for count, words in orders():
        match words:
            case ["open", options]:
                reply = await connect(stack, json.loads(options)["servers"]["bench"])
                print(0, 0, flush=True)
            case ["reply"]:
                await timed_async(count, reply)
            case ["close"]:
                await stack.aclose()
                print(0, 0, flush=True)
            case _:
                raise ValueError(f"unknown order {words[0]}")


asyncio.run(main())
