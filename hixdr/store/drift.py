"""Drift: the site's traffic has changed, or the analysts' verdicts have turned against the models."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

import numpy as np

from hixdr.detect.drift import BINS, FEATURES, LEAST_RECORDS, Quarter, Shift, cumulative, shifts
from hixdr.features.clock import DAY, HOUR, QUARTER, start_of
from hixdr.store import verdicts
from hixdr.store.chain import HIXDR, record
from hixdr.store.database import Store

# All in quarter hours.
_DAY, _HOUR = DAY // QUARTER, HOUR // QUARTER
_REMEMBERED, _WARM_UP, _TOO_RECENT, _LASTING = 8 * _DAY, _DAY + _HOUR, 2 * _HOUR, 3

_RECENT_VERDICTS, _EARLIER_VERDICTS = 20, 200
_LEAST_FALL, _LEAST_SIGMAS = 0.2, 2.5
_NAMED_SHIFTS = 4


@dataclass(frozen=True)
class Drift:
    # In the logs' time.
    began: datetime
    reported: datetime
    # Furthest first.
    shifts: tuple[Shift, ...]

    @property
    def text(self) -> str:
        moved = ", ".join(shift.text for shift in self.shifts[:_NAMED_SHIFTS])
        return f"The site's traffic changed at about {self.began:%Y-%m-%d %H:%M} UTC: {moved}."


@dataclass(frozen=True)
class Fall:
    """Of F1, by the analysts' verdicts."""

    before: float
    now: float

    @property
    def text(self) -> str:
        return f"F1 has fallen from {self.before:.2f} to {self.now:.2f} over the last {_RECENT_VERDICTS} verdicts."


def note(store: Store, quarters: Sequence[Quarter], threshold: float) -> None:
    """Inside a transaction. A quarter hour that is known already is passed over."""
    if not quarters:
        return
    span = [quarters[0].number - _REMEMBERED, quarters[-1].number]
    rows = store.db.execute("SELECT * FROM traffic WHERE quarter BETWEEN ? AND ?", span).fetchall()
    moved = {row["quarter"]: set(json.loads(row["moved"])) for row in rows}
    shares = {quarter.number: cumulative(quarter.counts) for quarter in quarters}
    shares |= {row["quarter"]: np.frombuffer(row["shares"], np.float32).reshape(len(FEATURES), BINS) for row in rows}
    numbers = np.array(sorted(shares))
    history = np.array([shares[number] for number in numbers])
    for quarter in (quarter for quarter in quarters if quarter.number not in moved):
        now = quarter.number
        first, last = np.searchsorted(numbers, [now - _REMEMBERED, now - _TOO_RECENT])
        found = shifts(quarter, history[first:last], threshold) if numbers[first] <= now - _WARM_UP else []
        moved[now] = {shift.feature for shift in found}
        row = [now, shares[now].tobytes(), json.dumps(sorted(moved[now]))]
        store.db.execute("INSERT INTO traffic VALUES (?, ?, ?)", row)
        if lasting := [s for s in found if all(s.feature in moved.get(now - back, ()) for back in range(_LASTING))]:
            _report(store, now, lasting)
    store.db.execute("DELETE FROM traffic WHERE abs(quarter - ?) > ?", [quarters[-1].number, _REMEMBERED])


def listed(store: Store, limit: int = 20) -> list[Drift]:
    """Newest first."""
    return [_drift(*row) for row in store.db.execute("SELECT * FROM drifts ORDER BY quarter DESC LIMIT ?", [limit])]


def current(store: Store) -> Drift | None:
    """One of the logs' last day."""
    query = "SELECT * FROM drifts WHERE (SELECT max(quarter) FROM traffic) - quarter BETWEEN 0 AND ? ORDER BY 1 DESC"
    row = store.db.execute(query, [_DAY]).fetchone()
    return _drift(*row) if row else None


def fall(store: Store) -> Fall | None:
    """Only one that is large, and more than chance."""
    said = [v for v in verdicts.listed(store, _RECENT_VERDICTS + _EARLIER_VERDICTS) if v.reported or v.attack]
    recent, earlier = said[:_RECENT_VERDICTS], said[_RECENT_VERDICTS:]
    if len(earlier) < _RECENT_VERDICTS:
        return None
    tallies = verdicts.Tally.of(earlier), verdicts.Tally.of(recent)
    before, now = (tally.f1 or 0.0 for tally in tallies)
    right = sum(tally.true for tally in tallies) / len(said)
    sigma = math.sqrt(right * (1 - right) * (1 / len(earlier) + 1 / len(recent)))
    is_clear = tallies[0].true / len(earlier) - tallies[1].true / len(recent) >= _LEAST_SIGMAS * sigma
    return Fall(before, now) if before - now >= _LEAST_FALL and is_clear else None


def notes(store: Store) -> list[str]:
    """Whole sentences: what has drifted, or what the watch still lacks."""
    found = [sign.text for sign in (current(store), fall(store)) if sign]
    (span,) = store.db.execute("SELECT max(quarter) - min(quarter) FROM traffic").fetchone()
    if span is None or span < _WARM_UP:
        found.append(
            f"The watch for drift is still learning: it needs {_WARM_UP // _HOUR} hours of logs with {LEAST_RECORDS} "
            f"records a quarter hour from several hosts. So far, {(span or 0) // _HOUR} hours were that busy."
        )
    return found


def _report(store: Store, quarter: int, found: Sequence[Shift]) -> None:
    # One change looks new at each hour of its first day.
    if not store.db.execute("SELECT 1 FROM drifts WHERE abs(quarter - ?) <= ?", [quarter, _DAY]).fetchone():
        spelled = json.dumps([asdict(shift) for shift in found])
        store.db.execute("INSERT INTO drifts VALUES (?, ?)", [quarter, spelled])
        record(store, HIXDR, "drift", "drift", {"summary": _drift(quarter, spelled).text})


def _drift(quarter: int, spelled: str) -> Drift:
    began, reported = (start_of((quarter + 1 - back) * QUARTER) for back in (_LASTING, 0))
    return Drift(began, reported, tuple(Shift(**shift) for shift in json.loads(spelled)))
