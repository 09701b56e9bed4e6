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
from hixdr.store.database import Store, lookup_key
from hixdr.store.duties import LEARNED

LONGEST_NOTE = 2000


@dataclass(frozen=True)
class Verdict:
    # The id of an incident, of a question, or of the finding that stands for a part of a mixed incident.
    subject: str
    incident: str | None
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
    """Of a mixed incident, this takes only the strongest behaviour with no mark yet, unless it is for the `whole`."""
    with store.transaction():
        stored = incidents.follow(store, id)
        incident = stored.incident
        subject, findings, left = incident.id, list(incident.findings), 0
        marked = {mark.behaviour for mark in marks.listed(store, incident.id)}
        unmarked = [finding for finding in findings if marks.Behaviour.of(finding) not in marked]
        if incident.mixed and unmarked and not whole:
            findings = _with_same_ends(unmarked)
            subject, left = findings[0].id, len(unmarked) - len(findings)
        else:
            _overrule(store, incident, attack)
        lead = findings[0]
        summary = lead.summary if left else incident.summary
        seen = (incident.severity != "low", lead.kind, incident.severity, incident.log_odds, summary)
        verdict = put(store, Verdict(subject, incident.id, attack, name, note, who, datetime.now(UTC), *seen))
        store.db.executemany(
            "INSERT OR REPLACE INTO examples SELECT ?, finding, rule, log_odds, features, slot, scene FROM scenes"
            " WHERE incident = ? AND finding = ?",
            [(subject, incident.id, finding.id) for finding in findings],
        )
        if not attack:
            marks.add(store, subject, incident.id, findings)
        if attack and stored.status in ("open", "false"):
            incidents.set_status(store, incident.id, "acknowledged", who, verdict.note)
        elif not (attack or left) and stored.status != "false":
            incidents.set_status(store, incident.id, "false", who, verdict.note)
        own = {marks.Behaviour.of(finding) for finding in findings}
        return Given(verdict, [mark for mark in marks.listed(store, incident.id) if mark.behaviour in own], left)


def put(store: Store, verdict: Verdict) -> Verdict:
    """Inside a transaction. The marks and examples of an earlier one on its subject stay if that said the same."""
    if len(verdict.note) > LONGEST_NOTE:
        raise HixdrError(f"The note has {len(verdict.note):,} characters, and may have {LONGEST_NOTE:,}.")
    name = " ".join(re.sub("[-_]", " ", verdict.name.lower()).split()) if verdict.name else None
    if name is not None and not verdict.attack:
        raise HixdrError("Only an attack takes a name. For a false positive, write a note.")
    if name is not None and not re.fullmatch(r"[a-z][a-z0-9 ]{0,59}", name):
        raise HixdrError(
            f'"{name[:80]}" is no name for an attack. Begin with a letter, and use up to 60 of a-z, 0-9 and spaces.'
        )
    row = vars(verdict) | {
        "name": name,
        "note": verdict.note.encode(errors="replace").decode(),
        "at": verdict.at.timestamp(),
    }
    store.db.execute("DELETE FROM verdicts WHERE subject = :subject AND attack != :attack", row)
    store.db.execute(
        f"INSERT INTO verdicts ({', '.join(row)}) VALUES (:{', :'.join(row)})"
        f" ON CONFLICT DO UPDATE SET {', '.join(f'{column} = :{column}' for column in row)}",
        row,
    )
    said = {"verdict": "true-positive" if verdict.attack else "false-positive", "name": name, "note": row["note"]}
    record(store, verdict.who, "verdict", verdict.incident or verdict.subject, said | {"summary": verdict.summary})
    store.count_up(LEARNED)
    return _verdict(row)


def take_back(store: Store, id: str, who: str) -> Verdict:
    """Forget the last verdict on an incident or question, with its marks. A false incident is open again."""
    with store.transaction():
        verdict = on(store, lookup_key(id)) or on(store, incidents.follow(store, id).incident.id)
        if not verdict:
            raise HixdrError(f'There is no verdict on "{id}" to take back.')
        _forget(store, verdict.subject, verdict.incident, who)
    return verdict


def take_back_mark(store: Store, number: int, who: str) -> marks.Mark:
    """A verdict goes with the last of its marks."""
    with store.transaction():
        mark = marks.load(store, number)
        (subject,) = store.db.execute("SELECT verdict FROM marks WHERE number = ?", [number]).fetchone()
        store.db.execute("DELETE FROM marks WHERE number = ?", [number])
        record(store, who, "mark taken back", mark.incident, {"mark": number, "silenced": mark.text})
        store.count_up(LEARNED)
        if not store.db.execute("SELECT 1 FROM marks WHERE verdict = ?", [subject]).fetchone():
            _forget(store, subject, mark.incident, who)
    return mark


def on(store: Store, id: str) -> Verdict | None:
    """The last one on that incident or question."""
    query = "SELECT * FROM verdicts WHERE subject = ?1 OR incident = ?1 ORDER BY at DESC LIMIT 1"
    row = store.db.execute(query, [id]).fetchone()
    return _verdict(row) if row else None


def listed(store: Store, limit: int = -1, days: float | None = None) -> list[Verdict]:
    """Newest first."""
    since = time.time() - days * 86_400 if days else 0
    rows = store.db.execute("SELECT * FROM verdicts WHERE at >= ? ORDER BY at DESC LIMIT ?", [since, limit])
    return [_verdict(row) for row in rows]


def tally(store: Store, days: float | None = None) -> Tally:
    return Tally.of(listed(store, days=days))


def _forget(store: Store, subject: str, incident: str | None, who: str) -> None:
    store.db.execute("DELETE FROM verdicts WHERE subject = ?", [subject])
    record(store, who, "verdict taken back", incident or subject, {})
    store.count_up(LEARNED)
    if incident and incidents.select(store, "id = ? AND status = 'false'", [incident]):
        incidents.set_status(store, incident, "open", who, "The verdict was taken back.")


def _overrule(store: Store, incident: Incident, attack: bool) -> None:
    """Drop verdicts on its single findings that say the opposite."""
    contrary = [(finding.id, attack) for finding in incident.findings]
    store.db.executemany("DELETE FROM verdicts WHERE subject = ? AND attack != ?", contrary)


def _with_same_ends(findings: Sequence[Finding]) -> list[Finding]:
    """As the first of them."""

    def ends(finding: Finding) -> object:
        if finding.peer or finding.domain:
            return {finding.grounds.asset, finding.grounds.peer_asset or finding.domain or finding.peer}
        return finding.grounds.asset, finding.sensor_rule or finding.kind, finding.port

    first = ends(findings[0])
    return [finding for finding in findings if ends(finding) == first]


def _verdict(row: sqlite3.Row | dict[str, Any]) -> Verdict:
    fields: dict[str, Any] = dict(row)
    fields.update({name: bool(fields[name]) for name in ("attack", "reported")})
    fields["at"] = datetime.fromtimestamp(fields["at"], UTC)
    return Verdict(**fields)
