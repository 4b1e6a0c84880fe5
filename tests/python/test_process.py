"""The life of the interpreter: import, fork and exit."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import FIXTURE_SERVER, PATIENCE, environment, is_running, run_python, until


def test_import_loads_next_to_nothing():
    script = "import sys; before = set(sys.modules); import toolberth; print(*set(sys.modules) - before)"
    loaded = {name.split(".")[0] for name in run_python("-S", "-c", script).split()}
    assert loaded == {"toolberth", "__future__"}


FORK = """
import asyncio, os, sys, toolberth

servers = {"fix": {"command": sys.argv[1]}}
host, awaited = toolberth.Host(servers=servers), toolberth.AsyncHost(servers=servers)
pid = host.call("fix", "pid").text
asyncio.run(awaited.call("fix", "pid"))
if os.fork() == 0:
    for use in (lambda: host.call("fix", "pid"), host.status, lambda: asyncio.run(awaited.call("fix", "pid"))):
        try:
            use()
        except toolberth.ClosedError as error:
            print("fork" in str(error))
    host.close()
    with toolberth.Host(servers=servers) as own:
        print(own.call("fix", "pid").text != pid)
    sys.exit()
print(os.wait()[1] == 0, host.call("fix", "pid").text == pid)
"""


def test_a_forked_child_gets_an_error_and_leaves_the_parents_servers_alone():
    assert run_python("-c", FORK, FIXTURE_SERVER).split() == ["True"] * 6


def test_200_exits_with_calls_in_flight_leave_no_crash_hang_or_server(journal):
    def abandon(manner):
        command = [sys.executable, "-S", Path(__file__).with_name("abandon.py"), FIXTURE_SERVER, journal.path, manner]
        done = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=PATIENCE)
        return done.returncode, done.stderr

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(abandon, ["threads", "run", "pending", "relay"] * 50)) == {(0, "")}
    pids = [line.split()[1] for line in journal.lines("start")]
    assert len(pids) == 200
    for pid in pids:
        until(lambda pid=pid: not is_running(pid))
