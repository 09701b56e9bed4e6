"""`hixdr run` as a process of its own, and the sensors' side of its logs."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from http.client import HTTPConnection

import yaml

from hixdr.store import incidents
from hixdr.store.database import DATABASE, Store
from tests import logs


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def findings_of(documents):
    """Without the places of their records, which a rotation renames."""
    findings = [{**finding, "evidence": len(finding["evidence"])} for one in documents for finding in one["findings"]]
    return sorted(findings, key=lambda finding: finding["id"])


class Running:
    def __init__(self, folder):
        self.logs, self.state, self.config = folder / "logs", folder / "state", folder / "hixdr.yaml"
        self.logs.mkdir()
        self._scratch, self._process, self.port, self.said = folder / "scratch", None, free_port(), []
        self.configure()

    def configure(self, service=None, **settings):
        self.config.write_text(yaml.safe_dump({"service": {"health_port": self.port, **(service or {})}, **settings}))

    @property
    def arguments(self):
        return ["run", self.logs, "--state", self.state, "--config", self.config]

    def start(self, wait=True):
        command = [sys.executable, "-m", "hixdr", *self.arguments]
        self._process, self.said = subprocess.Popen(command, stderr=subprocess.PIPE, text=True), []
        threading.Thread(target=self._listen, args=[self._process.stderr, self.said], daemon=True).start()
        if wait:
            self.wait_for("Following")
        return self._process

    def wait_for(self, words):
        eventually(lambda: any(words in line for line in self.said) or self._process.poll() is not None)
        assert any(words in line for line in self.said), self.said

    def end(self, how=signal.SIGTERM):
        if self._process:
            self._process.send_signal(how)
            status, self._process = self._process.wait(90), None
            return status
        return None

    def append(self, records, format="tsv"):
        """As sensors do: a header goes only into a file that is empty."""
        for made in logs.write(self._scratch, records, format).iterdir():
            lines = made.read_text().splitlines(keepends=True)
            made.unlink()
            with (self.logs / made.name).open("a") as log:
                log.write("".join(line for line in lines if not (line.startswith("#") and log.tell())))

    def stored(self, where="severity != 'low'"):
        if not (self.state / DATABASE).exists():
            return []
        with Store(self.state) as store:
            return incidents.select(store, f"{where} ORDER BY revision")

    def get(self, path, **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        connection.request("GET", path, headers=headers)
        answer = connection.getresponse()
        return answer.status, answer.read().decode()

    def health(self):
        return json.loads(self.get("/health")[1])

    @staticmethod
    def _listen(stream, said):
        with stream:
            for line in stream:
                said += [line]
