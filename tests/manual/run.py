"""Runs the shell examples of the README and of the command line's pages, as a newcomer would.

Each page gets an empty home folder. The command is the one that the README's own `cargo install` makes.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", "docs/cli.md", "docs/import.md"]
# `.ci/run` runs these itself.
ELSEWHERE = re.compile(r"^(make |pip install \.).*$", re.MULTILINE)
TIME = {"time": {"command": "mcp-server-time"}}


def script_of(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    assert blocks, f"{page} has no examples"
    return ELSEWHERE.sub("", "".join(blocks))


def main():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        subprocess.run([sys.executable, "-m", "venv", scratch / "tools"], check=True)
        project = scratch / "project"
        (project / ".vscode").mkdir(parents=True)
        (project / ".vscode/mcp.json").write_text(json.dumps({"servers": TIME}))
        (project / ".mcp.json").write_text(json.dumps({"mcpServers": TIME}))
        for number, page in enumerate(PAGES):
            environment = {
                **os.environ,
                "PATH": f"{scratch / 'tools/bin'}{os.pathsep}{os.environ['PATH']}",
                "CARGO_INSTALL_ROOT": str(scratch / "tools"),
                "TOOLBERTH_HOME": str(scratch / f"home-{number}"),
                "TOOLBERTH_SECRET_STORE": "file",
                "GITHUB_TOKEN": "not-a-real-token",
                "DOCS_TOKEN": "not-a-real-token",
            }
            here = ROOT
            if page == "docs/import.md":
                here, environment["HOME"] = project, str(scratch)
                environment.pop("XDG_CONFIG_HOME", None)
            script = ["bash", "-exo", "pipefail", "-c", script_of(page)]
            subprocess.run(script, cwd=here, env=environment, stdin=subprocess.DEVNULL, check=True)
    print(f"{len(PAGES)} passed, 0 failed")


if __name__ == "__main__":
    main()
