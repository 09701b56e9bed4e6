"""Give each event the time at which its log wrote it, and find the logs that are in no order.

Events in the order of their records in, the same with `hixdr.seen` out. A log's clock is the running maximum of its
records' end times. One wild date would stop that clock for good, so a record moves it only if the next few agree.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import numpy.typing as npt
import polars as pl

from hixdr import schema
from hixdr.adapters.parsed import ORIGIN, stack

SEEN = "hixdr.seen"
WITNESSES = 8  # records asked to confirm a jump

_MINUTE = 60 * 10**6
_USUAL_DELAY = 15 * _MINUTE  # sensors write an idle connection up to ten minutes after its end
_FAR = 60 * _MINUTE
_FAR_SHARE = 0.05
_UNSET = -1

_Times = npt.NDArray[np.int64]


@dataclass
class LogClock:
    now: int = _UNSET
    records: int = 0
    late: int = 0
    far: int = 0
    steps_back: int = 0
    steps_ahead: int = 0

    def advance(self, ends: _Times, count: int) -> _Times:
        """The clock at the first `count` of these records. The rest are only witnesses."""
        own = ends[:count]
        against = np.zeros(count, np.int8)
        earliest_agreeing = own - _USUAL_DELAY
        for distance in range(1, min(WITNESSES + 1, len(ends))):
            later = ends[distance : distance + count]
            against[: len(later)] += later < earliest_agreeing[: len(later)]
        asked = np.minimum(WITNESSES, len(ends) - 1 - np.arange(count))
        seen = np.maximum.accumulate(np.where(2 * against > asked, self.now, np.maximum(own, self.now)))
        self.now = int(seen[-1])
        # A wild first record finds no clock yet, and takes the time of those after it.
        if seen[0] == _UNSET:
            unset = np.count_nonzero(seen == _UNSET)
            padded = np.pad(ends[: unset + WITNESSES], (0, WITNESSES), mode="edge")
            seen[:unset] = np.lib.stride_tricks.sliding_window_view(padded, WITNESSES + 1)[:unset].min(axis=1)

        astray, steps = np.abs(seen - own), np.diff(ends[: count + 1])
        self.records += count
        self.late += int(np.count_nonzero(astray > _USUAL_DELAY))
        self.far += int(np.count_nonzero(astray > _FAR))
        self.steps_back += int(np.count_nonzero(steps < 0))
        self.steps_ahead += int(np.count_nonzero(steps > 0))
        return seen

    @property
    def unordered(self) -> bool:
        scattered = self.far > max(1, _FAR_SHARE * self.records) or 2 * self.late > self.records
        newest_first = self.steps_back > 4 * self.steps_ahead
        return scattered or newest_first


@dataclass
class LiveClock:
    """The clock of a log that is still being written. Its last few records get a time that may yet be corrected."""

    settled: LogClock = field(default_factory=LogClock)
    # Of those last records: origin, end and the time that they were given.
    open: list[tuple[int, int, int]] = field(default_factory=list)
    unordered: bool = False

    @property
    def now(self) -> int:
        """No later record will be placed before this."""
        return min(end for _, end, _ in self.open) if self.settled.now == _UNSET else self.settled.now

    def stamp(self, origins: _Times, ends: _Times) -> tuple[_Times, dict[int, int]]:
        """The time of each of these records, and corrections to earlier ones by origin."""
        earlier = np.array(self.open, np.int64).reshape(-1, 3)
        origins, ends = np.append(earlier[:, 0], origins), np.append(earlier[:, 1], ends)
        sure = max(len(ends) - WITNESSES, 0)
        seen = self.settled.advance(ends, sure) if sure else ends[:0]
        guess = replace(self.settled)
        seen = np.append(seen, guess.advance(ends[sure:], len(ends) - sure))
        corrected = {origin: int(now) for (origin, _, given), now in zip(self.open, seen, strict=False) if given != now}
        self.open = list(zip(origins[sure:].tolist(), ends[sure:].tolist(), seen[sure:].tolist(), strict=True))
        self.unordered = guess.unordered
        return seen[len(earlier) :], corrected


class Clocks:
    """The clocks of logs that are read one after the other."""

    def __init__(self) -> None:
        self._logs: dict[int, LogClock] = {}
        self._waiting = pl.DataFrame()

    def stamp(self, events: pl.DataFrame) -> pl.DataFrame:
        """The last few events are held back until their witnesses have come."""
        return self._stamp(stack([self._waiting, events]), hold_back=WITNESSES)

    def finish(self) -> pl.DataFrame:
        return self._stamp(self._waiting, hold_back=0)

    def _stamp(self, events: pl.DataFrame, hold_back: int) -> pl.DataFrame:
        if events.is_empty():
            return events
        logs = events[ORIGIN].to_numpy() >> schema.POSITION_BITS
        ends = events["event.end"].to_physical().to_numpy()
        starts = [0, *(np.flatnonzero(np.diff(logs)) + 1).tolist()]
        ready = max(starts[-1], len(ends) - hold_back)
        seen = np.empty(ready, np.int64)
        for start, stop in zip(starts, [*starts[1:], len(ends)], strict=True):
            if count := min(stop, ready) - start:
                clock = self._logs.setdefault(int(logs[start]), LogClock())
                seen[start : start + count] = clock.advance(ends[start:stop], count)
        self._waiting = events[ready:]
        return events[:ready].with_columns(pl.Series(SEEN, seen).cast(schema.TIME))

    def unordered(self) -> list[int]:
        """The logs whose records are better placed by their own end times."""
        return [log for log, clock in self._logs.items() if clock.unordered]
