"""The engine's tables while one step works on them.

Every table has a `key` and an `expires` column: the last window in which a row still matters. Readers must give the
same answer whether or not expired rows are still there, which is what makes the batch size irrelevant.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Array = NDArray[Any]

EVICTION_ORDER = ("active_windows", "expires", "key")
_MANY_ROWS = 10_000


class Memory:
    def __init__(self, tables: Mapping[str, pl.DataFrame]) -> None:
        self.tables = dict(tables)

    def with_earlier(self, name: str, rows: pl.DataFrame) -> pl.DataFrame:
        """The stored rows, followed by these."""
        return pl.concat([self.tables[name], rows], rechunk=True) if name in self.tables else rows

    def own(self, rows: pl.DataFrame, hosts: pl.Series) -> pl.DataFrame:
        """The rows whose host this engine judges. Only on a cluster are there others."""
        return rows

    def of_site(self, rows: pl.DataFrame) -> pl.DataFrame:
        """These rows about its own hosts, with those of every other shard.

        Shards wait for each other here, so call it from the step's own thread, and never under a condition.
        """
        return rows

    def exceeds(self, cap: int) -> bool:
        return any(len(table) > cap for table in self.tables.values())

    def trimmed(self, window: int, cap: int) -> dict[str, pl.DataFrame]:
        """The tables after `window`. One over the cap loses a quarter: the least active rows, then the oldest."""
        tables = {}
        for name, table in self.tables.items():
            if not (alive := table["expires"] > window).all():
                table = table.filter(alive)
            if len(table) > cap:
                order = [column for column in EVICTION_ORDER if column in table.columns]
                table = table.select(pl.all().gather(pl.arg_sort_by(order).tail(cap * 3 // 4).sort()))
            tables[name] = table
        return tables


def sorted_by(rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """A stable sort. Polars sorts many rows by each of three columns in a third of the time that all at once take."""
    if len(rows) < _MANY_ROWS:
        return rows.sort(columns, maintain_order=True)
    order = rows.select(columns).with_row_index("place")
    for column in reversed(columns):
        order = order.sort(column, maintain_order=True).drop(column)
    return rows[order["place"]]


def changes(values: Array) -> Array:
    """True for the first value and wherever a value differs from the one before."""
    changed = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return changed


class Index:
    """Binary search over rows that are sorted by key and window."""

    _WINDOW_BITS = 38
    # Looking back from 1970 gives negative windows.
    _OFFSET = 1 << 30

    def __init__(self, rows: pl.DataFrame) -> None:
        keys = rows["key"].to_numpy()
        opens = changes(keys)
        self._keys = keys[opens]
        self._places = (np.cumsum(opens) - 1 << self._WINDOW_BITS) + rows["window"].to_numpy() + self._OFFSET

    def before(self, keys: Array, windows: Array) -> Array:
        """How many rows sort before each key and window. `windows` may be a stack of several for the same keys."""
        if not len(self._keys):
            return np.zeros(windows.shape, np.int64)
        # Searches in order stay in the processor's cache, which more than pays for the sort.
        order = np.argsort(keys)
        keys = keys[order]
        ranks = np.searchsorted(self._keys, keys)
        known = self._keys.take(ranks, mode="clip") == keys
        counts = np.empty(windows.shape, np.int64)
        places = (ranks << self._WINDOW_BITS) + (windows[..., order] + self._OFFSET) * known
        counts[..., order] = np.searchsorted(self._places, places)
        return counts


class Timeline:
    """The latest value of each key, as it stood in any window of the batch."""

    def __init__(self, memory: Memory, name: str, rows: pl.DataFrame, keep: int) -> None:
        latest = rows.select("key", "window", "value", expires=pl.col("window") + keep)
        latest = latest.unique(["key", "window"], keep="last")
        self._rows = sorted_by(memory.with_earlier(name, latest), "key", "window")
        self._index = Index(self._rows)
        memory.tables[name] = self._rows.filter(pl.col("key").ne_missing(pl.col("key").shift(-1)))

    def at(self, keys: pl.Series, windows: pl.Series) -> pl.Series:
        place = pl.Series(self._index.before(keys.to_numpy(), windows.to_numpy() + 1) - 1)
        found = self._rows.select(pl.all().gather(place.set(place < 0, None)))
        return found.select(pl.when(pl.col("key") == keys, pl.col("expires") >= windows).then("value")).to_series()
