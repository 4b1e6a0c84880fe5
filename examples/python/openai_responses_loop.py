"""The shortest loop on OpenAI's Responses API.

    python openai_responses_loop.py SERVERS.json MODEL "a question"

SERVERS.json holds an `mcpServers` map. Every call is allowed here; see terminal_chat.py for approval prompts.
"""

import sys

from openai import OpenAI

from toolberth import Host

config, model, question = sys.argv[1:]
client = OpenAI()

with Host(config=config, warm_timeout=60) as host:
    reply = host.chat(format="openai-responses", mode="auto", approve=lambda prompt: "once").reply(question)
    messages = [reply.user_message]
    while not reply.done:
        response = client.responses.create(model=model, input=messages, **reply.request)
        messages += reply.run(response)
    print(reply.stopped or response.output_text)
