"""What is particular to `Host`: threads and Ctrl-C."""

import asyncio
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import toolberth
from support import assistant_turn, is_running, until


@pytest.fixture
def host(journal):
    with toolberth.Host(servers={"fix": journal.row, "twin": journal.row}) as host:
        yield host


@pytest.fixture
def threads():
    with ThreadPoolExecutor(8) as threads:
        yield threads


@pytest.fixture
def ctrl_c():
    """A background job starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_interrupts_a_call_and_cancels_it(host, journal, threads, ctrl_c):
    with pytest.raises(KeyboardInterrupt):
        threads.submit(lambda: (journal.sees("call hang"), ctrl_c()))
        host.call("fix", "hang")
    journal.sees("cancelled hang")
    assert host.call("fix", "echo", {"text": "alive"}).text == "alive"


def test_ctrl_c_in_an_approver_is_not_a_denial(host, journal, ctrl_c):
    reply = host.chat(format="openai", servers=["fix"], approve=lambda prompt: ctrl_c()).reply("go")
    with pytest.raises(KeyboardInterrupt):
        reply.run(assistant_turn(("fix__pid", {})))
    until(lambda: reply.done)
    assert not journal.lines("call")


def test_threads_call_side_by_side(host, threads):
    results = threads.map(lambda _: host.call("fix", "barrier", {"parties": 8}).text, range(8))
    assert list(results) == ["released"] * 8


def test_any_thread_closes_the_host(host, journal, threads):
    pid = host.call("fix", "pid").text
    call = threads.submit(host.call, "fix", "hang")
    journal.sees("call hang")
    list(threads.map(lambda _: host.close(), range(4)))
    assert isinstance(call.exception(), toolberth.ClosedError) and not is_running(pid)


def test_a_host_that_is_dropped_stops_its_server(journal):
    pid = toolberth.Host(servers={"fix": journal.row}).call("fix", "pid").text
    until(lambda: not is_running(pid))


def test_it_works_inside_a_running_loop(host):
    async def cell():
        return host.call("fix", "echo", {"text": "hi"}).text

    assert asyncio.run(cell()) == "hi"


def test_a_prompt_that_was_withdrawn_meanwhile_is_not_shown(host):
    def approve(prompt):
        asked_on.append(threading.current_thread())
        until(lambda: [record.state for record in reply.records] == ["waiting"] * 2)
        reply.cancel()
        until(lambda: [record.state for record in reply.records] == ["cancelled"] * 2)

    asked_on = []
    reply = host.chat(format="openai", mode="auto", approve=approve).reply("go")
    reply.run(assistant_turn(("fix__pid", {}), ("twin__pid", {})))
    assert asked_on == [threading.current_thread()]


def test_an_async_handler_is_refused(host):
    async def on_progress(report):
        pass

    with pytest.raises(TypeError, match="AsyncHost"):
        host.call("fix", "hang", on_progress=on_progress)


def test_one_thread_has_many_calls_in_flight(journal):
    with toolberth.Host(servers={"fix": journal.row}) as host:
        started = [host.start_call("fix", "barrier", {"parties": 20}) for _ in range(20)]
        assert {call.result().text for call in started} == {"released"}
        assert started[0].result() is started[0].result()
        hanging = host.start_call("fix", "hang")
        for _ in range(2):
            with pytest.raises(toolberth.CancelledError):
                hanging.result(on_progress=lambda _: hanging.cancel())
        journal.sees("cancelled hang")
