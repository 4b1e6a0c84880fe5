"""One of two FastMCP servers behind nginx. It asks the issuer about every token.

usage: backend.py NAME ORIGIN ISSUER INTROSPECTION_URL
It prints its own port, and runs until its input closes.
"""

import logging
import os
import socket
import sys
import threading

import uvicorn
from fastmcp import FastMCP
from fastmcp.server.auth import RemoteAuthProvider
from fastmcp.server.auth.providers.introspection import IntrospectionTokenVerifier

name, origin, issuer, introspection = sys.argv[1:]
verifier = IntrospectionTokenVerifier(
    introspection_url=introspection, client_id="backend", client_secret="backend-secret", required_scopes=["read"]
)
server = FastMCP(name, auth=RemoteAuthProvider(verifier, authorization_servers=[issuer], base_url=origin))


@server.tool
def backend() -> str:
    return name


logging.disable(logging.ERROR)
listener = socket.create_server(("127.0.0.1", 0))
threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
print(listener.getsockname()[1], flush=True)
uvicorn.Server(uvicorn.Config(server.http_app(json_response=True), log_level="error")).run(sockets=[listener])
