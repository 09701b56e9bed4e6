"""The logs that a state has read, and how far."""

import json
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from hixdr.adapters.tally import Tally
from hixdr.adapters.zeek_tsv import Header
from hixdr.incidents.model import Incident
from hixdr.schema import split_origin
from hixdr.store.database import Store

_SCAN = "scan"


@dataclass
class Log:
    number: int
    source: str
    key: str
    name: str
    position: Any = None
    lines: int = 0
    header: Header = field(default_factory=Header)


def next_number(store: Store) -> int:
    row = store.db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'logs'").fetchone()
    return int(row[0]) + 1 if row else 1


def of_source(store: Store, source: str) -> dict[str, Log]:
    """By key."""
    query = "SELECT number, key, name, position, lines, header FROM logs WHERE source = ? AND key IS NOT NULL"
    return {
        key: Log(number, source, key, name, json.loads(position), lines, header_from(header))
        for number, key, name, position, lines, header in store.db.execute(query, [source])
    }


def save(store: Store, log: Log, unit: str = "line") -> None:
    row = [log.number, log.source, log.key, log.name, unit, json.dumps(log.position), log.lines, json.dumps(log.header)]
    store.db.execute("INSERT OR REPLACE INTO logs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", [*row, time.time()])


def number_scanned(store: Store, tallies: Iterable[Tally]) -> list[int]:
    """A scan numbers its logs from 0. These are their numbers in this state."""
    with store.transaction():
        known, numbers = of_source(store, _SCAN), []
        for tally in tallies:
            log = known.get(tally.path) or Log(next_number(store), _SCAN, tally.path, tally.path)
            save(store, log, tally.unit)
            numbers.append(log.number)
    return numbers


def retire(store: Store, numbers: Collection[int]) -> None:
    """These logs are gone. Their names stay for the incidents that point into them."""
    retired = "UPDATE logs SET key = NULL, position = 'null', header = '' WHERE number = ?"
    store.db.executemany(retired, [[number] for number in numbers])


def described(store: Store, number: int) -> Tally:
    row = store.db.execute("SELECT name, unit FROM logs WHERE number = ?", [number]).fetchone()
    return Tally(*row) if row else Tally("a log that is gone")


def behind(store: Store, incident: Incident) -> dict[int, Tally]:
    """The logs that the incident's evidence points into, by number."""
    numbers = {split_origin(origin)[0] for finding in incident.findings for origin in finding.evidence}
    return {number: described(store, number) for number in numbers}


def header_from(text: str) -> Header:
    *marks, fields = json.loads(text)
    return Header(*marks)._replace(fields=tuple(fields))
