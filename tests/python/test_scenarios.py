"""The scenarios that every language runs."""

import asyncio
import json

import pytest

import toolberth
from support import ROOT, assistant_turn

SCENARIOS = json.loads((ROOT / "tests/scenarios/scenarios.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario["name"])
def test_scenario(scenario, wait, open_host, journal):
    stage = Stage(scenario.get("host", {}), wait, open_host, journal)
    for step in scenario["steps"]:
        seen, expected = stage.perform(step), step.get("expect", {})
        assert seen.get("error") == expected.get("error"), step
        for key, wanted in expected.items():
            if key == "json_contains":
                assert wanted in seen[key], step
            elif key == "results":
                assert all(piece in whole for piece, whole in zip(wanted, seen[key], strict=True)), (step, seen)
            else:
                assert seen[key] == wanted, step


class Stop(Exception):
    """A blocking call is cancelled by raising from its handler."""


class Stage:
    def __init__(self, options, wait, open_host, journal):
        elicit = (lambda prompt: self.form) if options.get("elicitation") else None
        options = {key: value for key, value in options.items() if key != "elicitation"}
        self.host = open_host(servers={"fix": journal.row}, elicit=elicit, **options)
        self.is_async = isinstance(self.host, toolberth.AsyncHost)
        self.wait, self.journal = wait, journal

    def perform(self, step):
        self.seen = {}
        try:
            getattr(self, f"do_{step['do']}")(step)
        except toolberth.Error as error:
            self.seen.update(error=error.kind, may_have_run=error.may_have_run)
        except (Stop, asyncio.CancelledError):
            self.seen.update(error="cancelled")
        return self.seen

    def do_call(self, step):
        def on_progress(report):
            self.seen["progress"].append(report.progress)
            if step.get("on_progress") == "close":
                return self.host.close()
            if step.get("on_progress") == "cancel":
                if not self.is_async:
                    raise Stop
                asyncio.current_task().cancel()

        self.form, self.seen["progress"] = step.get("form"), []
        options = {"timeout": step.get("timeout"), "on_progress": on_progress}
        result = self.wait(self.host.call("fix", step["tool"], step.get("arguments"), **options))
        self.seen.update(text=result.text, is_error=result.is_error, json_contains=result.json)

    def do_chat(self, step):
        answers = iter(step.get("answers", []))

        def approve(prompt):
            self.seen["prompts"] += 1
            answer = next(answers)
            if answer == "throw":
                raise RuntimeError("the approver fails")
            if answer == "close":
                return self.host.close()
            return self.reply.cancel() if answer == "cancel" else answer

        self.chat = self.host.chat(format="openai", servers=["fix"], approve=approve if "answers" in step else None)

    def do_reply(self, step):
        self.reply = self.wait(self.chat.reply(step["message"]))
        self.seen.update(message=self.reply.message, tool_count=len(self.reply.tools))

    def do_run(self, step):
        def on_record(record):
            self.seen["updates"].append(record.state)
            if record.progress and step.get("on_progress") == "cancel":
                self.reply.cancel()

        self.seen.update(prompts=0, updates=[])
        response = assistant_turn(*((f"fix__{tool}", arguments) for tool, arguments in step["calls"]))
        try:
            messages = self.wait(self.reply.run(response, on_record=on_record))
            self.seen["results"] = [message["content"] for message in messages[1:]]
        finally:
            self.seen.update(states=[record.state for record in self.reply.records], done=self.reply.done)

    def do_watch(self, step):
        self.events = self.host.events()

    def do_events(self, step):
        states = self.seen["states"] = []
        while len(states) < len(step["expect"]["states"]):
            if (event := self.wait.next(self.events)).kind == "state":
                states.append(event.state)

    def do_set_enabled(self, step):
        self.wait(self.host.set_enabled(step["enabled"]))

    def do_journal(self, step):
        if "line" in step:
            self.journal.sees(step["line"])
        self.seen["count"] = len(self.journal.lines(step.get("prefix", "")))

    def do_close(self, step):
        self.wait(self.host.close())
