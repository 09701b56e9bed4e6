"""The lines that the service has read, kept to replay them after a crash and to copy them as evidence."""

import json
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hixdr.adapters.lines import originals_in
from hixdr.adapters.zeek_tsv import Header
from hixdr.schema import POSITION_BITS, split_origin
from hixdr.store.database import Store
from hixdr.store.incidents import Original
from hixdr.store.logs import described, header_from

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_HOLDING = "SELECT * FROM journal WHERE log = ? AND lines_before < ? ORDER BY lines_before DESC LIMIT 1"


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


def after(store: Store, round: int) -> Iterator[Entry]:
    return _one_by_one(store, "round > ? ORDER BY entry", round)


def note_release(store: Store, round: int, until: int) -> None:
    store.db.execute(
        "INSERT INTO releases VALUES (?, ?) ON CONFLICT DO UPDATE SET until = max(until, ?2)", [round, until]
    )


def releases(store: Store, first_round: int) -> dict[int, int]:
    return dict(store.db.execute("SELECT * FROM releases WHERE round >= ? ORDER BY round", [first_round]).fetchall())


def newest_first(store: Store, read_since: float) -> Iterator[Entry]:
    return _one_by_one(store, "read_at >= ? ORDER BY entry DESC", read_since)


def originals(store: Store, origins: Iterable[int]) -> dict[int, Original]:
    wanted: dict[int, list[int]] = defaultdict(list)
    for log, position in sorted(set(map(split_origin, origins))):
        wanted[log].append(position)
    found = {}
    for log, positions in wanted.items():
        name, texts = described(store, log).path, dict[int, str]()
        for position in positions:
            if position not in texts and (row := store.db.execute(_HOLDING, [log, position]).fetchone()):
                texts |= originals_in(_entry(row).text, row["lines_before"], positions)
            found[log << POSITION_BITS | position] = Original(name, "line", texts.get(position))
    return found


def trim(store: Store, last_round: int, most_bytes: int, read_before: float) -> None:
    """Drop the oldest entries up to `last_round`, while there are too many or they are too old."""
    store.db.execute("DELETE FROM releases WHERE round < ?", [last_round])
    sizes = "SELECT entry, read_at, sum(length(text)) OVER (ORDER BY entry DESC) AS newer FROM journal"
    last = f"SELECT max(entry) FROM ({sizes}) WHERE newer > ? OR read_at < ?"
    store.db.execute(
        f"DELETE FROM journal WHERE round <= ? AND entry <= ({last})", [last_round, most_bytes, read_before]
    )


def _one_by_one(store: Store, where: str, value: float) -> Iterator[Entry]:
    """No query stays open meanwhile, so the caller may write."""
    for (number,) in store.db.execute(f"SELECT entry FROM journal WHERE {where}", [value]).fetchall():
        yield from map(_entry, store.db.execute("SELECT * FROM journal WHERE entry = ?", [number]).fetchall())


def _entry(row: sqlite3.Row) -> Entry:
    place = (row["round"], row["log"], row["lines_before"], row["lines"])
    return Entry(*place, header_from(row["header"]), row["read_at"], zstd.decompress(row["text"]))
