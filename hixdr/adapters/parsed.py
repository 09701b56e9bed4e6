"""What an adapter made of some lines. Every record is in exactly one of its lists, under its origin."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

ORIGIN = "hixdr.origin"


@dataclass
class Parsed:
    frames: list[pl.DataFrame] = field(default_factory=list)  # events, with only the columns that their kind has
    ignored: list[pl.Series] = field(default_factory=list)  # origins
    faults: list[pl.DataFrame] = field(default_factory=list)  # origin and cause

    def add(self, other: "Parsed") -> None:
        self.frames += other.frames
        self.ignored += other.ignored
        self.faults += other.faults

    def refuse(self, records: pl.DataFrame, cause: pl.Expr | pl.Series) -> None:
        if records.height:
            self.faults.append(records.select(ORIGIN, cause=cause))

    def events(self) -> pl.DataFrame:
        """All events in the order of their records, without the columns that are null throughout."""
        events = stack(self.frames)
        return events if events.is_empty() or events[ORIGIN].is_sorted() else sort(events, [ORIGIN])


def sort(events: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    # `DataFrame.sort` first copies all columns at once.
    order = events.select(pl.arg_sort_by(key)).to_series()
    return pl.DataFrame([column.rechunk().gather(order) for column in events])


def stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One frame of many. A column that is null throughout is left out, as it would take memory."""
    filled = [
        frame.select(column.name for column in frame if column.null_count() < frame.height)
        for frame in frames
        if frame.height
    ]
    return pl.concat(filled, how="diagonal") if filled else pl.DataFrame()
