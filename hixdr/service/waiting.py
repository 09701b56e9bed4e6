"""Records that have been read, and wait until no log can still bring earlier ones."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from hixdr import schema
from hixdr.adapters.parsed import ORIGIN, sort, stack
from hixdr.features.clock import MICROS
from hixdr.inputs.clock import SEEN, LiveClock

# A date further ahead than this would stop a log's clock until it came, so the time of reading takes its place.
_FURTHEST_AHEAD = 2 * 86_400 * MICROS
_END = "believed_end"
_MOST_FRAMES, _SMALL_FRAME = 32, 30_000


@dataclass
class Waiting:
    frames: list[pl.DataFrame] = field(default_factory=list)
    # By log.
    clocks: dict[int, LiveClock] = field(default_factory=dict)

    def __len__(self) -> int:
        return sum(map(len, self.frames))

    def clock_of(self, log: int) -> int | None:
        """None if the log's next record may be of any time."""
        clock = self.clocks.get(log)
        return clock.now if clock and not clock.unordered else None

    def add(self, events: pl.DataFrame, read_at: float) -> None:
        """`events` are in the order of their origins."""
        origins, ends = events[ORIGIN].to_numpy(), events["event.end"].to_physical().to_numpy()
        now = int(read_at * MICROS)
        ends = np.where(ends > now + _FURTHEST_AHEAD, now, ends)
        logs, starts = np.unique(origins >> schema.POSITION_BITS, return_index=True)
        seen, corrections = [], dict[int, int]()
        for log, own, own_ends in zip(logs.tolist(), *(np.split(a, starts[1:]) for a in (origins, ends)), strict=True):
            times, corrected = self.clocks.setdefault(log, LiveClock()).stamp(own, own_ends)
            seen.append(times)
            corrections |= corrected
        if corrections:
            correct = pl.col(ORIGIN).replace_strict(corrections, default=pl.col(SEEN), return_dtype=pl.Int64)
            self.frames = [frame.with_columns(correct.alias(SEEN)) for frame in self.frames]
        self.frames.append(events.with_columns(pl.Series(SEEN, np.concatenate(seen)), pl.Series(_END, ends)))
        if len(self.frames) > _MOST_FRAMES:
            small = stack([frame for frame in self.frames if len(frame) < _SMALL_FRAME]).rechunk()
            self.frames = [frame for frame in self.frames if len(frame) >= _SMALL_FRAME] + [small] * bool(len(small))

    def times(self) -> np.ndarray:
        """Of all records, in order. They are in long runs already, which a stable sort merges."""
        return np.sort(np.concatenate([frame[SEEN].to_numpy() for frame in self.placed()]), kind="stable")

    def placed(self) -> list[pl.DataFrame]:
        """All records, for `in_order`. Those of a log in no order are placed by their own ends, as in a scan."""
        if unordered := [log for log, clock in self.clocks.items() if clock.unordered]:
            own = pl.when((pl.col(ORIGIN) // (1 << schema.POSITION_BITS)).is_in(unordered)).then(_END).otherwise(SEEN)
            return [frame.with_columns(own.alias(SEEN)) for frame in self.frames]
        return list(self.frames)

    def release(self, until: int) -> list[pl.DataFrame]:
        """Take out the records before that time, for `in_order`."""
        released, kept = [], []
        for frame, placed in zip(self.frames, self.placed(), strict=True):
            is_due = placed[SEEN] < until
            released.append(placed.filter(is_due))
            kept.append(frame.filter(~is_due))
        self.frames = list(filter(len, kept))
        return list(filter(len, released))

    def forget(self, logs: Collection[int]) -> None:
        """These logs are gone. A clock stays only if records that still wait are placed by it."""
        for log in logs:
            if log in self.clocks and not (self.clocks[log].unordered and self.frames):
                del self.clocks[log]


def in_order(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """As the engine takes them."""
    events = stack(frames)
    if events.is_empty():
        return pl.DataFrame(schema=schema.EVENT)
    return schema.conform(sort(events.drop(_END), [SEEN, ORIGIN]).with_columns(pl.col(SEEN).cast(schema.TIME)))
