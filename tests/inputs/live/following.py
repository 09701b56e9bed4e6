"""A stand-in for the service: it reads a source, commits, and can be killed."""

import json
import re
from collections import defaultdict

from hixdr.config import Settings
from hixdr.inputs.live.sources import open_sources
from tests.servers import until


def record(number, width=0):
    line = {"timestamp": "2026-01-01T00:00:00.000000+0000", "event_type": "flow", "flow_id": number, "pad": "x" * width}
    return json.dumps(line).encode() + b"\n"


def records(start, stop):
    return b"".join(map(record, range(start, stop)))


def append(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(text)


class Follower:
    def __init__(self, state, **sources):
        self.state, self.settings = state, Settings.model_validate({"sources": sources})
        self.positions, self.texts, self.names = {}, defaultdict(bytes), {}
        self.source = None
        self.start()

    def start(self):
        """What was not committed is forgotten, as after kill -9."""
        self.stop()
        self.uncommitted = []
        [self.source] = open_sources(self.settings, self.state, lambda _: json.loads(json.dumps(self.positions)))

    def stop(self):
        if self.source:
            self.source.close()
        self.source = None

    def read(self, log, size=1 << 20):
        chunk = self.source.read(log, size)
        assert not chunk.text or chunk.text.endswith(b"\n")
        self.uncommitted.append((log, chunk.name, chunk.text, json.dumps(chunk.position)))
        return chunk.text

    def commit(self, acknowledge=True):
        for log, name, text, position in self.uncommitted:
            self.positions[log], self.names[log] = json.loads(position), name
            self.texts[log] += text
        self.uncommitted = []
        if acknowledge:
            self.source.committed()

    def drain(self, size=1 << 20):
        """The numbers of all records committed so far."""
        while logs := self.source.poll():
            for log in logs:
                self.read(log, size)
        self.commit()
        return self.numbers

    def gather(self, count):
        """Drain until that many lines have come."""
        until(lambda: self.drain() is not None and len(self.lines) >= count)
        return self.numbers

    def next_text(self, size=1):
        return self.read(until(self.source.poll)[0], size)

    def problem(self):
        self.source.poll()
        return until(self.source.problems)[0]

    @property
    def lines(self):
        return [line for text in self.texts.values() for line in text.split(b"\n")[:-1]]

    @property
    def numbers(self):
        return sorted(int(found[1]) for line in self.lines if (found := re.search(rb'"flow_id": *(\d+).*}\s*$', line)))
