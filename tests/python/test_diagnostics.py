"""What a developer learns from `logging` and from an error's codes."""

import logging

import pytest

import toolberth
from support import FIXTURE_SERVER, run_python
from toolberth._errors import error_from

SCRIPT = """
import logging, sys, threading, toolberth

if sys.argv[2] != "silent":
    logging.basicConfig(level=sys.argv[2], stream=sys.stdout, format="%(levelname)s %(name)s %(message)s")
row = {"command": sys.argv[1], "env": {"API_KEY": "sk-live-0123456789abcdef"}}
with toolberth.Host(servers={"fix": row}, trace_wire=sys.argv[3] == "wire") as host:
    host.call("fix", "echo", {"text": "private words and sk-live-0123456789abcdef"})
print("threads:", threading.active_count())
"""


def logged(level, wire="no"):
    return run_python("-c", SCRIPT, FIXTURE_SERVER, level, wire)


def test_the_level_of_the_logger_says_how_much_is_logged():
    info = logged("INFO")
    assert "INFO toolberth.pool" in info and "server=fix" in info and "DEBUG" not in info
    assert logged("silent") == "threads: 1\n"


def test_the_wire_is_logged_only_when_asked_for_and_without_secrets():
    assert "private words" not in logged("DEBUG")
    wire = [line for line in logged("DEBUG", "wire").splitlines() if "private words" in line]
    assert len(wire) == 2 and all(line.startswith("DEBUG toolberth.wire") for line in wire)
    assert "0123456789" not in "".join(wire)


def test_a_handler_that_fails_loses_only_its_record_and_closing_writes_the_rest(open_host, wait, caplog):
    class FailsOnce(logging.Handler):
        def emit(self, record):
            logger.removeHandler(self)
            raise OSError("the disk is full")

    logger = logging.getLogger("toolberth")
    caplog.set_level(logging.INFO, "toolberth")
    logger.addHandler(FailsOnce())
    host = open_host()
    wait(host.call("fix", "pid"))
    wait(host.close())
    ready = next(record for record in caplog.records if "is ready" in record.getMessage())
    assert (ready.created, ready.toolberth.fields["server"]) == (ready.toolberth.time, "fix")


def test_an_error_has_codes_and_parameters(host):
    with pytest.raises(toolberth.NotFoundError) as caught:
        host.logs("fox")
    error = caught.value
    assert (error.cause_code, error.hint_code) == ("common.not_found", "common.did_you_mean")
    assert error.parameters == {"what": "server", "name": "fox", "nearest": "fix"}


def test_what_a_newer_core_adds_is_kept():
    error = {"kind": "quota", "message": "Too much.", "retry_in": 3}
    event = toolberth.Event({"kind": "billing", "state": "asleep", "error": error, "since": 1})
    assert (event.kind, event.state, event.to_dict()["since"]) == ("billing", "asleep", 1)
    assert (type(event.error), event.error.kind, error_from(error).retry_in) == (toolberth.Error, "quota", 3)


def test_resources_and_rows_are_dicts_with_attributes(open_host, wait, tmp_path):
    host = open_host(home=tmp_path / "home", secret_store="file")
    wait(host.set_enabled(True))
    resource = wait(host.list_resources("fix"))[0]
    assert isinstance(resource, dict) and resource.uri == resource["uri"]
    assert wait(host.read_resource("fix", resource.uri)).contents[0].uri == resource.uri
    saved = wait(host.save_server({"name": "web", "url": "ftp://nowhere"}))
    saved["title"] = "Web"
    assert wait(host.save_server(saved)).title == "Web" and saved.problems[0].code == "url.scheme"
    assert saved.args == [] and wait(host.save_assistant({"title": "A"})).problems == []
