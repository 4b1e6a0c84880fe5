"""Memory, wake-ups, processes and file size. Each figure comes from a fresh runner, read through Linux's /proc."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from measure import Bench, checked
from payloads import MIB, encode
from runners import CLIENTS, OURS, PYTHON, PYTHON_PEERS, Process
from workloads import ALL, HUGE, Workload


def status(path: Path, field: str) -> int:
    return sum(map(int, re.findall(rf"{field}:\s+(\d+)", (path / "status").read_text())))


def proc(process: Process) -> Path:
    return Path("/proc", str(process.child.pid))


def descendants(path: Path) -> list[Path]:
    ids = [pid for children in path.glob("task/*/children") for pid in children.read_text().split()]
    return [found for pid in ids for found in (Path("/proc", pid), *descendants(Path("/proc", pid)))]


@contextmanager
def after(bench: Bench, runner: str, workload: Workload) -> Iterator[Process]:
    """A fresh runner that has done the workload once, with its host still open."""
    process, plan = bench.start(runner), workload.plan(bench.stage, runner)
    try:
        checked(process, plan, 1, ["open", encode(plan.options)], plan.order)
        yield process
        process.order(1, ["close"])
    finally:
        process.stop()


def peak(bench: Bench, runner: str) -> float:
    with after(bench, runner, ALL["small"]) as process:
        return status(proc(process), "VmHWM") / 1024


def growth(warm_up: Workload, workload: Workload, bench: Bench, runner: str) -> float:
    with after(bench, runner, warm_up) as process:
        # Resets the peak to the present size.
        (proc(process) / "clear_refs").write_text("5")
        before, plan = status(proc(process), "VmRSS"), workload.plan(bench.stage, runner)
        checked(process, plan, 1, plan.order)
        return (status(proc(process), "VmHWM") - before) / 1024


def wake_ups(workload: Workload, bench: Bench, runner: str) -> float:
    with after(bench, runner, workload) as process:

        def switches_after(seconds: float) -> int:
            time.sleep(seconds if bench.seconds else 0)
            return sum(status(task, "ctxt_switches") for task in proc(process).glob("task/*"))

        before = switches_after(0.5)
        return switches_after(3) - before


def real_servers(size: Callable[[Path], float], bench: Bench, runner: str) -> float:
    with after(bench, runner, ALL["real"]) as process:
        time.sleep(0.2)
        return sum(map(size, descendants(proc(process))))


def library(bench: Bench, runner: str) -> float:
    name = {"c": "bench/libtoolberth.so", "host": "bench/toolberth/_native.abi3.so", "cli": "toolberth"}[runner]
    stripped = bench.stage.folder / "stripped"
    bench.stage.run("strip", "-o", stripped, bench.stage.build.out / name)
    return stripped.stat().st_size / MIB


@dataclass(frozen=True)
class Footprint:
    title: str
    measure: Callable[[Bench, str], float]
    runners: tuple[str, ...]


FOOTPRINTS = {
    "memory": Footprint("peak with one server, MiB", peak, ("rmcp", "rust", "c", *PYTHON, *PYTHON_PEERS)),
    "memory-result": Footprint("growth for 10 MiB of text, MiB", partial(growth, ALL["small"], HUGE), CLIENTS),
    "memory-cut": Footprint("growth when `run` cuts it, MiB", partial(growth, ALL["run"], ALL["cut"]), OURS),
    "idle": Footprint("wake-ups in 3 idle seconds", partial(wake_ups, ALL["small"]), ("c", "host")),
    "idle-http": Footprint("the same, over HTTP", partial(wake_ups, ALL["http"]), ("c",)),
    "idle-home": Footprint("the same, with stored settings", partial(wake_ups, ALL["edit-10"]), ("c",)),
    "real-processes": Footprint(
        "processes once five real servers' tools are known", partial(real_servers, lambda _: 1), ("c", "host", "sdk")
    ),
    "real-memory": Footprint(
        "their memory, MiB", partial(real_servers, lambda path: status(path, "VmRSS") / 1024), ("c", "host", "sdk")
    ),
    "size": Footprint("stripped library or program, MiB", library, ("c", "host", "cli")),
}
