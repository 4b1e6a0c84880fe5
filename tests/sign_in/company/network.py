"""A company's network on loopback: nginx with a private authority, in front of an issuer and two MCP servers.

usage: network.py FOLDER
It writes the certificates to FOLDER and prints the server's address and the issuer's. Then it answers each input line:
`browse URL` signs in as a browser would, `expire` ends the access tokens, and `tokens` says which are still valid.
"""

import base64
import contextlib
import json
import shutil
import socket
import ssl
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

HERE = Path(__file__).resolve().parent
folder = Path(sys.argv[1])
cleanup = contextlib.ExitStack()


def certify(name, *options):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
    command = ["openssl", "req", "-x509", *key, "-out", f"{name}.pem", "-subj", f"/CN={name}", "-days", "2", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


def start(*command):
    child = cleanup.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
    cleanup.callback(child.terminate)
    return child


def port_of(child):
    return int(child.stdout.readline())


def fetch(url, data=None, headers=()):
    with browser.open(urllib.request.Request(url, data, dict(headers)), timeout=60) as response:
        return response.read()


def is_active(token):
    authorization = {"Authorization": "Basic " + base64.b64encode(b"backend:backend-secret").decode()}
    return json.loads(fetch(f"{issuer}/token/introspection", f"token={token}".encode(), authorization))["active"]


certify("ca", "-addext", "keyUsage=critical,keyCertSign")
signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=critical,CA:FALSE"]
certify("server", *signed, "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "extendedKeyUsage=serverAuth")
certify("client", *signed, "-addext", "extendedKeyUsage=clientAuth")
tls = ssl.create_default_context(cafile=folder / "ca.pem")
tls.load_cert_chain(folder / "client.pem", folder / "client.key")
browser = urllib.request.build_opener(
    urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls), urllib.request.HTTPCookieProcessor()
)

with cleanup:
    server_port, issuer_port = free_ports()
    origin, issuer = f"https://127.0.0.1:{server_port}", f"https://127.0.0.1:{issuer_port}"
    modules = HERE.parents[2] / ".tools/node/node_modules"
    inner_port = port_of(start("node", HERE / "issuer.mjs", modules, issuer, f"{origin}/mcp"))
    introspection = f"http://127.0.0.1:{inner_port}/token/introspection"
    a, b = [start(sys.executable, HERE / "backend.py", name, origin, issuer, introspection) for name in "ab"]

    ports = {"A": port_of(a), "B": port_of(b), "ISSUER": inner_port}
    configuration = (HERE / "nginx.conf").read_text()
    for name, port in (ports | {"SERVER_PORT": server_port, "ISSUER_PORT": issuer_port}).items():
        configuration = configuration.replace(f"@{name}@", str(port))
    (folder / "nginx.conf").write_text(configuration)
    nginx = start(shutil.which("nginx") or "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr")
    # nginx writes this once it listens.
    while not (folder / "nginx.pid").exists():
        assert nginx.poll() is None, "nginx did not start"
        time.sleep(0.02)

    print(f"{origin}/mcp", issuer, sep="\n", flush=True)
    for line in sys.stdin:
        match line.split():
            case ["browse", url]:
                answer = fetch(url).decode()
            case ["expire"]:
                answer = fetch(f"{issuer}/test/expire").decode()
            case _:
                issued = json.loads(fetch(f"{issuer}/test/issued"))
                answer = json.dumps({kind: [is_active(token) for token in tokens] for kind, tokens in issued.items()})
        print(answer, flush=True)
