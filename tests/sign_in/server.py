"""An OAuth-protected FastMCP server that is its own issuer. Its refresh tokens work once.

It prints its address and runs until its input closes. POST /control changes its settings, and every answer from there
reports what it has seen.
"""

import asyncio
import json
import logging
import os
import secrets
import socket
import sys
import threading
from urllib.parse import parse_qsl

import uvicorn
from fastmcp import FastMCP
from fastmcp.server.auth.auth import ClientRegistrationOptions
from fastmcp.server.auth.providers.in_memory import InMemoryOAuthProvider
from fastmcp.server.dependencies import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.shared.auth import OAuthClientInformationFull
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse

CLIENT_ID = "known-client"
CLIENT_SECRET = "known s3cret+/&"

settings = {
    "expires_in": 3600,  # What clients are told. Tokens really end only on `expire`.
    "padding": 0,  # Makes access tokens this much longer.
    "rotate": True,
    "metadata": {},  # Replaces fields of the issuer's metadata.
    "outage": False,
    "redirect": {},  # Path to address.
}
seen = {"requests": [], "secrets": [CLIENT_SECRET], "reuses": 0}
gate = asyncio.Event()
gate.set()
held = asyncio.Event()


class Provider(InMemoryOAuthProvider):
    def reissue(self, tokens):
        access = self.access_tokens.pop(tokens.access_token)
        access.token = tokens.access_token = access.token + "x" * settings["padding"]
        self.access_tokens[access.token] = access
        self._refresh_to_access_map[tokens.refresh_token] = access.token
        tokens.expires_in = settings["expires_in"]
        seen["secrets"] += [tokens.access_token, tokens.refresh_token]
        return tokens

    async def register_client(self, client_info):
        seen["secrets"] += filter(None, [client_info.client_secret])
        await super().register_client(client_info)

    async def exchange_authorization_code(self, client, authorization_code):
        return self.reissue(await super().exchange_authorization_code(client, authorization_code))

    async def load_refresh_token(self, client, refresh_token):
        found = await super().load_refresh_token(client, refresh_token)
        if found is None:
            # A careful issuer takes a second use for theft.
            seen["reuses"] += 1
            self.access_tokens.clear()
            self.refresh_tokens.clear()
        return found

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        tokens = self.reissue(await super().exchange_refresh_token(client, refresh_token, scopes))
        if not settings["rotate"]:
            self.refresh_tokens[refresh_token.token] = refresh_token
            tokens.refresh_token = None
        held.set()
        await gate.wait()
        return tokens


listener = socket.create_server(("127.0.0.1", 0))
origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
provider = Provider(
    base_url=origin,
    required_scopes=["read"],
    client_registration_options=ClientRegistrationOptions(enabled=True, default_scopes=["read"]),
)
provider.clients[CLIENT_ID] = OAuthClientInformationFull(
    client_id=CLIENT_ID,
    client_secret=CLIENT_SECRET,
    redirect_uris=["myapp://signed-in"],
    scope="read",
    token_endpoint_auth_method="client_secret_post",
)
server = FastMCP("protected", auth=provider)


@server.tool
def scopes() -> str:
    return " ".join(sorted(get_access_token().scopes))


@server.tool
def write() -> str:
    return "written"


inner = server.http_app()


async def control(changes):
    match changes.pop("do", None):
        case "expire":
            provider.access_tokens.clear()
        case "revoke":
            provider.access_tokens.clear()
            provider.refresh_tokens.clear()
        case "forget_clients":
            provider.clients.clear()
        case "hold_refresh":
            gate.clear()
            held.clear()
        case "await_refresh":
            await held.wait()
        case "release_refresh":
            gate.set()
    settings.update(changes)
    return JSONResponse(seen)


def client_credentials(form):
    """The SDK's issuer lacks this grant."""
    if (form.get("client_id"), form.get("client_secret")) != (CLIENT_ID, CLIENT_SECRET):
        echo = f"{form.get('client_secret')} is wrong"
        return JSONResponse({"error": "invalid_client", "error_description": echo}, 401)
    token = secrets.token_hex(16)
    provider.access_tokens[token] = AccessToken(token=token, client_id=CLIENT_ID, scopes=form["scope"].split())
    return JSONResponse({"access_token": token, "token_type": "Bearer"})


async def intercept(request, body):
    path = request.url.path
    if path == "/control":
        return await control(json.loads(body))
    form = dict(parse_qsl(body.decode() if path == "/token" else request.url.query))
    authorization = request.headers.get("authorization", "")
    seen["requests"].append({**form, "path": path, "authorization": authorization})
    if path in settings["redirect"]:
        return RedirectResponse(settings["redirect"][path], 307)
    if path == "/token" and settings["outage"]:
        return JSONResponse({"error": "temporarily_unavailable"}, 503)
    if form.get("grant_type") == "client_credentials":
        return client_credentials(form)
    if path == "/.well-known/oauth-authorization-server" and settings["metadata"]:
        endpoints = {"authorization": "authorize", "token": "token", "registration": "register"}
        metadata = {f"{name}_endpoint": f"{origin}/{end}" for name, end in endpoints.items()}
        metadata |= {"issuer": origin, "code_challenge_methods_supported": ["S256"]} | settings["metadata"]
        return JSONResponse({name: value for name, value in metadata.items() if value is not None})
    token = provider.access_tokens.get(authorization.removeprefix("Bearer "))
    calls_write = path == "/mcp" and body and json.loads(body).get("params", {}).get("name") == "write"
    if calls_write and token and "write" not in token.scopes:
        return JSONResponse({}, 403, {"WWW-Authenticate": 'Bearer error="insufficient_scope", scope="write"'})
    return None


async def app(scope, receive, send):
    if scope["type"] != "http":
        return await inner(scope, receive, send)
    request = Request(scope, receive)
    body = await request.body()
    unread = [{"type": "http.request", "body": body}]

    async def replay():
        return unread.pop() if unread else await receive()

    await (await intercept(request, body) or inner)(scope, replay, send)


logging.disable(logging.ERROR)
threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
print(origin, flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run(sockets=[listener])
