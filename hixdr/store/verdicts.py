"""What analysts say of incidents. A verdict silences, measures and teaches."""

import re
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from hixdr.errors import HixdrError
from hixdr.incidents.model import Finding, Incident
from hixdr.store import incidents, marks
from hixdr.store.chain import record
from hixdr.store.database import Store
from hixdr.store.duties import LEARNED

LONGEST_NOTE = 2000


@dataclass(frozen=True)
class Verdict:
    # The id of an incident or of a question.
    subject: str
    attack: bool
    # What the analyst calls this kind of attack.
    name: str | None
    note: str
    who: str
    at: datetime
    # hixdr had told the analyst to read it.
    reported: bool
    # These are as they were when it was given.
    kind: str
    severity: str
    log_odds: float
    summary: str


@dataclass(frozen=True)
class Given:
    verdict: Verdict
    marks: list[marks.Mark]
    # Findings of a mixed incident that the verdict is not about. With any, a false incident stays open.
    left: int


@dataclass(frozen=True)
class Tally:
    """Verdicts, by what hixdr had said. A rate is None while nothing gives it."""

    true: int = 0
    false: int = 0
    # Attacks among low incidents and questions.
    missed: int = 0

    @property
    def precision(self) -> float | None:
        return self.true / (self.true + self.false) if self.true + self.false else None

    @property
    def f1(self) -> float | None:
        wrong = self.false + self.missed
        return 2 * self.true / (2 * self.true + wrong) if self.true + wrong else None

    @classmethod
    def of(cls, verdicts: Sequence[Verdict]) -> "Tally":
        pairs = [(verdict.attack, verdict.reported) for verdict in verdicts]
        return cls(*map(pairs.count, ((True, True), (False, True), (True, False))))


def give(
    store: Store, id: str, attack: bool, who: str, note: str = "", *, name: str | None = None, whole: bool = False
) -> Given:
    """Replace any earlier verdict on the incident. Of a mixed one it takes the strongest behaviour, unless `whole`."""
    with store.transaction():
        stored = incidents.follow(store, id)
        incident = stored.incident
        findings = _related(incident) if incident.mixed and not whole else incident.findings
        left = len(incident.findings) - len(findings)
        verdict = Verdict(
            *(incident.id, attack, name, note, who, datetime.now(UTC), incident.severity != "low"),
            *(incident.findings[0].kind, incident.severity, incident.log_odds, incident.summary),
        )
        verdict = put(store, verdict)
        store.db.executemany(
            "INSERT INTO examples SELECT incident, rule, log_odds, features, slot, scene FROM scenes"
            " WHERE incident = ? AND finding = ?",
            [(incident.id, finding.id) for finding in findings],
        )
        if not attack:
            marks.add(store, incident.id, findings)
        if attack or left:
            if stored.status == "false" or (attack and stored.status == "open"):
                incidents.set_status(store, incident.id, "acknowledged" if attack else "open", who, note)
        else:
            incidents.set_status(store, incident.id, "false", who, note)
        return Given(verdict, marks.listed(store, incident.id), left)


def put(store: Store, verdict: Verdict) -> Verdict:
    """Inside a transaction. The marks and examples of an earlier one on its subject go with that."""
    if len(verdict.note) > LONGEST_NOTE:
        raise HixdrError(f"The note has {len(verdict.note):,} characters, and may have {LONGEST_NOTE:,}.")
    name = " ".join(verdict.name.lower().split()) if verdict.name else None
    if name is not None and not verdict.attack:
        raise HixdrError("Only an attack takes a name. For a false positive, write a note.")
    if name is not None and not re.fullmatch(r"\w[\w .'/-]{0,59}", name):
        raise HixdrError(f'"{name[:80]}" is no name for an attack. Use up to 60 letters, digits, spaces and hyphens.')
    row = vars(verdict) | {
        "name": name,
        "note": verdict.note.encode(errors="replace").decode(),
        "at": verdict.at.timestamp(),
    }
    store.db.execute("DELETE FROM verdicts WHERE subject = ?", [verdict.subject])
    store.db.execute(f"INSERT INTO verdicts ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    said = {"verdict": "true-positive" if verdict.attack else "false-positive", "name": name, "note": row["note"]}
    record(store, verdict.who, "verdict", verdict.subject, said)
    store.count_up(LEARNED)
    return _verdict(row)


def take_back(store: Store, id: str, who: str) -> Verdict:
    """Forget a verdict and its marks. An incident that it had put away is open again."""
    with store.transaction():
        verdict = on(store, id.strip().lower()) or on(store, incidents.follow(store, id).incident.id)
        if not verdict:
            raise HixdrError(f'There is no verdict on "{id}" to take back.')
        store.db.execute("DELETE FROM verdicts WHERE subject = ?", [verdict.subject])
        record(store, who, "verdict taken back", verdict.subject, {})
        store.count_up(LEARNED)
        if incidents.select(store, "id = ? AND status = 'false'", [verdict.subject]):
            incidents.set_status(store, verdict.subject, "open", who, "The verdict was taken back.")
    return verdict


def take_back_mark(store: Store, number: int, who: str) -> marks.Mark:
    """A verdict goes with the last of its marks."""
    with store.transaction():
        mark = marks.load(store, number)
        store.db.execute("DELETE FROM marks WHERE number = ?", [number])
        record(store, who, "mark taken back", mark.incident, {"mark": number, "silenced": mark.text})
        store.count_up(LEARNED)
        if not marks.listed(store, mark.incident):
            take_back(store, mark.incident, who)
    return mark


def on(store: Store, subject: str) -> Verdict | None:
    row = store.db.execute("SELECT * FROM verdicts WHERE subject = ?", [subject]).fetchone()
    return _verdict(row) if row else None


def listed(store: Store, limit: int = -1, days: float | None = None) -> list[Verdict]:
    """Newest first."""
    since = time.time() - days * 86_400 if days else 0
    rows = store.db.execute("SELECT * FROM verdicts WHERE at >= ? ORDER BY at DESC LIMIT ?", [since, limit])
    return [_verdict(row) for row in rows]


def tally(store: Store, days: float | None = None) -> Tally:
    return Tally.of(listed(store, days=days))


def _related(incident: Incident) -> list[Finding]:
    """The strongest finding, and those between the same two ends."""

    def ends(finding: Finding) -> object:
        if finding.peer or finding.domain:
            return {finding.grounds.asset, finding.grounds.peer_asset or finding.domain or finding.peer}
        return finding.grounds.asset, finding.sensor_rule or finding.kind, finding.port

    return [finding for finding in incident.findings if ends(finding) == ends(incident.findings[0])]


def _verdict(row: sqlite3.Row | dict[str, Any]) -> Verdict:
    fields: dict[str, Any] = dict(row)
    fields.update(at=datetime.fromtimestamp(fields["at"], UTC))
    return Verdict(**fields | {name: bool(fields[name]) for name in ("attack", "reported")})
