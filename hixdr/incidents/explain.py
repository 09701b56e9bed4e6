"""Say why an incident scores as it does: by feature, by model and by source, and what would have made it low."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from hixdr.detect.counterfactual import counterfactual
from hixdr.detect.detector import Detector
from hixdr.detect.severity import SEVERITIES
from hixdr.detect.shapley import SURROUNDINGS, NetworksGame, shapley_values
from hixdr.detect.soft_rule import BASE
from hixdr.detect.tokens import SOURCE_OF, SOURCES
from hixdr.features.catalogue import DENIALS, MODELS, features_of
from hixdr.incidents.model import Attribution, Finding
from hixdr.incidents.wording import fill

Row = Mapping[str, Any]

# Orders in which the networks' term is walked. A site may have thousands of low incidents.
_ORDERS_TO_READ, _ORDERS_IF_LOW = 8, 1
_REMEMBERED = 2048
_SOURCE_OF_PART = {"other_traffic": "traffic", "other_alerts": "alerts", "host_totals": "host", "monitor": "host"}


@dataclass(frozen=True)
class Explanation:
    base_log_odds: float
    attributions: tuple[Attribution, ...]
    models: dict[str, float]
    sources: dict[str, float]
    counterfactual: str | None


class _Lead(NamedTuple):
    """All that the dear part of an explanation depends on."""

    rule: str
    values: str
    seen: bytes
    slot: int | None
    is_read: bool


class Explainer:
    """A live incident is published again and again, mostly with the same lead, so leads are remembered."""

    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self._of_lead = lru_cache(_REMEMBERED)(self._explain_lead)

    def explain(self, story: Sequence[Row], findings: Sequence[Finding]) -> Explanation:
        """The first of the story's rows is its lead."""
        rules, row = self.detector.rules, story[0]
        is_read = row["log_odds"] >= SEVERITIES["medium"]
        lead = _Lead(row["rule"], row["values"], bytes(row["seen"]), row["slot"], is_read)
        base, parts, models, change = self._of_lead(lead)
        parts = parts + [
            (
                SOURCE_OF[rules[finding.rule].subject],
                Attribution(f"finding:{finding.kind}", finding.score, row["adds"], f"also: {finding.summary}"),
            )
            for row, finding in zip(story[1:], findings[1:], strict=True)
            if row["adds"]
        ]
        speaks_for = {source: sum(max(part.shap, 0) for own, part in parts if own == source) for source in SOURCES}
        what = "this" if len(story) == 1 else "its strongest finding"
        return Explanation(
            base_log_odds=base,
            attributions=tuple(sorted((part for _, part in parts), key=lambda part: -abs(part.shap))),
            models=models,
            sources={source: height / (sum(speaks_for.values()) or 1) for source, height in speaks_for.items()},
            counterfactual=change and f"{change}, {what} would be low.",
        )

    def _explain_lead(self, lead: _Lead) -> tuple[float, list[tuple[str, Attribution]], dict[str, float], str | None]:
        detector = self.detector
        rule, values, seen = detector.rules[lead.rule], json.loads(lead.values), np.array(list(lead.seen), np.uint8)
        base, shares = BASE, defaultdict(float, shapley_values(rule, values))
        models = {name: shares[name] for name in MODELS if name not in ("kept", "held")}
        models = {"rules": sum(shares.values()) - sum(models.values()), **models}
        if detector.networks and lead.slot is not None:
            game = NetworksGame(detector.networks, seen, lead.slot)
            ordinary, gains = game.shapley_values(_ORDERS_TO_READ if lead.is_read else _ORDERS_IF_LOW)
            base, shares["networks"] = base + ordinary, 0.0
            for name, gain in gains.items():
                shares[name] += gain

        texts, own_source = features_of(rule.subject) | MODELS | SURROUNDINGS, SOURCE_OF[rule.subject]
        parts = [
            (_SOURCE_OF_PART.get(name, own_source), _attribution(name, values.get(name, 1.0), share, texts[name]))
            for name, share in shares.items()
            if share
        ]
        return base, parts, models, counterfactual(detector, rule, values, seen, lead.slot) if lead.is_read else None


def _attribution(name: str, value: float, share: float, template: str) -> Attribution:
    # A flag's text is what holds when it is true.
    holds = value or "{value" in template
    text = fill(template, value=value) if holds else DENIALS.get(name, f"it is not so that {template}")
    return Attribution(name, value, share, text)
