"""Make anomalies from real rules, in the three ways of the HI-XDR paper's section 3.4."""

import numpy as np

from hixdr.models.network import Floats
from hixdr.rulesets.rule_features import FIELDS, HIGHEST_LEVEL, Layout

KINDS = ("permuted", "flipped", "shaken")
_FLIPS = 3
# The shaken embedding has this cosine with the real one.
_COSINE = 0.9
# A level closer than this to the real one is a matter of taste.
_LEVELS_APART = 4


def counterfactuals(layout: Layout, rows: Floats, random: np.random.Generator) -> tuple[Floats, np.ndarray]:
    """One anomaly for each row, and its place in `KINDS`."""
    kinds = random.integers(len(KINDS), size=len(rows))
    changed, source = rows.copy(), layout.sources(rows)
    peers = {value: rows[source == value] for value in np.unique(source)}
    for row, kind, value in zip(changed, kinds, source, strict=True):
        (_permute, _flip, _shake)[kind](layout, row, peers[value], random)
    return changed, kinds


def _permute(layout: Layout, row: Floats, peers: Floats, random: np.random.Generator) -> None:
    """One attribute comes from another rule of the same source, in which it differs."""
    for field in random.permutation(FIELDS):
        columns = layout.columns[field]
        least = (_LEVELS_APART - 0.5) / HIGHEST_LEVEL if field == "level" else 0
        if len(donors := np.flatnonzero(np.abs(peers[:, columns] - row[columns]).max(axis=1) > least)):
            row[columns] = peers[random.choice(donors), columns]
            return


def _flip(layout: Layout, row: Floats, peers: Floats, random: np.random.Generator) -> None:
    """One to three groups or techniques, of those that the source uses, are added or removed."""
    first = layout.columns["groups"].start
    used = first + np.flatnonzero(peers[:, first:].any(axis=0))
    flipped = random.choice(used, random.integers(_FLIPS) + 1, replace=False)
    row[flipped] = 1 - row[flipped]


def _shake(layout: Layout, row: Floats, peers: Floats, random: np.random.Generator) -> None:
    lowest, span = np.array(layout.lowest), np.subtract(layout.highest, layout.lowest)
    real = lowest + span * row[layout.columns["description"]]
    aside = random.normal(size=len(real))
    aside -= real * (aside @ real) / (real @ real)
    shaken = _COSINE * real + np.sqrt(1 - _COSINE**2) * aside / np.linalg.norm(aside)
    row[layout.columns["description"]] = ((shaken - lowest) / span).clip(0, 1)
