"""The shortest loop on Anthropic's Messages API.

    python anthropic_loop.py SERVERS.json MODEL "a question"

SERVERS.json holds an `mcpServers` map. Every call is allowed here; see terminal_chat.py for approval prompts.
"""

import sys

from anthropic import Anthropic

from toolberth import Host

config, model, question = sys.argv[1:]
client = Anthropic()

with Host(config=config, warm_timeout=60) as host:
    reply = host.chat(format="anthropic", mode="auto", approve=lambda prompt: "once").reply(question)
    messages = [reply.user_message]
    while not reply.done:
        response = client.messages.create(model=model, max_tokens=4096, messages=messages, **reply.request)
        messages += reply.run(response)
    print(reply.stopped or "".join(block.text for block in response.content if block.type == "text"))
