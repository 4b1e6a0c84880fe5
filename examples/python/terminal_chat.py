"""A terminal chat on OpenAI's Chat Completions, with approval prompts and a row for each call.

    python terminal_chat.py SERVERS.json MODEL

SERVERS.json holds an `mcpServers` map. Set OPENAI_BASE_URL for OpenRouter, Ollama or another compatible endpoint.
Start a message with `@name` to use one server alone. Ctrl-C stops a reply, and Ctrl-D leaves.
"""

import json
import sys
from contextlib import suppress

from openai import APIError, OpenAI

from toolberth import CallRecord, Chat, Error, Host, Prompt

config, model = sys.argv[1:]
client = OpenAI()


def show(text: object) -> None:
    """Keeps a server's or a model's text from steering the terminal."""
    print("".join(letter if letter.isprintable() or letter in "\n\t" else "?" for letter in str(text)))


def approve(prompt: Prompt) -> str:
    show(f"{prompt.title} wants to run {prompt.tool} with {json.dumps(prompt.arguments)}. {prompt.reason or ''}")
    choice = input("Allow [o]nce, this tool in this [c]hat, this tool [a]lways, or [d]eny? ").strip()
    return {"o": "once", "c": "chat_tool", "a": "always_tool"}.get(choice, "deny")


def show_row(record: CallRecord) -> None:
    detail = record.progress.message if record.progress and record.state == "running" else None
    show(f"  [{record.state}] {record.title}: {record.tool} {detail or ''}")


def answer(chat: Chat, history: list, text: str) -> None:
    reply = chat.reply(text)
    history.append(reply.user_message)
    while not reply.done:
        response = client.chat.completions.create(model=model, messages=history, **reply.request)
        if words := response.choices[0].message.content:
            show(words)
        history += reply.run(response, on_record=show_row)
    for note in filter(None, [*reply.notices, reply.stopped]):
        show(f"({note})")


with Host(config=config, warm_timeout=60) as host, suppress(EOFError, KeyboardInterrupt):
    chat, history = host.chat(format="openai", mode="auto", approve=approve), []
    while True:
        if text := input("> ").strip():
            try:
                answer(chat, history, text)
            except KeyboardInterrupt:
                show("(Stopped.)")
            except (APIError, Error) as error:
                show(f"({error})")
