"""Checked by mypy and never run. An ignored error that does not occur is an error too."""

from typing_extensions import assert_type

from toolberth import AsyncHost, AsyncReply, Host, Reply, Status, Tool, ToolResult


def blocking(host: Host) -> None:
    assert_type(host.call("git", "git_status", timeout=1), ToolResult)
    assert_type(host.list_tools("git"), list[Tool])
    assert_type(host.chat(approve=lambda prompt: "chat").reply("hi"), Reply)
    assert_type(host.chat().tools()[0](path="."), ToolResult)
    host.call("git", "git_status", timeuot=1)  # type: ignore[call-arg]
    host.chat(format="openia")  # type: ignore[arg-type]


async def awaited(host: AsyncHost) -> None:
    assert_type(await host.call("git", "git_status"), ToolResult)
    assert_type(host.status(), Status)
    assert_type(await host.chat().reply("hi"), AsyncReply)
    assert_type(await (await host.chat().tools())[0](path="."), ToolResult)
    host.close()  # type: ignore[unused-coroutine]
    await host.status()  # type: ignore[misc]
