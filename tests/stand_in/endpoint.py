"""A scripted stand-in for four model APIs. It answers 400 to a request that breaks a provider's rules for tools.

    python3 endpoint.py [--call TOOL JSON]...

It prints its URL, and exits when stdin closes. OpenAI's clients take that URL with `/v1` added. It does not stream.

The script is the user's last message: each line `call TOOL JSON` is one call, and all go in one turn. A message
without such lines gets the calls of `--call`. TOOL is an offered name or the end of one. Given the results, the
model answers with a line for each: `result: TEXT` or `error: TEXT`, and then `images: N` if it was shown any.
A line `end REASON` gives the turn with the calls that reason for its end.
"""

import argparse
import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anthropic_messages
import gemini_content
import openai_chat
import openai_responses
from rules import Refusal, require

APIS = {
    "/chat/completions": openai_chat,
    "/responses": openai_responses,
    "/messages": anthropic_messages,
    ":generateContent": gemini_content,
}


def respond(path, request, usual_calls=()):
    api = next((api for ending, api in APIS.items() if path.split("?")[0].endswith(ending)), None)
    require(api, f"there is no API at {path}")
    require(not request.get("stream"), "the stand-in does not stream")
    seen = api.read(request)
    if seen.results:
        lines = [f"{'error' if failed else 'result'}: {text}" for text, failed in seen.results]
        return api.say(request, "\n".join(lines + [f"images: {seen.images}"] * bool(seen.images)))
    script = re.findall(r"\bcall (\S+) (\{.*\})$", seen.question, re.MULTILINE) or usual_calls
    if not script or not seen.tools:
        return api.say(request, f"I was offered {len(seen.tools)} tools and called none.")
    calls = []
    for number, (ending, arguments) in enumerate(script):
        name = next((name for name in seen.tools if name.endswith(ending)), ending)
        calls.append((f"call_{seen.turns}_{number}", name, json.loads(arguments)))
    reason = re.search(r"^end (\S+)$", seen.question, re.MULTILINE)
    return api.end(api.call(request, calls), reason[1]) if reason else api.call(request, calls)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        try:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, answer = 200, respond(self.path, request, self.server.usual_calls)
        except (Refusal, LookupError, TypeError, ValueError, AttributeError) as error:
            message = str(error) if isinstance(error, Refusal) else f"malformed request: {error!r}"
            status, answer = 400, {"error": {"type": "invalid_request_error", "code": 400, "message": message}}
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--call", nargs=2, action="append", default=[], metavar=("TOOL", "JSON"))
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.usual_calls = parser.parse_args().call
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    sys.stdin.read()
