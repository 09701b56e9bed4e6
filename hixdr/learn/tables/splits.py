"""Divide a table so that what is measured was not learned."""

import numpy as np
import polars as pl

from hixdr.features.memory import Array
from hixdr.learn.tables.reading import Table

_TEST_SHARE = 0.2
# The test part is the same for every seed, so that no setting is chosen on rows that another seed tests.
_TEST_SEED = 0


def without_duplicates(table: Table) -> Table:
    return table[np.flatnonzero(_distinct(table))]


def split(table: Table, share: float, seed: int) -> tuple[Table, Table]:
    """The rest, and a share of each class."""
    apart = _drawn(table.classes.to_frame(), share, seed)
    return table[np.flatnonzero(~apart)], table[np.flatnonzero(apart)]


def training_and_test(table: Table, keep_duplicates: bool) -> tuple[Table, Table]:
    """A row falls on the same side whether or not its duplicates are kept."""
    distinct = _distinct(table)
    test, kept = (
        _drawn(table.classes.to_frame().with_columns(distinct=distinct), _TEST_SHARE, _TEST_SEED),
        distinct | keep_duplicates,
    )
    return table[np.flatnonzero(kept & ~test)], table[np.flatnonzero(kept & test)]


def _distinct(table: Table) -> Array:
    """True for one of each set of rows with equal features. A random one, as files are often sorted by label."""
    order = np.random.default_rng(_TEST_SEED).permutation(len(table))
    first = table.features[order].select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
    return first[order.argsort()]


def _drawn(strata: pl.DataFrame, share: float, seed: int) -> Array:
    lots = strata.with_columns(lot=np.random.default_rng(seed).permutation(len(strata)))
    return lots.select((pl.col("lot").rank() <= pl.len() * share + 0.5).over(strata.columns)).to_series().to_numpy()
