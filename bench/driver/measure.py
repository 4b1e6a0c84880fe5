"""Times one workload: every runner in turn, round after round."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from statistics import median

from payloads import encode
from runners import Failure, Process, line
from stage import Stage
from workloads import Plan, Workload

Sample = Callable[[], float]


class Bench:
    def __init__(self, stage: Stage, rounds: int, seconds: float) -> None:
        """Each runner works for about `seconds` in a round. With zero it does one operation."""
        self.stage, self.rounds, self.seconds = stage, rounds, seconds
        self.processes: dict[tuple[str, bool, bool], Process] = {}
        self.failures: list[str] = []
        # Every server is on the loopback address, and Python's peers would send those requests to a proxy too.
        self.environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        self.environment |= {"SSL_CERT_FILE": str(stage.certificate), "PYTHONPATH": str(stage.build.out / "bench")}
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def start(self, runner: str, pinned: bool = False, launcher: bool = False) -> Process:
        build = self.stage.build
        command = [str(build.out / "bench-launcher")] if launcher else build.command(runner)
        return Process(build.wrapper(runner) + command, self.environment, pinned)

    def stop(self, runner: str | None = None) -> None:
        for key in [key for key in self.processes if runner in (None, key[0])]:
            self.processes.pop(key).stop()

    @contextmanager
    def surviving(self, name: str, runner: str) -> Iterator[None]:
        """One runner's failure costs only its own figure."""
        try:
            yield
        except Failure as failure:
            self.failures.append(f"{name} by {runner}")
            print(f"{name} by {runner} failed: {failure}", file=sys.stderr)
            self.stop(runner)

    def medians(self, workload: Workload, runners: list[str]) -> dict[str, float]:
        samples: dict[str, Sample] = {}
        times: dict[str, list[float]] = {runner: [] for runner in runners}
        with ExitStack() as stack:
            for runner in runners:
                with self.surviving(workload.name, runner):
                    samples[runner] = self.prepare(workload, runner, stack)
            for turn in range(self.rounds):
                for runner in list(samples)[:: -1 if turn % 2 else 1]:
                    with self.surviving(workload.name, runner):
                        sample = samples.pop(runner)
                        times[runner].append(sample() / workload.items)
                        samples[runner] = sample
        return {runner: median(times[runner]) for runner in samples}

    def prepare(self, workload: Workload, runner: str, stack: ExitStack) -> Sample:
        key = (runner, workload.pinned, workload.timing in ("launch", "command"))
        process = self.processes[key] = self.processes.get(key) or self.start(*key)
        plan = workload.plan(self.stage, runner)
        opening, order = ["open", encode(plan.options)], plan.order

        def close() -> None:
            if self.processes.get(key) is process:
                with self.surviving(workload.name, runner):
                    process.order(1, ["close"])

        def open_once() -> float:
            seconds = checked(process, plan, 1, opening, order)
            process.order(1, ["close"])
            return seconds

        match workload.timing:
            case "open":
                if self.seconds:
                    open_once()
                return open_once
            case "repeat":
                process.order(1, opening)
                stack.callback(close)
                if "home" in plan.options:
                    # Starts the stored servers.
                    process.order(1, ["reply"])
            case "launch":
                script = self.stage.write("script", "".join(line(1, words) for words in (opening, order, ["close"])))
                order = ["launch", script, *self.stage.build.command(runner)]
            case "command":
                order = ["launch", os.devnull, *order]
        count = self.calibrate(lambda count: checked(process, plan, count, order))
        return lambda: checked(process, plan, count, order)

    def calibrate(self, seconds_each: Callable[[int], float]) -> int:
        """Warms the runner up, and finds how many operations fill its share of a round."""
        count = 1
        for step in range(3 if self.seconds else 0):
            each = seconds_each(count)
            count = max(1, round(self.seconds / each))
            if step and count == 1:
                break
        return count


def checked(process: Process, plan: Plan, count: int, *orders: list[str]) -> float:
    seconds, size = process.order(count, *orders)
    # The sizes of a range may differ from one operation to the next.
    if int(size) not in plan.sizes or not (size.is_integer() or isinstance(plan.sizes, range)):
        raise Failure(f"its result has the wrong size, {size}")
    return seconds
