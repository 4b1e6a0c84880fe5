"""The other end of driver.c and driver.cpp, and the shared scenarios in their terms."""

import contextlib
import json
import threading
from collections import defaultdict

from harness import FIXTURE, PATIENCE, ROOT, started, until

SCENARIOS = json.loads((ROOT / "tests/scenarios/scenarios.json").read_text(encoding="utf-8"))
TEXTS = {"error", "why", "text", "json_contains", "message", "signals"}
REPEATED = {"update", "state"}


class Driver:
    def __init__(self, process):
        self.process = process

    def do(self, *fields):
        print(
            *(field if isinstance(field, str) else json.dumps(field) for field in fields),
            sep="\t",
            file=self.process.stdin,
            flush=True,
        )
        seen = defaultdict(list)
        while (line := self.process.stdout.readline()) != "\n":
            assert line, f"the driver ended with {self.process.wait()} during {fields[0]}"
            key, _, digits = line.partition(" ")
            text = bytes.fromhex(digits).decode()
            value = text if key in TEXTS else json.loads(text)
            seen[key] = [*seen[key], value] if key in REPEATED else value
        return seen

    def open(self, server, **options):
        self.do("open", {**options, "servers": {"fix": server}})

    def call(self, tool, **arguments):
        return self.do("call", tool, arguments)

    def text(self, tool, **arguments):
        seen = self.call(tool, **arguments)
        assert seen.get("is_error") is False, dict(seen)
        return seen["text"]


@contextlib.contextmanager
def driving(program, status=0):
    with started(program) as process:
        watchdog = threading.Timer(PATIENCE, process.kill)
        watchdog.start()
        try:
            yield Driver(process)
            process.stdin.close()
            assert process.wait() == status, f"the driver ended with {process.returncode}"
        finally:
            watchdog.cancel()


def lines(journal):
    return journal.read_text(encoding="utf-8").splitlines() if journal.exists() else []


def play(folder, program, scenario):
    journal = folder / "journal"
    with driving(program) as driver:
        driver.open({**FIXTURE, "args": ["--journal", str(journal)]}, **scenario.get("host", {}))
        for step in scenario["steps"]:
            seen, expected = perform(driver, step, journal), step.get("expect", {})
            assert seen.get("error") == expected.get("error"), (step, dict(seen))
            for key, wanted in expected.items():
                assert fits(key, seen[key], wanted), (step, key, seen[key])


def fits(key, seen, wanted):
    if key == "json_contains":
        return wanted in seen
    if key == "results":
        return len(seen) == len(wanted) and all(piece in whole for whole, piece in zip(seen, wanted, strict=True))
    return seen == wanted


def updates(seen, kind, field):
    return [update[field] for update in seen["update"] if update["type"] == kind]


def perform(driver, step, journal):
    action, on_progress = step["do"], step.get("on_progress", "")
    if action == "call":
        options, form = {"timeout": step.get("timeout")}, {"accept": step.get("form")}
        seen = driver.do("call", step["tool"], step.get("arguments", ""), options, on_progress, form)
        return {**seen, "progress": updates(seen, "progress", "progress")}
    if action == "chat":
        answers = [word if word in ("throw", "cancel", "close") else f'"{word}"' for word in step.get("answers", [])]
        return driver.do(
            "chat", {"format": "openai", "servers": ["fix"], "approver": "answers" in step}, " ".join(answers)
        )
    if action == "reply":
        seen = driver.do("reply", step["message"])
        return {**seen, "tool_count": len(seen["tools"])}
    if action == "run":
        calls = [
            {
                "id": f"call_{index}",
                "type": "function",
                "function": {"name": f"fix__{tool}", "arguments": json.dumps(arguments)},
            }
            for index, (tool, arguments) in enumerate(step["calls"])
        ]
        seen = driver.do(
            "run", {"choices": [{"message": {"role": "assistant", "content": "…", "tool_calls": calls}}]}, on_progress
        )
        return {
            **seen,
            "results": [message["content"] for message in seen["messages"][1:]],
            "prompts": len(updates(seen, "prompt", "id")),
            "updates": updates(seen, "record", "state"),
            "states": [record["state"] for record in seen["records"]],
        }
    if action == "events":
        return {"states": [event["state"] for event in driver.do("events", len(step["expect"]["states"]))["state"]]}
    if action == "journal":
        if "line" in step:
            until(step["line"], lambda: step["line"] in lines(journal))
        return {"count": sum(line.startswith(step.get("prefix", "")) for line in lines(journal))}
    return driver.do(action, step.get("enabled", ""))
