"""A model's tool loop against a real MCP server. It needs git and `pip install mcp-server-git`, but no key.

The model's turns are scripted. In an app, `scripted_model` is `client.chat.completions.create`.
"""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Literal

from toolberth import Host, Prompt


def scripted_model(repository: str, messages: list[Any], tools: list[Any]) -> dict[str, Any]:
    """Asks for the repository's status, and then repeats the result."""
    message: dict[str, Any]
    if messages[-1]["role"] == "user":
        name = next(tool["function"]["name"] for tool in tools if tool["function"]["name"].endswith("git_status"))
        function = {"name": name, "arguments": json.dumps({"repo_path": repository})}
        message = {"role": "assistant", "tool_calls": [{"id": "call_1", "type": "function", "function": function}]}
    else:
        message = {"role": "assistant", "content": f"The tool says:\n{messages[-1]['content']}"}
    return {"choices": [{"message": message}]}


def approve(prompt: Prompt) -> Literal["once"]:
    print(f"Approval: allowing {prompt.server} to run {prompt.tool}, this once.")
    return "once"


with tempfile.TemporaryDirectory() as repository, Host(servers={"git": {"command": "mcp-server-git"}}) as host:
    subprocess.run(["git", "init", "--quiet", repository], check=True)
    Path(repository, "notes.txt").write_text("Not yet committed.\n")
    print("The server and its results are real. The model's turns are scripted, so no provider is called.\n")
    print("Tools:", ", ".join(tool.name for tool in host.list_tools("git")))

    chat = host.chat(format="openai", servers=["git"], approve=approve)
    reply = chat.reply("@git what changed?")
    print("User:", reply.message)
    messages = [reply.user_message]
    while not reply.done:
        messages += reply.run(scripted_model(repository, messages, **reply.request))
    print("Scripted model:", messages[-1]["content"])
