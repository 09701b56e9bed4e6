"""What all sources with a peer share: a thread that receives and reconnects, and a bounded queue of lines.

A `Link` knows one protocol and runs on the thread. It puts messages into the `Inbox`, and learns there what it may
acknowledge. The service's calls only touch the queue, so they never wait for the peer.
"""

import threading
import time
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from hixdr.adapters.lines import LONGEST_LINE, OVERLONG
from hixdr.inputs import documents, framing
from hixdr.inputs.live.source import Chunk, Positions

# How long a link may wait for its peer before it looks at the inbox again.
PATIENCE = 0.2
QUEUE_BYTES = 32 << 20

# What an entry costs beside its text.
_OVERHEAD = 200
_FIRST_RETRY, _LONGEST_RETRY = 0.1, 5
_CLOSING_SECONDS = 5
_TELL_OF_LOSS_SECONDS = 3600


class Link(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def advice(self) -> str:
        """What to check when it fails."""

    def receive(self, inbox: "Inbox") -> None:
        """Connect, and go on until the inbox closes or something fails."""


class Inbox:
    def __init__(self, positions: Positions) -> None:
        self.closing = threading.Event()
        self.fault: str | None = None
        # By log: the position after the last line that was queued, given to the service, and committed by it.
        self.queued, self._given, self.committed = dict(positions), dict(positions), dict(positions)
        self._lock = threading.Condition()
        self._queues: dict[str, deque[tuple[bytes, Any]]] = {}
        self._bytes = 0
        self._loss = ""
        self._lost_at = 0.0
        self._dropped = 0

    def connected(self) -> None:
        self.fault = None

    def has_room(self) -> bool:
        """Waits a little for it."""
        with self._lock:
            return self._lock.wait_for(lambda: self._bytes < QUEUE_BYTES, PATIENCE)

    def put(self, log: str, text: bytes, position: Any = None) -> None:
        with self._lock:
            self._queues.setdefault(log, deque()).append((text, position))
            self._bytes += len(text) + _OVERHEAD
            self.queued[log] = position

    def put_or_drop(self, log: str, text: bytes) -> None:
        """For a peer that does not wait, and would hang up on a reader that paused."""
        if self._bytes < QUEUE_BYTES:
            self.put(log, text)
        else:
            self._dropped += text.count(b"\n")
            self.report_loss(f"{self._dropped:,} records came faster than hixdr reads, and were dropped")

    def report_loss(self, loss: str) -> None:
        self._loss, self._lost_at = loss, time.monotonic()

    @property
    def loss(self) -> str:
        return self._loss if time.monotonic() - self._lost_at < _TELL_OF_LOSS_SECONDS else ""

    def hand_over(self, seconds: float) -> None:
        """Take back what the service has not read, and wait until it has committed the rest."""
        with self._lock:
            self._queues.clear()
            self._bytes, self.queued = 0, dict(self._given)
            self._lock.wait_for(lambda: self.committed == self._given or self.closing.is_set(), seconds)

    def logs(self) -> list[str]:
        with self._lock:
            return list(self._queues)

    def take(self, log: str, size: int) -> tuple[bytes, Any]:
        texts, length = [], 0
        with self._lock:
            queue = self._queues.get(log)
            while queue and length < max(size, 1):
                text, self._given[log] = queue.popleft()
                texts.append(text)
                length += len(text)
            if not queue:
                self._queues.pop(log, None)
            self._bytes -= length + _OVERHEAD * len(texts)
            self._lock.notify_all()
            return b"".join(texts), self._given.get(log)

    def commit(self) -> None:
        with self._lock:
            self.committed = dict(self._given)
            self._lock.notify_all()

    def close(self) -> None:
        with self._lock:
            self.closing.set()
            self._lock.notify_all()


class QueuedSource:
    def __init__(self, link: Link, positions: Positions) -> None:
        self.name = link.name
        self._link = link
        self._inbox = Inbox(positions)
        self._thread = threading.Thread(target=self._stay_connected, name=link.name, daemon=True)

    def poll(self) -> Sequence[str]:
        if self._thread.ident is None:
            self._thread.start()
        return self._inbox.logs()

    def read(self, log: str, size: int) -> Chunk:
        return Chunk(log, *self._inbox.take(log, size))

    def committed(self) -> None:
        self._inbox.commit()

    def present(self) -> None:
        return None

    def problems(self) -> Sequence[str]:
        found = []
        if fault := self._inbox.fault:
            found.append(f"{self.name}: {fault}. {self._link.advice}")
        if loss := self._inbox.loss:
            found.append(f"{self.name}: {loss}. A log file loses nothing when hixdr falls behind.")
        return found

    def close(self) -> None:
        self._inbox.close()
        if self._thread.is_alive():
            self._thread.join(_CLOSING_SECONDS)

    def _stay_connected(self) -> None:
        pause = 0.0
        while not self._inbox.closing.wait(pause):
            began = time.monotonic()
            try:
                self._link.receive(self._inbox)
            except Exception as error:  # noqa: BLE001 (whatever a peer or its client does must not end the source)
                self._inbox.fault = " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
            lasted = time.monotonic() - began > 2 * _LONGEST_RETRY
            pause = _FIRST_RETRY if lasted else min(max(2 * pause, _FIRST_RETRY), _LONGEST_RETRY)


def as_lines(messages: Iterable[bytes]) -> bytes:
    """Whole messages as whole lines. A message holds a record, several lines of them, or a JSON document."""
    lines: list[bytes] = []
    for message in messages:
        text = framing.without_nuls(message).removesuffix(b"\n")
        if text.startswith(b"[") or b"\n" in text:
            if documents.is_document(text):
                text = b"".join(documents.lines(iter([text]))).removesuffix(b"\n")
            lines += text.split(b"\n")
        elif text:
            lines.append(text)
    kept = (line if len(line) <= LONGEST_LINE else OVERLONG.encode() for line in lines)
    return framing.as_utf8(b"\n".join([*kept, b""]))
