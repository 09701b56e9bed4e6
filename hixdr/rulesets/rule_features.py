"""Each rule as one row of numbers from 0 to 1: what the rule autoencoder reads. No id goes in."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hixdr.models.network import Floats

SOURCES = ("suricata", "wazuh")
HIGHEST_LEVEL = 15
LABELLED = ("category", "groups", "techniques")
FIELDS = ("description", "level", *LABELLED)
# A label in fewer families of rules than this has no pattern to learn. Such labels share their field's last column.
_LEAST_FAMILIES = 5
# Wazuh's pointers into standards come by the dozen and say nothing about what a rule detects.
_COMPLIANCE = "^(pci_dss|gdpr|gpg13|hipaa|nist_800_53|tsc)_"


def labels_of(field: str) -> pl.Expr:
    """One of `LABELLED` as a list, in one spelling. A sub-technique counts as its technique."""
    if field == "category":
        return pl.concat_list(pl.col(field).cast(pl.String)).list.drop_nulls()
    label = pl.element().str.head(5) if field == "techniques" else pl.element().str.to_lowercase()
    label = label.filter(~label.str.contains(_COMPLIANCE))
    return pl.col(field).list.eval(label).list.unique(maintain_order=True)


def judged_labels(field: str) -> pl.Expr:
    """A signature's groups only repeat the start of its message and say where to deploy it, so they are not judged."""
    judged = pl.col("source") == "wazuh" if field == "groups" else pl.lit(True)
    return pl.when(judged).then(labels_of(field)).otherwise([])


@dataclass(frozen=True)
class Layout:
    """The range of each dimension of the embedding, and the labels that have a column."""

    lowest: list[float]
    highest: list[float]
    labels: dict[str, list[str]]

    @classmethod
    def of(cls, rules: pl.DataFrame, embeddings: Floats) -> Self:
        """The rules have a column `family`."""

        def common(field: str) -> list[str]:
            held = rules.select(judged_labels(field), "family").explode(field).drop_nulls().unique()
            return sorted(held.filter(pl.len().over(field) >= _LEAST_FAMILIES)[field].unique())

        labels = {field: common(field) for field in LABELLED}
        return cls(embeddings.min(axis=0).tolist(), embeddings.max(axis=0).tolist(), labels)

    @property
    def columns(self) -> dict[str, slice]:
        widths = {"description": len(self.lowest), "level": 1, "source": 1}
        widths |= {field: len(self.labels[field]) + 1 for field in LABELLED}
        ends = pairwise(accumulate(widths.values(), initial=0))
        return {field: slice(*span) for field, span in zip(widths, ends, strict=True)}

    @property
    def width(self) -> int:
        return self.columns[LABELLED[-1]].stop  # type: ignore[no-any-return]

    def sources(self, rows: Floats) -> NDArray[np.int64]:
        """Each row's place in `SOURCES`."""
        return rows[:, self.columns["source"].start].astype(np.int64)

    def rows(self, rules: pl.DataFrame, embeddings: Floats) -> Floats:
        rows, columns = np.zeros((len(rules), self.width), np.float32), self.columns
        lowest, highest = np.array([self.lowest, self.highest], np.float32)
        rows[:, columns["description"]] = (embeddings - lowest) / (highest - lowest).clip(1e-6)
        rows[:, columns["level"].start] = rules["level"].fill_null(0) / HIGHEST_LEVEL
        rows[:, columns["source"].start] = rules["source"] == SOURCES[1]
        for field, known in self.labels.items():
            held = rules.select(label=judged_labels(field)).with_row_index().explode("label").drop_nulls()
            column = held["label"].replace_strict(known, range(len(known)), default=len(known), return_dtype=pl.Int64)
            rows[held["index"].to_numpy(), columns[field].start + column.to_numpy()] = 1
        return rows.clip(0, 1, out=rows)
