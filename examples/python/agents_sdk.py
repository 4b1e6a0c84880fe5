"""Hands a chat's tools to a framework that owns the loop: the OpenAI Agents SDK.

    python agents_sdk.py SERVERS.json MODEL "a question"

SERVERS.json holds an `mcpServers` map. Every call is allowed here; see terminal_chat.py for approval prompts.
"""

import asyncio
import sys

from agents import Agent, FunctionTool, Runner

from toolberth import AsyncChatTool, AsyncHost


def for_agent(tool: AsyncChatTool) -> FunctionTool:
    async def invoke(context: object, arguments: str) -> str:
        return (await tool(arguments)).text

    return FunctionTool(tool.name, tool.description, tool.input_schema, invoke, strict_json_schema=False)


async def main(config: str, model: str, question: str) -> None:
    async with AsyncHost(config=config, warm_timeout=60) as host:
        chat = host.chat(mode="auto", approve=lambda prompt: "once")
        agent = Agent(name="Assistant", model=model, tools=[for_agent(tool) for tool in await chat.tools()])
        print((await Runner.run(agent, question)).final_output)


asyncio.run(main(*sys.argv[1:]))
