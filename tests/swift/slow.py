"""`make test-swift-slow`: takes a Cargo profile and the folder of the Node servers.

Drives the Launcher, and runs the code of docs/swift.md in a new package, against real servers and the stand-in model.
"""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAUNCHER = ROOT / "examples/swift/Launcher"
GUIDE = (ROOT / "docs/swift.md").read_text()
SWIFT = shlex.split(os.environ.get("SWIFT", "swift"))


def run(*command, typed=""):
    done = subprocess.run(command, cwd=ROOT, input=typed, capture_output=True, text=True, timeout=3600)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL)


def in_order(output, *pieces):
    rest = output
    for piece in pieces:
        _, found, rest = rest.partition(piece)
        assert found, f"{piece!r} is missing, or out of order, in:\n{output}"


@contextlib.contextmanager
def serving(path, *command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip() + path


def stand_in(*arguments):
    return serving("/v1", sys.executable, ROOT / "tests/stand_in/endpoint.py", *arguments)


def launcher_does_what_an_apps_chat_does(folder, swift_run):
    files, home = folder / "files", folder / "home"
    files.mkdir()
    (files / "note.txt").write_text("remember \x1b[31mthe milk")
    read = "call read_text_file " + json.dumps({"path": str(files / "note.txt")})
    wait = 'call trigger-long-running-operation {"duration": 0.4, "steps": 2}'

    with stand_in() as url:

        def session(*exchanges):
            typed = "".join(exchange[0] + "\n" for exchange in exchanges)
            output = swift_run(LAUNCHER, "Launcher", home, url, "stand-in", "memory", typed=typed)
            in_order(output, *(piece for exchange in exchanges for piece in exchange[1:]))
            assert "\x1b" not in output, output
            return output

        first = session(
            ("/list", "MCP is off."),
            ("/on", "MCP is on."),
            ("/add Broken = ftp://nowhere", "error: "),
            (f"/add My Files = mcp-server-filesystem {files}", "Added @my-files."),
            ("/add All = mcp-server-everything", "Added @all."),
            ("/test my-files", "Connected to secure-filesystem-server"),
            (f"@my-files {read}\nd", "Let My Files run read_text_file", "[refused]", "did not allow"),
            (f"@my-files {read}\nc", "Let My Files run", "[done] My Files: read_text_file", "the milk"),
            (f"@my-files {read}", "[done]", "the milk"),
            (f"@all {wait}\na", "Let All run", "[running] All: trigger-long-running-operation 1/2", "[done]"),
            ("/list", "@my-files  My Files: ready, trust ask, 14 tools"),
        )
        assert first.count("[a]lways") == 3, first
        second = session(
            ("", "Going on from 16 messages.", "[refused]", "[done]", "[done]", "[done] All"),
            (f"@all {wait}", "[done] All"),
            (f"@my-files {read}\nd", "Let My Files run", "[refused]"),
            ("/trust my-files always", "trust always"),
            (f"@my-files {read}", "[done]", "the milk"),
            ("/trust my-files never", "trust never"),
            ("/off", "MCP is off.", "stopped"),
            ("hello", "I was offered 0 tools"),
        )
        assert second.count("[a]lways") == 1, second


def guide_runs_in_a_new_package(folder, swift_run):
    # A copy, so that changes that are not yet committed are tested too.
    origin = folder / "toolberth"
    for part in ["bindings/swift/Sources", "tests/swift/ToolberthTests"]:
        shutil.copytree(ROOT / part, origin / part)
    shutil.copy(ROOT / "Package.swift", origin)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for step in [["init", "--initial-branch=main"], ["add", "."], [*identity, "commit", "--message=Copy"]]:
        run("git", "-C", origin, *step)

    package, sources = folder / "Hello", folder / "Hello/Sources/Hello"
    sources.mkdir(parents=True)
    manifest, *examples = blocks("swift")
    (package / "Package.swift").write_text(manifest.replace("file:///path/to/toolberth", origin.as_uri()))
    for name in ["Model.swift", "Complaint.swift"]:
        shutil.copy(LAUNCHER / "Sources/Launcher" / name, sources)
    with stand_in("--call", "list_directory", '{"path": "."}') as url:
        given = f"""
            FileManager.default.changeCurrentDirectoryPath("{package}")
            let model = Model(base: URL(string: "{url}")!, name: "stand-in", key: nil)
        """
        code = "\n".join(examples).replace("FileManager.default.temporaryDirectory", f'URL(filePath: "{folder}/data")')
        (sources / "main.swift").write_text("_ = " + given.lstrip() + code)
        output = swift_run(package)
    in_order(
        output,
        *["read_text_file", "[FILE] Package.swift", "typed:", "[FILE] Package.swift"],
        *["files wants to run list_directory", "list_directory done", "Test Connection: 14 tools", "my-files stopped"],
        *["my-files is ready", "Did you mean `files`?", '{"value":{"z": 123456789012345678901234567890'],
    )


def sign_in_reaches_a_real_issuer(folder, swift_run):
    # In the guide's package, whose dependencies are built.
    shutil.copy(ROOT / "tests/swift/SignIn.swift", folder / "Hello/Sources/Hello/main.swift")
    with serving("/mcp", ROOT / ".tools/peers/bin/python", ROOT / "tests/sign_in/server.py") as url:
        in_order(swift_run(folder / "Hello", "Hello", url), "the handler's error", "scopes: read")


def main(profile, servers):
    os.environ["PATH"] = servers + os.pathsep + os.environ["PATH"]
    os.environ.pop("OPENAI_API_KEY", None)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        install, build = (shlex.split(block.replace("$HOME", temporary)) for block in blocks("sh"))
        run(*install, f"PROFILE={profile}")

        def swift_run(package, *arguments, typed=""):
            scratch = folder / "build" / package.name
            place = ["--package-path", package, "--scratch-path", scratch, "-Xswiftc", "-warnings-as-errors"]
            return run(*SWIFT, *build[1:], *place, *arguments, typed=typed)

        for test in [launcher_does_what_an_apps_chat_does, guide_runs_in_a_new_package, sign_in_reaches_a_real_issuer]:
            test(folder, swift_run)
            print("ok", test.__name__, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
