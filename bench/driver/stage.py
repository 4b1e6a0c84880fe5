"""A temporary folder with the canned answers, and the servers and settings that workloads ask for."""

import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import payloads
from payloads import encode
from runners import TOOLS, Build

Options = dict[str, Any]


class Stage:
    def __init__(self, build: Build, stack: ExitStack, smoke: bool) -> None:
        self.build, self.stack, self.smoke = build, stack, smoke
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="toolberth-bench-")))
        self.addresses: dict[bool, str] = {}
        for name, result in (payloads.GREETINGS | {name: payloads.result(name) for name in payloads.RESULTS}).items():
            self.write(f"{name}.json", encode(result))
        self.certificate, self.key = self.folder / "certificate.pem", self.folder / "key.pem"
        self.run(
            *[
                "openssl",
                "req",
                "-x509",
                "-newkey",
                "rsa:2048",
                "-nodes",
                "-subj",
                "/CN=bench",
                "-addext",
                "subjectAltName=IP:127.0.0.1",
            ],
            *("-out", self.certificate, "-keyout", self.key),
        )

    def run(self, *command: str | Path) -> str:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(f"{command[0]} failed: {done.stdout}{done.stderr}")
        return done.stdout

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text, encoding="utf-8")
        return str(self.folder / name)

    def catalog(self, tools: int) -> list[str]:
        """A server's arguments."""
        self.write(f"tools-{tools}.json", encode(payloads.catalog(tools)))
        return [str(self.folder), f"tools-{tools}"]

    def stdio(self, tools: int = len(payloads.RESULTS), servers: int = 1) -> Options:
        row = {"command": str(self.build.out / "bench-stdio-server"), "args": self.catalog(tools)}
        others = {f"bench{number}": {**row, "args": [*row["args"], str(number)]} for number in range(1, servers)}
        return {"servers": {"bench": row, **others}}

    def http(self, path: str = "json", tls: bool = False) -> Options:
        if tls not in self.addresses:
            command: list[str | Path] = [self.build.out / "bench-http-server", *self.catalog(len(payloads.RESULTS))]
            command += [self.certificate, self.key] if tls else []
            server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            self.stack.enter_context(server)
            assert server.stdout
            self.addresses[tls] = server.stdout.readline().strip()
        return {"servers": {"bench": {"url": f"{self.addresses[tls]}/{path}"}}}

    def real(self) -> Options:
        python, node = TOOLS / "venv/bin", TOOLS / "node/node_modules/.bin"
        commands = {
            "git": [python / "mcp-server-git"],
            "time": [python / "mcp-server-time"],
            "everything": [node / "mcp-server-everything"],
            "filesystem": [node / "mcp-server-filesystem", self.folder],
            "memory": [node / "mcp-server-memory"],
        }
        rows = {
            name: {"command": str(first), "args": list(map(str, rest))} for name, (first, *rest) in commands.items()
        }
        return {"servers": rows}

    def config(self, name: str, options: Options) -> str:
        """The servers as another app's list."""
        return self.write(f"{name}.config.json", encode({"mcpServers": options["servers"]}))

    def cli(self, *arguments: str) -> list[str]:
        return [str(self.build.out / "toolberth"), "--secret-store", "memory", *arguments]

    def stored(self, name: str, options: Options) -> Options:
        """The servers as settings with stored catalogs. Each caller gets a copy, so that none sees another's edits."""
        home = self.folder / f"{name}.home"
        if not home.exists():
            self.run(*self.cli("--home", str(home), "import", self.config(name, options)))
            self.run(*self.cli("--home", str(home), "tools"))
        copy = shutil.copytree(home, tempfile.mkdtemp(dir=self.folder), dirs_exist_ok=True)
        return {"home": copy, "allow_commands": True, "secret_store": "memory"}
