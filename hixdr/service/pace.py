"""When records go to the engine for good, and when there is time to look ahead. Times in, decisions out."""

from collections.abc import Collection, Iterable

import polars as pl

from hixdr.schema import GRAVE_LEVEL
from hixdr.service.waiting import Waiting

# A step has a fixed cost, so it takes this many records. The slack is for logs that are written a little later.
_STEP_ROWS, _SLACK_ROWS = 160_000, 40_000
# From here on only the earliest log is read, and from there on no log is waited for.
FULL_ROWS, MOST_ROWS = 230_000, 600_000
_REMEMBERED_ALERTS = 10_000


class Frontier:
    """A time that every live log has passed is released one grace later, or sooner when many records wait."""

    def __init__(self, grace: float) -> None:
        self._grace = grace
        self._heard: dict[int, float] = {}
        self._weighed: tuple[int, int | None] | None = None
        self._planned: tuple[float, int] | None = None

    def heard(self, logs: Iterable[int], now: float) -> None:
        self._heard.update(dict.fromkeys(logs, now))

    def due(self, waiting: Waiting, behind: Collection[int], now: float, present: int) -> int | None:
        """The time before which records can be released now, if that is worth a step.

        `present` is this machine's time. A sensor whose clock runs ahead of it must not make all others late.
        """
        rows = len(waiting)
        if not rows:
            return None
        clocks = [waiting.clock_of(log) for log in behind]
        limit = min((clock or 0 for clock in clocks), default=None)
        if rows >= _STEP_ROWS and self._weighed != (rows, limit):
            self._weighed = rows, limit
            times = waiting.times()
            until = min(int(times[-_SLACK_ROWS]) + 1 if limit is None else limit, present)
            count = int(times.searchsorted(until))
            if count >= _STEP_ROWS or (count and rows >= FULL_ROWS and 4 * count >= _STEP_ROWS):
                return min(until, int(times[min(count, _STEP_ROWS * 5 // 4) - 1]) + 1)
            if rows >= MOST_ROWS:
                return int(times[_STEP_ROWS]) + 1
        if self._planned and now < self._planned[0]:
            return None
        planned, self._planned = self._planned, (now + self._grace, self._passed(waiting))
        if not planned:
            return None
        until = min(planned[1], present, present if limit is None else limit)
        return until if waiting.times()[0] < until else None

    def _passed(self, waiting: Waiting) -> int:
        """A log has stalled only if others went on without it. When all are quiet, none is given up."""
        latest = max(self._heard.values(), default=0.0)
        self._heard = {log: at for log, at in self._heard.items() if at >= latest - self._grace}
        return min((waiting.clocks[log].now for log in self._heard if log in waiting.clocks), default=0)


class Duty:
    """Lets work take a share of the time, and a burst of it after a rest."""

    def __init__(self, share: float, burst: float = 0.0, least_pause: float = 0.0) -> None:
        self._share, self._burst, self._least_pause = share, burst, least_pause
        self._paid_until = self._rests_until = float("-inf")

    def allows(self, now: float) -> bool:
        return now >= max(self._paid_until - self._burst / self._share, self._rests_until)

    def spent(self, began: float, now: float) -> None:
        self._paid_until = max(self._paid_until, began) + (now - began) / self._share
        self._rests_until = now + self._least_pause


class Novelty:
    """Tells the grave alerts that are new from a signature that never stops firing."""

    def __init__(self) -> None:
        self._seen = pl.Series(dtype=pl.UInt64)

    def grave(self, events: pl.DataFrame) -> pl.DataFrame:
        alerts = events.filter(pl.col("hixdr.level") >= GRAVE_LEVEL)
        keys = alerts.select("rule.id", "source.ip", "destination.ip", "agent.id").hash_rows()
        is_new = ~keys.is_in(self._seen.implode())
        if is_new.any():
            self._seen = pl.concat([self._seen, keys.filter(is_new).unique()], rechunk=True).tail(_REMEMBERED_ALERTS)
        return alerts.filter(is_new)
