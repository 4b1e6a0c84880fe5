"""The shortest loop on Gemini's generateContent.

    python gemini_loop.py SERVERS.json MODEL "a question"

SERVERS.json holds an `mcpServers` map. Every call is allowed here; see terminal_chat.py for approval prompts.
"""

import sys

from google import genai

from toolberth import Host

config, model, question = sys.argv[1:]
client = genai.Client()

with Host(config=config, warm_timeout=60) as host:
    reply = host.chat(format="gemini", mode="auto", approve=lambda prompt: "once").reply(question)
    messages = [reply.user_message]
    while not reply.done:
        response = client.models.generate_content(model=model, contents=messages, config=reply.request)
        messages += reply.run(response)
    print(reply.stopped or response.text)
