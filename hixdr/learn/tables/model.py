"""Judge a table's rows with an exported model, and compare with their labels."""

from typing import NamedTuple

import numpy as np
import polars as pl

from hixdr.features.memory import Array
from hixdr.learn.evaluation import ranking
from hixdr.learn.tables.encoding import Column, Encoder
from hixdr.learn.tables.reading import HARMLESS, Table
from hixdr.models.network import Network
from hixdr.outputs.evaluation import ClassResult, TableEvaluation

FORMAT, MODEL, OUTPUT = 1, "table", "judged"
# The second keeps the embedded cells in the processor's cache.
_ROWS_ENCODED, _ROWS_JUDGED = 16_384, 128
_MOST_CLASSES_LISTED = 200


class Judged(NamedTuple):
    log_odds: Array
    # If it is an attack. None from a model that names no kinds.
    kinds: Array | None


class TableModel:
    def __init__(self, network: Network) -> None:
        columns = [Column(**column) for column in network.facts["columns"]]
        self._network, self._encoder, self._kinds = network, Encoder(columns), np.array(network.facts["kinds"])
        self.numeric = {column.name: bool(column.knots) for column in columns}
        self.preset: str = network.facts["preset"]
        self.threshold: float = network.facts["threshold"]

    def judge(self, features: pl.DataFrame) -> Judged:
        parts = []
        for chunk in features.iter_slices(_ROWS_ENCODED):
            encoded = self._encoder(chunk)._asdict()
            for first in range(0, len(chunk), _ROWS_JUDGED):
                inputs = {name: rows[first : first + _ROWS_JUDGED] for name, rows in encoded.items()}
                parts.append(self._network.run(OUTPUT, **inputs))
        log_odds, kinds = np.concatenate(parts).T
        return Judged(log_odds.astype(float), self._kinds[kinds.astype(int)] if len(self._kinds) else None)

    def evaluate(self, table: Table) -> TableEvaluation:
        return compare(self.preset, table, self.judge(table.features), self.threshold)


def compare(preset: str, table: Table, judged: Judged, threshold: float) -> TableEvaluation:
    attacked, flagged = table.attacked, judged.log_odds > threshold
    rows = table.classes.rename("name").to_frame().with_columns(attacked=attacked, flagged=flagged)
    named = None if judged.kinds is None else np.where(flagged, judged.kinds, HARMLESS) == table.classes.to_numpy()
    rows = rows.with_columns(
        named=pl.lit(None, pl.Boolean) if named is None else named,
        score=np.exp(-np.logaddexp(0, -judged.log_odds)),
    )
    classes = rows.group_by("name").agg(pl.len(), pl.mean("flagged", "named")).sort("len", "name", descending=True)
    attacks, found = int(attacked.sum()), int((attacked & flagged).sum())
    return TableEvaluation(
        preset=preset,
        rows=len(table),
        attacks=attacks,
        found=found,
        false_alarms=int(flagged.sum()) - found,
        accuracy=float((attacked == flagged).mean()),
        f1=2 * found / (attacks + int(flagged.sum())) if attacks else None,
        class_accuracy=None if named is None else float(named.mean()),
        classes=[ClassResult(*row) for row in classes.head(_MOST_CLASSES_LISTED).rows()],
        ranking=ranking(rows),
    )
