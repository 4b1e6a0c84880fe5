"""`make test-c-slow`: takes a Cargo profile and the folders of the Python and Node servers.

Everything here uses only an installed prefix.
"""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from driver import driving
from harness import HERE, ROOT, WARNINGS, Tally, build, run, started, until

VALGRIND = ["valgrind", "--quiet", "--error-exitcode=99", "--leak-check=full", "--fair-sched=yes", "--num-callers=40"]
# What Rust keeps in statics and thread-locals shows as "possibly lost", since it points into the middle of blocks.
VALGRIND += ["--show-leak-kinds=definite,indirect", "--errors-for-leak-kinds=definite,indirect"]
EXAMPLES = ["c/quickstart.c", "c/poll_loop.c", "cpp/quickstart.cpp"]
COMMIT = "The first commit"


def make_repository(folder):
    run("git", "init", "--quiet", folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    run("git", *identity, "commit", "--allow-empty", "--message", COMMIT, cwd=folder)


def calls_git(folder, *command):
    make_repository(folder / "repository")
    output = run(*command, cwd=folder / "repository", input="y\n")
    assert "On branch" in output and COMMIT in output, output


def is_linked(program, shared):
    needed = re.findall(r"\[(libtoolberth[^]]*)\]", run("readelf", "--dynamic", program))
    assert len(needed) == shared and all(re.fullmatch(r"libtoolberth\.so\.[\d.]+", name) for name in needed), needed


def pkg_config(shared=True):
    def ask(*question):
        return shlex.split(run("pkg-config", *question, "toolberth"))

    if not shared:
        return ask("--cflags") + ask("--variable=static_libs")
    return [*ask("--cflags", "--libs"), f"-Wl,-rpath,{ask('--variable=libdir')[0]}"]


def builds_by_pkg_config(folder, example, shared):
    program = build(Path(shutil.copy(ROOT / "examples" / example, folder)), folder, "-pedantic", *pkg_config(shared))
    is_linked(program, shared)
    calls_git(folder, program)


def builds_by_cmake(folder, language, prefix, shared):
    source, out = shutil.copytree(ROOT / "examples" / language, folder / "source"), folder / "build"
    target = "toolberth::toolberth" if shared else "toolberth::static"
    flags = dict.fromkeys(["CFLAGS", "CXXFLAGS"], " ".join(WARNINGS))
    run("cmake", "-S", source, "-B", out, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DTOOLBERTH={target}", env=flags)
    run("cmake", "--build", out)
    for example in source.glob(f"*.{language}"):
        is_linked(out / example.stem, shared)
        calls_git(folder / example.stem, out / example.stem)


def the_guide_runs(folder):
    blocks = re.findall(
        r"^```(c|cpp)\n(.*?)^```", (ROOT / "docs/c.md").read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )
    assert {language for language, _ in blocks} == {"c", "cpp"}
    make_repository(folder)
    for language, code in blocks:
        source = folder / f"guide.{language}"
        source.write_text(code, encoding="utf-8")
        assert "On branch" in run(build(source, folder, *pkg_config()), cwd=folder)


def only_the_header_is_exported(_, prefix, profile):
    symbols = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", prefix / "lib/libtoolberth.so").split()
    declared = re.findall(r"^\w.*\b(tberth_\w+)\(", (prefix / "include/toolberth.h").read_text(), re.MULTILINE)
    assert set(symbols) ^ set(declared) == ({"tberth_force_panic"} if profile == "dev" else set())


def quickstart_under_valgrind(folder, example):
    calls_git(folder, *VALGRIND, build(ROOT / "examples" / example, folder, *pkg_config()))


def threads_under_valgrind(folder):
    run(*VALGRIND, build(HERE / "stress.c", folder, "-pthread", *pkg_config()), 150, timeout=900)


def git(folder, program):
    make_repository(folder)
    with driving(program) as driver:
        driver.open({"command": "mcp-server-git"})
        assert COMMIT in driver.text("git_log", repo_path=str(folder))


def time(_, program):
    with driving(program) as driver:
        driver.open({"command": "mcp-server-time"})
        converted = driver.text("convert_time", source_timezone="UTC", time="12:00", target_timezone="Asia/Tokyo")
        assert "T21:00:00+09:00" in converted


def everything(_, program, server=None):
    with driving(program) as driver:
        driver.open(server or {"command": "mcp-server-everything"})
        assert driver.text("echo", message="héllo") == "Echo: héllo"
        assert '"image/png"' in driver.call("get-tiny-image")["json_contains"]


def everything_over_http(folder, program):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    log = folder / "log"
    env = {**os.environ, "PORT": str(address[1])}
    with log.open("w") as stderr, started("mcp-server-everything", "streamableHttp", env=env, stderr=stderr):
        until("the server to listen", lambda: "listening" in log.read_text())
        everything(folder, program, {"url": "http://{}:{}/mcp".format(*address)})


def filesystem(folder, program):
    with driving(program) as driver:
        driver.open({"command": "mcp-server-filesystem", "args": [str(folder)]})
        driver.text("write_file", path=str(folder / "note"), content="from C")
        assert (folder / "note").read_text() == driver.text("read_text_file", path=str(folder / "note")) == "from C"


def memory(folder, program):
    with driving(program) as driver:
        driver.open({"command": "mcp-server-memory", "env": {"MEMORY_FILE_PATH": str(folder / "memory")}})
        driver.text("create_entities", entities=[{"name": "berth", "entityType": "place", "observations": ["deep"]}])
        assert "deep" in driver.text("read_graph")


def sign_in(folder):
    with started(ROOT / ".tools/peers/bin/python", ROOT / "tests/sign_in/server.py") as server:
        address = server.stdout.readline().strip() + "/mcp"
        assert run(build(HERE / "sign_in.cpp", folder, *pkg_config()), address) == "no browser\nread\n"


def main(folder, profile, *servers):
    tally, prefix = Tally(), folder / "prefix"
    subprocess.run(["make", "install", f"PREFIX={prefix}", f"PROFILE={profile}"], cwd=ROOT, check=True)
    os.environ["PATH"] = os.pathsep.join([*map(os.path.abspath, servers), os.environ["PATH"]])
    os.environ["PKG_CONFIG_PATH"] = str(prefix / "lib/pkgconfig")

    tally.test("only the header's functions are exported", only_the_header_is_exported, prefix, profile)
    tally.test("the guide's programs run", the_guide_runs)
    for shared, linking in ((True, "shared"), (False, "static")):
        for example in EXAMPLES:
            tally.test(f"{example} by pkg-config, {linking}", builds_by_pkg_config, example, shared)
        for language in ("c", "cpp"):
            tally.test(f"examples/{language} by CMake, {linking}", builds_by_cmake, language, prefix, shared)
    driver = build(HERE / "driver.c", folder, *pkg_config())
    for server in (git, time, everything, everything_over_http, filesystem, memory):
        tally.test(f"real server: {server.__name__.replace('_', ' ')}", server, driver)
    tally.test("C++ signs in, and gets back its handler's exception", sign_in)
    for example in EXAMPLES:
        tally.test(f"{example} under valgrind", quickstart_under_valgrind, example)
    tally.test("eight threads under valgrind", threads_under_valgrind)
    tally.exit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        main(Path(work), *sys.argv[1:])
