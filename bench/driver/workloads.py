"""What is timed, and what each should reach."""

import json
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import payloads
from payloads import encode
from runners import BARE, CLIENTS, FRAMEWORKS, OURS, PYTHON, PYTHON_PEERS
from stage import Options, Stage

ARGUMENTS = {"query": "UTC", "limit": 5}
MUCH = 1 << 40


@dataclass(frozen=True)
class Plan:
    """What one runner is told to do."""

    options: Options
    order: list[str]
    sizes: Container[int]
    """A right result has one of these sizes."""


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    plan: Callable[[Stage, str], Plan]
    runners: tuple[str, ...] = (*BARE, *CLIENTS)
    timing: Literal["repeat", "open", "launch", "command"] = "repeat"
    """The order on an open host; opening and then the order; a runner's whole process; or the order as a program."""
    items: int = 1
    """The time is divided by this."""
    pinned: bool = False
    targets: tuple[float, float] | None = None
    """Times faster than the peer: Rust and C, then Python."""


def call(
    name: str,
    title: str,
    result: str = "small",
    targets: tuple[float, float] | None = None,
    *,
    width: int = 1,
    server: Callable[[Stage], Options] = Stage.stdio,
    query: str = "UTC",
    runners: tuple[str, ...] = Workload.runners,
    timing: Literal["repeat", "launch"] = "repeat",
    pinned: bool = False,
    verb: str = "call",
) -> Workload:
    def plan(stage: Stage, _: str) -> Plan:
        order = [verb, str(width), f"bench_{result}", encode({**ARGUMENTS, "query": query})]
        return Plan(server(stage), order, {width * size for size in payloads.result_sizes(result)})

    return Workload(name, title, plan, runners, timing, width, pinned, targets)


def listing(tools: int) -> Callable[[Stage, str], Plan]:
    return lambda stage, _: Plan(stage.stdio(tools), ["list"], payloads.catalog_sizes(tools))


def run(tools: int, chat: str, tool: str, query: str, sizes: range) -> Callable[[Stage, str], Plan]:
    """The sizes rule out the short message that a model gets for a refused or failed call."""
    response = payloads.response(tool, {**ARGUMENTS, "query": query})
    return lambda stage, _: Plan(stage.stdio(tools), ["run", chat, response], sizes)


def reply(stage: Stage, _: str) -> Plan:
    return Plan(stage.stdio(100), ["reply"], {100, *range(40_000, 80_000)})


def start(servers: int) -> Callable[[Stage, str], Plan]:
    return lambda stage, _: Plan(stage.stdio(servers=servers), ["reply"], range(2, MUCH))


def start_real(stage: Stage, runner: str) -> Plan:
    options = stage.real() if runner in PYTHON_PEERS else stage.stored("real", stage.real()) | {"start": "on_call"}
    return Plan(options, ["reply"], range(45, MUCH))


def edit(servers: int) -> Callable[[Stage, str], Plan]:
    def plan(stage: Stage, _: str) -> Plan:
        options = stage.stored(f"edit-{servers}", stage.stdio(1 if stage.smoke else 100, servers))
        row = json.loads(Path(options["home"], "settings.json").read_text())["servers"][0]
        return Plan(options, ["edit", encode({**row, "title": "One"}), encode({**row, "title": "Two"})], {2})

    return plan


def preview_import(stage: Stage, _: str) -> Plan:
    source = encode({"path": stage.config("import", stage.stdio(servers=100))})
    return Plan({"allow_commands": True}, ["import", source], {100, *range(10_000, 200_000)})


def import_module(stage: Stage, runner: str) -> Plan:
    statement = {"host": "import toolberth", "sdk": "from mcp import Client", "fastmcp": "from fastmcp import Client"}
    return Plan({}, [stage.build.command(runner)[0], "-c", statement[runner]], {0})


def start_python(stage: Stage, runner: str) -> Plan:
    return Plan({}, [stage.build.command(runner)[0], "-c", "pass"], {0})


def cli_list(stage: Stage, _: str) -> Plan:
    home = stage.stored("edit-10", stage.stdio(100, 10))["home"]
    return Plan({}, stage.cli("--home", home, "list", "--json"), range(1000, MUCH))


def cli_call(stage: Stage, _: str) -> Plan:
    config = stage.config("call", stage.stdio())
    return Plan({}, stage.cli("--config", config, "call", "bench", "bench_note", encode(ARGUMENTS)), range(1000, 1002))


MAIN = [
    call("small-pinned", "small call, on one core", targets=(1.1, 5), pinned=True),
    call("small", "small call, unpinned", targets=(1, 2)),
    call("flight-64", "64 calls in flight, each", targets=(2, 10), width=64),
    call("http", "HTTP call", targets=(1.3, 4), server=Stage.http),
    call("http-64", "HTTP, 64 in flight, each", targets=(1.5, 10), server=Stage.http, width=64),
    call("text", "1 MiB of text", "text", (2, 2)),
    call("image", "4 MiB image", "image", (2, 2)),
    call("rows", "10,000 rows", "rows", (5, 8)),
    Workload("tools-1000", "list 1,000 tools", listing(1000), targets=(5, 8)),
    call("launch", "launch, one call, exit", targets=(0.8, 10), timing="launch"),
]
OTHER_INPUTS = [
    call("arguments", "256 KiB of arguments", query=payloads.words(payloads.PROSE, payloads.MIB // 4)),
    call("blocks", "10,000 small blocks", "blocks"),
    call("deep", "500 rows, each 80 deep", "deep"),
    call("escapes", "1 MiB, full of escapes", "escapes"),
    call("foreign", "1 MiB, not ASCII", "foreign"),
    call("http-text", "1 MiB over HTTP", "text", server=Stage.http),
    call("sse", "HTTP call, SSE reply", server=lambda stage: stage.http("stream")),
    call("sse-text", "512 KiB as an SSE reply", "half", server=lambda stage: stage.http("stream")),
    call("tls", "HTTPS call", server=lambda stage: stage.http(tls=True), runners=CLIENTS),
]
APPROVED = run(100, "new", "bench__bench_note", "UTC", range(1000, 2000))
SEARCH = ("mcp_search_tools", "archive an invoice", range(2000, 10_000))
CUT = run(100, "same", "bench__bench_huge", "UTC", range(30_000, 40_000))
FEATURES = [
    Workload("reply", "`reply` with 100 warm tools", reply, (*OURS, *FRAMEWORKS)),
    Workload("run", "new chat, `reply`, `run` with approval and schema check", APPROVED, OURS),
    Workload("cut", "`run` cuts a 10 MiB result to budget", CUT, OURS),
    Workload("search-first", "a chat's first search of 1,000 tools", run(1000, "new", *SEARCH), OURS),
    Workload("search", "a later search", run(1000, "same", *SEARCH), OURS),
    Workload("real", "open, to the tools of five real servers", start_real, (*OURS, "sdk"), "open"),
    Workload("preview-import", "preview an import of 100 servers", preview_import, OURS),
]
SCALE = [
    call("flight-640", "640 calls in flight, each", width=640, runners=OURS),
    call("threads-64", "64 calls in flight on as many threads, each", width=64, runners=PYTHON[:1], verb="threads"),
    Workload("tools-10000", "list 10,000 tools, each 1,000", listing(10_000), OURS, items=10),
    Workload("servers-10", "start and list 10 servers, each", start(10), OURS, "open", 10),
    Workload("servers-100", "start and list 100 servers, each", start(100), OURS, "open", 100),
    Workload("edit-10", "edit a row, with 10 servers and 1,000 tools", edit(10), OURS, items=2),
    Workload("edit-100", "edit a row, with 100 servers and 10,000 tools", edit(100), OURS, items=2),
]
PROGRAMS = [
    Workload("python", "Python alone", start_python, PYTHON[:1], "command"),
    Workload("python-import", "Python imports the client", import_module, (PYTHON[0], *PYTHON_PEERS), "command"),
    Workload("cli-list", "`toolberth list`, 10 servers", cli_list, ("cli",), "command"),
    Workload("cli-call", "`toolberth call`", cli_call, ("cli",), "command"),
]
ALL = {workload.name: workload for workload in [*MAIN, *OTHER_INPUTS, *FEATURES, *SCALE, *PROGRAMS]}

# Measured for its memory alone.
HUGE = call("huge", "10 MiB of text", "huge")
