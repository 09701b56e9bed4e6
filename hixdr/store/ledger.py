"""The ledger: every action that was proposed, what the gate and people said to it, and where it is in force.

An intent is stored before anything is done, and the result after it. People change it through `respond/people.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import TypeAdapter

from hixdr.errors import HixdrError
from hixdr.incidents.model import Alternative
from hixdr.store.chain import record
from hixdr.store.database import Store

Status = Literal[
    "shadow",  # it would have been done, or put to a person, in another mode
    "refused",  # by the gate
    "pending",  # it waits for a person
    "rejected",  # by a person
    "lapsed",  # nobody answered in time
    "intended",  # allowed, and not yet carried out
    "active",  # in force
    "done",  # carried out, with nothing to undo
    "unsupported",  # no actuator can do it here
    "failed",
    "lifting",  # it is to end, and is still in force somewhere
    "expired",
    "undone",  # by a person
    "withdrawn",  # by hixdr: its incident was false, or its target has become protected
]
# These can be undone.
STANDING: tuple[Status, ...] = ("intended", "active")
LIVE: tuple[Status, ...] = ("pending", *STANDING, "lifting")
REVISION = "ledger revision"
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Placement:
    """An action's state at one actuator."""

    place: str  # such as "Suricata at /run/suricata/command.socket"
    # `due`: about to be tried, or tried in vain. `stuck`: it cannot be lifted early.
    state: Literal["due", "placed", "unsupported", "lifted", "stuck"]
    note: str = ""


@dataclass(frozen=True)
class Entry:
    incident: str
    name: str
    target: str | None
    # The protected machine that it is about.
    host: str
    status: Status
    # Sentences that say why it has this status. They may quote a log.
    reasons: tuple[str, ...]
    decided_at: datetime
    # Why the policy chose it, and what else it weighed.
    motive: str = ""
    alternatives: tuple[Alternative, ...] = ()
    # The Wazuh agent of the host, for its isolation and its accounts.
    agent: str = ""
    # How many people must approve it. With 0 it is automatic.
    needed: int = 0
    approvers: tuple[str, ...] = ()
    # When it lapses, unless it has been carried out.
    lapses_at: datetime | None = None
    # When it ends by itself. A lasting action has no such time.
    until: datetime | None = None
    placements: tuple[Placement, ...] = ()
    # The status that follows `lifting`.
    ends_as: Status | None = None
    # `save` sets these.
    id: int = 0
    revision: int = 0
    changed_at: datetime = _NEVER
    changed_by: str = ""


_DOCUMENT = TypeAdapter(Entry)


def as_document(entry: Entry) -> dict[str, Any]:
    """For JSON, with times in RFC 3339."""
    return dict(_DOCUMENT.dump_python(entry, mode="json"))


def load(store: Store, id: int) -> Entry:
    if not 0 < id < 1 << 63 or not (found := select(store, "id = ?", [id])):
        raise HixdrError(f"There is no action {id} in {store.folder}. `hixdr respond list` lists them.")
    return found[0]


def listing(store: Store, statuses: Sequence[Status] = (), limit: int = -1) -> list[Entry]:
    """Newest first. With no `statuses`, all."""
    where = f"status IN ({', '.join('?' * len(statuses))})" if statuses else "true"
    return select(store, f"{where} ORDER BY id DESC LIMIT ?", [*statuses, limit])


def of_incident(store: Store, incident: str) -> list[Entry]:
    """Oldest first. When incidents merge, the service moves their actions to the one that stays."""
    return select(store, "incident = ? ORDER BY id", [incident])


def changed_since(store: Store, revision: int, limit: int = 200) -> list[Entry]:
    """Each action as it is now, in the order of its last change."""
    return select(store, "revision > ? ORDER BY revision LIMIT ?", [revision, limit])


def select(store: Store, where: str, values: Sequence[object] = ()) -> list[Entry]:
    rows = store.db.execute(f"SELECT id, document FROM actions WHERE {where}", values)
    return [replace(_DOCUMENT.validate_json(document), id=id) for id, document in rows]


def save(store: Store, entry: Entry, who: str, now: datetime) -> Entry:
    """Add an entry, or store its next version. Read it in the same transaction, or another's change is lost."""
    with store.transaction():
        entry = replace(entry, revision=store.count_up(REVISION), changed_at=now, changed_by=who)
        columns = [entry.revision, entry.incident, entry.target, entry.status, now.timestamp()]
        written = store.db.execute(
            "INSERT OR REPLACE INTO actions VALUES (?, ?, ?, ?, ?, ?, ?)",
            [entry.id or None, *columns, _DOCUMENT.dump_json(entry).decode()],
        )
        entry = replace(entry, id=written.lastrowid or 0)
        document = as_document(entry)
        told = ("id", "name", "target", "status", "reasons", "approvers", "until", "placements")
        record(store, who, "action", entry.incident, {name: document[name] for name in told})
    return entry


def forget(store: Store, before: datetime) -> None:
    """Drop the actions that were over by then, once their incidents are gone."""
    store.db.execute(
        f"DELETE FROM actions WHERE changed_at < ? AND status NOT IN ({', '.join('?' * len(LIVE))})"
        " AND incident NOT IN (SELECT id FROM incidents)",
        [before.timestamp(), *LIVE],
    )
