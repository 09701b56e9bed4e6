"""Keep the stored incidents equal to what the findings add up to, without undoing what people have decided."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

import polars as pl

from hixdr.config import Settings
from hixdr.detect.severity import SEVERITIES, severity_of
from hixdr.engine import Context
from hixdr.features.clock import MICROS
from hixdr.features.ids import joint_id
from hixdr.incidents.explain import Explainer
from hixdr.incidents.model import Incident
from hixdr.incidents.publish import incidents_of, stories_of
from hixdr.respond.policy import Policy
from hixdr.store import incidents as stored
from hixdr.store.chain import HIXDR
from hixdr.store.database import Store
from hixdr.store.incidents import OPEN, Original, Status

Fetch = Callable[[Collection[int]], Mapping[int, Original]]

_MEDIUM = SEVERITIES["medium"]
# How long after its end an incident can still change. Weak findings are folded by the week.
_FOLLOWED, _FOLLOWED_IF_LOW = (days * 86_400 * MICROS for days in (30, 8))
# In log-odds. It may change what the policy does, so it is stored at once.
_NOTABLE_RISE = 0.1
# Nine tenths of a finding, and needed only to write it.
_BULKY = ("values", "seen")
_AT_ONCE = 100  # incidents in one transaction
# Of this many findings, the lines are copied and the scenes kept. The Internet's noise has thousands.
_COPIED, _COPIED_IF_LOW, _SCENES = 500, 20, 8
# When incidents become one, it gets the first of these that any of them had.
_PRECEDENCE: tuple[Status, ...] = ("open", "acknowledged", "closed", "false")


class Scope(Enum):
    # Some findings may be missing from view, so only news is stored.
    PARTIAL = 1
    # Rises, changes of severity, and changes of the findings that are worth reading.
    GIST = 2
    WHOLE = 3


class _Print(NamedTuple):
    log_odds: float
    # How many of its findings are worth reading, a hash of which they are, and a hash of all.
    strong: int
    gist: int
    whole: int


class _Part(NamedTuple):
    """An incident in which some of these findings were stored before."""

    id: str
    status: Status
    severity: str


class Publisher:
    def __init__(self, store: Store, settings: Settings, context: Context, fetch: Fetch, *, follows: bool) -> None:
        """One that `follows` goes on from the last start, and withdraws incidents that have lost their findings."""
        self._store, self._fetch, self._follows = store, fetch, follows
        self._budget, self._allowlist = settings.daily_budget, context.site.allowlist
        self._explainer, self._policy = Explainer(context.detector), Policy(settings)
        rows = store.db.execute("SELECT * FROM followed") if follows else ()
        self._followed = {id: _Print(*rest) for id, *rest in rows}

    def publish(self, findings: pl.DataFrame | None, scope: Scope) -> bool:
        """`findings` have ids. Returns whether anything was stored."""
        stories = None if findings is None else self._stories(findings)
        prints = {} if stories is None else _prints(stories)
        heirs = {} if scope is Scope.PARTIAL else self._heirs(stories, prints, scope)
        inherit = set(heirs.values())
        due = [id for id, now in prints.items() if id in inherit or _is_due(self._followed.get(id), now, scope)]
        if findings is not None and stories is not None:
            self._write(findings, stories, due, prints)
        if gone := [id for id in heirs if id in self._followed]:
            with self._store.transaction():
                for id in gone:
                    self._end(id, heirs[id])
            self._let_go(gone)
        return bool(due or gone)

    def finish(self, findings: pl.DataFrame, now: int) -> pl.Series:
        """Stop following the incidents that ended long before `now`. Returns the findings that are done with."""
        stories = self._stories(findings)
        kept_for = pl.when(pl.col("total") < _MEDIUM).then(_FOLLOWED_IF_LOW).otherwise(_FOLLOWED)
        is_over = pl.max("end").over("incident") < now - kept_for
        prints, over = _prints(stories), stories.filter(is_over)["incident"].unique().to_list()
        self._write(findings, stories, [id for id in over if self._followed.get(id) != prints[id]], prints)
        self._let_go(over)
        going_on = stories.filter(~is_over)["id"].implode()
        return findings.filter(pl.col("end") < now - _FOLLOWED_IF_LOW, ~pl.col("id").is_in(going_on))["id"]

    def _let_go(self, ids: Collection[str]) -> None:
        """These incidents stay as they are stored."""
        with self._store.transaction():
            self._store.db.executemany("DELETE FROM followed WHERE incident = ?", [[id] for id in ids])
        for id in ids:
            self._followed.pop(id, None)

    def _stories(self, findings: pl.DataFrame) -> pl.DataFrame:
        """Marks and allow entries also hold for what was found before they were made."""
        known = findings.drop(_BULKY).filter(pl.col("rule").is_in(list(self._explainer.detector.rules)))
        return stories_of(self._allowlist.spare_found(known), self._budget)

    def _heirs(self, stories: pl.DataFrame | None, prints: Mapping[str, _Print], scope: Scope) -> dict[str, str | None]:
        """For each incident that is no more, the one that has its findings now, if any has."""
        gone = [
            id
            for id, last in self._followed.items()
            if id not in prints and (scope is Scope.WHOLE or last.log_odds >= _MEDIUM)
        ]
        home = dict(stories.select("id", "incident").iter_rows()) if gone and stories is not None else {}
        members = "SELECT finding FROM members WHERE incident = ? ORDER BY strong DESC"
        return {
            id: next((home[finding] for (finding,) in self._store.db.execute(members, [id]) if finding in home), None)
            for id in gone
        }

    def _write(
        self, findings: pl.DataFrame, stories: pl.DataFrame, ids: Sequence[str], prints: Mapping[str, _Print]
    ) -> None:
        parts = [
            stories.filter(pl.col("incident").is_in(ids[start : start + _AT_ONCE])).join(
                findings.select("id", *_BULKY), on="id", how="left", maintain_order="left"
            )
            for start in range(0, len(ids), _AT_ONCE)
        ]
        batches = [self._policy.advise(incidents_of(part, self._explainer)) for part in parts]
        wanted = {incident.id: self._uncopied(incident) for batch in batches for incident in batch}
        # For all at once, since each fetch may unpack every part of the logs.
        lines = self._fetch({origin for origins in wanted.values() for origin in origins})
        copies = {id: {origin: lines[origin] for origin in origins} for id, origins in wanted.items()}
        for part, batch in zip(parts, batches, strict=True):
            self._write_batch(part, batch, copies, prints)

    def _write_batch(
        self,
        stories: pl.DataFrame,
        incidents: Sequence[Incident],
        lines: Mapping[str, Mapping[int, Original]],
        prints: Mapping[str, _Print],
    ) -> None:
        strongest = stories.filter(pl.int_range(pl.len()).over("incident") < _SCENES)
        scenes = strongest.select("incident", "id", "rule", "log_odds", "values", "slot", "seen")
        written = [incident.id for incident in incidents]
        with self._store.transaction():
            for incident in incidents:
                self._put(incident, lines[incident.id], prints)
            self._store.db.executemany(
                "INSERT OR REPLACE INTO scenes VALUES (?, ?, ?, ?, ?, ?, ?)",
                ((*row, bytes(scene)) for *row, scene in scenes.iter_rows()),
            )
            if self._follows:
                rows = [(id, *prints[id]) for id in written]
                self._store.db.executemany("INSERT OR REPLACE INTO followed VALUES (?, ?, ?, ?, ?)", rows)
        self._followed.update((id, prints[id]) for id in written)

    def _uncopied(self, incident: Incident) -> list[int]:
        copied = self._store.db.execute("SELECT origin FROM originals WHERE incident = ?", [incident.id])
        findings = incident.findings[: _COPIED_IF_LOW if incident.severity == "low" else _COPIED]
        return sorted({origin for finding in findings for origin in finding.evidence} - {row[0] for row in copied})

    def _put(self, incident: Incident, lines: Mapping[int, Original], current: Collection[str]) -> None:
        store, db = self._store, self._store.db
        parts, is_news = self._history(incident)
        own = db.execute("SELECT status FROM incidents WHERE id = ?", [incident.id]).fetchone()
        status, before = _status(incident, parts, is_news), own["status"] if own else "open"
        # What the analyst judged stays as the analyst saw it.
        if before == status == "false":
            return
        stored.put(store, incident, lines)
        db.execute("DELETE FROM scenes WHERE incident = ?", [incident.id])
        db.execute("DELETE FROM members WHERE incident = ?", [incident.id])
        members = [(finding.id, incident.id, finding.severity != "low") for finding in incident.findings]
        db.executemany("INSERT OR REPLACE INTO members VALUES (?, ?, ?)", members)
        if status != before:
            reason = "there is more to it now" if is_news else "as the incident that had its findings"
            stored.set_status(store, incident.id, status, HIXDR, reason)
        for part in parts:
            if part.id not in current:
                self._end(part.id, incident.id)

    def _history(self, incident: Incident) -> tuple[list[_Part], bool]:
        """Where its findings were, and whether one that is worth reading is new."""
        query = "SELECT id, status, severity, strong FROM members JOIN incidents ON incident = id WHERE finding = ?"
        parts, is_news = set(), False
        for finding in incident.findings:
            row = self._store.db.execute(query, [finding.id]).fetchone()
            parts |= {_Part(*row[:3])} if row else set()
            is_news |= finding.severity != "low" and not (row and row["strong"])
        return sorted(parts), is_news

    def _end(self, id: str, heir: str | None) -> None:
        row = self._store.db.execute("SELECT status, held FROM incidents WHERE id = ?", [id]).fetchone()
        if row and heir and row["status"] not in ("false", "merged"):
            stored.set_status(self._store, id, "merged", HIXDR, into=heir)
            self._store.db.execute("UPDATE incidents SET held = max(held, ?) WHERE id = ?", [row["held"], heir])
        elif row and not heir and row["status"] in OPEN:
            stored.set_status(
                self._store, id, "withdrawn", HIXDR, "later records, a mark or the settings speak against it"
            )


def _prints(stories: pl.DataFrame) -> dict[str, _Print]:
    """Strongest first."""
    strong = pl.when(pl.col("log_odds") >= _MEDIUM).then(joint_id("key", "opened")).otherwise(0)
    scaled = (pl.col("log_odds", "adds") * 1e6).cast(pl.Int64).name.keep()
    every = joint_id("key", "opened", "start", "end", "records", "span_records", "dropped", "log_odds", "adds")
    rows = stories.with_columns(gist=strong).with_columns(scaled).with_columns(whole=every)
    prints = rows.group_by("incident").agg(
        pl.first("total"), (pl.col("gist") != 0).sum().alias("strong"), pl.col("gist", "whole").bitwise_xor()
    )
    return {id: _Print(*rest) for id, *rest in prints.sort("total", "incident", descending=True).iter_rows()}


def _is_due(last: _Print | None, now: _Print, scope: Scope) -> bool:
    if scope is Scope.WHOLE:
        return last != now
    if last is None:
        return now.log_odds >= _MEDIUM
    if now.strong > last.strong:
        return True
    is_other_severity = severity_of(last.log_odds) != severity_of(now.log_odds)
    if now.log_odds >= _MEDIUM and now.log_odds > last.log_odds + (0 if is_other_severity else _NOTABLE_RISE):
        return True
    return scope is Scope.GIST and (is_other_severity or last.gist != now.gist)


def _status(incident: Incident, parts: Sequence[_Part], is_news: bool) -> Status:
    known = [part for part in parts if part.status in _PRECEDENCE]
    # Nobody has read a low incident, so its being open says nothing.
    read = [part for part in known if part.severity != "low" or part.status != "open"] or known
    if not read or SEVERITIES[incident.severity] > _highest(part.severity for part in read):
        return "open"
    status = min((part.status for part in read), key=_PRECEDENCE.index)
    return "open" if is_news and status not in OPEN else status


def _highest(severities: Iterable[str]) -> float:
    return max(SEVERITIES[severity] for severity in severities)
