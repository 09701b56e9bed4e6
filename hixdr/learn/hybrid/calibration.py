"""Fit the fusion on sites that no network was trained on, and hold it to the budget of false incidents."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from hixdr.detect.cascade import Cascade
from hixdr.detect.soft_rule import BASE
from hixdr.detect.weights import CONTEXT, Weights
from hixdr.features.ids import joint_id
from hixdr.features.memory import Memory
from hixdr.learn.hybrid.examples import Examples
from hixdr.learn.hybrid.lessons import predict
from hixdr.learn.hybrid.networks import Shown
from hixdr.learn.hybrid.rule_layer import Ramps, RuleLayer

# False incidents for each site and day, on average.
BUDGET = 0.33
# The networks were trained on data like this and the rules were not, so a fitted share would flatter the networks.
_SHARE = 0.5
_SHIFTS = (-1.0, 0.5)
_BAYES_SHARES = (0.1, 0.25)
# The simulator knows better how noise grows with a site's size than what a role or an hour says.
_MOST_CONTEXT = dict.fromkeys(CONTEXT, 0.3) | {"active_hosts": 1.0}
_CONFIDENCE = 0.3


def opinions(examples: Sequence[Examples], cascade: Cascade, rules: RuleLayer) -> pl.DataFrame:
    """Each token whose label is sure, with what the rules and each model say of it, and its context."""
    context, parts = Ramps(list(CONTEXT.items())), []
    for run, own in enumerate(examples):
        verdicts = cascade(Memory({}), own.tokens)
        degrees = predict(lambda codes: context(Shown.of(codes)), own.tokens.codes).numpy()
        rows = own.labels.hstack(own.tokens.places.select("host", "models")).with_columns(
            networks=verdicts.tokens["log_odds"],
            bayes=verdicts.tokens["bayes"],
            rules=predict(lambda codes: rules(Shown.of(codes)), own.tokens.codes).numpy(),
            site=joint_id(run, "site"),
            attack=pl.col("attack").cast(pl.Int64) + (run << 32),
            **dict(zip(CONTEXT, degrees.T, strict=True)),
        )
        parts.append(rows.filter(pl.col("weight") > 0))
    return pl.concat(parts)


def fused(rows: pl.DataFrame, weights: Weights) -> pl.Series:
    """The log-odds that the engine gives to each row of `opinions`."""
    terms = [pl.col(name) * weight for name, weight in {**weights.context, "bayes": weights.bayes_share}.items()]
    rules = BASE + weights.rules_share * (pl.col("rules") - BASE) + pl.col("models")
    return rows.select(
        pl.sum_horizontal(rules, *terms) + weights.networks_term(rows["networks"].to_numpy())
    ).to_series()


def outcome(rows: pl.DataFrame, weights: Weights, site_days: float) -> dict[str, float]:
    rows = rows.with_columns(read=fused(rows, weights) >= 0)
    found = rows.drop_nulls("attack").group_by("attack").agg(pl.any("read"))["read"]
    false = rows.filter("read", pl.col("attack").is_null()).n_unique(["site", "host"])
    return {
        "simulated_attacks": len(found),
        "simulated_attacks_found": int(found.sum()),
        "false_incidents_per_site_day": round(false / site_days, 3),
    }


def calibrate(rows: pl.DataFrame, site_days: float, rules: RuleLayer) -> Weights:
    plain = Weights(_SHARE, _SHARE, 0, 0, dict.fromkeys(CONTEXT, 0.0), rules.learned())
    weights = _with_context(rows, plain)
    harmless = rows.with_columns(log_odds=fused(rows, weights)).filter(pl.col("attack").is_null())
    # A host's findings are one incident.
    peaks = harmless.group_by("site", "host").agg(pl.max("log_odds"))["log_odds"].sort(descending=True)
    allowed = int(BUDGET * site_days)
    shift = -peaks[allowed] if allowed < len(peaks) else np.inf
    return replace(weights, shift=round(float(np.clip(shift, *_SHIFTS)), 3))


def _with_context(rows: pl.DataFrame, plain: Weights) -> Weights:
    start = fused(rows, plain)
    near = rows.with_columns(start=start).filter(start > BASE / 2)
    if near["attack"].null_count() in (0, len(near)):
        return plain
    regression = LogisticRegression(C=_CONFIDENCE, max_iter=1000)
    regression.fit(near.select("start", "bayes", *CONTEXT).to_numpy(), near["attack"].is_not_null(), near["weight"])
    _, bayes, *context = regression.coef_[0] / regression.coef_[0, 0]
    bounded = [
        round(float(np.clip(weight, -most, most)), 3)
        for weight, most in zip(context, _MOST_CONTEXT.values(), strict=True)
    ]
    share = round(float(np.clip(bayes, *_BAYES_SHARES)), 3)
    return replace(plain, bayes_share=share, context=dict(zip(CONTEXT, bounded, strict=True)))
