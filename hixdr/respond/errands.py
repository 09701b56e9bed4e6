"""The actions that change nothing: telling people, and collecting a host's records and packets.

They have a job of their own, since a collection takes seconds that a block must not wait for.
"""

import hashlib
import json
import logging
import os
import shutil
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from hixdr.adapters import sections
from hixdr.adapters.parsed import ORIGIN
from hixdr.config import Settings
from hixdr.respond import packets
from hixdr.respond.actuators.places import cause
from hixdr.respond.gate import ERRANDS
from hixdr.schema import POSITION_BITS
from hixdr.store import journal, ledger, logs
from hixdr.store.chain import HIXDR
from hixdr.store.database import Store
from hixdr.store.ledger import Entry

FOLDER = "collected"
_LOOK_BACK = 3600  # seconds
_MOST_BYTES, _MOST_BYTES_IN_ALL = 64 << 20, 1 << 30
_LONGEST_SEARCH = 15  # seconds, for the records and again for the packets
_HOST_COLUMNS = ("source.ip", "destination.ip", "host.ip", "host.name")

_log = logging.getLogger(__name__)


class Errands:
    name = "errands"

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def turn(self, store: Store) -> None:
        due = ledger.select(
            store, "status = 'intended' AND json_extract(document, '$.name') IN (?, ?) ORDER BY id", ERRANDS
        )
        for entry in sorted(due, key=lambda entry: ERRANDS.index(entry.name)):
            try:
                told = _notify(store, entry) if entry.name == "notify" else self._collect(store, entry)
                outcome = replace(entry, status="done", reasons=told)
            except OSError as error:
                outcome = replace(entry, status="failed", reasons=(f"{cause(error)}.",))
            with store.transaction():
                # It may have been withdrawn meanwhile, or have moved to another incident.
                if (current := ledger.load(store, entry.id)).status == "intended":
                    ledger.save(store, replace(outcome, incident=current.incident), HIXDR, datetime.now(UTC))

    def close(self) -> None:
        pass

    def _collect(self, store: Store, entry: Entry) -> tuple[str, ...]:
        folder, since = store.folder / FOLDER / str(entry.id), entry.decided_at.timestamp() - _LOOK_BACK
        folder.parent.mkdir(0o700, exist_ok=True)
        folder.mkdir(0o700, exist_ok=True)
        _make_room(folder, time.time() - self._settings.service.retention)
        records = folder / "records.ndjson"
        count, whole = _fill(records, _records(store, entry.host, since))
        told = [f"Records: {count:,} in {records}{'' if whole else ', the newest of more'} ({_digest(records)})."]
        if not (source := self._settings.response.packets):
            return (*told, "No packets: response.packets is not set.")
        capture = folder / "packets.pcap"
        try:
            count, whole = _fill(capture, packets.of_host(source, entry.host, since))
        except (OSError, ValueError) as error:
            capture.unlink(missing_ok=True)
            return (*told, f"No packets: {cause(error)}.")
        return (*told, f"Packets: {count - 1:,} in {capture}{'' if whole else ', of more'} ({_digest(capture)}).")


def _notify(store: Store, entry: Entry) -> tuple[str, ...]:
    row = store.db.execute("SELECT severity, summary FROM incidents WHERE id = ?", [entry.incident]).fetchone()
    _log.warning("Incident %s needs a person: %a", entry.incident, ". ".join(row or ()))
    return ("It is in the service's log. The outputs, if any, pass the incident on.",)


def _records(store: Store, host: str, since: float) -> Iterator[bytes]:
    """Newest first. Logs spell an address in many ways, so they are parsed and not searched."""
    for part in journal.newest_first(store, since):
        first = (part.log << POSITION_BITS) + part.lines_before
        events = sections.parse(sections.Splitter(part.log, part.lines_before, part.header).feed(part.text)).events()
        named = [pl.col(name) == host for name in _HOST_COLUMNS if name in events.columns]
        lines, path = part.text.split(b"\n"), logs.described(store, part.log).path
        yield b""
        for origin in events.filter(pl.any_horizontal(named))[ORIGIN].reverse() if named else ():
            text = lines[origin - first - 1].decode()
            record = {"format": 1, "file": path, "line": part.lines_before + origin - first, "text": text}
            yield json.dumps(record).encode() + b"\n"


def _fill(path: Path, pieces: Iterator[bytes]) -> tuple[int, bool]:
    """Returns how many were written, and whether those are all. An empty piece only lets it look at the clock."""
    count, deadline = 0, time.monotonic() + _LONGEST_SEARCH
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        for piece in pieces:
            if file.tell() + len(piece) > _MOST_BYTES or (not piece and time.monotonic() > deadline):
                return count, False
            file.write(piece)
            count += bool(piece)
    return count, True


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return f"SHA-256 {hashlib.file_digest(file, 'sha256').hexdigest()}"


def _make_room(newest: Path, before: float) -> None:
    room = _MOST_BYTES_IN_ALL - 2 * _MOST_BYTES
    for folder in sorted(newest.parent.iterdir(), key=lambda folder: -folder.stat().st_mtime):
        room -= sum(file.stat().st_size for file in folder.glob("*"))
        if folder != newest and (room < 0 or folder.stat().st_mtime < before):
            shutil.rmtree(folder)
