"""Chats, replies and callable tools."""

import json

import pytest

import toolberth
from support import assistant_turn

ECHO = assistant_turn(("fix__echo", {"text": "hi"}))


def open_chat(host, approve=lambda prompt: "chat", **options):
    return host.chat(format="openai", servers=["fix"], approve=approve, **options)


def test_a_reply_from_its_message_to_its_records(wait, host):
    prompts = []
    chat = open_chat(host, lambda prompt: prompts.append(prompt) or "always")
    mention = chat.preview("@fix say hi")
    reply = wait(chat.reply("@fix say hi"))
    assert (mention.server, mention.message) == ("fix", reply.message)
    assert reply.user_message == {"role": "user", "content": "say hi"}
    turn, result = wait(reply.run(ECHO))
    assert turn == ECHO["choices"][0]["message"]
    assert result == {"role": "tool", "tool_call_id": "call_0", "content": "hi"}
    assert [(prompt.kind, prompt.tool, prompt.arguments) for prompt in prompts] == [
        ("approval", "echo", {"text": "hi"})
    ]

    (record,) = reply.records
    assert (record.state, record.reply_id, record.chat_id, record.error) == ("done", reply.id, chat.id, None)
    assert reply.result(record.id).text == "hi" and reply.result("nosuch") is None
    assert chat.records == host.chat(state=json.loads(json.dumps(chat.state()))).records == [record]

    assert (prompts[0].chat_id, prompts[0].call_id, prompts[0].record_id) == (chat.id, "call_0", record.id)
    assert "echo" in host.answers()[0].tools and host.status().servers[0].answer.whole_server
    wait(host.revoke_answer("fix"))
    assert host.answers() == []


def test_a_reply_says_why_it_stopped(wait, host):
    reply = wait(open_chat(host).reply("go", max_rounds=1))
    wait(reply.run(ECHO))
    assert (reply.done, reply.stopped) == (False, None)
    wait(reply.run(ECHO))
    assert reply.done and "1 round" in reply.stopped


def test_a_notice_prints_as_a_sentence(wait, open_host):
    host = open_host(servers={"fix": {"command": "no-such-toolberth-server"}})
    notice = next(notice for notice in wait(open_chat(host).reply("go")).notices if notice.kind == "failed")
    assert notice.server == "fix" and str(notice).startswith("Server `fix`")


def test_the_apps_own_tools_and_calls_that_it_decoded(wait, host):
    reply = wait(open_chat(host).reply("go", app_tools=["clock"]))
    calls = [
        {"id": "b", "name": "fix__echo", "arguments": {"text": "x"}},
        {"id": "a", "name": "clock", "arguments": "{}"},
    ]
    wait(reply.run_calls(calls))
    assert [(call.id, call.name, call.arguments) for call in reply.app_calls] == [("a", "clock", {})]
    assert [message["content"] for message in reply.complete(["noon"])] == ["x", "noon"]


def test_callable_tools_take_keywords_a_mapping_or_the_models_text(wait, host):
    chat = open_chat(host)
    echo = next(tool for tool in wait(chat.tools()) if tool.name == "fix__echo")
    assert echo.description and echo.input_schema["required"] == ["text"]
    assert wait(echo(text="hi")).text == wait(echo({"text": "hi"})).text == wait(echo('{"text": "hi"}')).text == "hi"
    assert wait(chat.call_tool("fix__echo", "{broken")).is_error
    assert wait(wait(open_chat(host, lambda prompt: "deny").tools())[0](text="hi")).is_error


def test_run_takes_an_sdks_object(wait, host):
    class Response:
        def model_dump_json(self, *, by_alias, exclude_unset):
            assert by_alias and exclude_unset
            return json.dumps(ECHO)

    assert wait(wait(open_chat(host).reply("go")).run(Response()))[1]["content"] == "hi"


def test_a_response_of_another_format_is_an_error(wait, host):
    with pytest.raises(toolberth.InvalidError, match="gemini"):
        wait(wait(open_chat(host).reply("go")).run({"candidates": []}))


@pytest.mark.parametrize("approve", [lambda prompt: 1 / 0, lambda prompt: 1, lambda prompt: "yes"])
def test_an_approver_that_fails_or_makes_no_sense_denies_and_is_logged(wait, host, journal, caplog, approve):
    reply = wait(open_chat(host, approve).reply("go"))
    wait(reply.run(ECHO))
    assert reply.records[0].state == "refused" and not journal.lines("call")
    assert "approval handler failed" in caplog.text


def test_a_form_during_a_models_call_goes_to_elicit(wait, open_host):
    reply = wait(open_chat(open_host(elicit=lambda prompt: {"name": "Ada"})).reply("go"))
    assert "Ada" in wait(reply.run(assistant_turn(("fix__elicit", {}))))[1]["content"]


@pytest.mark.parametrize("format", ["openai", "anthropic", "gemini"])
def test_what_an_app_adds_to_one_replys_tools_stays_out_of_the_next(wait, host, format):
    chat = host.chat(format=format, servers=["fix"])
    tools = wait(chat.reply("one")).tools
    untouched = json.dumps(tools)
    last = tools[-1].get("function") or tools[-1].get("functionDeclarations", tools)[-1]
    last["cache_control"] = {"type": "ephemeral"}
    tools.append({"name": "mine"})
    assert json.dumps(wait(chat.reply("two")).tools) == untouched


def test_the_request_has_tools_only_if_there_are_any(wait, host):
    for chat in [open_chat(host), host.chat(format="gemini", servers=["fix"]), host.chat(format="openai")]:
        reply = wait(chat.reply("go"))
        assert reply.request == reply._handle.now("request") and bool(reply.request) == bool(reply.tools)


def test_true_allows_one_call_and_a_denial_may_give_a_reason(wait, host):
    answers = iter([True, False, toolberth.Deny("Not today.")])
    reply = wait(open_chat(host, lambda prompt: next(answers)).reply("go"))
    told = [wait(reply.run(ECHO))[1]["content"] for _ in range(3)]
    assert told[0] == "hi" and told[1].endswith("allow this call.") and told[2].endswith("Not today.")


@pytest.mark.parametrize("handler", ["approve", "on_record"])
def test_a_handler_cannot_wait_for_its_own_chat(wait, host, handler):
    hints = []

    def call_now(_):
        with pytest.raises(toolberth.InvalidError) as caught:
            chat.call_tool("fix__pid")
        hints.append(caught.value.hint)
        return True

    async def call_awaited(_):
        with pytest.raises(toolberth.InvalidError) as caught:
            await chat.call_tool("fix__pid")
        hints.append(caught.value.hint)
        return True

    call = call_awaited if isinstance(host, toolberth.AsyncHost) else call_now
    chat = open_chat(host, call if handler == "approve" else lambda prompt: True)
    wait(chat.tools())
    on_record = (lambda record: record.state == "waiting" and call(record)) if handler == "on_record" else None
    assert wait(wait(chat.reply("go")).run(ECHO, on_record=on_record))[1]["content"] == "hi"
    assert len(hints) == 1 and "`host.call`" in hints[0]


def test_a_state_with_numbers_that_python_lacks_can_be_saved(wait, host):
    chat = open_chat(host)
    wait(wait(chat.reply("go")).run_calls([{"name": "fix__echo", "arguments": '{"text": "x", "n": 1e999}'}]))
    saved = json.dumps(chat.state(), allow_nan=False)
    assert host.chat(state=json.loads(saved)).records[0].arguments == '{"text": "x", "n": 1e999}'
