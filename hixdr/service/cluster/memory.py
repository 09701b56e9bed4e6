"""The engine's tables as one shard holds them: its own hosts' rows, and a copy of what is site-wide."""

import sys
from collections.abc import Callable, Mapping

import polars as pl

from hixdr.features.memory import EVICTION_ORDER, Memory

# No two rows of a table share these.
_ROW = ["key", "expires"]


class ShardMemory(Memory):
    """The cap on rows holds for all shards together, so they forget just what one machine would."""

    def __init__(
        self, tables: Mapping[str, pl.DataFrame], number: int, count: int, merge: Callable[[pl.DataFrame], pl.DataFrame]
    ) -> None:
        super().__init__(tables)
        self._number, self._count, self._merge = number, count, merge

    def own(self, rows: pl.DataFrame, hosts: pl.Series) -> pl.DataFrame:
        return rows.filter(hosts % self._count == self._number)

    def of_site(self, rows: pl.DataFrame) -> pl.DataFrame:
        return self._merge(rows)

    def exceeds(self, cap: int) -> bool:
        return bool(self._overfull(self.tables, cap))

    def trimmed(self, window: int, cap: int) -> dict[str, pl.DataFrame]:
        tables = super().trimmed(window, sys.maxsize)
        for name in self._overfull(tables, cap):
            ranks = tables.get(name, pl.DataFrame()).select(pl.selectors.by_name(EVICTION_ORDER, require_all=False))
            kept = Memory({name: self.of_site(ranks).unique(_ROW)}).trimmed(window, cap)[name]
            if name in tables:
                tables[name] = tables[name].join(kept, on=_ROW, how="semi", maintain_order="left")
        return tables

    def _overfull(self, tables: Mapping[str, pl.DataFrame], cap: int) -> list[str]:
        sizes = [(name, len(table), table["key"].min()) for name, table in tables.items()]
        schema = {"name": pl.String, "rows": pl.Int64, "least": pl.Int64}
        # The copies of a site-wide table count once. The parts of a divided one have no key in common.
        parts = self.of_site(pl.DataFrame(sizes, schema, orient="row")).unique()
        return sorted(parts.group_by("name").agg(pl.sum("rows")).filter(pl.col("rows") > cap)["name"])
