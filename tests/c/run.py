"""`make test-c`: takes the path of a debug build of the shared library."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from driver import SCENARIOS, driving, lines, play
from harness import HERE, ROOT, Tally, build, linking_to, run, started, until

RAW_SERVER = os.environ["RAW_SERVER"]


def is_alive(pid):
    """An orphan that nobody has reaped yet counts as dead."""
    if Path("/proc/self").exists():
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except (FileNotFoundError, ProcessLookupError):
            return False
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True, check=False).stdout
    return state.strip()[:1] not in ("", "Z")


def a_dead_pipe_does_not_kill_the_app(_, program):
    with driving(program) as driver:
        driver.open({"command": RAW_SERVER}, call_timeout=60)
        for tool in ("close_stdin", "exit_after"):
            driver.text(tool)
            driver.do("call", "echo", {"text": "x" * 2**20}, {"timeout": 1})
        until("a call to work again", lambda: driver.call("echo", text="alive").get("text") == "alive")


def a_dead_http_peer_does_not_kill_the_app(_, program):
    with started(RAW_SERVER, "--http") as server, driving(program) as driver:
        driver.open({"url": server.stdout.readline().strip()})
        assert driver.call("hang_up")["error"] == "disconnected"
        assert driver.text("echo", text="alive") == "alive"
        # The peer dies while a request that is larger than the socket's buffers is being written.
        server.send_signal(signal.SIGSTOP)
        with started(sys.executable, "-c", f"import os, time; time.sleep(1); os.kill({server.pid}, 9)"):
            assert driver.call("echo", text="x" * 2**23)["error"] in ("disconnected", "connect")
        assert driver.call("echo", text="gone")["error"] in ("disconnected", "connect")


def the_call_after_a_crash_works(folder, program):
    with driving(program) as driver:
        driver.open({"command": RAW_SERVER, "args": ["--journal", str(folder / "journal")]})
        lost = driver.call("crash")
        assert (lost["error"], lost["may_have_run"]) == ("disconnected", True)
        idle = driver.text("pid")
        os.kill(int(idle), signal.SIGKILL)
        until("the server's death", lambda: not is_alive(idle))
        assert driver.text("pid") != idle
    assert sum(line.startswith("call crash") for line in lines(folder / "journal")) == 1


def no_signal_is_changed(_, program):
    with driving(program) as driver:
        before = driver.do("signals")["signals"]
        assert before[2 * signal.SIGPIPE - 2] == "D"
        driver.open({"command": RAW_SERVER})
        driver.call("crash")
        driver.text("pid")
        assert driver.do("signals")["signals"] == before
        driver.do("close")
        assert driver.do("signals")["signals"] == before


def no_server_survives_sigkill(folder, program, fork=False):
    journal = folder / "journal"
    with driving(program, status=-signal.SIGKILL) as driver:
        driver.open({"command": RAW_SERVER, "args": ["--fault", "stubborn", "--journal", str(journal)]})
        driver.text("pid")
        until("the grandchild", lambda: any(line.startswith("grandchild") for line in lines(journal)))
        pids = [line.split()[1] for line in lines(journal) if line.startswith(("start", "grandchild"))]
        copy = driver.do("fork")["pid"] if fork else None
        assert sum(map(is_alive, pids)) >= 2
        driver.process.kill()
        until("the servers' death", lambda: not any(map(is_alive, pids)))
        assert not fork or is_alive(copy)


def no_server_survives_sigkill_beside_a_forked_copy(folder, program):
    no_server_survives_sigkill(folder, program, fork=True)


def program_succeeds(folder, *command):
    run(*command, cwd=folder, env={"HOME": str(folder), "XDG_CONFIG_HOME": str(folder)})


def main(library, folder):
    tally = Tally()
    flags = linking_to(library.parent)
    drivers = {"C": build(HERE / "driver.c", folder, *flags), "C++": build(HERE / "driver.cpp", folder, *flags)}
    for language, driver in drivers.items():
        for scenario in SCENARIOS:
            tally.test(f"{language}: {scenario['name']}", play, driver, scenario)
    for language, source in (("C", "boundary.c"), ("C++", "wrapper.cpp")):
        program = build(HERE / source, folder, *flags)
        for case in run(program).split():
            tally.test(f"{language}: {case.replace('_', ' ')}", program_succeeds, program, case)
    for function in (
        a_dead_pipe_does_not_kill_the_app,
        a_dead_http_peer_does_not_kill_the_app,
        the_call_after_a_crash_works,
        no_signal_is_changed,
        no_server_survives_sigkill,
        no_server_survives_sigkill_beside_a_forked_copy,
    ):
        tally.test(f"C: {function.__name__.replace('_', ' ')}", function, drivers["C"])
    unload = build(HERE / "unload.c", folder, f"-I{ROOT / 'include'}", "-ldl")
    tally.test("C: dlclose does no harm", program_succeeds, unload, library)
    tally.test("C: eight threads at once", program_succeeds, build(HERE / "stress.c", folder, *flags), 500)
    tally.exit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as programs:
        main(Path(sys.argv[1]).resolve(), Path(programs))
