"""Runs the benchmark on what `make bench-build` has built, and prints Markdown tables."""

import argparse
import os
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack
from fnmatch import filter as matching
from pathlib import Path

from footprint import FOOTPRINTS
from measure import Bench
from neighbours import neighbours
from publish import publish
from report import Figures, Report
from runners import ROOT, TITLES, Build
from stage import Stage
from workloads import ALL


def choose(names: Iterable[str], patterns: str) -> set[str]:
    found = {pattern: matching(names, pattern) for pattern in patterns.split(",")}
    for pattern in (pattern for pattern, matches in found.items() if not matches):
        raise argparse.ArgumentTypeError(f"`{pattern}` matches none of: {', '.join(names)}")
    return {name for matches in found.values() for name in matches}


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench/driver", description=__doc__)
    add, rows = parser.add_argument, [*ALL, *FOOTPRINTS, "neighbours"]
    add("-w", "--workloads", type=lambda text: choose(rows, text), help=f"patterns, with commas: {' '.join(rows)}")
    add("-r", "--runners", type=lambda text: choose(TITLES, text), help=f"patterns, with commas: {' '.join(TITLES)}")
    add("-n", "--rounds", type=int, default=7, help="how many figures each median is taken of")
    add("--seconds", type=float, default=0.05, help="each runner's share of a round")
    add("--swift", default=os.environ.get("SWIFT", ""), help="the Swift command; without one Swift is left out")
    add("--smoke", action="store_true", help="run everything once, in the dev profile")
    add("--publish", action="store_true", help="write the figures and the chart into docs/")
    arguments = parser.parse_args()
    if arguments.publish and (arguments.workloads or arguments.runners or arguments.smoke):
        parser.error("--publish needs a whole run")
    if arguments.smoke:
        arguments.rounds, arguments.seconds = 1, 0
    return arguments


def main() -> str | None:
    arguments, figures = read_arguments(), Figures()
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
    build = Build(target / ("debug" if arguments.smoke else "release"), arguments.swift)
    wanted = [runner for runner in TITLES if runner in (arguments.runners or TITLES)]
    wanted = [runner for runner in wanted if runner != "swift" or build.swift]
    with ExitStack() as stack:
        bench = Bench(Stage(build, stack, arguments.smoke), arguments.rounds, arguments.seconds)
        stack.callback(bench.stop)
        for name in (name for name in (*ALL, *FOOTPRINTS) if name in (arguments.workloads or [name])):
            started, figures[name] = time.monotonic(), {}
            runners = [runner for runner in wanted if runner in (ALL.get(name) or FOOTPRINTS[name]).runners]
            if name in ALL:
                figures[name] = bench.medians(ALL[name], runners)
            for runner in runners if name in FOOTPRINTS else []:
                with bench.surviving(name, runner):
                    figures[name][runner] = FOOTPRINTS[name].measure(bench, runner)
            print(f"{name}: {time.monotonic() - started:.1f} s", file=sys.stderr)
        tables = Report(figures).markdown()
        if "neighbours" in (arguments.workloads or ["neighbours"]):
            tables += "\n" + neighbours(bench.stage, arguments.rounds)
        print(f"{sum(map(len, figures.values()))} figures were taken and checked." if arguments.smoke else tables)
        if bench.failures:
            return f"Failed: {'; '.join(bench.failures)}"
        if arguments.publish:
            publish(bench.stage, arguments.rounds, figures, tables)
    return None


sys.exit(main())
