"""A host's methods."""

import json
from pathlib import Path

import pytest

import toolberth
from support import FIXTURE_SERVER, serving


def next_of(wait, events, kind):
    while (event := wait.next(events)).kind != kind:
        pass
    return event


@pytest.fixture
def stored(wait, open_host, tmp_path):
    host = open_host(servers={}, home=tmp_path / "home", secret_store="memory", allow_commands=True)
    wait(host.set_enabled(True))
    return host


def test_tools_and_what_a_server_says_of_itself(wait, host):
    tools = {tool.name: tool for tool in wait(host.list_tools("fix"))}
    assert tools["echo"].description and "text" in tools["echo"].input_schema["properties"]
    assert tools["echo"].annotations["readOnlyHint"] and tools["add"].output_schema
    wait(host.call("fix", "add_tool", {"name": "fresh"}))
    assert "fresh" in [tool.name for tool in wait(host.list_tools("fix", refresh=True))]
    assert wait(host.server_info("fix")).instructions == "Use echo to repeat a text."
    cost = wait(host.tool_cost("fix", "anthropic"))
    assert cost.tool_count == 26 and cost.bytes > cost.tokens > 0


def test_a_config_is_a_path_or_a_string(wait, open_host, tmp_path):
    config = tmp_path / "servers.json"
    config.write_text(json.dumps({"mcpServers": {"listed": {"command": FIXTURE_SERVER}}}))
    for path in (config, str(config)):
        assert wait(open_host(servers={}, config=path).call("listed", "echo", {"text": "hi"})).text == "hi"


def test_status_follows_what_the_app_supplies(wait, host, journal):
    host.set_servers({"one": journal.row, "broken": {}})
    with serving(FIXTURE_SERVER, "--http") as url:
        host.set_managed_servers([{"name": "account", "url": url, "bearer": "token"}])
        assert wait(host.call("account", "header", {"name": "authorization"})).text == "Bearer token"
        servers = {server.name: server for server in host.status().servers}
    assert (servers["account"].source, servers["account"].state) == ("managed", "ready")
    assert (servers["one"].state, servers["one"].problems) == ("stopped", [])
    assert isinstance(servers["broken"].problems[0], toolberth.Problem)
    host.set_suspended(True)
    assert host.status().suspended
    with pytest.raises(toolberth.DisabledError):
        wait(host.call("one", "pid"))


def test_events_and_logs(wait, host):
    events = host.events()
    wait(host.call("fix", "log", {"text": "a line"}))
    while "a line" not in next_of(wait, events, "log").line:
        pass
    assert any("a line" in line for line in host.logs("fix"))
    events.close()
    while wait.next(events):
        pass
    assert wait.next(events) is None


def test_events_end_with_their_host(wait, host):
    events = host.events()
    wait(host.close())
    while wait.next(events):
        pass
    assert wait.next(events) is None


def test_resources_prompts_and_completion(wait, host):
    uri = "fixture://greeting"
    assert uri in [resource["uri"] for resource in wait(host.list_resources("fix"))]
    assert wait(host.list_resource_templates("fix"))[0]["uriTemplate"] == "fixture://notes/{name}"
    assert wait(host.read_resource("fix", uri))["contents"][0]["text"] == "hello"
    assert [prompt["name"] for prompt in wait(host.list_prompts("fix"))] == ["simple", "greet"]
    greeting = wait(host.get_prompt("fix", "greet", {"name": "Ada"}))
    assert greeting["messages"][0]["content"]["text"] == "Say hello to Ada."
    completed = wait(host.complete("fix", prompt="greet", argument="name", value="al"))
    assert completed["completion"]["values"] == ["alpha", "alpine"]


def test_a_subscription_brings_events(wait, open_host, journal):
    host = open_host(servers={"fix": {**journal.row, "args": [*journal.row["args"], "--era", "legacy"]}})
    events, uri = host.events(), "fixture://greeting"
    wait(host.subscribe("fix", uri))
    wait(host.call("fix", "touch", {"uri": uri}))
    assert next_of(wait, events, "resource").uri == uri
    wait(host.unsubscribe("fix", uri))
    journal.sees(f"unsubscribe {uri}")


def test_an_editor_checks_tests_saves_and_removes_a_row(wait, stored):
    assert "url.scheme" in [problem.code for problem in stored.check_server({"title": "A", "url": "ftp://127.0.0.1"})]
    row = {"title": "My Tools", "command": FIXTURE_SERVER}
    assert stored.check_server(row) == [] and wait(stored.test_server(row)).tool_count == 25
    name = stored.preview_name("My Tools")
    saved = wait(stored.save_server(row))
    assert saved["name"] == name and stored.servers() == [saved] == [stored.server(name)]
    assert "My Tools" in Path(stored.settings_path()).read_text()
    wait(stored.save_server({**saved, "enabled": False}))
    assert [server.enabled for server in stored.status().servers] == [False]
    wait(stored.remove_server(name))
    assert stored.servers() == []


def test_one_field_of_a_row_is_changed(wait, stored):
    wait(stored.save_server({"name": "a", "command": FIXTURE_SERVER}))
    assert wait(stored.set_trust("a", "never"))["trust"] == "never"
    wait(stored.set_secret("a", "env.KEY", "hunter2"))
    assert wait(stored.call("a", "env", {"name": "KEY"})).text == "hunter2"
    assert wait(stored.set_server_enabled("a", False))["enabled"] is False
    assert stored.status().servers[0].target == [FIXTURE_SERVER] and stored.status().watch_error is None


def test_text_gets_the_types_of_the_schema(wait, host):
    assert wait(host.arguments_from("fix", "add", {"a": "1", "b": "2"}.items())) == {"a": 1, "b": 2}


def test_assistants_and_their_backup(wait, stored):
    assistant = wait(stored.save_assistant({"title": "Helper", "mode": "auto"}))
    backup = stored.export_backup()
    wait(stored.remove_assistant(assistant["id"]))
    assert stored.assistants() == []
    wait(stored.restore_backup(backup))
    assert stored.assistants() == [assistant]
    assert stored.chat(assistant=assistant["id"]).id


def test_another_apps_list_is_found_previewed_and_imported(wait, stored, tmp_path, monkeypatch):
    for variable in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "user"))
    listing = tmp_path / ".mcp.json"
    listing.write_text(json.dumps({"mcpServers": {"theirs": {"command": FIXTURE_SERVER}}}))
    assert str(listing) in [found.path for found in wait(stored.find_imports(tmp_path))]
    preview = wait(stored.preview_import(text=listing.read_text()))
    assert [(server.name, server.action) for server in preview.servers] == [("theirs", "add")] and not stored.servers()
    wait(stored.import_servers(listing))
    assert [row["name"] for row in stored.servers()] == ["theirs"]


def test_a_command_has_no_sign_in(wait, host):
    with pytest.raises(toolberth.Error, match="server `fix`"):
        wait(host.login("fix", open_url=pytest.fail))
    with pytest.raises(toolberth.NotFoundError):
        wait(host.logout("nosuch"))


@pytest.mark.parametrize(
    ("tool", "kind", "answer", "action"),
    [
        ("elicit", "form", {"name": "Ada"}, "accept"),
        ("elicit", "form", "decline", "decline"),
        ("elicit", "form", None, "cancel"),
        ("elicit", "form", False, "cancel"),
        ("elicit_url", "url", "accept", "accept"),
    ],
)
def test_elicit_answers_forms_and_pages(wait, open_host, tool, kind, answer, action):
    prompts = []
    host = open_host(elicit=lambda prompt: prompts.append(prompt) or answer)
    assert json.loads(wait(host.call("fix", tool)).text)["action"] == action
    assert [(prompt.kind, prompt.server) for prompt in prompts] == [(kind, "fix")]
    assert prompts[0].message and (prompts[0].schema or prompts[0].url)


def test_servers_hear_of_elicitation_only_if_there_is_a_handler(wait, open_host):
    assert "elicitation" not in wait(open_host().call("fix", "capabilities")).text
    assert "elicitation" in wait(open_host(elicit=print).call("fix", "capabilities")).text


def test_a_prompt_can_be_answered_by_id(wait, open_host):
    host = open_host(elicit=lambda prompt: host.answer(prompt.id, {"name": "Ada"}))
    assert "Ada" in wait(host.call("fix", "elicit")).text


def test_a_progress_handler_that_raises_cancels_the_call(wait, host, journal):
    with pytest.raises(ZeroDivisionError):
        wait(host.call("fix", "hang", on_progress=lambda report: 1 / 0))
    journal.sees("cancelled hang")


@pytest.mark.parametrize("in_operation", [False, True])
def test_a_panic_is_an_error_and_the_host_lives_on(wait, host, in_operation):
    with pytest.raises(toolberth.InternalError, match="panicked"):
        wait(host._finish(host._handle.force_panic, (in_operation,)))
    assert wait(host.call("fix", "echo", {"text": "alive"})).text == "alive"
