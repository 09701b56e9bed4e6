"""Marks: behaviours that an analyst has called harmless, and that are no longer reported.

A mark holds for one kind of finding between one machine and one other end. It names the machine by its asset id, so it
follows a laptop to its next address and does not pass to the next holder of the old one.
"""

import json
import math
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Literal, Self, get_args

from hixdr.config.site import Marked
from hixdr.config.values import parse_seconds, parse_time
from hixdr.errors import HixdrError
from hixdr.features.ids import parse_id
from hixdr.incidents.model import Finding
from hixdr.store.chain import record
from hixdr.store.database import Store
from hixdr.store.duties import LEARNED

Part = Literal["host", "peer", "port", "user"]
PARTS: tuple[Part, ...] = get_args(Part)

# With no other end and no signature, only its strength tells an attack from the habit that was marked.
_HEADROOM = 2.0
# Alerts that are new for a host are other ones each time, so a mark on those of one hour says nothing of the next.
_UNREPEATABLE, _ITS_SPAN = "many_new_alerts", timedelta(hours=1)
_WHOLE = "SELECT marks.*, incident, who, at, note FROM marks JOIN verdicts ON subject = verdict"


@dataclass(frozen=True)
class Behaviour:
    kind: str
    asset: str
    # What the machine was called then.
    host: str = field(compare=False)
    peer: str | None
    peer_asset: str
    domain: str | None
    outbound: bool
    port: int | None
    sensor_rule: str | None
    user: str | None

    @classmethod
    def of(cls, finding: Finding) -> Self:
        grounds, has_end = finding.grounds, bool(finding.peer or finding.domain)
        return cls(
            kind=finding.kind,
            asset=grounds.asset,
            host=finding.host_name or finding.host,
            peer=finding.peer,
            peer_asset=grounds.peer_asset,
            domain=finding.domain,
            outbound=grounds.outbound and has_end,
            port=finding.port,
            sensor_rule=finding.sensor_rule,
            # Only the host's own log names the account of a login, and the wire's view of it must match too.
            user=finding.user if finding.sensor_rule else None,
        )


@dataclass(frozen=True)
class Mark:
    number: int
    # The incident that was called false.
    incident: str
    behaviour: Behaviour
    widened: tuple[Part, ...]
    # In log-odds.
    ceiling: float | None
    until: datetime | None
    who: str
    at: datetime
    note: str

    @property
    def text(self) -> str:
        """What it silences, in words."""
        own, wide = self.behaviour, self.widened
        words = [own.kind.replace("_", " ")]
        words += [f"of rule {own.sensor_rule}"] if own.sensor_rule else []
        words += ["on any host" if "host" in wide else f"on {own.host}"]
        if end := own.domain or own.peer:
            words += ["to" if own.outbound else "from", "any peer" if "peer" in wide else end]
        if own.port is not None:
            words += ["on any port" if "port" in wide else f"on port {own.port}"]
        words += ["by any user" if "user" in wide else f"by {own.user}"] if own.user else []
        return " ".join(words) + ("" if self.ceiling is None else ", unless it grows much stronger")


def listed(store: Store, incident: str | None = None) -> list[Mark]:
    """Newest first. Those that have expired are among them."""
    where, values = ("WHERE incident = ?", [incident]) if incident else ("", [])
    return [_mark(row) for row in store.db.execute(f"{_WHOLE} {where} ORDER BY number DESC", values)]


def load(store: Store, number: int) -> Mark:
    row = 0 < number < 2**63 and store.db.execute(f"{_WHOLE} WHERE number = ?", [number]).fetchone()
    if not row:
        raise HixdrError(f"There is no mark {number} in {store.folder}. `hixdr marks` lists them.")
    return _mark(row)


def add(store: Store, verdict: str, incident: str, findings: Sequence[Finding]) -> None:
    """For `verdicts.give`. The findings come strongest first."""
    strongest = {Behaviour.of(finding): finding for finding in reversed(findings)}
    known = {mark.behaviour: mark.number for mark in listed(store, incident)}
    for behaviour, finding in strongest.items():
        bare = not (behaviour.peer or behaviour.domain or behaviour.sensor_rule)
        ceiling = math.log(finding.score / max(1 - finding.score, 1e-12)) + _HEADROOM if bare else None
        until = (finding.end + _ITS_SPAN).timestamp() if finding.kind == _UNREPEATABLE else None
        store.db.execute(
            "INSERT INTO marks VALUES (?, ?, ?, '[]', ?, ?)"
            " ON CONFLICT DO UPDATE SET ceiling = excluded.ceiling, until = excluded.until",
            [known.get(behaviour), verdict, json.dumps(asdict(behaviour)), ceiling, until],
        )


def widen(store: Store, number: int, parts: Collection[Part], who: str) -> Mark:
    """Let these parts be anything."""
    with store.transaction():
        mark = load(store, number)
        own = mark.behaviour
        end = own.peer or own.domain
        has = {"host": True, "peer": end, "port": own.port is not None, "user": own.user}
        if lacking := [part for part in parts if not has.get(part)]:
            raise HixdrError(f"Mark {number} ({mark.text}) names no {lacking[0]}, so that cannot be widened.")
        widened = tuple(part for part in PARTS if part in (*mark.widened, *parts))
        if "host" in widened and not (own.sensor_rule or (end and "peer" not in widened)):
            raise HixdrError(
                f'Mark {number} would silence "{own.kind}" for the whole site. If you mean that, use `allow`.'
            )
        return _change(store, replace(mark, widened=widened), "widened", who)


def expire(store: Store, number: int, until: datetime | None, who: str) -> Mark:
    """Records after `until` are reported again. With None, the mark holds for good."""
    with store.transaction():
        return _change(store, replace(load(store, number), until=until), "expires", who)


def parse_until(text: str) -> datetime | None:
    """A date or time, a length of time from now, or "never"."""
    if text.strip().lower() == "never":
        return None
    try:
        until = parse_time(text) if "-" in text else datetime.now(UTC) + timedelta(seconds=parse_seconds(text))
    except ValueError:
        raise ValueError(f'"{text}" is not a length of time or a date. Write it as 30d, 2026-01-31 or never') from None
    except OverflowError:
        until = datetime.max.replace(tzinfo=UTC)
    if not 1970 < until.year < 3000:
        raise ValueError(f'"{text}" is too far off. For a mark with no end, write never')
    return until


def allowances(store: Store) -> list[Marked]:
    return [
        Marked(like=like, ceiling=mark.ceiling).model_copy(update={"until": mark.until})
        for mark in listed(store)
        for like in _results_like(mark.behaviour, mark.widened)
    ]


def _results_like(own: Behaviour, widened: Collection[Part]) -> Iterable[dict[str, str | int | bool | None]]:
    like: dict[str, str | int | bool | None] = {"kind": own.kind, "sensor_rule": own.sensor_rule}
    if "host" not in widened:
        like["asset"] = parse_id(own.asset)
    if "port" not in widened:
        like["port"] = own.port
    if "user" not in widened and own.user:
        like["user"] = own.user
    if not (own.peer or own.domain):
        return [like | {"peer_address": None, "domain": None}]
    like["outbound"] = own.outbound
    if "peer" in widened:
        return [like]
    peer = {"peer_asset": parse_id(own.peer_asset)} if own.peer_asset else {"peer_address": own.peer}
    if not own.domain:
        return [{**like, **peer}]
    # A service keeps its name as its addresses change. Its address alone counts only while no other name is given.
    return [like | {"domain": own.domain}, *([{**like, **peer, "domain": None}] if own.peer else [])]


def _change(store: Store, mark: Mark, how: str, who: str) -> Mark:
    store.db.execute(
        "UPDATE marks SET widened = ?, until = ? WHERE number = ?",
        [json.dumps(mark.widened), mark.until and mark.until.timestamp(), mark.number],
    )
    details = {"mark": mark.number, "silences": mark.text, "until": mark.until and mark.until.isoformat()}
    record(store, who, f"mark {how}", mark.incident, details)
    store.count_up(LEARNED)
    return mark


def _mark(row: sqlite3.Row) -> Mark:
    return Mark(
        number=row["number"],
        incident=row["incident"],
        behaviour=Behaviour(**json.loads(row["behaviour"])),
        widened=tuple(json.loads(row["widened"])),
        ceiling=row["ceiling"],
        until=None if row["until"] is None else datetime.fromtimestamp(row["until"], UTC),
        who=row["who"],
        at=datetime.fromtimestamp(row["at"], UTC),
        note=row["note"],
    )
