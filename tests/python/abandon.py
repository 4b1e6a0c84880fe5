"""Exits with calls in flight and its host still open. Takes the server's command, its journal and a manner."""

import sys
import threading

import toolberth

command, journal, manner = sys.argv[1:]
servers = {"fix": {"command": command, "args": ["--journal", journal]}}


def keep_calling(host, running):
    while True:
        host.call("fix", "progress", {"steps": 2}, on_progress=lambda report: running.set())


async def start_calls(host):
    async def keep_awaiting():
        while True:
            await host.call("fix", "progress", {"steps": 2}, on_progress=lambda report: running.set())

    running = asyncio.Event()
    tasks = [asyncio.create_task(work) for work in [host.call("fix", "hang"), *(keep_awaiting() for _ in range(8))]]
    await running.wait()
    return tasks


if manner == "threads":
    host, running = toolberth.Host(servers=servers), threading.Event()
    threading.Thread(target=host.call, args=("fix", "hang"), daemon=True).start()
    for _ in range(4):
        threading.Thread(target=keep_calling, args=(host, running), daemon=True).start()
    running.wait()
else:
    import asyncio
    import logging

    # asyncio reports the tasks that are left pending.
    logging.disable()
    host, loop = toolberth.AsyncHost(servers=servers), asyncio.new_event_loop()
    if manner == "relay":

        def add_reader(*arguments):
            raise NotImplementedError

        loop.add_reader = add_reader
    tasks = (asyncio.run if manner == "run" else loop.run_until_complete)(start_calls(host))
