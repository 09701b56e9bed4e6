"""Servers on loopback for the tests of outputs: a real OpenSearch, and a scripted stand-in for anything."""

import ipaddress
import json
import os
import shutil
import ssl
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.conftest import ROOT, require

OPENSEARCH = ROOT / ".components" / "opensearch"


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


class OpenSearch:
    def __init__(self, url):
        self.url = url
        self.session = requests.Session()
        self.session.trust_env = False

    def __call__(self, method, path, document=None):
        response = self.session.request(method, self.url + path, json=document, timeout=120)
        assert response.ok, response.text
        return response.json()

    def add(self, index, documents, refresh=True):
        body = "".join('{"index":{}}\n' + json.dumps(document) + "\n" for document in documents)
        url, headers = f"{self.url}/{index}/_bulk", {"Content-Type": "application/x-ndjson"}
        answer = self.session.post(url, body, params={"refresh": str(refresh).lower()}, headers=headers).json()
        assert not answer["errors"], answer
        return [item["index"]["_id"] for item in answer["items"]]

    def documents(self, index, query="*"):
        self("POST", f"/{index}/_refresh")
        found = self("POST", f"/{index}/_search", {"size": 1000, "query": {"query_string": {"query": query}}})
        return [hit["_source"] for hit in found["hits"]["hits"]]

    def forward(self, request):
        """An answer for `serving`, which then is a network that can fail."""
        headers = {"Content-Type": request.headers["Content-Type"]}
        response = self.session.request(request.method, self.url + request.path, data=request.body, headers=headers)
        return response.status_code, response.content


@contextmanager
def running_opensearch():
    require((OPENSEARCH / "installed").exists(), "OpenSearch (make components)")
    home = OPENSEARCH / "libexec" / "opensearch"
    # It refuses to run as root, and nobody cannot enter pytest's folders.
    account = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="opensearch") as name:
        folder = Path(name)
        options = shutil.copytree(home / "config", folder / "config") / "jvm.options"
        options.write_text("".join(line for line in options.read_text().splitlines(True) if "logs/" not in line))
        for path in [folder, *folder.rglob("*")] if account else []:
            shutil.chown(path, account["user"], account["group"])
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": 0,
            "transport.port": 0,
            "node.portsfile": "true",
            "path.data": folder / "data",
            "path.logs": folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": OPENSEARCH / "lib" / "jvm",
            "OPENSEARCH_PATH_CONF": folder / "config",
            "OPENSEARCH_TMPDIR": folder,
            "OPENSEARCH_JAVA_OPTS": "-Xms384m -Xmx384m -XX:TieredStopAtLevel=1",
        }
        command = [home / "bin" / "opensearch", *(f"-E{key}={value}" for key, value in settings.items())]
        log, ports = folder / "output", folder / "logs" / "http.ports"
        with log.open("w") as output:
            server = subprocess.Popen(command, stdout=output, stderr=output, env=environment, cwd=folder, **account)
        try:
            until(lambda: ports.exists() or server.poll() is not None, 600)
            assert server.poll() is None, log.read_text()[-3000:]
            opensearch = OpenSearch(f"http://{ports.read_text().split()[0]}")
            opensearch("GET", "/_cluster/health?wait_for_status=green&timeout=100s")
            yield opensearch
        finally:
            server.kill()
            server.wait()


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, dict(self.headers), body)
        self.server.requests.append(request)
        if (answer := self.server.answer(request)) is None:
            return
        status, body, *headers = answer
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for header in [*headers, ("Content-Length", len(body))]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = respond

    def log_message(self, *_):
        pass


@contextmanager
def serving(answer=lambda _: (200, b"ok"), certificate=None):
    """`answer` gives a status, a body and any headers, or None to hang up. It can be replaced at any time."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.requests = answer, []
        server.url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def make_certificate(path, address="127.0.0.1"):
    """Self-signed, with its key in the same file."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
    certificate = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    return path
