"""One call fails alone, on real servers."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import toolberth
from support import NODE_BIN, PATIENCE, serving
from toolberth import Host

LOOPBACK = ("node", "--require", Path(__file__).with_name("loopback.cjs"))
EVERYTHING = NODE_BIN / "mcp-server-everything"


def test_a_file_past_the_message_limit_fails_its_read_and_no_other(tmp_path):
    # The server sends the text twice.
    (tmp_path / "large.txt").write_text("x" * 35_000_000)
    (tmp_path / "small.txt").write_text("small")
    with Host(servers={"files": {"command": NODE_BIN / "mcp-server-filesystem", "args": [tmp_path]}}) as host:
        large = host.start_call("files", "read_text_file", {"path": tmp_path / "large.txt"})
        with ThreadPoolExecutor() as pool:
            failing = pool.submit(large.result)
            while not failing.done():
                assert host.call("files", "read_text_file", {"path": tmp_path / "small.txt"}).text == "small"
        with pytest.raises(toolberth.LimitError, match="max_message_bytes"):
            failing.result()
        assert host.call("files", "read_text_file", {"path": tmp_path / "small.txt"}).text == "small"
        assert sum("running on stdio" in line for line in host.logs("files")) == 1


def test_the_first_call_after_a_remote_server_restarts_works(monkeypatch):
    with Host() as host:
        with serving(*LOOPBACK, EVERYTHING, "streamableHttp") as url:
            host.set_servers({"all": {"url": f"{url}/mcp"}})
            assert "before" in host.call("all", "echo", {"message": "before"}).text
        monkeypatch.setenv("LOOPBACK_PORT", str(urlsplit(url).port))
        with serving(*LOOPBACK, EVERYTHING, "streamableHttp"):
            assert "after" in host.call("all", "echo", {"message": "after"}).text


PAUSED_APP = """
import os, signal, sys, toolberth
with toolberth.Host(servers={"all": {"command": sys.argv[1]}}) as host:
    pause = lambda report: report.progress == 1 and os.kill(os.getpid(), signal.SIGSTOP)
    arguments = {"duration": 1, "steps": 2}
    print(host.call("all", "trigger-long-running-operation", arguments, timeout=2, on_progress=pause).text)
"""


def test_an_app_that_is_stopped_past_a_timeout_gets_the_answer(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(toolberth.__file__).parents[1]))
    with subprocess.Popen([sys.executable, "-c", PAUSED_APP, EVERYTHING], stdout=subprocess.PIPE, text=True) as app:
        os.waitid(os.P_PID, app.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        # This is the pause itself.
        with pytest.raises(subprocess.TimeoutExpired):
            app.wait(3)
        app.send_signal(signal.SIGCONT)
        assert "completed" in app.communicate(timeout=PATIENCE)[0]
