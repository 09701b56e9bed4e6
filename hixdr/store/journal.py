"""The lines that the service has read, kept to replay them after a crash and to copy them as evidence."""

import json
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hixdr.adapters.lines import as_original
from hixdr.adapters.zeek_tsv import Header
from hixdr.schema import POSITION_BITS, split_origin
from hixdr.store.database import Store
from hixdr.store.incidents import Original

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


@dataclass(frozen=True)
class Entry:
    """Whole lines of one log."""

    round: int
    log: int
    lines_before: int
    lines: int
    header: Header
    read_at: float
    text: bytes


def packed(entry: Entry) -> tuple[object, ...]:
    """Apart from `append`, so that no transaction waits for the compressor."""
    place = (entry.round, entry.log, entry.lines_before, entry.lines)
    return *place, json.dumps(entry.header), entry.read_at, zstd.compress(entry.text, 1)


def append(store: Store, entries: Iterable[tuple[object, ...]]) -> None:
    store.db.executemany("INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", entries)


def of_round(store: Store, round: int) -> list[Entry]:
    return [_entry(row) for row in store.db.execute("SELECT * FROM journal WHERE round = ? ORDER BY entry", [round])]


def newest_first(store: Store, read_since: float) -> Iterator[Entry]:
    numbers = store.db.execute("SELECT entry FROM journal WHERE read_at >= ? ORDER BY entry DESC", [read_since])
    for (number,) in numbers.fetchall():
        yield from map(_entry, store.db.execute("SELECT * FROM journal WHERE entry = ?", [number]).fetchall())


def log_name(store: Store, log: int) -> str:
    row = store.db.execute("SELECT name FROM logs WHERE number = ?", [log]).fetchone()
    return str(row["name"]) if row else "a log that is gone"


def originals(store: Store, origins: Iterable[int]) -> dict[int, Original]:
    wanted: dict[int, list[int]] = defaultdict(list)
    for log, position in sorted(set(map(split_origin, origins))):
        wanted[log].append(position)
    found = {}
    for log, positions in wanted.items():
        name, before, lines = log_name(store, log), 0, list[bytes]()
        for position in positions:
            if position > before + len(lines):
                query = "SELECT * FROM journal WHERE log = ? AND lines_before < ? ORDER BY lines_before DESC LIMIT 1"
                if row := store.db.execute(query, [log, position]).fetchone():
                    before, lines = row["lines_before"], _entry(row).text.split(b"\n")[:-1]
            text = as_original(lines[position - before - 1]) if before < position <= before + len(lines) else None
            found[log << POSITION_BITS | position] = Original(name, "line", text)
    return found


def header_from(text: str) -> Header:
    *marks, fields = json.loads(text)
    return Header(*marks)._replace(fields=tuple(fields))


def _entry(row: sqlite3.Row) -> Entry:
    place = (row["round"], row["log"], row["lines_before"], row["lines"])
    return Entry(*place, header_from(row["header"]), row["read_at"], zstd.decompress(row["text"]))
