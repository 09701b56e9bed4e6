"""Three network namespaces in a row: the clients, the machine in the middle, and a server.

Nothing here touches the machine's own network: every command and socket is inside a namespace that ends with the test.
"""

import ctypes
import shutil
import socket
import socketserver
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import yaml

from hixdr.store import ledger
from hixdr.store.database import Store
from tests.running import eventually

PLUGINS = Path(__file__).parents[2] / "plugins"
SERVER, SERVER6, ADMIN = "10.0.0.20", "fd00:1::20", "10.9.0.2"
BYSTANDER, INTRUDER, ACCOMPLICE = "198.51.100.10", "203.0.113.9", "192.0.2.66"
BYSTANDER6, INTRUDER6 = "2001:db8:b::10", "2001:db8:a::9"
RESPONSE_RULES, EXPLOIT = PLUGINS / "suricata/response/hixdr-response.rules", "/cgi-bin/shell"
CLIENTS = (BYSTANDER, INTRUDER, ACCOMPLICE, ADMIN, BYSTANDER6, INTRUDER6)
OUTER_GATEWAY, INNER_GATEWAY = "198.18.0.1", "10.0.0.1"
PORT = 80
_NEW_NET = 0x40000000


def can_be_made():
    programs = all(map(shutil.which, ("unshare", "nsenter", "ip", "ethtool", "nft", "suricata")))
    return programs and subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode == 0


class Namespace:
    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._holder = subprocess.Popen(["unshare", "--net", "sh", "-c", "echo; exec cat"], **pipes)
        self._holder.stdout.readline()
        self.pid, self._path = self._holder.pid, Path(f"/proc/{self._holder.pid}/ns/net")
        assert self._path.readlink() != Path("/proc/self/ns/net").readlink()
        self._thread = ThreadPoolExecutor(1, initializer=self._enter)
        self._started = []
        self.run("ip", "link", "set", "lo", "up")

    def command(self, *words):
        return ["nsenter", f"--net={self._path}", *map(str, words)]

    def run(self, *words, check=True, **more):
        ran = subprocess.run(self.command(*words), capture_output=True, text=True, timeout=120, **more)
        assert not (check and ran.returncode), ran.stdout + ran.stderr
        return ran

    def start(self, *words, **more):
        self._started.append(subprocess.Popen(self.command(*words), **more))
        return self._started[-1]

    def call(self, function, *arguments):
        """A socket stays in the namespace in which it was made."""
        return self._thread.submit(function, *arguments).result()

    def close(self):
        for process in self._started:
            process.kill()
            process.wait()
        self._thread.shutdown()
        self._holder.communicate()

    def _enter(self):
        with self._path.open() as file:
            assert ctypes.CDLL(None).setns(file.fileno(), _NEW_NET) == 0


class _Pages(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            for line in self.rfile:
                if line.startswith(b"GET"):
                    path = line.split()[1]
                elif line == b"\r\n":
                    size = {b"/": 100, b"/large": 2_000_000}.get(path, 0)
                    status = b"200 OK" if size else b"404 Not Found"
                    self.wfile.write(b"HTTP/1.1 %s\r\nContent-Length: %d\r\n\r\n%s" % (status, size, b"x" * size))


class _Server(socketserver.ThreadingTCPServer):
    address_family, daemon_threads = socket.AF_INET6, True


class Network:
    """With `routed`, the middle is a router. Otherwise nothing passes it but what Suricata copies."""

    def __init__(self, folder, routed):
        self.folder, self._stack = folder, ExitStack()
        self.clients, self.middle, self.server = spaces = [Namespace() for _ in range(3)]
        for space in spaces:
            self._stack.callback(space.close)
        for side, space in (("outer", self.clients), ("inner", self.server)):
            self.middle.run("ip", "link", "add", side, "type", "veth", "peer", "name", "e", "netns", space.pid)
        outside = [f"address add {address} dev e{' nodad' * (':' in address)}" for address in CLIENTS]
        inside = [f"address add {SERVER}/24 dev e", f"address add {SERVER6} dev e nodad"]
        self._set_up(self.middle, "outer", [])
        self._set_up(self.middle, "inner", [])
        if routed:
            self._route(outside, inside)
        else:
            on_link = ["route add default dev e", "route add ::/0 dev e"]
            self._set_up(self.clients, "e", outside + on_link)
            self._set_up(self.server, "e", inside + on_link)
        pages = self.server.call(_Server, ("::", PORT), _Pages)
        threading.Thread(target=pages.serve_forever, args=[0.05], daemon=True).start()
        self._stack.callback(pages.server_close)
        self._stack.callback(pages.shutdown)

    def _route(self, outside, inside):
        vias = [f"route add default via {OUTER_GATEWAY} dev e onlink", "route add ::/0 via fe80::1 dev e"]
        self._set_up(self.clients, "e", outside + vias)
        self._set_up(self.server, "e", [*inside, f"route add default via {INNER_GATEWAY}", vias[1]])
        own = [f"address add {OUTER_GATEWAY} dev outer", f"address add {INNER_GATEWAY}/24 dev inner"]
        own += [f"address add fe80::1/64 dev {side} nodad" for side in ("outer", "inner")]
        own += [*(f"route add {address} dev outer" for address in CLIENTS), f"route add {SERVER6} dev inner"]
        self.middle.run("ip", "-batch", "-", input="\n".join(own))
        switches = "ipv4/ip_forward", "ipv6/conf/all/forwarding"
        self.middle.run("sh", "-c", "; ".join(f"echo 1 > /proc/sys/net/{switch}" for switch in switches))

    @staticmethod
    def _set_up(space, link, lines):
        # With offloading, checksums are wrong on the wire and Suricata's copies are thrown away.
        space.run("ethtool", "-K", link, *["tx", "off", "tso", "off", "gso", "off", "gro", "off"])
        space.run("ip", "-batch", "-", input="\n".join([f"link set {link} up", *lines]))

    def close(self):
        self._stack.close()

    @contextmanager
    def visit(self, client, patience=30):
        """A function that gets a page, over one connection."""
        with self.clients.call(socket.socket, socket.AF_INET6 if ":" in client else socket.AF_INET) as line:
            line.settimeout(patience)
            line.bind((client, 0))
            line.connect((SERVER6 if ":" in client else SERVER, PORT))
            with line.makefile("rb") as answers:

                def get(path="/", host="www.example.org", header="Accept: */*"):
                    line.sendall(f"GET {path} HTTP/1.1\r\nHost: {host}\r\n{header}\r\n\r\n".encode())
                    status, size, _ = (answers.readline() for _ in range(3))
                    answers.read(int(size.split()[1]))
                    return int(status.split()[1])

                yield get

    def gets_through(self, client, patience=1, **request):
        with suppress(TimeoutError), self.visit(client, patience) as get:
            return get(**request) == 200
        return False

    def is_let_in(self, client, **request):
        return eventually(lambda: self.gets_through(client, **request))

    def is_dropped(self, client, **request):
        """On a busy machine silence proves little, so the bystander must get through in the same time."""
        witness = BYSTANDER6 if ":" in client else BYSTANDER
        return eventually(lambda: self.gets_through(witness) and not self.gets_through(client, **request))

    def scan(self, client, paths=40, **request):
        """Try a word list on the server, until it is through or the server falls silent."""
        with suppress(TimeoutError), self.visit(client, 3) as get:
            for number in range(paths):
                get(f"/admin{number}.php", **request)

    @contextmanager
    def bystander(self):
        """It keeps one connection open and in use, which must see no error."""
        ended = threading.Event()

        def browse():
            with self.visit(BYSTANDER, 20) as get:
                while not ended.wait(0.1):
                    assert get() == 200

        with ThreadPoolExecutor(1) as pool:
            browsing = pool.submit(browse)
            try:
                yield
            finally:
                ended.set()
            browsing.result()


class Suricata:
    def __init__(self, network, inline=True, **eve):
        self._network, self.folder = network, network.folder / "suricata"
        self.folder.mkdir()
        # The path of a socket may not be long.
        self.socket, self.eve = network.folder / "s", self.folder / "eve.json"
        bridge = [
            {"interface": one, "copy-iface": other, "copy-mode": "ips" if inline else "tap", "cluster-id": number}
            | {"threads": 1, "defrag": False}
            for number, (one, other) in enumerate([("outer", "inner"), ("inner", "outer")], 90)
        ]
        types = ["alert", "flow", "drop", {"http": {"extended": True}}]
        settings = {
            "af-packet": bridge,
            "unix-command": {"enabled": True, "filename": str(self.socket)},
            "stream": {"midstream": True},
            "outputs": [
                {"eve-log": {"enabled": True, "filename": "eve.json", "types": types, **eve}},
                {"pcap-log": {"enabled": True, "filename": "log.pcap", "mode": "normal", "limit": "100mb"}},
            ],
        }
        (self.folder / "suricata.yaml").write_text("%YAML 1.1\n---\n" + yaml.safe_dump(settings))

    def with_signature(self):
        """A file of hixdr's response rules, and a signature of priority 1 for a request of `EXPLOIT`."""
        signature = f'alert http any any -> any any (msg:"Exploit"; http.uri; content:"{EXPLOIT}"; priority:1; sid:1;)'
        (self.folder / "all.rules").write_text(f"{RESPONSE_RULES.read_text()}\n{signature}\n")
        return self.folder / "all.rules"

    def start(self, rules=RESPONSE_RULES):
        said = self.folder / "said"
        with said.open("w") as file:
            options = ["-c", self.folder / "suricata.yaml", "--af-packet", "-S", rules, "-l", self.folder]
            self._process = self._network.middle.start("suricata", *options, stdout=file, stderr=file)
        eventually(lambda: "Engine started" in said.read_text() or self._process.poll() is not None)
        assert " 0 rules failed" in said.read_text(), said.read_text()
        self._network.is_let_in(BYSTANDER)
        return self

    def kill(self):
        self._process.kill()
        self._process.wait()


class Hixdr:
    """The service and its commands, on the machine in the middle."""

    def __init__(self, network, logs, own_rules=True, **response):
        self._space, self._logs = network.middle, logs
        self.state, self._config, self.said = (network.folder / name for name in ("state", "hixdr.yaml", "said"))
        settings = {
            "home_nets": ["10.0.0.0/8", "fd00::/8"],
            "service": {"health_port": 0},
            "response": {"mode": "automatic"},
        }
        settings["response"] |= {
            name: str(value) if isinstance(value, Path) else value for name, value in response.items()
        }
        settings["soft_rules"] = [str(Path(__file__).with_name("rules"))] * own_rules
        self._config.write_text(yaml.safe_dump(settings))

    def start(self):
        with self.said.open("w") as file:
            options = ["--state", self.state, "--config", self._config]
            self._process = self._space.start(sys.executable, "-m", "hixdr", "run", self._logs, *options, stderr=file)
        eventually(lambda: "Following" in self.said.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, self.said.read_text()
        return self

    def kill(self):
        self._process.kill()
        self._process.wait()

    def respond(self, *words):
        return self._space.run(sys.executable, "-m", "hixdr", "respond", *words, "--state", self.state)

    def actions(self, name="block_peer"):
        with Store(self.state) as store:
            return [entry for entry in ledger.listing(store) if name in (None, entry.name)]

    def action(self, target, status, name="block_peer"):
        def found():
            return next((one for one in self.actions(name) if (one.target, one.status) == (target, status)), None)

        try:
            return eventually(found, 60)
        except AssertionError:
            raise AssertionError(f"{self.actions(None)}\n{self.said.read_text()}") from None
