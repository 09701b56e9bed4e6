"""Carry every change of an incident to one output.

The store is the queue: an output has only a cursor, the last revision that it has taken. However long it is down,
nothing is lost and nothing grows, and it then gets each incident once, as it is by that time.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from hixdr.detect.severity import SEVERITIES
from hixdr.outputs.live.sink import Change, Sink
from hixdr.outputs.masking import masked_incident
from hixdr.outputs.pivots import pivots
from hixdr.store import incidents
from hixdr.store.database import Store
from hixdr.store.duties import CURSOR
from hixdr.store.incidents import OPEN, Stored

OUTPUT = "output:"
# Retention does not wait for a cursor that is kept under this name.
_PARKED = "parked:"
_RANKS = {severity: rank for rank, severity in enumerate(SEVERITIES)}
_NEVER = -1
_TOLD = """
    WITH RECURSIVE family (id) AS (
        VALUES (?) UNION SELECT incidents.id FROM incidents JOIN family ON merged_into = family.id
    )
    SELECT max(told) FROM deliveries WHERE incident IN family AND output = ?
"""


class Delivery:
    def __init__(self, sink: Sink, min_severity: str) -> None:
        self.name = OUTPUT + sink.name
        self._sink = sink
        self._least = _RANKS[min_severity]
        self._cursor: int | None = None

    def turn(self, store: Store) -> None:
        if self._cursor is None:
            self._cursor = resume(store, CURSOR + self.name)
        while page := incidents.changed_since(store, self._cursor):
            due = [change for stored in page if (change := self._change(store, stored))]
            for start in range(0, len(due), self._sink.batch):
                batch = due[start : start + self._sink.batch]
                self._sink.send(store, batch)
                self._advance(store, batch[-1].stored.revision, batch)
            if self._cursor < page[-1].revision:
                self._advance(store, page[-1].revision, ())

    def close(self) -> None:
        self._sink.close()

    def _change(self, store: Store, stored: Stored) -> Change | None:
        incident = stored.incident
        told = store.db.execute(_TOLD, [incident.id, self._sink.name]).fetchone()[0]
        if told is None and _RANKS[incident.severity] < self._least:
            return None
        told = _NEVER if told is None else told
        return Change(
            replace(stored, incident=masked_incident(incident)),
            pivots(incident, incidents.originals(store, incident.id)),
            news=_rank_if_open(stored) > max(told, self._least - 1),
            known=told > _NEVER,
        )

    def _advance(self, store: Store, revision: int, sent: Sequence[Change]) -> None:
        with store.transaction():
            store.db.executemany(
                "INSERT INTO deliveries SELECT id, ?, ? FROM incidents WHERE id = ?"
                " ON CONFLICT DO UPDATE SET told = max(told, excluded.told)",
                [(self._sink.name, _rank_if_open(change.stored), change.stored.incident.id) for change in sent],
            )
            store.set_fact(CURSOR + self.name, revision)
        self._cursor = revision


class Parking:
    """Sets aside the cursors of outputs that the settings no longer name. One that comes back goes on from there."""

    name = "outputs"

    def __init__(self, in_use: Collection[str]) -> None:
        self._in_use = {CURSOR + name for name in in_use}
        self._done = False

    def turn(self, store: Store) -> None:
        if self._done:
            return
        with store.transaction():
            for (name,) in store.db.execute(
                "SELECT name FROM facts WHERE name LIKE ?", [CURSOR + OUTPUT + "%"]
            ).fetchall():
                if name not in self._in_use:
                    _rename(store, name, _PARKED + name)
        self._done = True

    def close(self) -> None:
        pass


def resume(store: Store, cursor: str) -> int:
    """Stored before anything is sent, so that retention also waits for an output that is down from the start."""
    with store.transaction():
        _rename(store, _PARKED + cursor, cursor)
        revision: int = store.fact(cursor, 0)
        store.set_fact(cursor, revision)
    return revision


def _rename(store: Store, fact: str, to: str) -> None:
    store.db.execute("UPDATE OR REPLACE facts SET name = ? WHERE name = ?", [to, fact])


def _rank_if_open(stored: Stored) -> int:
    return _RANKS[stored.incident.severity] if stored.status in OPEN else _NEVER
