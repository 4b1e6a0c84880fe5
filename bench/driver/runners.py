"""The programs that are compared, and how to give them orders."""

import os
import select
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"
PATIENCE_SECONDS = 120

TITLES = {
    "bare": "bare",
    "bare-checked": "bare, checked",
    "rmcp": "rmcp inside",
    "rmcp-outside": "rmcp outside",
    "rust": "Rust raw",
    "rust-decoded": "Rust decoded",
    "c": "C",
    "cpp": "C++",
    "swift": "Swift",
    "host": "`Host`",
    "async-host": "`AsyncHost`",
    "sdk": "Python SDK",
    "fastmcp": "FastMCP",
    "agents": "OpenAI Agents",
    "langchain": "LangChain",
    "cli": "CLI",
}
BARE = ("bare", "bare-checked")
PYTHON = ("host", "async-host")
PYTHON_PEERS = ("sdk", "fastmcp")
FRAMEWORKS = ("agents", "langchain")
OURS = ("rust", "c", "cpp", "swift", *PYTHON)
CLIENTS = ("rmcp", "rmcp-outside", "rust-decoded", *OURS, *PYTHON_PEERS)


@dataclass(frozen=True)
class Build:
    out: Path
    """Cargo's folder for the profile."""
    swift: str
    """The command that runs Swift, or nothing. All but its last word are a wrapper that Swift's programs need too."""

    def wrapper(self, runner: str) -> list[str]:
        return shlex.split(self.swift)[:-1] if runner == "swift" else []

    def command(self, runner: str) -> list[str]:
        def python(script: str, environment: str = "peers") -> list[str | Path]:
            return [TOOLS / environment / "bin/python", ROOT / "bench/runners/python" / script]

        commands: dict[str, list[str | Path]] = {
            "bare": [self.out / "bench-bare"],
            "bare-checked": [self.out / "bench-bare", "checked"],
            "rmcp": [self.out / "bench-rmcp"],
            "rmcp-outside": [self.out / "bench-rmcp", "outside"],
            "rust": [self.out / "bench-rust"],
            "rust-decoded": [self.out / "bench-rust", "decoded"],
            **{name: [self.out / f"bench/{name}"] for name in ("c", "cpp", "swift")},
            "host": python("blocking.py"),
            "async-host": python("awaiting.py"),
            **{name: [*python("peers.py"), name] for name in PYTHON_PEERS},
            **{name: [*python("frameworks.py", "agents"), name] for name in FRAMEWORKS},
        }
        return list(map(str, commands[runner]))


class Failure(Exception):
    """A runner died, hung or got a wrong result."""


class Process:
    """A running runner. If it is pinned, it shares one core with the servers that it starts."""

    def __init__(self, command: list[str], environment: dict[str, str], pinned: bool = False) -> None:
        pin = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))] if pinned else []
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        self.child = subprocess.Popen(
            pin + command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.log, env=environment
        )

    def order(self, count: int, *orders: list[str]) -> tuple[float, float]:
        """Seconds and size for one operation, summed over the orders, which are sent together."""
        assert self.child.stdin and self.child.stdout
        answers = b""
        try:
            self.child.stdin.write("".join(line(count, words) for words in orders).encode())
            self.child.stdin.flush()
            while answers.count(b"\n") < len(orders):
                ready, _, _ = select.select([self.child.stdout], [], [], PATIENCE_SECONDS)
                if not (more := os.read(self.child.stdout.fileno(), 4096) if ready else b""):
                    raise BrokenPipeError
                answers += more
        except BrokenPipeError:
            self.log.seek(0)
            said = self.log.read()[-3000:].decode(errors="replace")
            raise Failure(f"no answer to `{orders[-1][0]}`\n{said}") from None
        numbers = list(map(float, answers.split()))
        return sum(numbers[::2]), sum(numbers[1::2]) / count

    def stop(self) -> None:
        self.child.kill()
        self.child.communicate()
        self.log.close()


def line(count: int, words: list[str]) -> str:
    return "\t".join([str(count), *words]) + "\n"
