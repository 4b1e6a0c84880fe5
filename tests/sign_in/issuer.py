"""A small MCP server and an issuer with a switch for each quirk of real ones. It needs only the standard library.

It prints its address and runs until its input closes. POST /control changes its settings, and every answer from there
reports what it has seen. All of it also answers on a second port, `other`, which stands for another origin.
In a setting, `$SELF` and `$OTHER` stand for the two origins.
"""

import base64
import contextlib
import hashlib
import json
import secrets
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
ISSUER_METADATA = "/.well-known/oauth-authorization-server"

settings = {
    "resource_paths": [RESOURCE_METADATA + "/mcp"],  # Where the resource metadata is. A challenge names the first.
    "resource": "$SELF/mcp",
    "named_issuer": "$SELF",
    "issuer_paths": [ISSUER_METADATA],
    "metadata": {},  # Replaces fields of the issuer's metadata; null removes one.
    "broken": [],  # Paths that give 500.
    "forbidden": [],  # Paths that give 403.
    "iss": None,  # Sent with the callback.
    "refuses_resource": [],  # Any of authorize, authorization_code and refresh_token.
    "burns_code": False,  # Even a refused request uses up the code.
    "needs_access_type": False,  # No refresh token without `access_type=offline`.
    "only_localhost": False,
    "nested": False,  # Tokens come inside `authed_user`.
    "same_token": False,  # A refresh gives the old access token a new life.
    "asks_only_on_calls": False,
}
seen = {"requests": [], "secrets": []}
codes = {}
access_tokens = set()
refresh_tokens = {}  # Each with its access token.


def setting(name):
    return json.loads(json.dumps(settings[name]).replace("$SELF", origin).replace("$OTHER", seen["other"]))


def issue(access=None, with_refresh=True):
    tokens = {"access_token": access or "access-" + secrets.token_hex(16), "token_type": "Bearer", "expires_in": 3600}
    access_tokens.add(tokens["access_token"])
    seen["secrets"].append(tokens["access_token"])
    if with_refresh:
        tokens["refresh_token"] = "refresh-" + secrets.token_hex(16)
        refresh_tokens[tokens["refresh_token"]] = tokens["access_token"]
        seen["secrets"].append(tokens["refresh_token"])
    return tokens


def control(changes):
    action = changes.pop("do", None)
    if action in ("expire", "revoke"):
        access_tokens.clear()
    if action == "revoke":
        refresh_tokens.clear()
    if action == "issue":
        seen["issued"] = issue()
    assert changes.keys() <= settings.keys(), changes
    settings.update(changes)
    return 200, seen | {"valid": len(access_tokens) + len(refresh_tokens)}


def issuer_metadata(here):
    ends = {"authorization": "authorize", "token": "token", "registration": "register", "revocation": "revoke"}
    metadata = {f"{name}_endpoint": f"{here}/{end}" for name, end in ends.items()}
    metadata |= {"issuer": here, "code_challenge_methods_supported": ["S256"]} | setting("metadata")
    return 200, {name: value for name, value in metadata.items() if value is not None}


def register(request):
    if settings["only_localhost"] and urlsplit(request["redirect_uris"][0]).hostname != "localhost":
        return 400, {"error": "invalid_redirect_uri"}
    return 201, {"client_id": secrets.token_hex(8)}


def authorize(query):
    answer = {"state": query["state"]} | ({"iss": setting("iss")} if settings["iss"] else {})
    if "resource" in query and "authorize" in settings["refuses_resource"]:
        answer["error"] = "invalid_target"
    else:
        answer["code"] = secrets.token_hex(16)
        codes[answer["code"]] = query
    return 302, {}, {"Location": f"{query['redirect_uri']}?{urlencode(answer)}"}


def token(form):
    if "resource" in form and form["grant_type"] in settings["refuses_resource"]:
        if settings["burns_code"]:
            codes.clear()
        return 400, {"error": "invalid_target"}
    if form.get("refresh_token") in refresh_tokens:
        old = refresh_tokens.pop(form["refresh_token"])
        tokens = issue(old if settings["same_token"] else None)
    elif asked := codes.pop(form.get("code"), None):
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        if (proof.decode(), form["redirect_uri"]) != (asked["code_challenge"], asked["redirect_uri"]):
            return 400, {"error": "invalid_grant"}
        tokens = issue(with_refresh=asked.get("access_type") == "offline" or not settings["needs_access_type"])
    else:
        return 400, {"error": "invalid_grant"}
    return 200, {"ok": True, "authed_user": tokens} if settings["nested"] else tokens


def revoke(form):
    access_tokens.discard(form["token"])
    refresh_tokens.pop(form["token"], None)
    return 200, {}


def mcp(message, authorization):
    method = message.get("method")
    is_guarded = method == "tools/call" or not settings["asks_only_on_calls"]
    if is_guarded and authorization.removeprefix("Bearer ") not in access_tokens:
        pointers = [f' resource_metadata="{origin}{path}"' for path in settings["resource_paths"][:1]]
        return 401, {}, {"WWW-Authenticate": "Bearer" + "".join(pointers)}
    if "id" not in message:
        return 202 if method else 405, {}
    results = {
        "initialize": {
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "quirks", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "scopes", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "read"}]},
    }
    answer = {"result": results[method]} if method in results else {"error": {"code": -32601, "message": "unknown"}}
    return 200, {"jsonrpc": "2.0", "id": message["id"]} | answer


def route(here, target, body, authorization):
    path = target.path
    if path == "/control":
        return control(json.loads(body))
    form = dict(parse_qsl(body if path in ("/token", "/revoke") else target.query))
    seen["requests"].append(form | {"origin": here, "path": path, "authorization": authorization})
    if path in settings["broken"]:
        return 500, {}
    if path in settings["forbidden"]:
        return 403, {}
    if path in settings["resource_paths"]:
        return 200, {"resource": setting("resource"), "authorization_servers": [setting("named_issuer")]}
    if path in settings["issuer_paths"]:
        return issuer_metadata(here)
    if path == "/mcp":
        return mcp(json.loads(body or "{}"), authorization)
    if path == "/register":
        return register(json.loads(body))
    return {"/authorize": authorize, "/token": token, "/revoke": revoke}.get(path, lambda _: (404, {}))(form)


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        with one_at_a_time:
            here = address_of(self.server)
            status, content, *headers = route(here, urlsplit(self.path), body, self.headers.get("Authorization", ""))
            text = json.dumps(content).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": str(len(text)), "Connection": "close"}
        for name, value in (usual | dict(*headers)).items():
            self.send_header(name, value)
        self.end_headers()
        # A client may hang up once it has the status.
        with contextlib.suppress(ConnectionError):
            self.wfile.write(text)

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


def address_of(server):
    return f"http://127.0.0.1:{server.server_address[1]}"


one_at_a_time = threading.Lock()
servers = [ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2)]
origin, seen["other"] = map(address_of, servers)
for server in servers:
    threading.Thread(target=server.serve_forever, daemon=True).start()
print(origin, flush=True)
sys.stdin.read()
