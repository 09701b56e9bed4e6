"""Count what a tuning line would have removed, by running it over the alerts.

Both sensors limit alike: an alert that is let through opens a window, and those inside it are dropped. Windows start at
alerts and not on the hour, so the count needs the alerts in order; only the open windows are remembered.
"""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

WINDOW_SECONDS = 3600

_MICROS = 1_000_000
_QUARTER_HOUR = 900 * _MICROS
_STEADY_QUARTERS = 6
_WINDOWS = pl.Schema({"key": pl.String(), "until": pl.Int64()})


@dataclass
class Trial:
    """One line under test. Without a `track` it removes every alert that it matches."""

    matches: pl.Expr
    track: pl.Expr | None = None  # alerts with the same text share a window
    whole_seconds: bool = False  # Wazuh's clock; it also lets an alert through at the very end of a window
    removed: int = 0
    _quarters: set[int] = field(default_factory=set)
    _open: pl.DataFrame = field(default_factory=_WINDOWS.to_frame)

    @property
    def steady(self) -> bool:
        """Repeats are spread over time, as those of a single burst are not."""
        return len(self._quarters) >= _STEADY_QUARTERS

    def run(self, alerts: pl.DataFrame) -> None:
        alerts = alerts.filter(self.matches)
        if self.track is None:
            self.removed += len(alerts)
        elif len(tracked := alerts.select(time=pl.col("time").dt.epoch("us"), key=self.track).drop_nulls()):
            self._limit(tracked)

    def _limit(self, alerts: pl.DataFrame) -> None:
        time = pl.col("time")
        if self.whole_seconds:
            alerts = alerts.with_columns(time // _MICROS * _MICROS)
        window = WINDOW_SECONDS * _MICROS - self.whole_seconds
        alerts = alerts.join(self._open, on="key", how="left").sort("key", "time")
        inside = (time <= pl.col("until")).fill_null(False)
        fresh = alerts.filter(~inside)
        passes = _window_openers(fresh["key"].rle_id().to_numpy(), fresh["time"].to_numpy(), window)
        removed = pl.concat([alerts.filter(inside), fresh.filter(~passes)])
        self.removed += len(removed)
        if not self.steady:
            self._quarters.update((removed["time"] // _QUARTER_HOUR).unique())
        windows = pl.concat([self._open, fresh.filter(passes).select("key", until=time + window)])
        self._open = windows.group_by("key").max().filter(pl.col("until") >= alerts.select(time.min()).item())


def _window_openers(keys: NDArray[np.uint32], times: NDArray[np.int64], window: int) -> NDArray[np.bool_]:
    """For alerts sorted by key and time. All keys step from one opener to the next together."""
    # Ranks in place of times make one sorted number of key and time, with no overflow.
    ordered, base = np.sort(times), keys.astype(np.int64) * (len(keys) + 1)
    places = base + np.searchsorted(ordered, times)
    following = np.searchsorted(places, base + np.searchsorted(ordered, times + window, side="right"))
    opens = np.zeros(len(keys), bool)
    current = np.unique(keys, return_index=True)[1]
    while len(current):
        opens[current] = True
        current = current[following[current] < len(keys)]
        current = following[current][keys[following[current]] == keys[current]]
    return opens
