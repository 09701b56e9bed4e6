"""Exact Shapley values of a finding's log-odds, with "unknown" as every feature's baseline.

The fused score is a sum of terms. A circumstance or model is a term by itself and gets all of it. The behaviour is a
product that is zero unless every needed feature is known, so those share it equally. No sampling is needed.
"""

from collections.abc import Mapping, Sequence

import polars as pl

from hixdr.detect.soft_rule import SoftRule


def shapley_values(rule: SoftRule, values: Sequence[Mapping[str, float | None]]) -> list[dict[str, float]]:
    """For each set of feature values, what each feature adds to `BASE`."""
    rows = pl.DataFrame(values, schema=dict.fromkeys(rule.features, pl.Float64))
    shares = {
        name: rule.additions.get(name, pl.lit(0.0)) + (rule.behaviour / len(rule.needs) if name in rule.needs else 0)
        for name in rule.features
    }
    return rows.select(**shares).to_dicts()
