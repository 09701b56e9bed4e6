"""What soft rules judge: one row of features for each subject and window.

Besides its features, a row has these columns:

- `about`: rows with the same value make one finding
- `window`, `start`, `end`
- `records` in this window, and `span_records` in the whole span that the features cover
- `first_origin`: the span's first record
- `contact`: the contact that stands for the row, and `lo`, `hi`: its range of `members`
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from hixdr.features.clock import DAY, HOUR, MICROS
from hixdr.features.groups import Groups, Values, in_order
from hixdr.features.memory import Array, Index, Memory

SPANS = {"hour": HOUR, "day": DAY}
# What a row brings along from its contact.
PLACE = ("window", "at", "end", "origin", "contact")


@dataclass(frozen=True)
class Subject:
    name: str
    span: str
    rows: pl.DataFrame
    # The contacts behind the rows.
    members: Array


def outline(groups: Groups, **columns: Array | pl.Series) -> pl.DataFrame:
    """A row for each group, spanning its own window. `columns` add to these, or replace them."""
    own = {
        "about": groups.key,
        "window": groups.window,
        "start": groups.first("at"),
        "end": groups.max("end"),
        "records": groups.size,
        "span_records": groups.size,
        "first_origin": groups.first("origin"),
        "contact": groups.last("contact"),
        "lo": groups.lo,
        "hi": groups.hi,
    }
    return pl.DataFrame(own | columns)


def share(part: str | pl.Expr, whole: str | pl.Expr) -> pl.Expr:
    part, whole = (pl.col(value) if isinstance(value, str) else value for value in (part, whole))
    return pl.when(whole > 0).then(part / whole)


def elapsed_seconds() -> pl.Expr:
    return (pl.col("end") - pl.col("start")) / MICROS


def sliding(
    memory: Memory,
    name: str,
    rows: pl.DataFrame,
    sums: Mapping[str, Values],
    derived: Mapping[str, pl.Expr],
    spans: tuple[str, ...] = ("hour", "day"),
) -> Iterator[Subject]:
    """Sum over the last hour and day of each key.

    `rows` have a `key`, `PLACE` and `counts`. Rows that do not count add to the sums alone: they are neither
    evidence nor a start. An `about` column, if there is one, replaces the key as the finding's identity.
    """
    if rows.is_empty():
        return
    groups = Groups(in_order(rows.with_columns(aside=~pl.col("counts")), "aside", "at"))
    counted = groups.sum("counts")
    onset = groups.onset(counted)
    current = outline(
        groups,
        about=groups.first("about" if "about" in rows.columns else "key"),
        start=groups.array("at")[onset],
        end=groups.max(pl.col("end") * pl.col("counts")),
        records=counted,
        first_origin=groups.array("origin")[onset],
        contact=groups.array("contact")[groups.lo + np.maximum(counted - 1, 0)],
        lo=onset,
        hi=groups.lo + counted,
    )
    added = current.select("window", "start", "first_origin", "records").with_columns(
        key=groups.key,
        expires=pl.col("window") + max(SPANS[span] for span in spans),
        **{feature: groups.sum(values) for feature, values in sums.items()},
    )
    history = memory.tables[name] = (
        memory.tables[name].merge_sorted(added, "key", maintain_order=True).rechunk()
        if name in memory.tables
        else added
    )

    current, keys, windows = current.filter(counted > 0), groups.key[counted > 0], groups.window[counted > 0]
    index = Index(history)
    totals = {column: np.append(0, np.cumsum(history[column].to_numpy())) for column in ("records", *sums)}
    hi = index.before(keys, windows + 1)
    for span in spans:
        lo = index.before(keys, windows - SPANS[span] + 1)
        within = {column: total[hi] - total[lo] for column, total in totals.items()}
        records = within.pop("records")
        # The span starts where a twentieth of its records have come, so that an earlier stray does not date it.
        first = np.searchsorted(totals["records"], totals["records"][lo] + records // 20, "right") - 1
        spanned = current.with_columns(
            span_records=records, start=history["start"][first], first_origin=history["first_origin"][first], **within
        )
        yield Subject(name, span, spanned.with_columns(**derived), groups.array("contact"))
