"""Building test programs, running them and counting the outcomes."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WARNINGS = ["-Wall", "-Wextra", "-Werror"]
PATIENCE = 300
FIXTURE = {"command": os.environ["FIXTURE_SERVER"]}


def run(*command, env=None, **options):
    """The output of a command that must succeed."""
    env = {**os.environ, "FIXTURE_OPTIONS": json.dumps({"servers": {"fix": FIXTURE}}), **(env or {})}
    command = [str(word) for word in command]
    done = subprocess.run(
        command, env=env, capture_output=True, text=True, check=False, **{"timeout": PATIENCE, **options}
    )
    assert done.returncode == 0, f"{shlex.join(command)} gave {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def build(source, folder, *flags):
    is_c = source.suffix == ".c"
    compiler = shlex.split(os.environ.get("CC", "cc") if is_c else os.environ.get("CXX", "c++"))
    program = folder / source.name.replace(".", "_")
    run(*compiler, "-std=gnu11" if is_c else "-std=c++17", *WARNINGS, source, "-o", program, *flags)
    return program


def linking_to(libraries):
    return ["-pthread", f"-I{ROOT / 'include'}", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-ltoolberth"]


def until(what, condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return found


@contextlib.contextmanager
def started(*command, **options):
    """A process that is killed if it outlasts the block."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Tally:
    def __init__(self):
        self.passed = self.failed = 0

    def test(self, name, function, *arguments):
        """Runs `function` with an empty folder before its other arguments."""
        try:
            with tempfile.TemporaryDirectory() as folder:
                function(Path(folder), *arguments)
        except (AssertionError, OSError, LookupError, ValueError, subprocess.SubprocessError):
            self.failed += 1
            print(f"FAILED {name}\n{traceback.format_exc(limit=-2)}", flush=True)
        else:
            self.passed += 1
            print(f"ok     {name}", flush=True)

    def exit(self):
        print(f"{self.passed} passed, {self.failed} failed")
        sys.exit(self.failed > 0)
