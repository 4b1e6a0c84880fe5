"""The official SDKs against the stand-in endpoint, with real servers behind toolberth. No live provider is called."""

import json
from collections.abc import Iterator

import openai
import pytest
from pydantic import TypeAdapter

from providers import FORMATS, ask, ask_directly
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
    typed = [f"call {SCRIPT[0]}", "d", f"@all call {SCRIPT[1]}", "c", f"call {SCRIPT[1]}", f"call {SCRIPT[0]}", "o"]
    typed += [f"call {SCRIPT[2]}", "a"]
    output = example("terminal_chat.py", input="\n".join(typed) + "\n")
    for words in ["[refused] all: get-sum", "did not allow", "images: 1", "is 5", "[failed] time: get_current_time"]:
        assert words in output
    assert output.count("wants to run") == 4


def test_the_agents_sdk_example(example):
    output = example("agents_sdk.py", f"call {SCRIPT[0]}", python=ROOT / ".tools/agents/bin/python")
    assert "result: The sum of 2 and 3 is 5" in output


def exhaust(value):
    """pydantic checks an `Iterable` only as it is read."""
    if isinstance(value, dict | list | Iterator):
        for part in value.values() if isinstance(value, dict) else value:
            exhaust(part)


@pytest.mark.parametrize("format", FORMATS)
def test_two_replies_pass_the_stand_in_and_the_sdks_own_types(host, url, format, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    create, (message_type, tool_type) = ask(format, url)
    conversation, messages = host.chat(format=format, mode="auto", approve=lambda prompt: "once"), []
    for _ in range(2):
        reply = conversation.reply(QUESTION)
        messages.append(reply.user_message)
        while not reply.done:
            messages += reply.run(create(messages, reply.request))
        check_answer(json.dumps(messages[-1]))
        assert not reply.notices
    for kind, values in [(message_type, messages), (tool_type, reply.tools)]:
        adapter = TypeAdapter(list[kind])
        exhaust(adapter.validate_python(values))


@pytest.mark.parametrize("format", FORMATS)
def test_the_stand_in_refuses_what_a_provider_would(host, format):
    def send(messages, tools):
        return ask_directly(format, messages, {"tools": tools})

    def edited(value, old, new):
        assert old in json.dumps(value)
        return json.loads(json.dumps(value).replace(old, new))

    reply = host.chat(format=format, mode="auto", approve=lambda prompt: "once").reply(QUESTION)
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


@pytest.mark.parametrize("format", FORMATS)
def test_a_chat_without_tools_is_not_refused(host, url, format, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    reply = host.chat(format=format, mode="disabled").reply(QUESTION)
    assert "offered 0 tools" in json.dumps(reply.run(ask(format, url)[0]([reply.user_message], reply.request)))


@pytest.mark.parametrize(
    ("format", "reason"),
    [
        ("openai", "content_filter"),
        ("openai-responses", "content_filter"),
        ("anthropic", "refusal"),
        ("gemini", "SAFETY"),
    ],
)
def test_a_filtered_answer_runs_nothing_and_the_chat_goes_on(host, url, format, reason, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    create, conversation = ask(format, url)[0], host.chat(format=format, mode="auto", approve=lambda prompt: True)
    reply = conversation.reply(f"{QUESTION}\nend {reason}")
    messages = [reply.user_message, *reply.run(create([reply.user_message], reply.request))]
    assert reply.done and reason in reply.stopped and {record.state for record in reply.records} == {"refused"}
    reply = conversation.reply("@time")
    create([*messages, reply.user_message], reply.request)


def test_the_objects_of_openais_parsing_helper_are_replayed_without_its_fields(host, url, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="unused")
    reply = host.chat(format="openai-responses", mode="auto", approve=lambda prompt: True).reply(QUESTION)
    messages = [reply.user_message]
    while not reply.done:
        response = client.responses.parse(model="m", input=messages, **reply.request)
        assert '"parsed' in response.model_dump_json(exclude_unset=True, warnings=False)
        messages += reply.run(response)
    client.responses.create(model="m", input=messages, **reply.request)


def test_more_calls_than_one_message_may_hold_are_replayed_as_several(host):
    conversation = host.chat(format="openai", mode="auto", approve=lambda prompt: "chat_tool")
    reply = conversation.reply(f"call {SCRIPT[0]}\n" * 130)
    messages = [reply.user_message, *reply.run(ask_directly("openai", [reply.user_message], reply.request))]
    ask_directly("openai", messages, reply.request)
    assert [message["role"] for message in messages].count("tool") == 130
