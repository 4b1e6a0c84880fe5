"""What is particular to `AsyncHost`: tasks, loops and async handlers."""

import asyncio
import gc
import threading
import weakref

import pytest

import toolberth
from support import PATIENCE, RAW_SERVER, assistant_turn, until


class LoopWithoutReaders(asyncio.SelectorEventLoop):
    """Like Windows' default loop."""

    def add_reader(self, *arguments):
        raise NotImplementedError


@pytest.fixture(params=[asyncio.SelectorEventLoop, LoopWithoutReaders])
def run(request, journal):
    """Runs an async function with a host."""

    async def with_host(test, options):
        async with toolberth.AsyncHost(servers={"fix": journal.row, "raw": {"command": RAW_SERVER}}, **options) as host:
            await asyncio.wait_for(test(host), PATIENCE)

    loop = request.param()
    yield lambda test, **options: loop.run_until_complete(with_host(test, options))
    assert not asyncio.all_tasks(loop)
    loop.close()


async def hanging_call(host):
    started = asyncio.Event()
    task = asyncio.create_task(host.call("fix", "hang", on_progress=lambda report: started.set()))
    await started.wait()
    return task


def test_many_calls_are_in_flight_at_once(run):
    async def test(host):
        released = await asyncio.gather(*(host.call("fix", "barrier", {"parties": 64}) for _ in range(64)))
        assert {result.text for result in released} == {"released"}
        echoes = await asyncio.gather(*(host.call("fix", "echo", {"text": str(n)}) for n in range(500)))
        assert [int(result.text) for result in echoes] == list(range(500))

    run(test)


def test_cancelling_a_task_cancels_its_call(run, journal):
    async def test(host):
        task = await hanging_call(host)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        journal.sees("cancelled hang")

    run(test)


def test_nothing_starts_until_it_is_awaited(run, journal):
    async def test(host):
        later = host.call("fix", "echo", {"text": "second"})
        await host.call("fix", "echo", {"text": "first"})
        await later
        assert ["first" in line for line in journal.lines("call")] == [True, False]

    run(test)


@pytest.mark.parametrize("place", ["task", "thread"])
def test_another_task_or_loop_closes_the_host(run, place):
    async def test(host):
        call = await hanging_call(host)
        await (asyncio.create_task(host.close()) if place == "task" else asyncio.to_thread(asyncio.run, host.close()))
        with pytest.raises(toolberth.ClosedError):
            await call

    run(test)


def test_handlers_may_be_async_and_may_call_the_host(run):
    async def elicit(prompt):
        await asyncio.sleep(0)
        return {"name": "Ada"}

    async def test(host):
        async def approve(prompt):
            return (await host.call("fix", "echo", {"text": "chat"})).text

        async def on_record(record):
            await asyncio.sleep(0)
            states.append(record.state)

        states = []
        reply = await host.chat(format="openai", servers=["fix"], approve=approve).reply("go")
        messages = await reply.run(assistant_turn(("fix__elicit", {})), on_record=on_record)
        assert "Ada" in messages[1]["content"] and states == ["waiting", "running", "done"]

    run(test, elicit=elicit)


@pytest.mark.parametrize("how", ["reply", "task", "switch"])
def test_a_withdrawn_prompt_cancels_its_handler(run, how):
    async def test(host):
        async def approve(prompt):
            asked.set_result(asyncio.current_task())
            await asyncio.Future()

        asked = asyncio.Future()
        reply = await host.chat(format="openai", servers=["fix"], approve=approve).reply("go")
        running = asyncio.create_task(reply.run(assistant_turn(("fix__pid", {}))))
        handler = await asked
        {"reply": reply.cancel, "task": running.cancel, "switch": lambda: host.set_suspended(True)}[how]()
        await asyncio.wait([handler, running])
        assert handler.cancelled()

    run(test)


def test_an_approver_whose_dialog_is_cancelled_denies(run):
    async def test(host):
        dialog = asyncio.Future()
        dialog.cancel()
        reply = await host.chat(format="openai", servers=["fix"], approve=lambda prompt: dialog).reply("go")
        await reply.run(assistant_turn(("fix__pid", {})))
        assert reply.records[0].state == "refused"

    run(test)


def test_events_coalesce_for_a_reader_that_lags(run):
    async def test(host):
        async with host.events() as events:
            await host.call("raw", "flood", {"count": 5000})
        logs = [event async for event in events if event.kind == "log"]
        assert len(logs) < 500 and any(event.skipped for event in logs)

    run(test)


def test_awaiting_a_chat_or_a_subscription_does_no_harm(run):
    async def test(host):
        assert isinstance(await host.chat(), toolberth.AsyncChat)
        async with await host.events() as events:
            await host.list_tools("fix")
            assert isinstance(await anext(events), toolberth.Event)

    run(test)


def test_one_host_serves_one_loop_after_another(journal):
    host = toolberth.AsyncHost(servers={"fix": journal.row})
    assert len({asyncio.run(host.call("fix", "pid")).text for _ in range(3)}) == 1
    asyncio.run(host.close())


def test_a_loop_that_ends_with_a_reader_waiting_is_freed():
    async def leave_a_reader():
        reader = asyncio.create_task(events.__anext__())
        await asyncio.sleep(0)
        assert not reader.done()
        return weakref.ref(asyncio.get_running_loop())

    host = toolberth.AsyncHost()
    events = host.events()
    find_loop = asyncio.run(leave_a_reader())
    gc.collect()
    assert find_loop() is None


def test_the_relay_thread_ends_with_its_loop():
    loop, before = LoopWithoutReaders(), set(threading.enumerate())
    loop.run_until_complete(toolberth.AsyncHost().close())
    (relay,) = set(threading.enumerate()) - before
    loop.close()
    until(lambda: not relay.is_alive())
