"""Stand-ins for Wazuh's response daemon and its API, after their source. The script that they start is the real one."""

import json
import shutil
import ssl
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from urllib.parse import parse_qs, urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.respond.network import ADMIN, PLUGINS


def order(action="block_peer", target="203.0.113.9", until="never", verb="impose", **more):
    fields = {"format": "1", "verb": verb, "action": action, "target": target, "until": str(until), **more}
    return {"integration": "hixdr", "hixdr": {"event": "order", "order": fields}}


class Agent:
    def __init__(self, folder, space, wrapper=(), **settings):
        self._space, self._wrapper, self._home, self.timers = space, wrapper, folder / "ossec", {}
        for name in ("active-response/bin", "etc", "logs"):
            (self._home / name).mkdir(parents=True)
        for file in (PLUGINS / "wazuh/response").glob("hixdr*"):
            shutil.copy(file, self._home / "active-response/bin")
        (self._home / "etc/ossec.conf").write_text(f"<client><server><address>{ADMIN}</address></server></client>")
        (self._home / "etc/hixdr-respond.json").write_text(json.dumps(settings))

    @property
    def log(self):
        return (self._home / "logs/active-responses.log").read_text()

    def add(self, data, timed=False):
        """Returns the keys that the script gave, if any."""
        with self._script() as script:
            self._say(script, "add", data)
            if not (line := script.stdout.readline()):
                return None
            asked = json.loads(line)
            assert (asked["version"], asked["command"]) == (1, "check_keys")
            keys = tuple(asked["parameters"]["keys"])
            self._say(script, "abort" if timed and keys in self.timers else "continue", data)
            if timed:
                self.timers[keys] = data
            script.wait(60)
        return keys

    def delete(self, keys):
        with self._script() as script:
            self._say(script, "delete", self.timers.pop(keys))
            script.wait(60)
            assert not script.stdout.read()

    def follow(self, orders, ended):
        """As the log collector and the shipped rules would."""
        with orders.open() as file:
            while not ended.wait(0.02):
                for data in map(json.loads, file.readlines()):
                    told = data["hixdr"]["order"]
                    self.add(data, timed=told["verb"] == "impose" and told["until"].isdigit())

    def _script(self):
        # With -S, it finds nothing but the standard library.
        words = [*self._wrapper, sys.executable, "-S", "-E", self._home / "active-response/bin/hixdr-respond"]
        return self._space.start(*words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    @staticmethod
    def _say(script, command, data):
        parameters = {"extra_args": [], "alert": {"data": data}, "program": "active-response/bin/hixdr-respond"}
        print(json.dumps({"version": 1, "command": command, "parameters": parameters}), file=script.stdin, flush=True)


class Api(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.commands, self.offline, self.token = [], set(), "first"
        self._certificate, self._password = folder / "api.pem", folder / "password"
        self._password.write_text("secret\n")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(_self_signed(self._certificate))
        self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def settings(self, **more):
        login = {"user": "hixdr", "password": {"file": self._password}}
        return {"url": f"https://127.0.0.1:{self.server_port}", "ca_file": self._certificate, **login, **more}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        known = self.path == "/security/user/authenticate" and self.headers["Authorization"] == "Basic aGl4ZHI6c2VjcmV0"
        self._answer(known, {"token": self.server.token})

    def do_PUT(self):
        url, body = urlsplit(self.path), json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert url.path == "/active-response" and body.keys() <= {"command", "arguments", "alert"}
        agents = parse_qs(url.query)["agents_list"][0].split(",")
        reached, missed = (
            [one for one in agents if (one in self.server.offline) == is_off] for is_off in (False, True)
        )
        if known := self.headers["Authorization"] == f"Bearer {self.server.token}":
            self.server.commands.append((body["command"], reached, body["alert"]["data"]))
        failed = [{"error": {"code": 1707, "message": "Agent is not active"}, "id": missed}]
        self._answer(known, {"affected_items": reached, "failed_items": failed * bool(missed)})

    def _answer(self, known, data):
        body = {"data": data, "error": 0} if known else {"title": "Unauthorized", "detail": "Invalid credentials"}
        self.send_response(200 if known else 401)
        self.send_header("Content-Length", len(text := json.dumps(body).encode()))
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass


def _self_signed(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "manager")])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    return path
