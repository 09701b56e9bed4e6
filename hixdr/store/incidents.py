"""Stored incidents, and what people and the service do to them."""

import json
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from pydantic import ConfigDict, TypeAdapter

from hixdr.detect.severity import SEVERITIES
from hixdr.errors import HixdrError
from hixdr.incidents.model import Incident
from hixdr.store.chain import HIXDR, record, record_lines, record_version
from hixdr.store.database import Store, lookup_key

# `withdrawn`: raised before its window had closed, and the rest of the window did not bear it out.
Status = Literal["open", "acknowledged", "closed", "false", "merged", "withdrawn"]
OPEN: tuple[Status, ...] = ("open", "acknowledged")
REVISION = "revision"

_DOCUMENT = TypeAdapter(tuple[Incident], config=ConfigDict(ser_json_inf_nan="constants"))
_WHOLE = "SELECT * FROM incidents JOIN documents ON incident = id"
_IS_OPEN = f"status IN {OPEN}"
_IS_READ = "severity IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Stored:
    incident: Incident
    revision: int
    status: Status
    merged_into: str | None
    found_at: datetime
    changed_at: datetime
    changed_by: str
    # Retention spares it.
    held: bool


class Original(NamedTuple):
    """A record as its log had it. Its position is the lower part of its origin."""

    file: str
    unit: str
    text: str | None


def load(store: Store, id: str) -> Stored:
    """`id` may be its first few characters."""
    wanted = lookup_key(id)
    found = select(store, "id >= ? AND id < ? ORDER BY id LIMIT 2", [wanted, wanted + "~"]) if wanted else []
    if not found:
        raise HixdrError(f'There is no incident "{id}" in {store.folder}. `hixdr incidents` lists them.')
    if len(found) > 1 and found[0].incident.id != wanted:
        raise HixdrError(f'More than one incident begins with "{id}". Give more of its id.')
    return found[0]


def follow(store: Store, id: str) -> Stored:
    """The incident, or the one that it has become part of."""
    stored = load(store, id)
    while stored.merged_into:
        stored = load(store, stored.merged_into)
    return stored


def select(store: Store, where: str, values: Sequence[object] = ()) -> list[Stored]:
    return [_stored(row) for row in store.db.execute(f"{_WHOLE} WHERE {where}", values)]


def queue(store: Store, min_severity: str, *, every_status: bool) -> list[Stored]:
    """In the order in which to read them."""
    return select(
        store,
        f"{_IS_READ} AND (? OR {_IS_OPEN}) ORDER BY priority DESC, start, id",
        [_from(min_severity), every_status],
    )


def count_below(store: Store, min_severity: str) -> int:
    query = f"SELECT count(*) FROM incidents WHERE {_IS_OPEN} AND NOT {_IS_READ}"
    return int(store.db.execute(query, [_from(min_severity)]).fetchone()[0])


def changed_since(store: Store, revision: int, limit: int = 200) -> list[Stored]:
    """Each incident as it is now, in the order of its last change."""
    return select(store, "revision > ? ORDER BY revision LIMIT ?", [revision, limit])


def originals(store: Store, id: str) -> dict[int, Original]:
    """By origin, as in `Finding.evidence`."""
    rows = store.db.execute("SELECT origin, file, unit, text FROM originals WHERE incident = ? ORDER BY origin", [id])
    return {origin: Original(*rest) for origin, *rest in rows}


def put(store: Store, incident: Incident, new_lines: Mapping[int, Original]) -> None:
    """Store an incident, or its next version. Its status stays."""
    now, document = time.time(), _DOCUMENT.dump_json((incident,))[1:-1].decode()
    columns = {
        "severity": incident.severity,
        "priority": incident.priority,
        "host": incident.host,
        "host_name": incident.host_name,
        "kind": incident.findings[0].kind,
        "start": incident.start.timestamp(),
        "end": incident.end.timestamp(),
        "summary": incident.summary,
    }
    with store.transaction():
        before = store.db.execute("SELECT severity FROM incidents WHERE id = ?", [incident.id]).fetchone()
        columns["revision"] = store.count_up(REVISION)
        store.db.execute(
            f"INSERT INTO incidents (id, status, found_at, changed_at, changed_by, {', '.join(columns)})"
            f" VALUES (?, 'open', ?, ?, ?{', ?' * len(columns)})"
            f" ON CONFLICT (id) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in columns)}",
            [incident.id, now, now, HIXDR, *columns.values()],
        )
        store.db.execute("INSERT OR REPLACE INTO documents VALUES (?, ?)", [incident.id, document])
        names = [(name.lower(), incident.id) for name in _mentioned(incident) if name]
        store.db.executemany("INSERT OR IGNORE INTO mentions VALUES (?, ?)", names)
        lines = [(incident.id, origin, *line) for origin, line in new_lines.items()]
        store.db.executemany("INSERT OR IGNORE INTO originals VALUES (?, ?, ?, ?, ?)", lines)
        what = "found" if not before else "rescored" if before["severity"] != incident.severity else None
        record_version(store, incident.id, document, what, {"severity": incident.severity, "summary": incident.summary})
        record_lines(store, incident.id, new_lines)


def set_status(store: Store, id: str, status: Status, who: str, note: str = "", into: str | None = None) -> None:
    with store.transaction():
        store.db.execute(
            "UPDATE incidents SET status = ?, merged_into = ?, changed_at = ?, changed_by = ? WHERE id = ?",
            [status, into, time.time(), who, id],
        )
        touch(store, id)
        record(store, who, "status", id, {"status": status, "note": note, "merged_into": into})


def triage(store: Store, id: str, status: Status, who: str, note: str = "") -> Stored:
    """A person acknowledges, closes or reopens the incident, or the one that it has become part of."""
    with store.transaction():
        stored = follow(store, id)
        id = stored.incident.id
        if stored.status == "false":
            raise HixdrError(f"{id} is marked false. To change that, run `hixdr feedback {id} true-positive`.")
        if stored.status != status:
            set_status(store, id, status, who, note)
        return load(store, id)


def touch(store: Store, id: str) -> None:
    """Have every reader of `changed_since` meet the incident again."""
    with store.transaction():
        store.db.execute("UPDATE incidents SET revision = ? WHERE id = ?", [store.count_up(REVISION), id])


def _from(min_severity: str) -> str:
    return json.dumps([name for name, least in SEVERITIES.items() if least >= SEVERITIES[min_severity]])


def _mentioned(incident: Incident) -> Iterable[str | None]:
    named = (name for finding in incident.findings for name in (finding.kind, finding.host_name, finding.user))
    return {*incident.hosts, *incident.peers, *incident.domains, *incident.techniques, *named}


def _stored(row: sqlite3.Row) -> Stored:
    return Stored(
        incident=_DOCUMENT.validate_json(f"[{row['document']}]")[0],
        revision=row["revision"],
        status=row["status"],
        merged_into=row["merged_into"],
        found_at=datetime.fromtimestamp(row["found_at"], UTC),
        changed_at=datetime.fromtimestamp(row["changed_at"], UTC),
        changed_by=row["changed_by"],
        held=bool(row["held"]),
    )
