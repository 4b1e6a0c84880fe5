"""The official SDKs against the stand-in endpoint, with real servers behind toolberth. No live provider is called."""

import json
from collections.abc import Iterator

import anthropic
import openai
import pytest
from google import genai
from openai.types import chat, responses
from pydantic import TypeAdapter

from endpoint import respond
from rules import Refusal
from support import NODE_BIN, ROOT, VENV_BIN, run_python, stand_in
from toolberth import Host

SERVERS = {
    "all": {"command": str(NODE_BIN / "mcp-server-everything")},
    "time": {"command": str(VENV_BIN / "mcp-server-time")},
    "git": {"command": str(VENV_BIN / "mcp-server-git")},
}
SCRIPT = ['get-sum {"a": 2, "b": 3}', "get-tiny-image {}", 'get_current_time {"timezone": "Nowhere/Land"}', "nosuch {}"]
QUESTION = "\n".join(f"call {call}" for call in SCRIPT)


def check_answer(answer):
    assert "result: The sum of 2 and 3 is 5" in answer and "images: 1" in answer
    assert answer.count("error: ") == 2 and "Nowhere/Land" in answer and "no tool `nosuch`" in answer


@pytest.fixture(scope="module")
def url():
    with stand_in() as url:
        yield url


@pytest.fixture(scope="module")
def host():
    with Host(servers=SERVERS, warm_timeout=120) as host:
        yield host


@pytest.fixture
def example(url, tmp_path):
    config = tmp_path / "servers.json"
    config.write_text(json.dumps({"mcpServers": {"all": SERVERS["all"], "time": SERVERS["time"]}}))
    variables = {"OPENAI_BASE_URL": f"{url}/v1", "ANTHROPIC_BASE_URL": url, "GOOGLE_GEMINI_BASE_URL": url}
    variables |= {f"{provider}_API_KEY": "unused" for provider in ("OPENAI", "ANTHROPIC", "GOOGLE")}
    variables |= {"OPENAI_AGENTS_DISABLE_TRACING": "1"}

    def run(name, *arguments, **options):
        return run_python(ROOT / "examples/python" / name, config, "scripted", *arguments, **variables, **options)

    return run


@pytest.mark.parametrize("name", ["openai_responses_loop.py", "anthropic_loop.py", "gemini_loop.py"])
def test_a_loop_example(example, name):
    check_answer(example(name, QUESTION))


def test_the_terminal_chat(example):
    typed = [f"call {SCRIPT[0]}", "d", f"@all call {SCRIPT[1]}", "c", f"call {SCRIPT[0]}", f"call {SCRIPT[2]}", "a"]
    output = example("terminal_chat.py", input="\n".join(typed) + "\n")
    for words in ["[refused] all: get-sum", "did not allow", "images: 1", "is 5", "[failed] time: get_current_time"]:
        assert words in output
    assert output.count("wants to run") == 3


def test_the_agents_sdk_example(example):
    output = example("agents_sdk.py", f"call {SCRIPT[0]}", python=ROOT / ".tools/agents/bin/python")
    assert "result: The sum of 2 and 3 is 5" in output


def ask(format, url):
    """A function from messages and tools to the SDK's response object, and the SDK's types for those two."""
    if format == "anthropic":
        create = anthropic.Anthropic(base_url=url, api_key="unused").messages.create
        types = anthropic.types.MessageParam, anthropic.types.ToolParam
        return lambda messages, tools: create(model="m", max_tokens=99, messages=messages, tools=tools), types
    if format == "gemini":
        client = genai.Client(api_key="unused", http_options={"base_url": url})
        types = genai.types.Content, genai.types.Tool
        return lambda m, tools: client.models.generate_content(model="m", contents=m, config={"tools": tools}), types
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="unused")
    if format == "openai":
        types = chat.ChatCompletionMessageParam, chat.ChatCompletionFunctionToolParam
        return lambda messages, tools: client.chat.completions.create(model="m", messages=messages, tools=tools), types
    types = responses.ResponseInputItemParam, responses.FunctionToolParam
    return lambda messages, tools: client.responses.create(model="m", input=messages, tools=tools), types


def exhaust(value):
    """pydantic checks an `Iterable` only as it is read."""
    if isinstance(value, dict | list | Iterator):
        for part in value.values() if isinstance(value, dict) else value:
            exhaust(part)


@pytest.mark.parametrize("format", ["openai", "openai-responses", "anthropic", "gemini"])
def test_two_replies_pass_the_stand_in_and_the_sdks_own_types(host, url, format, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    create, (message_type, tool_type) = ask(format, url)
    conversation, messages = host.chat(format=format, mode="auto", approve=lambda prompt: "chat"), []
    for _ in range(2):
        reply = conversation.reply(QUESTION)
        messages.append(reply.user_message)
        while not reply.done:
            messages += reply.run(create(messages, reply.tools))
        check_answer(json.dumps(messages[-1]))
        assert not reply.notices
    for kind, values in [(message_type, messages), (tool_type, reply.tools)]:
        adapter = TypeAdapter(list[kind])
        exhaust(adapter.validate_python(values))


PATHS = {"openai": "/chat/completions", "openai-responses": "/responses", "anthropic": "/messages"}


@pytest.mark.parametrize("format", [*PATHS, "gemini"])
def test_the_stand_in_refuses_what_a_provider_would(host, format):
    def send(messages, tools):
        key = {"openai-responses": "input", "gemini": "contents"}.get(format, "messages")
        return respond(PATHS.get(format, ":generateContent"), {"model": "m", key: messages, "tools": tools})

    def edited(value, old, new):
        assert old in json.dumps(value)
        return json.loads(json.dumps(value).replace(old, new))

    reply = host.chat(format=format, mode="auto", approve=lambda prompt: "chat").reply(QUESTION)
    tools, messages = reply.tools, [reply.user_message]
    messages += reply.run(send(messages, tools))
    send(messages, tools)
    for faulty_messages, faulty_tools in [
        (messages[:2] if format != "openai-responses" else messages[:-1], tools),
        (edited(messages, "+//+", "AAAA"), tools),
        (edited(messages, "image/png", "image/bmp"), tools),
        (messages[:1], edited(tools, "all__echo", "all echo")),
        (messages[:1], edited(tools, '"items"', '"other"')),
    ]:
        with pytest.raises(Refusal):
            send(faulty_messages, faulty_tools)
