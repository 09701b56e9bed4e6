"""Put any number of events in the order of `hixdr.seen` within bounded memory.

Frames in, batches in one global order out: an external merge sort. Each frame becomes a sorted run, kept in memory up
to a budget and on disk beyond it. Sampled keys say where to cut, so a batch reads only its own slice of each run.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from hixdr import schema
from hixdr.adapters.parsed import ORIGIN, sort, stack
from hixdr.inputs.clock import SEEN

_KEY = [SEEN, ORIGIN]
_SAMPLE_EVERY = 256
_ROWS_PER_DISK_BLOCK = 4096
_STRING_VIEW_BYTES = 16
# Judging a batch takes about ten times its size.
_BATCH_BYTES = 48 << 20


def _sorted(events: pl.DataFrame) -> pl.DataFrame:
    seen, origin = (events[name].to_physical().to_numpy() for name in _KEY)
    step = np.diff(seen)
    in_order = (step > 0) | ((step == 0) & (np.diff(origin) > 0))
    return events if in_order.all() else sort(events, _KEY)


def _size(events: pl.DataFrame) -> int:
    # Polars counts the text of a string column, but not the view that each row has.
    return int(events.estimated_size()) + _STRING_VIEW_BYTES * events.height * events.dtypes.count(pl.String())


class _Run:
    def __init__(self, events: pl.DataFrame, file: Path | None) -> None:
        self.file = file
        self.height = events.height
        origins = events[ORIGIN].to_numpy()
        self.logs = range(origins.min() >> schema.POSITION_BITS, (origins.max() >> schema.POSITION_BITS) + 1)
        self.store(events)

    def store(self, events: pl.DataFrame) -> None:
        events = _sorted(events)
        self.samples = events.select(_KEY).gather_every(_SAMPLE_EVERY)
        self._events = events.lazy()
        if self.file:
            self.file.unlink(missing_ok=True)  # what was read from it may still be mapped
            events.write_ipc(self.file, record_batch_size=_ROWS_PER_DISK_BLOCK)
            self._events = pl.scan_ipc(self.file, glob=False)

    def read(self, start: int, stop: int) -> pl.DataFrame:
        return self._events.slice(start, stop - start).collect(engine="in-memory")


class Sorter:
    def __init__(self, memory: int, new_file: Callable[[], Path]) -> None:
        self._memory, self._bytes = memory, 0
        self._new_file = new_file
        self._runs: list[_Run] = []

    def add(self, events: pl.DataFrame) -> None:
        if events.height:
            self._bytes += _size(events)
            self._runs.append(_Run(events, self._new_file() if self._bytes > self._memory else None))

    def use_own_times(self, logs: list[int]) -> None:
        """Place the events of these logs by their end times."""
        chosen = (pl.col(ORIGIN) // (1 << schema.POSITION_BITS)).is_in(logs)
        for run in self._runs:
            if any(log in run.logs for log in logs):
                run.store(
                    run.read(0, run.height).with_columns(pl.when(chosen).then("event.end").otherwise(SEEN).alias(SEEN))
                )

    def batches(self, rows: int) -> Iterator[pl.DataFrame]:
        if not self._runs:
            return
        samples = pl.concat(run.samples.with_columns(run=number) for number, run in enumerate(self._runs)).sort(_KEY)
        run_of_sample = samples["run"].to_numpy()
        heights = np.array([run.height for run in self._runs])
        rows = min(rows, _BATCH_BYTES * int(heights.sum()) // self._bytes + 1)
        step = max(1, rows // _SAMPLE_EVERY)
        taken = np.zeros(len(self._runs), np.int64)
        reached = np.zeros(len(self._runs), np.int64)
        for cut in range(step, samples.height + step, step):
            # A run's rows from its first sample at or past the cut cannot lie before the cut.
            reached += _SAMPLE_EVERY * np.bincount(run_of_sample[cut - step : cut], minlength=len(self._runs))
            stops = np.minimum(reached, heights)
            parts = []
            for number in np.flatnonzero(taken < stops):
                part = self._runs[number].read(int(taken[number]), int(stops[number]))
                parts.append(part if cut >= samples.height else _before(part, samples[cut]))
                taken[number] += parts[-1].height
            yield from _in_slices(
                _sorted(stack(sorted(filter(len, parts), key=lambda part: part.select(_KEY).row(0)))), rows
            )


def _before(events: pl.DataFrame, key: pl.DataFrame) -> pl.DataFrame:
    seen, origin = (pl.lit(key[name]) for name in _KEY)
    earlier = (pl.col(SEEN) < seen) | ((pl.col(SEEN) == seen) & (pl.col(ORIGIN) < origin))
    return events.head(events.select(earlier.sum()).item())


def _in_slices(events: pl.DataFrame, rows: int) -> Iterator[pl.DataFrame]:
    return events.iter_slices(rows) if events.height > 2 * rows or rows < _SAMPLE_EVERY else iter([events])
