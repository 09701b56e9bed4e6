"""Rows cut into one group per key and window, and sums that carry on from batch to batch.

Sorting once and reducing over neighbours costs a fraction of a hashed group-by for each statistic. Carried sums are
integers, so they come out the same however the input is cut.
"""

from functools import cached_property

import numpy as np
import polars as pl

from hixdr.features.clock import MICROS
from hixdr.features.memory import EVICTION_ORDER, Array, Memory, changes, sorted_by

Values = pl.Expr | str | Array


def in_order(rows: pl.DataFrame, *within: str) -> pl.DataFrame:
    """Sort by key, window and then the given columns. Rows must already stand in the order of their windows."""
    return sorted_by(rows, "key", "window", *within) if within else rows.sort("key", maintain_order=True)


class Groups:
    def __init__(self, rows: pl.DataFrame) -> None:
        """`rows` come from `in_order`."""
        self.rows = rows
        keys, windows = self.array("key"), self.array("window")
        self.lo = np.flatnonzero(changes(keys) | changes(windows))
        self.hi = np.append(self.lo[1:], len(rows))[: len(self.lo)]
        self.size = self.hi - self.lo
        self.key, self.window = keys[self.lo], windows[self.lo]

    def __len__(self) -> int:
        return len(self.lo)

    def array(self, values: Values) -> Array:
        if isinstance(values, np.ndarray):
            return values
        return (self.rows[values] if isinstance(values, str) else self.rows.select(values).to_series()).to_numpy()

    def sum(self, values: Values) -> Array:
        return np.asarray(np.add.reduceat(self.array(values), self.lo, dtype=np.int64))

    def max(self, values: Values) -> Array:
        return np.asarray(np.maximum.reduceat(self.array(values), self.lo))

    def first(self, values: Values) -> Array:
        return self.array(values).take(self.lo)

    def last(self, values: Values) -> Array:
        return np.asarray(self.array(values)[self.hi - 1])

    def spread(self, per_group: Array) -> Array:
        """A group's value on each of its rows."""
        return np.repeat(per_group, self.size)

    def onset(self, counted: Array) -> Array:
        """The row at which the first `counted` rows of each group set in, leaving out strays well before the rest."""
        at = self.array("at")
        early, middle = at[self.lo + counted // 10], at[self.lo + counted // 2]
        stray = at < self.spread(2 * early - middle - 60 * MICROS)
        stray &= np.arange(len(at)) < self.spread(self.lo + counted)
        return np.asarray(self.lo + self.sum(stray))


class Ledger(Groups):
    """Groups with a past. A key's episode lasts until it has been idle for longer than `idle`.

    Use it as a context manager: what was carried by name is stored when the block ends.
    """

    def __init__(self, memory: Memory, name: str, rows: pl.DataFrame, idle: int) -> None:
        super().__init__(rows)
        self._memory, self._name, self._idle = memory, name, idle
        self._carried: dict[str, Array] = {}

        opens = changes(self.key)
        opens[1:] |= np.diff(self.window) > idle
        self.opening = np.flatnonzero(opens)
        self.closing = np.append(self.opening[1:], len(self))[: len(self.opening)] - 1
        self.episode = np.cumsum(opens) - 1

        self._stored = memory.tables.get(name)
        self._resumed = np.zeros(len(self.opening), bool)
        if self._stored is not None and len(self._stored):
            keys, stored_keys = self.key[self.opening], self._stored["key"].to_numpy()
            self._place = np.minimum(np.searchsorted(stored_keys, keys), len(stored_keys) - 1)
            self._known = (stored_keys[self._place] == keys) & changes(keys)
            alive = self._stored["expires"].to_numpy()[self._place] >= self.window[self.opening]
            self._resumed = self._known & alive
        else:
            self._stored = None
        self.active_windows = self.total("active_windows", np.ones(len(self), np.int64))

    def __enter__(self) -> "Ledger":
        return self

    def __exit__(self, *_: object) -> None:
        keys = self.key[self.closing]
        columns = {"key": keys, "expires": self.window[self.closing] + self._idle}
        columns |= {name: kept if name in EVICTION_ORDER else _narrowed(kept) for name, kept in self._carried.items()}
        latest = np.flatnonzero(changes(keys[::-1])[::-1])
        if (stored := self._stored) is None:
            table = {name: column[latest] for name, column in columns.items()}
        else:
            # Column by column, since a full table is too large to copy more than once.
            untouched = np.delete(np.arange(len(stored)), self._place[self._known])
            places = np.searchsorted(stored["key"].to_numpy()[untouched], keys[latest])
            order = np.insert(untouched, places, len(stored) + latest)
            table = {name: np.append(stored[name].to_numpy(), column).take(order) for name, column in columns.items()}
        self._memory.tables[self._name] = pl.DataFrame(table)

    def recall(self, name: str, default: float = 0) -> Array:
        """For each episode, what an earlier batch kept under this name."""
        if self._stored is None:
            return np.full(len(self.opening), default)
        return np.where(self._resumed, self._stored[name].to_numpy()[self._place], np.array(default))

    def keep(self, name: str, per_episode: Array) -> None:
        self._carried[name] = per_episode

    def total(self, name: str, per_group: Array) -> Array:
        """The sum over the episode so far, for each group."""
        return self._accumulate(name, per_group, self.opening, self.closing, self.episode)

    def running(self, name: str, values: Values) -> Array:
        """The sum over the episode so far, for each row."""
        return self._accumulate(name, self.array(values), self._first_rows, self._last_rows, self._row_episode)

    def opened_with(self, name: str, per_group: Array) -> Array:
        """The value of the episode's first group, for each group."""
        self.keep(name, np.where(self._resumed, self.recall(name), per_group[self.opening]))
        return np.asarray(self._carried[name][self.episode])

    def earlier(self, name: str, per_group: Array, default: int) -> Array:
        """The value of the episode's group before this one."""
        shifted = np.roll(per_group, 1)
        shifted[self.opening] = self.recall(name, default)
        self.keep(name, per_group[self.closing])
        return shifted

    def earlier_peak(self, name: str, per_group: Array) -> Array:
        """The largest value in the episode's earlier groups, or 0."""
        return self._peak_before(name, per_group, self.opening, self.closing, self.episode)

    def peak_before(self, name: str, values: Values) -> Array:
        """The largest value in the episode's earlier rows, or 0."""
        return self._peak_before(name, self.array(values), self._first_rows, self._last_rows, self._row_episode)

    def latest_before(self, name: str, values: Values, where: Array) -> Array:
        """For each row, the value of the episode's latest earlier row for which `where` holds, or 0."""
        values, carried = self.array(values), self.recall(name)
        latest = np.maximum.accumulate(np.where(where, np.arange(len(where)), -1))
        held = np.where(latest >= self._first_rows[self._row_episode], values[latest], carried[self._row_episode])
        self.keep(name, held[self._last_rows])
        held = np.roll(held, 1)
        held[self._first_rows] = carried
        return held

    @cached_property
    def _first_rows(self) -> Array:
        return self.lo.take(self.opening)

    @cached_property
    def _last_rows(self) -> Array:
        return np.asarray(self.hi[self.closing] - 1)

    @cached_property
    def _row_episode(self) -> Array:
        return self.spread(self.episode)

    def _accumulate(self, name: str, values: Array, firsts: Array, lasts: Array, episode: Array) -> Array:
        sums = np.cumsum(values, dtype=np.int64)
        sums += (self.recall(name) - sums[firsts] + values[firsts])[episode]
        self.keep(name, sums[lasts])
        return sums

    def _peak_before(self, name: str, values: Array, firsts: Array, lasts: Array, episode: Array) -> Array:
        """Values lie below 2**40, so one running maximum with the episode in the upper bits serves all episodes."""
        shifted = np.roll(values, 1).astype(np.int64, copy=False)
        shifted[firsts] = self.recall(name)
        floor = episode << 40
        peaks = np.maximum.accumulate(shifted + floor) - floor
        self.keep(name, np.maximum(peaks[lasts], values[lasts]))
        return np.asarray(peaks)


def _narrowed(values: Array) -> Array:
    """Most of what a large table holds are small counts."""
    if values.dtype.kind != "i":
        return values
    return values.astype(np.min_scalar_type(min(int(values.min(initial=-1)), ~int(values.max(initial=0)))))


def history_of(memory: Memory, name: str, rows: pl.DataFrame, idle: int) -> pl.DataFrame:
    """For rows with a `key` and a `window`, in their own order: their episode's `first_window`, and if they open it."""
    numbered = sorted_by(rows.select("key", "window", number=pl.int_range(pl.len())), "key", "window")
    with Ledger(memory, name, numbered, idle) as ledger:
        first_window = ledger.spread(ledger.opened_with("first_window", ledger.window))
        opens = np.zeros(len(rows), bool)
        opens[ledger.lo] = ledger.active_windows == 1
    place = np.empty(len(rows), np.int64)
    place[ledger.array("number")] = np.arange(len(rows))
    return pl.DataFrame({"first_window": first_window[place], "opens": opens[place]})
