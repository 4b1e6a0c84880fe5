"""Writes a run into docs/: the machine, the tables and one chart."""

import math
import os
import platform
import re
from pathlib import Path

from report import PEERS, Figures, number, speed_up, target
from runners import ROOT, TOOLS
from stage import Stage
from workloads import MAIN

SERIES = {
    "rust": ("Rust (raw) against rmcp", "#0072b2"),
    "rust-decoded": ("Rust (decoded)", "#56b4e9"),
    "c": ("C (raw)", "#009e73"),
    "async-host": ("AsyncHost against the faster Python peer", "#e69f00"),
}
TICKS = (0.25, 0.5, 1, 2, 5, 10, 20, 50, 100)
WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 800, 190, 750, 76, 11, 12


def chart(figures: Figures) -> str:
    def x(ratio: float) -> int:
        share = math.log(min(max(ratio, TICKS[0]), TICKS[-1]) / TICKS[0], TICKS[-1] / TICKS[0])
        return round(LEFT + share * (RIGHT - LEFT))

    def label(left: float, top: float, words: str, anchor: str = "start", size: int = 12) -> str:
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}" font-size="{size}">{words}</text>'

    def box(left: float, top: float, width: float, height: float, fill: str) -> str:
        return f'<rect x="{left}" y="{top}" width="{width}" height="{height}" fill="{fill}"/>'

    group = BAR * len(SERIES) + GAP
    height = TOP + group * len(MAIN)
    parts = [
        box(0, 0, WIDTH, height, "white"),
        label(10, 20, "Times faster than the peer. Black marks are targets.", size=14),
    ]
    left = 10
    for title, colour in SERIES.values():
        parts += [box(left, 34, 10, 10, colour), label(left + 14, 43, title)]
        left += 40 + 6 * len(title)
    for tick in TICKS:
        parts += [
            box(x(tick), TOP - 4, 1, height - TOP, "#555" if tick == 1 else "#ddd"),
            label(x(tick), TOP - 9, f"{tick}x", "middle"),
        ]
    for place, workload in enumerate(MAIN):
        parts.append(label(LEFT - 10, TOP + group * place + group // 2 - 2, workload.title, "end"))
        for row, (runner, (_, colour)) in enumerate(SERIES.items()):
            top = TOP + group * place + BAR * row
            if ratio := speed_up(figures[workload.name], runner, PEERS[runner]):
                start, end = sorted([x(1), x(ratio)])
                parts.append(box(start, top, end - start, BAR - 1, colour))
                if least := target(workload, runner):
                    parts.append(box(x(least) - 1, top, 2, BAR - 1, "black"))
                parts.append(label(end + 5, top + 9, number(ratio), size=10))
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif">'
    return "\n".join([opening, *parts, "</svg>\n"])


def machine(stage: Stage, rounds: int) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores, kernel = len(os.sched_getaffinity(0)), platform.release().split("-")[0]
    tools = [stage.run(program, "--version").split()[:2] for program in ("rustc", TOOLS / "peers/bin/python")]
    pins = "".join((ROOT / f"tests/real/{name}.txt").read_text() for name in ("peers", "agents"))
    peers = re.findall(r'name = "(rmcp)"\nversion = "(.*)"', (ROOT / "Cargo.lock").read_text())
    peers += re.findall(r"^(mcp|fastmcp|openai-agents|langchain-mcp-adapters)==(.*)", pins, re.MULTILINE)
    return (
        f"Medians of {rounds} rounds on {cores} cores of {model[1] if model else platform.machine()}, Linux {kernel},\n"
        f"with {', '.join(map(' '.join, [*tools, *peers]))}.\n"
    )


def publish(stage: Stage, rounds: int, figures: Figures, tables: str) -> None:
    page = ROOT / "docs/performance.md"
    before, start, _, end, rest = re.split(r"(<!-- /?figures -->\n)", page.read_text(encoding="utf-8"))
    picture = "![Times faster than the peer, for each workload](performance.svg)\n"
    body = "\n".join([machine(stage, rounds), picture, tables])
    page.write_text(before + start + body + end + rest, encoding="utf-8")
    page.with_suffix(".svg").write_text(chart(figures), encoding="utf-8")
