"""Subjects' rows as tokens: one byte for the subject, then one for each feature of `FEATURES`.

A byte is 0 where the feature is unknown, and runs from 1 to 255 on a logarithmic scale otherwise. Bytes make every sum
over tokens exact, and a finding can keep what the networks saw.
"""

from functools import reduce
from importlib.resources import files

import numpy as np
import polars as pl
import yaml
from numpy.typing import NDArray

from hixdr.detect.soft_rule import Facts, SoftRule
from hixdr.features.catalogue import SPANS, features_of
from hixdr.features.memory import Array

Codes = NDArray[np.uint8]

_SPEC = yaml.load(files(__package__).joinpath("tokens.yaml").read_bytes(), yaml.CSafeLoader)
_NOTABLE = [{"over": SPANS[entry["subject"]][0], **entry} for entry in _SPEC["notable"]]
# What the rules think of a token on which none of them fires, until training says better.
_SILENT_LOG_ODDS = -6.0

# A token's first byte is its place in this list plus 1. Padding has 0.
TYPES = [*dict.fromkeys((entry["subject"], entry["over"]) for entry in _NOTABLE), ("host", "window")]
SUBJECTS = list(dict.fromkeys(subject for subject, _ in TYPES))
PLIABLE: list[str] = _SPEC["pliable"]
# By subject, what the networks read of it.
SHOWN = {subject: [name for name in features_of(subject) if name not in _SPEC["rules_only"]] for subject in SUBJECTS}
FEATURES = list(dict.fromkeys([*PLIABLE, *(name for names in SHOWN.values() for name in names)]))
COLUMN = {name: column for column, name in enumerate(FEATURES, 1)}
WIDTH = 1 + len(FEATURES)
STEPS = 254

SOURCES = ("traffic", "alerts", "host")
SOURCE_OF = dict.fromkeys(SPANS, "traffic") | {
    subject: source for source, subjects in _SPEC["sources"].items() for subject in subjects
}
# By a token's first byte. Padding has no source.
SOURCE_OF_TYPE = np.array([len(SOURCES), *(SOURCES.index(SOURCE_OF[subject]) for subject, _ in TYPES)])

RISING: list[str] = _SPEC["rising"]
FALLING: list[str] = _SPEC["falling"]
MOST = dict.fromkeys(FEATURES, 1) | {name: most for most, names in _SPEC["most"].items() for name in names}
# A model is refused unless it was trained on exactly this.
LAYOUT = {"types": [f"{subject} {span}" for subject, span in TYPES], "most": [list(item) for item in MOST.items()]}


def type_of(subject: str, span: str) -> int:
    """0 for a subject that the networks do not read."""
    return TYPES.index((subject, span)) + 1 if (subject, span) in TYPES else 0


def notable(subject: str, span: str, facts: Facts) -> Array:
    floors = [entry for entry in _NOTABLE if (entry["subject"], entry["over"]) == (subject, span)]
    reached = (facts[entry["feature"]] >= entry["from"] for entry in floors)
    return reduce(np.logical_or, reached, np.zeros(len(facts), bool))


def hunches() -> list[SoftRule]:
    """Rules that never fire by themselves. They give a finding its kind and words where only the networks object."""
    return [
        SoftRule(
            id=f"networks_{entry['subject']}_{entry['over']}_{entry['feature']}",
            needs={entry["feature"]: (entry["from"] * 0.99, entry["from"])},
            log_odds=_SILENT_LOG_ODDS,
            **{key: value for key, value in entry.items() if key not in ("feature", "from")},
        )
        for entry in _NOTABLE
    ]


def tokens_of(rows: pl.DataFrame, subject: str, span: str) -> Codes:
    """A feature that `rows` lack is unknown."""
    codes, facts = np.zeros((WIDTH, len(rows)), np.uint8), Facts(rows)
    codes[0] = type_of(subject, span)
    for name in set(SHOWN[subject]) & set(rows.columns):
        scaled = np.log1p(facts[name].clip(0, MOST[name])) * (STEPS / np.log1p(MOST[name]))
        codes[COLUMN[name]] = np.fmax(scaled + 1.5, 0)
    return np.ascontiguousarray(codes.T)


def values_of(token: Codes) -> dict[str, float]:
    """The known features of one token, to within a step of its scale."""
    known = (name for name in SHOWN[TYPES[token[0] - 1][0]] if token[COLUMN[name]])
    return {name: round(float(np.expm1((token[COLUMN[name]] - 1) / STEPS * np.log1p(MOST[name]))), 4) for name in known}
