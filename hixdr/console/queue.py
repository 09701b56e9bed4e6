"""Search, filter and rank the stored incidents, without reading their documents."""

import functools
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from hixdr.detect.rule_files import load_rules
from hixdr.detect.severity import SEVERITIES
from hixdr.evidence.pseudonyms import address
from hixdr.store import hosts
from hixdr.store.database import Store
from hixdr.store.incidents import OPEN, Status

PER_PAGE = 50
_MOST_WORDS = 6
# A shorter one begins some name of nearly every incident.
_SHORTEST_PREFIX = 4
_STATUSES = {
    "open": OPEN,
    "new": ("open",),
    "acknowledged": ("acknowledged",),
    "closed": ("closed",),
    "false": ("false",),
    "all": (*OPEN, "closed", "false", "merged", "withdrawn"),
}
_ORDERS = {"rank": "priority DESC, start, id", "latest": "end DESC, id"}
_MENTIONS = "id IN (SELECT incident FROM mentions WHERE name = ?)"


class Filter(BaseModel):
    q: Annotated[str, Field(max_length=300, description="Words that must all match.")] = ""
    status: Literal["open", "new", "acknowledged", "closed", "false", "all"] = "open"
    severity: Annotated[
        Literal["low", "medium", "high", "critical"] | None,
        Field(description="The lowest to list. Default: min_severity of the settings."),
    ] = None
    kind: Annotated[str, Field(max_length=100, description="Of any of its findings.")] = ""
    order: Literal["rank", "latest"] = "rank"
    page: Annotated[int, Field(ge=1, le=100_000)] = 1


@dataclass(frozen=True)
class Row:
    id: str
    status: Status
    severity: str
    # Of its strongest finding, and of the others.
    kind: str
    also: list[str]
    host: str
    host_name: str | None
    start: datetime
    end: datetime
    summary: str
    changed_by: str
    held: bool
    # An action of it waits for a person.
    waiting: bool
    # It has a verdict.
    judged: bool
    gist: str


@dataclass(frozen=True)
class Queue:
    rows: list[Row]
    total: int
    # Of all that match but for their severity.
    severities: dict[str, int]
    lowest: str


def search(store: Store, wanted: Filter) -> Queue:
    lowest = wanted.severity or default_lowest(store)
    shown = _from(lowest)
    terms = [_among("status", _STATUSES[wanted.status]), *map(_matching, wanted.q.split()[:_MOST_WORDS])]
    terms += [(_MENTIONS, [wanted.kind.lower()])] if wanted.kind else []
    where, values = " AND ".join(term for term, _ in terms), [value for _, own in terms for value in own]
    # Summaries are in no index, and one pass through the table is quicker than a visit to each row.
    table = "incidents NOT INDEXED" if "summary" in where else "incidents"
    # A search is worth keeping between the count and the page. The status alone is quicker from its index.
    kept = "MATERIALIZED" if terms[1:] else "NOT MATERIALIZED"
    counts = ", ".join(f"count(*) FILTER (WHERE severity = '{name}')" for name in SEVERITIES)
    page = (
        f"SELECT id FROM found WHERE {_among('severity', shown)[0]} ORDER BY {_ORDERS[wanted.order]} LIMIT ? OFFSET ?"
    )
    *counted, ids = store.db.execute(
        f"WITH found AS {kept} (SELECT id, severity, priority, start, end FROM {table} WHERE {where})"
        f" SELECT {counts}, (SELECT json_group_array(id) FROM ({page})) FROM found",
        [*values, *shown, PER_PAGE, (wanted.page - 1) * PER_PAGE],
    ).fetchone()
    severities, known = dict(zip(SEVERITIES, counted, strict=True)), json.dumps(kinds(store))
    rows = [row for id in json.loads(ids) for row in _row(store, id, known)]
    return Queue(rows, sum(severities[name] for name in shown), severities, lowest)


def default_lowest(store: Store) -> str:
    return str(store.fact("settings_in_force", {}).get("min_severity", "medium"))


def kinds(store: Store) -> list[str]:
    """Those that any incident has."""
    leading = {kind for (kind,) in store.db.execute("SELECT DISTINCT kind FROM incidents")}
    query = "SELECT 1 FROM mentions WHERE name = ? LIMIT 1"
    return sorted(leading | {kind for kind in _shipped_kinds() if store.db.execute(query, [kind]).fetchone()})


def unread(store: Store) -> int:
    shown = _from(default_lowest(store))
    query = f"SELECT count(*) FROM incidents WHERE status = 'open' AND {_among('severity', shown)[0]}"
    return int(store.db.execute(query, shown).fetchone()[0])


def gist(store: Store, id: str) -> str:
    """It changes when there is more to the incident than its reader saw, and not when a beacon only goes on."""
    query = "SELECT severity, (SELECT count(*) FROM members WHERE incident = id AND strong) FROM incidents WHERE id = ?"
    return "{}-{}-{}".format(id, *store.db.execute(query, [id]).fetchone())


@functools.cache
def _shipped_kinds() -> set[str]:
    return {rule.kind for rule in load_rules().values()}


def _from(lowest: str) -> list[str]:
    return [name for name, least in SEVERITIES.items() if least >= SEVERITIES[lowest]]


def _among(column: str, names: Sequence[str]) -> tuple[str, list[str]]:
    return f"{column} IN ({', '.join('?' * len(names))})", list(names)


def _matching(word: str) -> tuple[str, list[str]]:
    name = hosts.spelled(word.replace("[.]", "."))
    # 10.0.0.5 is not 10.0.0.50.
    if address(name):
        return _MENTIONS, [name]
    begins = "id IN (SELECT incident FROM mentions WHERE name BETWEEN ? AND ?)"
    within = "%" + re.sub(r"[%_\\]", r"\\\g<0>", name) + "%"
    bounds = [name, name + "\U0010ffff" * (len(name) >= _SHORTEST_PREFIX)]
    return f"(summary LIKE ? ESCAPE '\\' OR id BETWEEN ? AND ? OR {begins})", [within, *bounds, *bounds]


def _row(store: Store, id: str, known_kinds: str) -> Iterator[Row]:
    """Nothing, if retention has just removed it."""
    query = (
        "SELECT id, status, severity, kind, host, host_name, start, end, summary, changed_by, held, EXISTS"
        " (SELECT 1 FROM actions WHERE incident = incidents.id AND +status = 'pending') AS waiting,"
        " EXISTS (SELECT 1 FROM verdicts WHERE subject = id) AS judged FROM incidents WHERE id = ?"
    )
    for row in store.db.execute(query, [id]):
        times = {name: datetime.fromtimestamp(row[name], UTC) for name in ("start", "end")}
        flags = {name: bool(row[name]) for name in ("held", "waiting", "judged")}
        named = "SELECT name FROM json_each(?) CROSS JOIN mentions ON name = value AND incident = ? WHERE name != ?"
        also = [kind for (kind,) in store.db.execute(named, [known_kinds, id, row["kind"]])]
        yield Row(**{**dict(row), **times, **flags}, also=also, gist=gist(store, id))


def machines(store: Store, part: str, page: int) -> list[hosts.Host]:
    """Those seen last come first. There is one more than a page holds, if another page follows."""
    query = (
        "SELECT address FROM hosts WHERE instr(lower(address || ' ' || coalesce(name, '')), ?)"
        " GROUP BY address ORDER BY max(last) DESC, length(address), address LIMIT ? OFFSET ?"
    )
    rows = store.db.execute(query, [hosts.spelled(part), PER_PAGE + 1, (page - 1) * PER_PAGE]).fetchall()
    return [host for (name,) in rows if (host := hosts.find(store, name))]
