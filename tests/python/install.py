"""Installs the wheel, and then the last commit by its git URL, into new environments, and runs the quickstart in each.

It takes cargo's profile, and runs on the Python of `.tools/venv`, which has maturin and `mcp-server-git`.
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(sys.executable).parent
(profile,) = sys.argv[1:]

CHECK = """
import importlib.metadata, pathlib, sys, toolberth
package = pathlib.Path(toolberth.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert all((package / name).exists() for name in ("py.typed", "_native.pyi", "_types.pyi"))
assert not importlib.metadata.requires("toolberth")
assert importlib.metadata.version("toolberth") == toolberth.__version__ and toolberth.AsyncHost
"""


def install_and_run(requirement, folder):
    venv.create(folder, with_pip=True)
    env = {**os.environ, "PYTHONPATH": "", "MATURIN_PEP517_ARGS": f"--profile {profile}"}
    env["PATH"] += f"{os.pathsep}{TOOLS}"

    def python(*arguments):
        return subprocess.check_output([folder / "bin/python", *arguments], cwd=folder, env=env, text=True)

    python("-m", "pip", "install", "--disable-pip-version-check", "--no-cache-dir", requirement)
    python("-c", CHECK)
    assert "notes.txt" in python(ROOT / "examples/python/quickstart.py")
    print(f"installed {requirement} and ran the quickstart")


with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    subprocess.run([TOOLS / "maturin", "build", "--profile", profile, "--out", scratch], cwd=ROOT, check=True)
    (wheel,) = scratch.glob("toolberth-*-cp310-abi3-*.whl")
    install_and_run(wheel, scratch / "from-wheel")
    install_and_run(f"git+{ROOT.as_uri()}", scratch / "from-git")
