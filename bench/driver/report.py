"""The figures as Markdown tables, each ratio beside its target."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from footprint import FOOTPRINTS
from payloads import MIB, result_sizes
from runners import FRAMEWORKS, OURS, PYTHON, PYTHON_PEERS, TITLES
from workloads import ALL, FEATURES, MAIN, OTHER_INPUTS, PROGRAMS, SCALE, Workload

Figures = dict[str, dict[str, float]]
"""By workload, then by runner."""

NEAR = 1.3
LEVEL = 1.5
PEERS = {
    "rust": ("rmcp",),
    "rust-decoded": ("rmcp",),
    "c": ("rmcp-outside",),
    "host": PYTHON_PEERS,
    "async-host": PYTHON_PEERS,
}


@dataclass(frozen=True)
class Row:
    title: str
    cells: dict[str, str]


def table(heading: str, rows: Iterable[Row], note: str = "") -> str:
    """Leaves out empty rows and columns, so that a filtered run prints only what it measured."""
    kept = [row for row in rows if any(row.cells.get(runner) for runner in TITLES)]
    columns = [column for column in ("target", *TITLES) if any(row.cells.get(column) for row in kept)]
    lines = [["", *(TITLES.get(column, column) for column in columns)], ["---", *["--:"] * len(columns)]]
    lines += [[row.title, *(row.cells.get(column, "") for column in columns)] for row in kept]
    body = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    return "\n\n".join(filter(None, [f"### {heading}", note, body])) + "\n" if kept else ""


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.5 else f"{value:.3g}"


def duration(seconds: float) -> str:
    return f"{number(seconds * 1e6)} µs" if seconds < 1e-3 else f"{number(seconds * 1e3)} ms"


def judged(value: float | None, meets: Callable[[float], bool] | None, unit: str = "x") -> str:
    if value is None:
        return ""
    return number(value) + unit + ("" if meets is None else " met" if meets(value) else " **missed**")


def quotient(above: float | None, below: float | None) -> float | None:
    return None if above is None or not below else above / below


def speed_up(times: dict[str, float], runner: str, peers: Iterable[str]) -> float | None:
    return quotient(min((times[peer] for peer in peers if peer in times), default=None), times.get(runner))


def target(workload: Workload, runner: str) -> float | None:
    return workload.targets[runner in PYTHON] if workload.targets and runner != "rust-decoded" else None


class Report:
    def __init__(self, figures: Figures) -> None:
        self.figures = {name: figures.get(name, {}) for name in (*ALL, *FOOTPRINTS)}

    def times(self, workloads: list[Workload]) -> Iterable[Row]:
        for workload in workloads:
            yield Row(workload.title, {runner: duration(time) for runner, time in self.figures[workload.name].items()})

    def against_peers(self) -> Iterable[Row]:
        for workload in MAIN + OTHER_INPUTS:
            cells = {"target": "{:g}x; {:g}x".format(*workload.targets) if workload.targets else ""}
            for runner, peers in PEERS.items():
                ratio, least = speed_up(self.figures[workload.name], runner, peers), target(workload, runner)
                cells[runner] = judged(ratio, float(least).__le__ if least else None)
                cells[runner] += " **slower**" if ratio and ratio < 1 and not least else ""
            yield Row(workload.title, cells)

    def other_targets(self) -> Iterable[Row]:
        figures = self.figures

        def row(
            title: str,
            value: Callable[[str], float | None],
            sign: str,
            bound: float,
            runners: Iterable[str] = OURS,
            unit: str = "x",
        ) -> Row:
            meets = float(bound).__le__ if sign == "≥" else float(bound).__ge__
            cells = {runner: judged(value(runner), meets, unit) for runner in runners}
            return Row(title, {"target": f"{sign} {bound:g}{unit}" if bound else "0", **cells})

        def over(name: str, other: str, other_runner: str | None = None) -> Callable[[str], float | None]:
            return lambda runner: quotient(figures[name].get(runner), figures[other].get(other_runner or runner))

        for name in ("text", "image", "rows", "tools-1000"):
            for floor, words in (("bare-checked", "checked bare pipe"), ("bare", "bare pipe")):
                yield row(f"{ALL[name].title}, over the {words}", over(name, name, floor), "≤", NEAR, ("rust", "c"))
        for title, large, small in (
            ("each call, 640 in flight over 64", "flight-640", "flight-64"),
            ("each tool, 10,000 over 1,000", "tools-10000", "tools-1000"),
            ("each server's start, 100 over 10", "servers-100", "servers-10"),
            ("an edit, 100 servers over 10", "edit-100", "edit-10"),
        ):
            yield row(title, over(large, small), "≤", LEVEL)
        for title, name, peers, least in (
            ("`reply`, times faster than the faster framework", "reply", FRAMEWORKS, 10),
            ("five real servers' tools, times faster than the SDK", "real", PYTHON_PEERS, 100),
        ):
            yield row(title, {runner: speed_up(figures[name], runner, peers) for runner in OURS}.get, "≥", least)
        size = max(result_sizes("huge")) / MIB
        for title, name, most in (
            ("memory for a result, over its size as sent", "memory-result", 3),
            ("the same when `run` cuts it, so never decodes it whole", "memory-cut", 1.5),
        ):
            yield row(title, {runner: growth / size for runner, growth in figures[name].items()}.get, "≤", most)
        yield row("memory with one server, over the SDK's", over("memory", "memory", "sdk"), "≤", 0.25, PYTHON)
        for name in ("idle", "idle-http", "idle-home", "real-processes"):
            yield row(FOOTPRINTS[name].title, figures[name].get, "≤", 0, unit="")

    def footprints(self) -> Iterable[Row]:
        for name, footprint in FOOTPRINTS.items():
            yield Row(footprint.title, {runner: number(value) for runner, value in self.figures[name].items()})

    def markdown(self) -> str:
        peers = (
            "Rust is set against rmcp inside, C against rmcp outside, and Python against the faster of the SDK and\n"
            "FastMCP. The first target is for raw Rust and C, the second for Python."
        )
        tables = [
            table("Times faster than the peer", self.against_peers(), peers),
            table("Other targets", self.other_targets()),
            table("Calls", self.times(MAIN + OTHER_INPUTS)),
            table("Chats and settings", self.times(FEATURES)),
            table("Scale", self.times(SCALE)),
            table("Whole programs", self.times(PROGRAMS)),
            table("Footprint", self.footprints()),
        ]
        return "".join(tables).rstrip() + "\n"
