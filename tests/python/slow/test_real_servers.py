"""Real servers from PyPI and npm."""

import json
import subprocess
from pathlib import Path

import pytest

import toolberth
from support import NODE_BIN, VENV_BIN, serving


def one_server(open_host, command, *args, **row):
    return open_host(servers={"real": {"command": command, "args": args, **row}})


def test_git(wait, open_host, tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    (tmp_path / "new.txt").write_text("new")
    host = one_server(open_host, VENV_BIN / "mcp-server-git")
    wait(host.call("real", "git_add", {"repo_path": tmp_path, "files": ["new.txt"]}))
    assert "+new" in wait(host.call("real", "git_diff_staged", {"repo_path": tmp_path})).text


def test_time(wait, open_host):
    host = one_server(open_host, VENV_BIN / "mcp-server-time")
    arguments = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
    assert "T21:00" in wait(host.call("real", "convert_time", arguments)).text
    assert wait(host.call("real", "get_current_time", {"timezone": "Nowhere/Land"})).is_error


def test_filesystem(wait, open_host, tmp_path):
    host, path = one_server(open_host, NODE_BIN / "mcp-server-filesystem", tmp_path), tmp_path / "é.txt"
    wait(host.call("real", "write_file", {"path": path, "content": "héllo 世界"}))
    assert wait(host.call("real", "read_text_file", {"path": path})).text == path.read_text("utf-8") == "héllo 世界"


def test_memory(wait, open_host, tmp_path):
    host = one_server(open_host, NODE_BIN / "mcp-server-memory", env={"MEMORY_FILE_PATH": tmp_path / "memory"})
    entity = {"name": "berth", "entityType": "place", "observations": ["holds tools"]}
    wait(host.call("real", "create_entities", {"entities": [entity]}))
    assert wait(host.call("real", "read_graph")).structured["entities"] == [entity]


@pytest.fixture(params=["stdio", "streamableHttp", "sse"], scope="module")
def everything_row(request):
    command = NODE_BIN / "mcp-server-everything"
    if request.param == "stdio":
        yield {"command": command}
        return
    with serving("node", "--require", Path(__file__).with_name("loopback.cjs"), command, request.param) as url:
        yield {"url": url + ("/sse" if request.param == "sse" else "/mcp")}


@pytest.fixture
def everything(open_host, everything_row):
    return open_host(servers={"all": everything_row}, elicit=lambda prompt: {"name": "Ada"})


def test_everything_tools_progress_and_elicitation(wait, everything):
    assert "hi" in wait(everything.call("all", "echo", {"message": "hi"})).text
    blocks = wait(everything.call("all", "get-tiny-image")).content
    assert [block.bytes[:4] for block in blocks if isinstance(block, toolberth.ImageContent)] == [b"\x89PNG"]
    weather = wait(everything.call("all", "get-structured-content", {"location": "Chicago"}, check_output=True))
    assert weather.structured == json.loads(weather.text)

    reports, arguments = [], {"duration": 0.3, "steps": 3}
    wait(everything.call("all", "trigger-long-running-operation", arguments, on_progress=reports.append))
    assert [(report.progress, report.total) for report in reports] == [(1, 3), (2, 3), (3, 3)]
    assert "Ada" in wait(everything.call("all", "trigger-elicitation-request")).text


def test_everything_resources_and_prompts(wait, everything):
    uri = wait(everything.list_resources("all"))[0]["uri"]
    assert wait(everything.read_resource("all", uri))["contents"][0]["text"]
    assert wait(everything.list_resource_templates("all"))
    assert "args-prompt" in [prompt["name"] for prompt in wait(everything.list_prompts("all"))]
    assert "Oslo" in str(wait(everything.get_prompt("all", "args-prompt", {"city": "Oslo"}))["messages"])
    completed = wait(everything.complete("all", prompt="completable-prompt", argument="department", value="Eng"))
    assert completed["completion"]["values"] == ["Engineering"]


def test_everything_task(wait, everything):
    result = wait(everything.call("all", "simulate-research-query", {"topic": "tides"}))
    assert not result.is_error and "Research Report: tides" in result.text
