"""A test that takes `wait`, `open_host` or `host` runs once through `Host` and once through `AsyncHost`."""

import asyncio
import inspect

import pytest

from support import PATIENCE, RAW_SERVER, Journal
from toolberth import AsyncHost, Host


class Blocking:
    host_class = Host

    def __call__(self, outcome):
        assert not inspect.isawaitable(outcome)
        return outcome

    def next(self, events):
        return next(events, None)


class Awaiting:
    host_class = AsyncHost

    def __init__(self, loop):
        self.loop = loop

    def __call__(self, coroutine):
        assert inspect.iscoroutine(coroutine)
        return self.loop.run_until_complete(asyncio.wait_for(coroutine, PATIENCE))

    def next(self, events):
        async def read():
            return await anext(events, None)

        return self(read())


@pytest.fixture(params=["blocking", "awaited"])
def wait(request):
    """Gives the outcome of a method that can wait."""
    if request.param == "blocking":
        yield Blocking()
    else:
        loop = asyncio.new_event_loop()
        yield Awaiting(loop)
        loop.close()


@pytest.fixture
def journal(tmp_path):
    return Journal(tmp_path)


@pytest.fixture
def open_host(wait, journal):
    """Opens hosts that have the servers `fix` and `raw` unless told otherwise, and closes them afterwards."""
    hosts = []

    def open_one(**options):
        options.setdefault("servers", {"fix": journal.row, "raw": {"command": RAW_SERVER}})
        hosts.append(wait.host_class(**options))
        return hosts[-1]

    yield open_one
    for host in hosts:
        wait(host.close())


@pytest.fixture
def host(open_host):
    return open_host()
