"""Installs the pinned servers under .tools/search/ and saves each one's tools in .tools/search/catalogs/.

The servers are only listed, never called, inside a network namespace that has no network (Linux only).
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1] / ".tools" / "search"
NODE = ROOT / "node_modules" / ".bin"
LISTING_TIMEOUT_SECONDS = 120


def python_server(package: str) -> Path:
    return ROOT / package / "bin" / package


COMMANDS: dict[str, list[Path | str]] = {
    "context7": [NODE / "context7-mcp"],
    "fetch": [python_server("mcp-server-fetch")],
    "filesystem": [NODE / "mcp-server-filesystem", "."],
    "firecrawl": [NODE / "firecrawl-mcp"],
    "git": [python_server("mcp-server-git")],
    "github": [NODE / "mcp-server-github"],
    "maps": [NODE / "mcp-server-google-maps"],
    "memory": [NODE / "mcp-server-memory"],
    "notion": [NODE / "notion-mcp-server"],
    "playwright": [NODE / "playwright-mcp"],
    "redis": [python_server("redis-mcp-server")],
    "slack": [NODE / "mcp-server-slack"],
    "time": [python_server("mcp-server-time"), "--local-timezone", "UTC"],
}
# Some servers refuse to start without these, though listing uses none of them.
PLACEHOLDERS = dict.fromkeys(["FIRECRAWL_API_KEY", "GOOGLE_MAPS_API_KEY", "SLACK_BOT_TOKEN", "SLACK_TEAM_ID"], "unused")


def install() -> None:
    shutil.copy(HERE / "package.json", ROOT)
    npm_flags = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error"]
    subprocess.run(["npm", "install", *npm_flags], cwd=ROOT, check=True)
    # Each gets its own environment, because they need different versions of the MCP SDK.
    for pin in re.findall(r"^[\w-]+==\S+", (HERE / "requirements.txt").read_text(), re.MULTILINE):
        venv = ROOT / pin.partition("==")[0]
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
        pip = [sys.executable, "-m", "pip", "--python", str(venv), "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "install", "--no-compile", pin], check=True)


def send(server: subprocess.Popen[str], message: dict[str, Any]) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)


def request(server: subprocess.Popen[str], method: str, params: dict[str, Any]) -> Any:
    request_id = f"{method} {params.get('cursor')}"
    send(server, {"id": request_id, "method": method, "params": params})
    for line in server.stdout or []:
        if line.startswith("{") and (message := json.loads(line)).get("id") == request_id:
            return message["result"]
    raise SystemExit(f"{server.args!r} ended or timed out before it answered {method}")


def list_tools(command: list[Path | str]) -> list[Any]:
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(
            ["unshare", "--map-root-user", "--net", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=home,
            env={"PATH": os.environ["PATH"], "HOME": home, "DO_NOT_TRACK": "1", **PLACEHOLDERS},
            encoding="utf-8",
            start_new_session=True,
        ) as server,
    ):
        watchdog = threading.Timer(LISTING_TIMEOUT_SECONDS, os.killpg, [server.pid, signal.SIGKILL])
        watchdog.start()
        try:
            client = {"name": "toolberth-search", "version": "1"}
            request(server, "initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
            send(server, {"method": "notifications/initialized"})
            pages = [request(server, "tools/list", {})]
            while cursor := pages[-1].get("nextCursor"):
                pages.append(request(server, "tools/list", {"cursor": cursor}))
            return [tool for page in pages for tool in page["tools"]]
        finally:
            watchdog.cancel()
            os.killpg(server.pid, signal.SIGKILL)


def main() -> None:
    catalogs = ROOT / "catalogs"
    catalogs.mkdir(parents=True, exist_ok=True)
    install()
    for name, command in COMMANDS.items():
        tools = list_tools(command)
        (catalogs / f"{name}.json").write_text(json.dumps(tools, separators=(",", ":")))
        print(f"{name}: {len(tools)} tools", flush=True)


if __name__ == "__main__":
    main()
