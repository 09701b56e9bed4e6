"""Find a change that would have made a finding low, by judging it again.

The rules and the networks judge again. What the autoencoder, the monitor and the Bayesian network added is kept.
"""

from collections.abc import Iterator
from importlib.resources import files

import numpy as np
import polars as pl
import yaml

from hixdr.detect.detector import Detector
from hixdr.detect.severity import SEVERITIES
from hixdr.detect.shapley import Values
from hixdr.detect.soft_rule import Facts, SoftRule
from hixdr.detect.tokens import WIDTH, Codes, tokens_of

_SPEC = yaml.load(files(__package__).joinpath("counterfactuals.yaml").read_bytes(), yaml.CSafeLoader)


def counterfactual(detector: Detector, rule: SoftRule, values: Values, seen: Codes, slot: int | None) -> str | None:
    """The change in words. `slot` is None if the networks had no say."""
    changes = dict(_changes(values))
    if not changes:
        return None
    rows = pl.DataFrame([{**values, **change} for change in changes.values()], dict.fromkeys(values, pl.Float64))
    if detector.networks and slot is not None:
        scenes = np.tile(seen, (len(rows), 1))
        scenes[:, slot * WIDTH : (slot + 1) * WIDTH] = tokens_of(rows, rule.subject, rule.span)
        log_odds = detector.networks.cascade.again(scenes, slot)
        rows = rows.with_columns(networks=detector.networks.weights.networks_term(log_odds))
    # Another rule of its kind may still object.
    facts = Facts(rows)
    objects = [
        other.applies(facts) & (other.fused(facts) >= SEVERITIES["medium"])
        for other in detector.rules.values()
        if (other.kind, other.subject, other.span) == (rule.kind, rule.subject, rule.span)
        and (other.id in detector.weighted) == (slot is not None)
    ]
    return next((words for words, read in zip(changes, np.any(objects, axis=0), strict=True) if not read), None)


def _changes(values: Values) -> Iterator[tuple[str, Values]]:
    for fraction, divisor in _SPEC["fractions"].items():
        for amount, names in _SPEC["amounts"].items():
            if smaller := {name: value / divisor for name in names if (value := values.get(name))}:
                yield f"With {fraction} of {amount}", smaller
    for words, change in _SPEC["changes"].items():
        first, wanted = next(iter(change.items()))
        if values.get(first) not in (None, wanted):
            yield words, change
