"""Servers, journals and child interpreters for the tests."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import toolberth

ROOT = Path(__file__).parents[2]
FIXTURE_SERVER = os.environ.get("FIXTURE_SERVER", str(ROOT / "target/debug/fixture-server"))
RAW_SERVER = os.environ.get("RAW_SERVER", str(ROOT / "target/debug/raw-server"))
VENV_BIN = ROOT / ".tools/venv/bin"
NODE_BIN = ROOT / ".tools/node/node_modules/.bin"
PATIENCE = 120


def until(condition):
    """For what gives no event to wait on: a line in a file, or the end of another's process."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


class Journal:
    """A fixture server's row, and what that server has seen."""

    def __init__(self, folder):
        self.path = folder / "journal"
        self.path.touch()
        self.row = {"command": FIXTURE_SERVER, "args": ["--journal", self.path]}

    def lines(self, prefix=""):
        return [line for line in self.path.read_text().splitlines() if line.startswith(prefix)]

    def sees(self, prefix):
        until(lambda: self.lines(prefix))


def environment(**variables):
    """Finds the package and the real servers, and sends nothing through a proxy."""
    path = os.pathsep.join([str(VENV_BIN), os.environ["PATH"]])
    package = str(Path(toolberth.__file__).parents[1])
    return {**os.environ, "PYTHONPATH": package, "PATH": path, "no_proxy": "*", **variables}


def run_python(*arguments, python=sys.executable, cwd=None, input=None, **variables):
    """The output of a child interpreter, which must succeed."""
    command, env = [python, *map(str, arguments)], environment(**variables)
    done = subprocess.run(command, env=env, cwd=cwd, input=input, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextlib.contextmanager
def serving(*command):
    """The URL of a server that prints it first and stops when its input closes."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()


def stand_in(*arguments):
    return serving(sys.executable, ROOT / "tests/stand_in/endpoint.py", *arguments)


def assistant_turn(*calls):
    """An OpenAI response with a call for each pair of a name and arguments."""
    tool_calls = [
        {"id": f"call_{number}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for number, (name, arguments) in enumerate(calls)
    ]
    message = {"role": "assistant", "tool_calls": tool_calls} if calls else {"role": "assistant", "content": "Done."}
    return {"choices": [{"message": message}]}
