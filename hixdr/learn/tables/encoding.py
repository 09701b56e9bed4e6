"""Turn a table's features into arrays, by scales and vocabularies that come from the training rows alone.

Each row is encoded by itself, so nothing can be learned from the order of a file.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hixdr.features.memory import Array

KNOTS = 24
_LEAST_REPEATS, _MOST_COMMON = 8, 500
_LEAST_FLAG_SHARE, _MOST_FLAGS = 0.001, 48


class Encoded(NamedTuple):
    # Numbers on a logarithmic scale that training spans from 0 to 1, or NaN; and a flag for each frequent word.
    rows: Array
    # For each column, where a number lies among its knots.
    ranks: Array
    # For each column, which of its common values the cell holds, from 1 up.
    codes: Array


@dataclass(frozen=True)
class Column:
    name: str
    # Quantiles, and none for a column of words.
    knots: list[float]
    # Numbers rising, or words from the most frequent down.
    common: list[Any]
    # How many places it takes in `Encoded.rows`. The first flag is for all other words.
    width: int


def fit_columns(features: pl.DataFrame) -> list[Column]:
    """Those that tell rows apart, numbers first."""
    columns = []
    for cells in (cells.drop_nulls() for cells in features):
        counts = cells.rename("value").value_counts().sort("count", "value", descending=[True, False])
        common = counts.filter(pl.col("count") >= _LEAST_REPEATS).head(_MOST_COMMON)
        if cells.dtype.is_numeric() and len(counts) > 1:
            # A value counts by the root of its repeats, or the zeros of a column would take most of its knots.
            shares = np.linspace(0, 1, KNOTS)
            knots = np.quantile(counts["value"], shares, method="inverted_cdf", weights=counts["count"].sqrt())
            columns.append(Column(cells.name, np.unique(knots).tolist(), common["value"].sort().to_list(), 1))
        elif len(common) and common["count"][0] < len(features):
            if cells.dtype.is_numeric():
                only = common["value"][0]
                columns.append(Column(cells.name, [only], [only], 1))
            else:
                flags = min(int((common["count"] >= _LEAST_FLAG_SHARE * len(features)).sum()), _MOST_FLAGS)
                columns.append(Column(cells.name, [], common["value"].to_list(), flags + 1))
    return sorted(columns, key=lambda column: not column.knots)


class Encoder:
    def __init__(self, columns: list[Column]) -> None:
        self._columns = columns
        self._knots = [_logarithm(np.array(column.knots)) for column in columns]
        self._common = [np.array([*column.common, np.inf]) if column.knots else np.empty(0) for column in columns]

    def __call__(self, features: pl.DataFrame) -> Encoded:
        rows: list[Array] = []
        ranks, codes = (np.zeros((len(self._columns), len(features)), kind) for kind in (np.float32, np.int32))
        for place, (column, knots, common) in enumerate(zip(self._columns, self._knots, self._common, strict=True)):
            cells = features.get_column(column.name)
            if column.knots:
                numbers = cells.to_numpy()
                scaled, nearest = _logarithm(numbers), common[:-1].searchsorted(numbers)
                rows.append((scaled - knots[0]) / (knots[-1] - knots[0] or 1))
                ranks[place] = np.interp(scaled, knots, np.arange(len(knots)))
                codes[place] = (nearest + 1) * (common[nearest] == numbers)
            else:
                codes[place] = cells.replace_strict(column.common, range(1, len(column.common) + 1), default=0)
                flag = np.where(codes[place] < column.width, codes[place], 0)
                rows.extend(flag == np.arange(column.width)[:, None])
        # A number far beyond all that training held is strange, but must not overflow.
        parts = (np.array(rows).clip(-1, 2).astype(np.float32), np.nan_to_num(ranks), codes)
        return Encoded(*(np.ascontiguousarray(part.T) for part in parts))


def _logarithm(numbers: Array) -> Array:
    return np.asarray(np.arcsinh(numbers))
